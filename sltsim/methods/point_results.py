"""The moments that a task returns for one grid point's data sets, and when they suffice."""

from collections.abc import Sequence

import numpy as np

from sltsim.estimators.criteria import Values, compute_paired_invariants
from sltsim.methods.task import MIN_RUN_COUNT, GridPoint, PointResult, Task, TaskResult
from sltsim.models.data_sets import DataSets
from sltsim.numerics import Array
from sltsim.numerics.regression_weights import compute_regression_weights

MAX_ANNEALED_DATA_SET_COUNT = 64
DEFAULT_PRECISION, _ANNEALED_PRECISION = 0.008, 0.01
_MONITORED_VARIABLES = ("excess_G", "lambda_n", "nu_n")
_DIAGNOSTICS = ("ess", "memory", "particle_ess", "handed_over", "pareto_k", "correction")


class DataSetMethod:
    """The stopping rule of the methods that draw data sets."""

    min_run_count = max_default_run_count = MIN_RUN_COUNT

    def needs_larger_runs(
        self, runs: Sequence[TaskResult], points: Sequence[GridPoint], precision: float | None
    ) -> bool:
        return False  # most of the noise comes from the data sets

    def is_precise(
        self, runs: Sequence[TaskResult], points: Sequence[GridPoint], precision: float | None
    ) -> bool:
        """A requested precision must hold at every grid point.

        The default must hold on average, since a fit averages. Annealed cells have a large λ, and
        the tolerance of a verdict does not grow with it, so their target is absolute. It does not
        apply where annealing is so expensive that a run has few data sets.
        """
        rows = [[run["points"][point.key] for run in runs] for point in points]
        if precision:
            return bool((_compute_errors(rows) <= precision).all())
        counts = np.array([min(run["data_set_count"] for run in row) for row in rows])
        if (is_reweighted := counts > MAX_ANNEALED_DATA_SET_COUNT).mean() > 0.5:
            errors, target = _compute_errors(rows)[is_reweighted], DEFAULT_PRECISION
        elif np.median(counts) >= MAX_ANNEALED_DATA_SET_COUNT:
            errors, target = _compute_errors(rows, is_relative=False), _ANNEALED_PRECISION
        else:
            return len(runs) >= MIN_RUN_COUNT
        return bool(((errors**2).mean(axis=0) <= target**2).all())


def _compute_errors(rows: list[list[PointResult]], *, is_relative: bool = True) -> Array:
    means = np.array(
        [
            [[run["moments"][name][0] for name in _MONITORED_VARIABLES] for run in row]
            for row in rows
        ]
    )
    errors = means.std(axis=1, ddof=1) / np.sqrt(means.shape[1])
    return errors / np.maximum(np.abs(means.mean(axis=1)), 1) if is_relative else errors


def summarize_data_sets(
    task: Task, data: DataSets, beta: float, values: Values, control_variates: Array | None = None
) -> PointResult:
    values = values | compute_paired_invariants(values, beta)
    table = np.column_stack(list(values.values()))
    plain_mean = best_mean = table.mean(axis=0)
    if control_variates is not None:
        is_diagnostic = [name in _DIAGNOSTICS for name in values]
        controlled_mean = compute_regression_weights(control_variates) @ table
        best_mean = np.where(is_diagnostic, plain_mean, controlled_mean)
    moments = np.column_stack([best_mean, plain_mean, table.var(axis=0)]).tolist()
    result = PointResult(data_set_count=len(data), moments=dict(zip(values, moments, strict=True)))
    if task.settings.replicates:
        values["S_n"] = data.compute_empirical_entropy(task.load_model())
        result["values"] = {name: column.tolist() for name, column in values.items()}
    return result
