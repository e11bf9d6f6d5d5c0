"""Runs that share a task give the same cube whatever the cache already holds."""

from pathlib import Path

import xarray as xr

from sltsim.execution.executor import SerialExecutor
from sltsim.execution.scheduler import TaskScheduler
from sltsim.studies.cache.task_cache import FileTaskCache
from sltsim.studies.config.schema import Study
from sltsim.studies.cube import assemble_cube
from sltsim.studies.planning import plan_study


def run_study(directory, n):
    """Return the cube, and the number of tasks that were computed."""
    plan = plan_study("study", Study(model="tanh", n=n), "tanh", Path())
    scheduler = TaskScheduler([plan], cache := FileTaskCache(directory))
    scheduler.run_tasks(SerialExecutor(), is_transient=True)
    return assemble_cube(plan, cache), scheduler.completed_task_count


def test_lost_run_is_recomputed_with_its_batch(tmp_path):
    expected, task_count = run_study(tmp_path, [100])
    assert (expected["ladder_count"], task_count) == (8, 2)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-50])
    cube, task_count = run_study(tmp_path, [100])
    assert task_count == 1
    xr.testing.assert_equal(cube, expected)


def test_cube_does_not_depend_on_an_earlier_grid(tmp_path):
    run_study(tmp_path / "reused", [100, 1e4])
    for n in ([100], [1000, 1e5]):
        cube, expected = (run_study(tmp_path / name, n)[0] for name in ("reused", str(n)))
        xr.testing.assert_equal(cube, expected)
