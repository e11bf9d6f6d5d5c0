"""The method `rlct`: λ and m from t·E[K] alone, with no data sets."""

from collections.abc import Sequence

import numpy as np

from sltsim.methods.task import GridPoint, PointResult, Task, TaskCost, TaskResult
from sltsim.methods.tempering_task import (
    compute_max_t,
    estimate_tempering_cost,
    run_tempering_task,
)
from sltsim.models.interfaces import Potential
from sltsim.sampling.smc.tempered_run import list_scheduled_t

# An error ε in t·E[K] is an error of ε·log t in m. Above λ = 5 the default is relative.
_DEFAULT_STANDARD_ERROR, _DEFAULT_RELATIVE_ERROR = 0.0015, 0.0003
_MAX_ERROR_RATIO = 1.4  # it would take twice as many runs


def estimate_late_energy(runs: Sequence[TaskResult], max_t: float) -> tuple[float, float]:
    """Return the mean of t·E[K] over the last third of the stages, and its standard error."""
    length = len(list_scheduled_t(max_t))
    means = [np.mean(run["trace"]["t_E_K"][2 * length // 3 : length]) for run in runs]
    se = np.std(means, ddof=1) / np.sqrt(len(means)) if len(means) > 1 else np.nan
    return float(np.mean(means)), float(se)


def _compute_error_ratio(
    runs: Sequence[TaskResult], points: Sequence[GridPoint], precision: float | None
) -> float:
    """Return the standard error of t·E[K], divided by its target."""
    mean, se = estimate_late_energy(runs, max(compute_max_t(*point) for point in points))
    if precision:
        return se / (precision * max(mean, 1))
    return se / max(_DEFAULT_STANDARD_ERROR, _DEFAULT_RELATIVE_ERROR * mean)


class RlctMethod:
    min_run_count, max_default_run_count = 8, 32

    def get_n_limits(self, model: Potential) -> tuple[float, float]:
        return model.largest_n, model.largest_n

    def estimate_cost(self, task: Task) -> TaskCost:
        return estimate_tempering_cost(task)

    def is_precise(
        self, runs: Sequence[TaskResult], points: Sequence[GridPoint], precision: float | None
    ) -> bool:
        return _compute_error_ratio(runs, points, precision) <= 1

    def needs_larger_runs(
        self, runs: Sequence[TaskResult], points: Sequence[GridPoint], precision: float | None
    ) -> bool:
        """The gradient kernel's few particles can lose a crossing of strata, which lowers m.

        The runs then differ widely, and more of them would not reduce that bias.
        """
        uses_gradient_kernel = runs[0]["trace"]["derivatives_traced"] is not None
        return (
            uses_gradient_kernel
            and _compute_error_ratio(runs, points, precision) > _MAX_ERROR_RATIO
        )

    def run_task(self, task: Task) -> list[TaskResult]:
        empty = {point.key: PointResult(data_set_count=0, moments={}) for point in task.points}
        return run_tempering_task(task, lambda *_: empty)


METHOD = RlctMethod()
