import pytest

from tests.execution.mock_gpus import install_mock_gpus
from tests.execution.mock_queue import MockQueue


@pytest.fixture
def mock_queue(tmp_path, monkeypatch):
    queue = MockQueue(tmp_path / "queue")
    monkeypatch.setenv("PATH", str(queue.directory), prepend=":")
    yield queue
    queue.kill_jobs()


@pytest.fixture
def mock_gpus(tmp_path, monkeypatch):
    """The directory of a mock CUDA plugin and of a mock nvidia-smi that lists three GPUs."""
    return install_mock_gpus(tmp_path / "cuda", monkeypatch)
