"""Runs on a scheduler that the user has started."""

import os
import re
import socket
from contextlib import contextmanager

import pytest

import sltsim
from tests.paths import append_text, copy_package
from tests.processes import (
    BIN_DIRECTORY,
    SMALL_STUDY_KEYS,
    TIMEOUT_SECONDS,
    assert_run_succeeds,
    count_cached_tasks,
    read_run_output,
    run_until_failure,
    start_cluster_run,
    start_process,
    wait_until,
    write_cluster_config,
    write_yaml,
)

LOOPBACK_OPTIONS = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
MODEL_SOURCE = """
import sltsim
from scipy import stats
from constants import SLOPE

def build_model():
    return sltsim.Regression(lambda x, a: SLOPE * a * x, {"a": stats.norm()}, {"a": 0})
"""
# Changes the version only after Dask has imported its dependencies, some of which depend on it.
OTHER_PYTHON_SOURCE = """
import sys

def dask_setup(worker):
    sys.version_info = (3, 11, 7, "final", 0)
"""


@contextmanager
def start_scheduler(directory):
    command = BIN_DIRECTORY / "dask", "scheduler", "--port=0", "--scheduler-file=scheduler.json"
    with start_process(directory, *command, *LOOPBACK_OPTIONS) as process:
        wait_until((directory / "scheduler.json").exists)
        write_yaml(
            directory / "config.yaml",
            studies="study.yaml",
            cluster={"scheduler_file": "scheduler.json"},
        )
        yield process


def start_worker(directory, *arguments, **options):
    """Start a worker in its own directory, where it cannot import the user's files."""
    (directory / "node").mkdir(exist_ok=True)
    command = BIN_DIRECTORY / "dask", "worker", "--scheduler-file=../scheduler.json", "--no-nanny"
    arguments = "--name=node7", "--nthreads=2", *LOOPBACK_OPTIONS, *arguments
    return start_process(directory / "node", *command, *arguments, **options)


def test_worker_needs_none_of_the_users_files(tmp_path):
    (tmp_path / "model.py").write_text(MODEL_SOURCE)
    (tmp_path / "constants.py").write_text("SLOPE = 1")
    write_yaml(tmp_path / "custom.yaml", model="model.py:build_model", n=100, verdicts=False)
    write_yaml(tmp_path / "study.yaml", **SMALL_STUDY_KEYS)
    with (
        start_scheduler(tmp_path),
        start_cluster_run(tmp_path, "study.yaml", "custom.yaml") as process,
    ):
        wait_until(lambda: "waiting for workers" in read_run_output(tmp_path))
        with start_worker(tmp_path):
            assert_run_succeeds(process, tmp_path, sltsim.simulate(**SMALL_STUDY_KEYS))
    assert (tmp_path / "results/cubes/custom.zarr").exists()


@pytest.mark.parametrize(
    ("file_name", "source", "expected"),
    [
        ("sltsim.py", "__version__ = '0.0.1'", "sltsim 0.0.1"),
        ("other_python.py", OTHER_PYTHON_SOURCE, "Python 3.11"),
    ],
    ids=["sltsim", "python"],
)
def test_worker_with_another_version_is_refused_by_name(
    tmp_path, study, file_name, source, expected
):
    (tmp_path / "node").mkdir()
    (tmp_path / "node" / file_name).write_text(source)
    environment = os.environ | {"PYTHONPATH": "."}
    with (
        start_scheduler(tmp_path),
        start_worker(tmp_path, f"--preload={file_name.removesuffix('.py')}", env=environment),
    ):
        output = run_until_failure(tmp_path)
    assert f"worker node7 has {expected}" in output


def test_worker_with_an_edited_family_is_refused_by_name(tmp_path, study):
    append_text(
        copy_package(tmp_path / "site") / "models/builtin/thesis_examples.py", "EDITED = 1\n"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    with start_scheduler(tmp_path), start_worker(tmp_path, env=environment):
        output = run_until_failure(tmp_path)
    assert "worker node7 has sltsim with different source code" in output
    assert not count_cached_tasks(tmp_path)


def test_killed_scheduler_ends_the_run(tmp_path, study):
    with (
        start_scheduler(tmp_path) as scheduler,
        start_worker(tmp_path),
        start_cluster_run(tmp_path) as process,
    ):
        wait_until(lambda: count_cached_tasks(tmp_path))
        scheduler.kill()
        assert process.wait(TIMEOUT_SECONDS) != 0
    assert re.search(r"lost the scheduler at tcp://127\.0\.0\.1:\d+", read_run_output(tmp_path))
    assert count_cached_tasks(tmp_path)


@pytest.mark.slow
def test_unreachable_scheduler_ends_the_run(tmp_path):
    with socket.socket() as bound_socket:  # bound, but not listening
        bound_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{bound_socket.getsockname()[1]}"
        write_cluster_config(tmp_path, {"address": address})
        output = run_until_failure(tmp_path)
    assert f"cannot reach the scheduler at {address}" in output
