"""A batch cluster that cannot work ends the run in bounded time, with the cause."""

import re
import sys
from pathlib import Path

import pytest

from tests.processes import run_until_failure, start_cluster_run, wait_until, write_cluster_config

OPTIONS = {"cores": 1, "memory": "2GB", "interface": "lo"}


@pytest.mark.parametrize("kind", ["slurm", "oar"])
def test_refused_job_reports_the_reason_and_no_key(tmp_path, mock_queue, kind):
    on_submit = 'cat "$QUEUE/script"; echo "invalid account: physics" >&2; exit 1'
    mock_queue.install_commands(kind, on_submit)
    write_cluster_config(tmp_path, {"kind": kind, "options": OPTIONS})
    output = run_until_failure(tmp_path)
    assert "invalid account: physics" in output
    assert mock_queue.count_submissions() == 1
    script = mock_queue.read_file("script")
    key_lines = re.findall(r"[\w+/]{64}", script.partition("BEGIN PRIVATE KEY")[2])
    assert bool(key_lines) == (kind == "slurm")
    assert not any(line in output for line in key_lines)


@pytest.mark.parametrize(
    ("kind", "options", "expected"),
    [("sge", {"cores": 4, "memory": "10GB"}, "#$ -pe smp 4"), ("htcondor", {}, "Cores = 1")],
    ids=["sge", "htcondor"],
)
def test_submitted_script_has_default_requests(tmp_path, mock_queue, kind, options, expected):
    mock_queue.install_commands(kind, on_submit="exit 1")
    write_cluster_config(tmp_path, {"kind": kind, "options": options | {"interface": "lo"}})
    with start_cluster_run(tmp_path):
        wait_until(mock_queue.count_submissions)
    assert expected in mock_queue.read_file("script")


def test_job_that_exits_at_start_is_retried_and_reported(tmp_path, mock_queue):
    mock_queue.install_running_slurm()
    options = OPTIONS | {"job_script_prologue": ["echo no such module: python", "exit 7"]}
    write_cluster_config(tmp_path, {"kind": "slurm", "options": options})
    output = run_until_failure(tmp_path)
    assert mock_queue.count_submissions() == 3
    assert "no such module: python | job script exited with status 7" in output
    log_path = Path(re.search(r"its log (\S+)", output)[1])
    assert "no such module: python" in log_path.read_text()


def test_job_with_another_python_is_refused_by_name(tmp_path, mock_queue):
    mock_queue.install_running_slurm()
    (tmp_path / "sitecustomize.py").write_text(
        "import platform; platform.python_version_tuple = lambda: ('3', '11', '7')"
    )
    options = OPTIONS | {"python": f"PYTHONPATH={tmp_path} {sys.executable}"}
    write_cluster_config(tmp_path, {"kind": "slurm", "options": options})
    output = run_until_failure(tmp_path)
    assert re.search(r"job \d+ .* is Python 3\.11, but this run has Python 3\.\d+", output)
