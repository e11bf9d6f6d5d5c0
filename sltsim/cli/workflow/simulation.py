"""The ``simulate`` step: run the tasks of all studies on one cluster, then write their cubes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sltsim.cli.process_pool import open_process_pool
from sltsim.cli.workflow.lifecycle import PlanningResult
from sltsim.cli.workflow.run_request import RunRequest
from sltsim.errors import format_error
from sltsim.execution.cluster.constants import SINGLE_THREAD_ENVIRONMENT
from sltsim.execution.executor import Executor
from sltsim.execution.process_pool import PoolExecutor
from sltsim.execution.scheduler import TaskScheduler
from sltsim.results import integrity, store
from sltsim.results.files import write_json
from sltsim.studies.cache.task_cache import FileTaskCache
from sltsim.studies.config.schema import ClusterConfig
lazy from sltsim.execution.cluster.factory import open_executor
lazy from sltsim.studies.cube import assemble_cube

_MAX_POOL_SECONDS = 30  # of estimated CPU time; Dask takes 2 s to start and to stop


def simulate_studies(request: RunRequest, planning_result: PlanningResult, core_count: int) -> None:
    """Rebuild the stale cubes of `request`, and record the error of each study that fails.

    Parameters
    ----------
    request : RunRequest
        The run.
    planning_result : tuple
        The plans, and the error of each study that could not be planned.
    core_count : int
        The number of workers of a local cluster.
    """
    directory = request.output_directory
    plans = [plan for plan in planning_result[0] if plan.name in request.stale.cubes]
    failures = dict(planning_result[1])
    for name, reason in failures.items():
        print(f"Study {name} cannot run: {reason}", file=sys.stderr)

    with directory.acquire_simulation_lock():
        cache = FileTaskCache(directory.cache_directory)
        scheduler = TaskScheduler(plans, cache)
        if scheduler.queued_task_count:
            requires_gpu = any(plan.requires_gpu for plan in plans)
            seconds = scheduler.total_seconds
            with _select_executor(request, core_count, seconds, requires_gpu) as executor:
                scheduler.run_tasks(executor)
        print(f"Computed {scheduler.completed_task_count} tasks.", file=sys.stderr)

        for plan in plans:
            if plan.name in scheduler.failures:
                group, error = scheduler.failures[plan.name]
                arguments = store.format_arguments(group.coordinates | plan.study.arguments)
                failures[plan.name] = f"model {plan.model_name} {arguments}: {format_error(error)}"
                continue
            cube_path = directory.get_cube_path(plan.name)
            if cube_path.exists() and (damage := integrity.find_damage(cube_path)):
                print(f"Rebuilding the damaged cube {cube_path}: {damage}.", file=sys.stderr)
            store.write_cube(assemble_cube(plan, cache), cube_path)
        for name, reason in failures.items():
            store.mark_out_of_date(directory.get_cube_path(name), reason)
        write_json(directory.failures_path, failures)


@contextmanager
def _select_executor(
    request: RunRequest, core_count: int, seconds: float, requires_gpu: bool
) -> Iterator[Executor]:
    """Yield a plain process pool for a short run without cluster settings, or else Dask."""
    cluster, state_directory = request.config.cluster, request.output_directory.status_directory
    if cluster == ClusterConfig() and seconds <= _MAX_POOL_SECONDS and not requires_gpu:
        os.environ.update(SINGLE_THREAD_ENVIRONMENT, JAX_PLATFORMS="cpu")
        with open_process_pool(core_count) as pool:
            yield PoolExecutor(pool)
        return
    with open_executor(cluster, core_count, state_directory, requires_gpu=requires_gpu) as executor:
        yield executor
