"""A run on a real one-node Slurm cluster."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.paths import ROOT
from tests.processes import (
    TASK_COUNT,
    TIMEOUT_SECONDS,
    assert_same_cube,
    count_cached_tasks,
    read_run_output,
    start_cluster_run,
    wait_until,
    write_cluster_config,
)


@pytest.mark.skipif(not shutil.which("slurmctld") or os.geteuid(), reason="needs Slurm and root")
@pytest.mark.slow
def test_cancelled_job_is_replaced(tmp_path, expected_cube):
    options = {"cores": 1, "memory": "1GB", "interface": "lo"}
    write_cluster_config(tmp_path, {"kind": "slurm", "options": options})
    command = ["tests/with-slurm", sys.executable, "-m", "tests.execution.test_slurm", tmp_path]
    process = subprocess.run(
        command, cwd=ROOT, capture_output=True, text=True, timeout=3 * TIMEOUT_SECONDS
    )
    assert process.returncode == 0, process.stderr + read_run_output(tmp_path)
    assert_same_cube(tmp_path, expected_cube)


def run_and_cancel_job(directory):
    """Run the study inside Slurm's network namespace, and cancel its job after two tasks."""
    with start_cluster_run(directory) as process:
        wait_until(lambda: count_cached_tasks(directory) >= 2)
        (job_id,) = subprocess.check_output(["squeue", "-h", "-o", "%i"], text=True).split()
        script = subprocess.check_output(["scontrol", "write", "batch_script", job_id, "-"])
        assert b"tls://" in script
        subprocess.run(["scancel", job_id], check=True)
        assert count_cached_tasks(directory) < TASK_COUNT
        assert process.wait(TIMEOUT_SECONDS) == 0


if __name__ == "__main__":
    run_and_cancel_job(Path(sys.argv[1]))
