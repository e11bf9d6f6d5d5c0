"""A task group: one model and method of a study, and the rounds of tasks that it needs.

Runs are added in fixed rounds, and a cube uses the first round that suffices even if the cache has
more. If a round shows sampler bias, or the method needs larger runs, the rounds start again at a
higher effort. If the search for zeros of K finds a competitor, a last round runs under a prior that
is localized at it. If a local model's result depends on its radius, the rounds start again in a
smaller box. So a cube does not depend on the number of workers, their order, or any interruption.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sltsim.methods.runner import load_method
from sltsim.methods.task import (
    MIN_RUN_COUNT,
    GridPoint,
    Task,
    TaskResult,
    TaskSettings,
    ZeroSearch,
)
from sltsim.methods.tempering_task import compute_max_t
from sltsim.numerics.seeding import hash_values
from sltsim.numerics.trace_bias import TemperingRuns, diagnose_bias
from sltsim.sampling.smc.tempered_run import list_scheduled_t
from sltsim.studies.batching import RUN_COUNTS, split_into_batches
from sltsim.studies.cache.task_cache import GroupResults
from sltsim.theory.invariants import Invariants

RETRY_EFFORT_FACTOR = 4
MAX_SHRINK_COUNT = 3


class Round(NamedTuple):
    """The round that a task group has reached. It is the last one if no task is missing."""

    effort: float
    run_count: int
    missing_tasks: list[Task]
    runs: dict[int, TaskResult]  # at this effort, possibly more than `run_count`
    zero_search: ZeroSearch = ZeroSearch()
    localized_runs: tuple[TaskResult, ...] = ()
    shrink_count: int = 0


@dataclass(frozen=True)
class TaskGroup:
    key: str  # in the task cache
    settings: TaskSettings
    points: tuple[GridPoint, ...]
    precision: float | None
    coordinates: dict[str, Any]  # in the cube
    invariants: Invariants
    model_properties: dict[str, float]  # by the name of the cube's variable
    task_seconds: float  # the estimated cost of a task with every grid point
    allows_retry: bool = True  # whether a task at the raised effort fits in memory
    fixed_run_count: int | None = None  # for a caller with its own stopping rule

    @property
    def run_counts(self) -> tuple[int, ...]:
        """The total number of runs after each round."""
        if self.fixed_run_count:
            return (self.fixed_run_count,)
        if self.settings.replicates:
            return (min(MIN_RUN_COUNT, self.settings.replicates),)
        method = load_method(self.settings.method)
        max_count = RUN_COUNTS[-1] if self.precision else method.max_default_run_count
        return tuple(count for count in RUN_COUNTS if method.min_run_count <= count <= max_count)

    def find_current_round(self, results: GroupResults) -> Round:
        """Return the first round that is incomplete in `results`, or else the last one needed."""
        for shrink_count in range(MAX_SHRINK_COUNT + 1):
            current = self._find_round_in_box(results, shrink_count)
            if not current.zero_search.get("depends_on_radius"):
                break
        return current._replace(shrink_count=shrink_count)

    def _find_round_in_box(self, results: GroupResults, shrink_count: int) -> Round:
        first_task = self._create_first_task(self.settings.effort, shrink_count)
        retry_task = self._create_first_task(
            RETRY_EFFORT_FACTOR * self.settings.effort, shrink_count
        )
        if self.allows_retry and self._needs_larger_runs(first_task, results):
            # By default, about as many particles in all as the most runs at the first effort have.
            run_counts = self.run_counts if self.precision else self.run_counts[:1]
            current = self._find_round_at_effort(retry_task, results, run_counts)
        else:
            current = self._find_round_at_effort(
                first_task, results, self.run_counts, stops_if_biased=self.allows_retry
            )
            if self.allows_retry and not current.missing_tasks and self._is_biased(current):
                first_task = retry_task
                current = self._find_round_at_effort(first_task, results, self.run_counts)
        if current.missing_tasks:
            return current
        return self._add_localized_round(current, first_task, results)

    def _create_first_task(self, effort: float, shrink_count: int) -> Task:
        variant = "" if effort == self.settings.effort else f"effort {effort!r}"
        variant += f" shrunk {shrink_count}" if shrink_count else ""
        settings = replace(self.settings, effort=effort)
        return Task(settings, 0, self.points, shrink_count=shrink_count, variant=variant)

    def _find_round_at_effort(
        self,
        first_task: Task,
        results: GroupResults,
        run_counts: tuple[int, ...],
        *,
        stops_if_biased: bool = False,
    ) -> Round:
        runs = results.get(first_task.variant, {})
        for run_count in run_counts:
            tasks = self._find_missing_tasks(first_task, runs, run_count)
            current = Round(first_task.settings.effort, run_count, tasks, runs)
            if tasks or (stops_if_biased and self._is_biased(current)):
                break
            if self.is_precise(runs, run_count):
                break
        return current

    def _needs_larger_runs(self, first_task: Task, results: GroupResults) -> bool:
        method, runs = load_method(self.settings.method), results.get(first_task.variant, {})
        first_runs = [runs[index] for index in range(method.min_run_count) if index in runs]
        return (
            len(first_runs) == method.min_run_count
            and method.needs_larger_runs(first_runs, self.points, self.precision)
            and not self._find_missing_tasks(first_task, runs, method.min_run_count)
        )

    def _find_missing_tasks(
        self, first_task: Task, runs: dict[int, TaskResult], run_count: int
    ) -> list[Task]:
        points = {point.key: point for point in self.points}
        missing = [
            {points[key] for key in points.keys() - (runs[i]["points"] if i in runs else ())}
            for i in range(run_count)
        ]
        if searches_zeros := self._get_zero_search(runs) is None:
            missing[0].add(max(self.points))
        return _batch_tasks(replace(first_task, searches_zeros=searches_zeros), missing)

    def _get_zero_search(self, runs: dict[int, TaskResult]) -> ZeroSearch | None:
        """Return None if the search is missing, and an empty one if the method does not search."""
        if 0 not in runs:
            return None
        searches = runs[0].get("zero_searches")
        return ZeroSearch() if searches is None else searches.get(max(self.points).key)

    def _is_biased(self, current: Round) -> bool:
        runs = [current.runs[index] for index in range(current.run_count)]
        if "trace" not in runs[0]:
            return False
        max_t = max(compute_max_t(*point) for point in self.points)  # a cached trace may be longer
        traces = [run["trace"] for run in runs]
        t = np.array(list_scheduled_t(max_t))
        t = t[: min(len(trace["log_Z"]) for trace in traces)]
        t_E_K = np.array([trace["t_E_K"][: len(t)] for trace in traces], dtype=float)
        log_Z = np.array([trace["log_Z"][: len(t)] for trace in traces], dtype=float)
        return diagnose_bias(TemperingRuns(t, t_E_K, log_Z)) is not None

    def _add_localized_round(
        self, last_round: Round, first_task: Task, results: GroupResults
    ) -> Round:
        search = self._get_zero_search(last_round.runs) or ZeroSearch()
        if (zero := search.get("competing_zero")) is None or "trace" not in last_round.runs[0]:
            return last_round._replace(zero_search=search)
        n, beta = max(self.points)
        points, center = (GridPoint(min(n, zero["largest_n"]), beta),), tuple(zero["w"])
        variant = f"localized {hash_values(first_task.settings.effort, points, center)}"
        runs = results.get(variant, {})
        tasks = _batch_tasks(
            replace(first_task, points=points, center=center, variant=variant),
            [set() if index in runs else set(points) for index in range(MIN_RUN_COUNT)],
        )
        localized_runs = tuple(runs[index] for index in sorted(runs))
        return last_round._replace(
            missing_tasks=tasks, zero_search=search, localized_runs=localized_runs
        )

    def is_precise(self, results: dict[int, TaskResult], run_count: int) -> bool:
        runs = [results[index] for index in range(run_count)]
        return load_method(self.settings.method).is_precise(runs, self.points, self.precision)


def _batch_tasks(first_task: Task, missing_points: list[set[GridPoint]]) -> list[Task]:
    """Return a task for each batch, with the points that any of its runs lacks."""
    if not any(missing_points):
        return []
    tasks = []
    for indices in split_into_batches(first_task, len(missing_points)):
        if missing := set().union(*(missing_points[index] for index in indices)):
            tasks.append(
                replace(
                    first_task,
                    run_index=indices[0],
                    run_count=len(indices),
                    points=tuple(point for point in first_task.points if point in missing),
                    searches_zeros=first_task.searches_zeros and indices[0] == 0,
                )
            )
    return tasks
