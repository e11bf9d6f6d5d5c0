"""``sltsim run --dry-run``: estimate the cost of a run without writing anything."""

import math
from pathlib import Path
from typing import NamedTuple

from sltsim.cli.study_selection import build_plans
from sltsim.execution.cluster.devices import has_cluster_gpu
from sltsim.methods.point_results import DEFAULT_PRECISION
from sltsim.results.output_directory import OutputDirectory
from sltsim.studies.cache.task_cache import FileTaskCache, TaskCache
from sltsim.studies.config.schema import Config
from sltsim.studies.task_group import TaskGroup

# The number of SMC runs with which most models reach the default precision.
_TYPICAL_RUN_COUNT = 8


class _Cost(NamedTuple):
    model_count: int
    grid_point_count: int
    pending_task_count: int
    expected_task_count: int
    core_hours: float


def format_cost_table(config: Config, root: Path) -> str:
    """Return a table of the work in `config` that the output directory `root` has not cached."""
    cache = FileTaskCache(OutputDirectory(root).cache_directory)
    costs = {
        plan.name: _sum_costs([_estimate_cost(group, cache) for group in plan.task_groups])
        for plan in build_plans(config, has_gpu=has_cluster_gpu(config.cluster))
    }
    lines = [
        f"{'study':24}{'models':>8}{'cells':>8}{'tasks now':>11}{'in all':>9}{'core-hours':>12}"
    ]
    for name, cost in [*costs.items(), ("all", _sum_costs(list(costs.values())))]:
        lines.append("{:24}{:>8,}{:>8,}{:>11,}{:>9,}{:>12.3g}".format(name, *cost))
    note = "Later rounds depend on the results, so the last two columns are estimates."
    return "\n".join([*lines, note])


def _estimate_cost(group: TaskGroup, cache: TaskCache) -> _Cost:
    effort, run_count, tasks, *_ = group.find_current_round(cache.read_results(group.key))
    # The standard error is proportional to 1/√(run count).
    variance_ratio = (DEFAULT_PRECISION / group.precision) ** 2 if group.precision else 0
    required_count = _TYPICAL_RUN_COUNT * variance_ratio
    final_count = next(
        (size for size in group.run_counts if size >= required_count), group.run_counts[-1]
    )
    later_count = max(0, final_count - run_count) if tasks else 0
    batch_size = max((task.run_count for task in tasks), default=1)
    task_count = len(tasks) + math.ceil(later_count / batch_size)
    pending_run_count = sum(task.run_count for task in tasks) + later_count
    seconds = pending_run_count * group.task_seconds * effort / group.settings.effort
    return _Cost(1, len(group.points), len(tasks), task_count, seconds / 3600)


def _sum_costs(costs: list[_Cost]) -> _Cost:
    return _Cost._make(map(sum, zip(*costs, strict=True)))
