"""The estimate of λ that the progress bar shows while a run is in progress."""

from sltsim.methods.rlct import estimate_late_energy
from sltsim.methods.task import Task, TaskResult
from sltsim.methods.tempering_task import compute_max_t
from sltsim.results.store import format_arguments
from sltsim.studies.cache.task_cache import decode_results
from sltsim.studies.planning import StudyPlan
from sltsim.studies.task_group import TaskGroup

_MIN_T = 1e6  # below this, t·E[K] says little about λ
_MAX_GROUP_COUNT = 64  # bounds the driver's memory in a large sweep


class RunningEstimate:
    """t·E[K] at large t, which converges to λ, for the model whose task finished last."""

    def __init__(self) -> None:
        self._runs: dict[tuple[str, str], list[TaskResult]] = {}
        self._status = ""

    def record_runs(self, plan: StudyPlan, group: TaskGroup, task: Task, lines: bytes) -> None:
        """Add the encoded results of `task`."""
        max_t = max(compute_max_t(*point) for point in task.points)
        results = decode_results(lines.splitlines())[task.variant].values()
        if task.center or max_t < _MIN_T or max(task.points) != max(group.points):
            return
        runs = self._runs.setdefault((group.key, task.variant), [])
        runs += [{**result, "points": {}} for result in results if "trace" in result]
        if len(self._runs) > _MAX_GROUP_COUNT:
            del self._runs[next(iter(self._runs))]
        if len(runs) > 1:
            label = f"{plan.name} {format_arguments(group.coordinates)}".strip()
            mean, se = estimate_late_energy(runs, max_t)
            self._status = f", {label}: t·E[K] = {mean:.3f} ± {se:.3f}"

    def format_status(self) -> str:
        """Return a suffix for the progress bar, which is empty until two runs have finished."""
        return self._status
