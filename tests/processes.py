"""Run the real commands in subprocesses, and inspect their output directories."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import xarray as xr

import sltsim
from tests.paths import ROOT

BIN_DIRECTORY = Path(sys.executable).parent
SNAKEFILE = ROOT / "Snakefile"
TIMEOUT_SECONDS = 200
# Sixteen tasks of a few tenths of a second each, so that a test has time to interrupt them.
STUDY_KEYS = {"model": "tanh", "n": [100, 1e30], "effort": 2, "replicates": 64, "verdicts": False}
TASK_COUNT = 16
# The cheapest study that has a cube, tables and a report.
SMALL_STUDY_KEYS = {
    "model": "product",
    "arguments": {"d": 1},
    "n": 100,
    "replicates": 32,
    "verdicts": False,
}


def write_yaml(path, **keys):
    path.write_text("".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items()))
    return path


def write_cluster_config(directory, cluster):
    write_yaml(directory / "study.yaml", **STUDY_KEYS)
    write_yaml(directory / "config.yaml", studies="study.yaml", cluster=cluster)


def run_command(directory, *command, expects_success=True, environment=None):
    """Run `command` in `directory`, check its exit status, and return its output."""
    process = subprocess.run(
        command,
        cwd=directory,
        env=os.environ | (environment or {}),
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert (process.returncode == 0) == expects_success, process.stdout + process.stderr
    return process.stdout + process.stderr


def run_sltsim(directory, *arguments, command="run", **options):
    return run_command(directory, BIN_DIRECTORY / "sltsim", command, *arguments, **options)


def run_snakemake(directory, *arguments, **options):
    command = [
        BIN_DIRECTORY / "snakemake",
        "-s",
        SNAKEFILE,
        "--configfile",
        "config.yaml",
        "--cores",
        "1",
    ]
    return run_command(directory, *command, *arguments, **options)


@contextmanager
def start_process(directory, *command, log_name="process.log", **options):
    """Start `command` in a new process group, and kill the group on exit."""
    with (directory / log_name).open("w") as file:
        process = subprocess.Popen(
            command, cwd=directory, stdout=file, stderr=file, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def start_run(directory, *arguments):
    return start_process(directory, BIN_DIRECTORY / "sltsim", "run", *arguments, log_name="run.log")


def start_cluster_run(directory, *arguments):
    """Start a run with the files of `write_cluster_config`."""
    return start_run(directory, *arguments, "--config", "config.yaml")


def read_run_output(directory):
    return (directory / "run.log").read_text()


def run_until_failure(directory):
    """Return the output of a run of config.yaml, which must fail without a traceback."""
    output = run_sltsim(directory, "--config", "config.yaml", expects_success=False)
    assert "Traceback" not in output
    return output


def wait_until(condition, timeout_seconds=TIMEOUT_SECONDS):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def count_cached_tasks(directory):
    return sum(path.read_bytes().count(b"}\n") for path in directory.glob("results/blocks/*"))


def count_computed_tasks(output):
    return sum(map(int, re.findall(r"Computed (\d+) tasks", output)))


def list_process_trees(*process_ids):
    roots = [psutil.Process(process_id) for process_id in process_ids]
    return [process for root in roots for process in (root, *root.children(recursive=True))]


def write_files(directory, names):
    """Create a user's file at each of `names`, and return their contents by path."""
    contents = {directory / name: f"the user's {name}" for name in names}
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    return contents


def assert_files_unchanged(contents):
    assert {path: path.read_text() for path in contents} == contents


def take_snapshot(directory):
    """Return the modification time and the content of everything under `directory`."""
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in directory.rglob("*")
    }


def assert_same_cube(directory, expected, name="study"):
    xr.testing.assert_equal(sltsim.load(directory / "results")[name].copy(), expected)


def assert_run_succeeds(process, directory, expected_cube):
    assert process.wait(TIMEOUT_SECONDS) == 0, read_run_output(directory)
    assert_same_cube(directory, expected_cube)
