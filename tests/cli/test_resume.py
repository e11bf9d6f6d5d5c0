"""Finished tasks survive signals, dead workers and failed writes."""

import os
import shutil
import signal

import psutil
import pytest

import sltsim
from tests.processes import (
    BIN_DIRECTORY,
    SMALL_STUDY_KEYS,
    assert_same_cube,
    count_cached_tasks,
    count_computed_tasks,
    list_process_trees,
    read_run_output,
    run_command,
    run_sltsim,
    start_cluster_run,
    start_run,
    wait_until,
    write_cluster_config,
    write_yaml,
)


@pytest.mark.slow
def test_repeatedly_killed_run_repeats_no_finished_task(tmp_path, study, expected_cube):
    interruptions = [
        (signal.SIGKILL, lambda: (tmp_path / "results/status/request").exists()),
        (signal.SIGKILL, lambda: count_cached_tasks(tmp_path) >= 3),
        (signal.SIGINT, lambda: count_cached_tasks(tmp_path) >= 7),
        (signal.SIGKILL, lambda: any(tmp_path.glob("results/cubes/*"))),
        (signal.SIGKILL, lambda: any(tmp_path.glob("results/status/manifests/*.lock"))),
    ]
    for signal_number, condition in interruptions:
        with start_run(tmp_path, study, "--cores", "1") as process:
            wait_until(condition)
            processes = list_process_trees(process.pid)
            os.killpg(process.pid, signal_number)
            process.wait(30)
            wait_until(lambda processes=processes: not any(map(is_alive, processes)), 30)
    run_sltsim(tmp_path, study)
    assert count_cached_tasks(tmp_path) == 16
    assert_same_cube(tmp_path, expected_cube)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
def test_run_survives_killed_worker_concurrent_run_and_truncated_cache(
    tmp_path, study, expected_cube
):
    write_cluster_config(tmp_path, {"options": {"n_workers": 2}})
    with start_cluster_run(tmp_path) as process:
        wait_until(lambda: count_cached_tasks(tmp_path))
        processes = list_process_trees(process.pid)
        listening = [c for p in processes for c in p.net_connections() if c.status == "LISTEN"]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        next(p for p in processes if "spawn_main" in " ".join(p.cmdline())).kill()
        process.send_signal(signal.SIGSTOP)  # so that it still holds the lock below
        (refusal,) = run_sltsim(tmp_path, study, expects_success=False).splitlines()
        assert "another run is using" in refusal
        process.send_signal(signal.SIGCONT)
        assert process.wait(120) == 0
    assert_same_cube(tmp_path, expected_cube)

    (cache_path,) = tmp_path.glob("results/blocks/*")
    os.truncate(cache_path, cache_path.stat().st_size - 100)
    shutil.rmtree(tmp_path / "results/cubes")
    assert count_computed_tasks(run_sltsim(tmp_path, study)) == 1
    assert_same_cube(tmp_path, expected_cube)


def test_short_run_opens_no_port_and_resumes_after_a_killed_worker(tmp_path, study, expected_cube):
    with start_run(tmp_path, study, "--cores", "2") as process:
        wait_until(lambda: count_cached_tasks(tmp_path))
        processes = list_process_trees(process.pid)
        assert not any(each.net_connections() for each in processes)
        next(p for p in processes if "spawn_main" in " ".join(p.cmdline())).kill()
        assert process.wait(120) == 1
    assert "a worker process was killed" in read_run_output(tmp_path)
    cached_count = count_cached_tasks(tmp_path)
    assert count_computed_tasks(run_sltsim(tmp_path, study)) == 16 - cached_count
    assert_same_cube(tmp_path, expected_cube)


@pytest.mark.slow
def test_full_disk_is_reported_and_loses_no_task(tmp_path):
    """A file size limit causes a partial write, as a full disk does."""
    keys = SMALL_STUDY_KEYS | {"replicates": 512}
    study = write_yaml(tmp_path / "study.yaml", **keys)
    command = ["bash", "-c", 'ulimit -f 40; exec "$@"', "-", BIN_DIRECTORY / "sltsim", "run", study]
    output = run_command(tmp_path, *command, expects_success=False)
    assert "cannot write in" in output
    assert "Traceback" not in output
    cached_count = count_cached_tasks(tmp_path)
    assert 0 < cached_count < 16
    assert count_computed_tasks(run_sltsim(tmp_path, study)) == 16 - cached_count
    assert_same_cube(tmp_path, sltsim.simulate(**keys))
