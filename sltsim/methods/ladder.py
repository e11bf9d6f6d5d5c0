"""The method `ladder`: one data-free SMC run, reweighted for every data set, n and β."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from sltsim.estimators.calibration_weights import compute_calibration_weights, refine_log_Z
from sltsim.estimators.control_variates import compute_control_variates, compute_quadratic_variates
from sltsim.estimators.criteria import Values, compute_wbic_beta
from sltsim.estimators.reweighting import ImportanceSampler
from sltsim.methods import costs
from sltsim.methods.annealing import (
    can_anneal,
    count_sampled_data_sets,
    estimate_by_annealing,
    select_nearest_state,
)
from sltsim.methods.direct import estimate_by_smc
from sltsim.methods.point_results import DataSetMethod, summarize_data_sets
from sltsim.methods.task import MIN_RUN_COUNT, GridPoint, PointResult, Task, TaskCost, TaskResult
from sltsim.methods.tempering_task import compute_max_t, estimate_tempering_cost, run_tempering_task
from sltsim.models.data_sets import MultinomialData
from sltsim.models.interfaces import StatisticalModel
from sltsim.numerics import Array
from sltsim.numerics.fitting.curves import Curve, FitError
from sltsim.numerics.fitting.extrapolation import MIN_LARGEST_N, extrapolate_limit
from sltsim.sampling.smc.kernel_selection import uses_gradient_kernel
from sltsim.sampling.smc.tempered_run import list_scheduled_t
from sltsim.sampling.smc.tempering import SMCState

DATA_SET_COUNT, _PILOT_DATA_SET_COUNT = 192, 24  # of a run
_MAX_LOW_RANK = 3  # f then varies in so few directions that half of the data sets suffice
_MAX_EARLY_HALF_WIDTH = 0.015  # of the interval of λ, to stop before MIN_RUN_COUNT runs
# A data set with a small ESS offsets the many whose rare large weight was never drawn, so replacing
# only the former would bias the mean. Nearly every data set is reweighted, or none is.
_MIN_ESS, _MIN_TYPICAL_ESS = 2, 70


class ReweightingEstimator:
    """Criteria by importance sampling from `states`, with SMC as a fallback where that fails."""

    def __init__(self, model: StatisticalModel, states: list[SMCState], effort: float) -> None:
        self.model, self.states, self.effort = model, refine_log_Z(states), effort
        self._weights = list(map(compute_calibration_weights, states))
        self._get_log_ratio = lru_cache(maxsize=16)(self._compute_log_ratio)

    def build_sampler(self, n: float, beta: float) -> ImportanceSampler:
        q = self.model.quadrature.weights
        return ImportanceSampler(q, self.states, self._weights, self._get_log_ratio, n, beta)

    def estimate_wbic(self, data: MultinomialData) -> Values:
        """WBIC does not depend on β."""
        sampler = self.build_sampler(data.n, compute_wbic_beta(data.n))
        return sampler.estimate_wbic(data.centered_counts)

    def estimate_criteria(
        self,
        rng: np.random.Generator,
        data: MultinomialData,
        beta: float,
        wbic: Values,
        *,
        uses_all: bool,
    ) -> tuple[MultinomialData, Values, Array | None]:
        """Return the data sets that were used, their criteria, and control variates for them.

        A pilot on independent data selects the estimator, so no data set's outcome influences that.
        """
        sampler = self.build_sampler(data.n, beta)
        states = [state for state in self.states if state.t <= compute_max_t(data.n, beta)]
        pilot = MultinomialData.draw_batch(self.model, data.n, _PILOT_DATA_SET_COUNT, rng)
        pilot_ess = sampler.estimate_wbic(pilot.centered_counts)["ess"]
        is_reweighted = np.exp(np.log(np.nan_to_num(pilot_ess, nan=1)).mean()) >= _MIN_TYPICAL_ESS
        if not (is_reweighted or uses_all):
            data = data[: count_sampled_data_sets(self.model)]
        diagnostics = {
            "memory": np.full(len(data), np.mean([s.autocorrelation for s in sampler.states])),
            "particle_ess": np.full(len(data), np.mean([s.ess for s in sampler.states])),
        }
        if not is_reweighted:
            values = self._sample_posteriors(rng, data, beta, states, includes_wbic=True)
            variates = None
            if can_anneal(self.model) and not uses_all:
                state = select_nearest_state(states, data.n * beta / (1 + beta))
                variates = compute_quadratic_variates(self.model, state, data)
            return data, diagnostics | values | {"handed_over": np.ones(len(data))}, variates

        values = sampler.estimate_criteria(data.centered_counts) | diagnostics
        values["excess_WBIC"] = wbic["excess_WBIC"].copy()
        needs_fallback = ~(np.minimum(values["ess"], wbic["ess"]) >= _MIN_ESS)
        if needs_fallback.any():
            includes_wbic = bool((wbic["ess"][needs_fallback] < _MIN_TYPICAL_ESS).any())
            fallback = self._sample_posteriors(
                rng, data[needs_fallback], beta, states, includes_wbic=includes_wbic
            )
            for name, column in fallback.items():
                values[name][needs_fallback] = column
        variates = None if uses_all else compute_control_variates(sampler, data.centered_counts)
        return data, values | {"handed_over": needs_fallback.astype(float)}, variates

    def _sample_posteriors(
        self,
        rng: np.random.Generator,
        data: MultinomialData,
        beta: float,
        states: list[SMCState],
        *,
        includes_wbic: bool,
    ) -> Values:
        arguments = rng, self.model, data, beta, self.effort, states
        if can_anneal(self.model):
            return estimate_by_annealing(*arguments)
        return estimate_by_smc(*arguments, includes_wbic=includes_wbic)

    def _compute_log_ratio(self, state_index: int) -> Array:
        w = self.states[state_index].particles.w
        with np.errstate(all="ignore"):
            f = self.model.compute_log_ratio(w, self.model.quadrature.nodes)
        return np.minimum(f, 1e12).astype(np.float32)


class LadderMethod(DataSetMethod):
    min_run_count, max_default_run_count = 8, 64

    def is_precise(
        self, runs: Sequence[TaskResult], points: Sequence[GridPoint], precision: float | None
    ) -> bool:
        """Few runs must also give a narrow interval, since an extrapolation amplifies noise."""
        is_early = len(runs) < MIN_RUN_COUNT and max(points).n >= MIN_LARGEST_N
        return super().is_precise(runs, points, precision) and not (
            is_early and _compute_half_width(runs, points) > _MAX_EARLY_HALF_WIDTH
        )

    def get_n_limits(self, model: StatisticalModel) -> tuple[float, float]:
        return model.largest_n, model.largest_n

    def estimate_cost(self, task: Task) -> TaskCost:
        model, data_set_count = task.load_model(), costs.count_data_sets(task)
        node_count, tempering = len(model.quadrature.weights), estimate_tempering_cost(task)
        point_seconds = (3e-3 + 1.5e-4 * node_count) * max(1, data_set_count / DATA_SET_COUNT)
        if uses_gradient_kernel(model):  # 8 chains of about 40 steps for each data set
            point_seconds = 320 * data_set_count * costs.estimate_gradient_steps(model)[1]
        return TaskCost(
            tempering.byte_count + 16 * node_count * data_set_count,
            tempering.seconds + len(task.points) * point_seconds,
        )

    def run_task(self, task: Task) -> list[TaskResult]:
        return run_tempering_task(task, _estimate_points)


def _compute_half_width(runs: Sequence[TaskResult], points: Sequence[GridPoint]) -> float:
    """Return that of the limit of t·E[K], or ∞ if it has none."""
    max_t, traces = max(compute_max_t(*point) for point in points), [run["trace"] for run in runs]
    t = np.array(list_scheduled_t(max_t))
    values = np.array([trace["t_E_K"][: len(t)] for trace in traces])
    curve = Curve(t, values, max(trace["prior_K"] for trace in traces))
    try:
        return extrapolate_limit(curve.average_stages()).half_width
    except FitError:
        return np.inf


def _estimate_points(task: Task, states: list[SMCState]) -> dict[str, PointResult]:
    model, replicate_count, results = task.load_model(), task.count_replicates(), {}
    estimator = ReweightingEstimator(model, states, task.settings.effort)
    is_low_rank = min(model.prior.dimension, model.residual_count) <= _MAX_LOW_RANK
    batch_size = replicate_count or DATA_SET_COUNT // (2 if is_low_rank else 1)
    for n, points in groupby(sorted(task.points), key=lambda point: point.n):
        data = MultinomialData.draw_batch(model, n, batch_size, task.create_data_rng(n))
        wbic = estimator.estimate_wbic(data)
        for point in points:
            used, values, variates = estimator.estimate_criteria(
                task.create_sampler_rng(*point),
                data,
                point.beta,
                wbic,
                uses_all=replicate_count > 0,
            )
            results[point.key] = summarize_data_sets(task, used, point.beta, values, variates)
    return results


METHOD = LadderMethod()
