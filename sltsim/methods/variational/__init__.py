"""The method `variational`: mean-field Bayes for mixtures, corrected by importance sampling."""

import math

import numpy as np

from sltsim.errors import InputError
from sltsim.estimators.criteria import Values, stack_rows
from sltsim.estimators.single_posterior import estimate_criteria
from sltsim.methods import costs
from sltsim.methods.batches import run_batch_task
from sltsim.methods.point_results import DataSetMethod
from sltsim.methods.task import Task, TaskCost, TaskResult
from sltsim.methods.variational.importance import DRAW_COUNT, draw_weighted_sample, smooth_weights
from sltsim.methods.variational.mean_field import compute_dic_terms, fit_mean_field
from sltsim.models.data_sets import ObservedData
from sltsim.models.interfaces import StatisticalModel
from sltsim.models.mixtures.base import Mixture
from sltsim.numerics.stable import compute_ess, log_sum_exp

MAX_COMPONENT_COUNT = 12  # the average over label permutations costs 2ᴷ
_MAX_DEFAULT_N, _MAX_N = 1e4, 1e5


def estimate_by_variational_bayes(
    rng: np.random.Generator, model: Mixture, data: ObservedData, beta: float, effort: float
) -> Values:
    """Return every criterion but WBIC, whose temperature is too far from the fit to reweight."""
    statistics, bounds = fit_mean_field(rng, model, data, beta)
    rows = []
    for i, bound in enumerate(bounds):
        (x, counts), fit = data.get_frequency_table(model, i), statistics.take([i])
        w, loss, log_weights = draw_weighted_sample(rng, model, data[i : i + 1], fit, beta, effort)
        weights, pareto_k = smooth_weights(log_weights)
        row = estimate_criteria(model, x, counts, float(weights @ loss), w, weights, beta)
        row["excess_F"] = math.log(len(weights)) - float(log_sum_exp(log_weights))
        f_at_mean, parameter_count = compute_dic_terms(model, x, fit)
        row["excess_DIC"] = float(counts @ f_at_mean + parameter_count) if beta == 1 else np.nan
        rows.append(
            row | {"bound": bound, "ess": float(compute_ess(weights)), "pareto_k": pareto_k}
        )
    return stack_rows(rows)


class VariationalMethod(DataSetMethod):
    def get_n_limits(self, model: StatisticalModel) -> tuple[float, float]:
        if not isinstance(model, Mixture) or model.component_count > MAX_COMPONENT_COUNT:
            raise InputError(
                "variational Bayes needs a built-in mixture "
                f"of at most {MAX_COMPONENT_COUNT} components"
            )
        return _MAX_DEFAULT_N, _MAX_N

    def estimate_cost(self, task: Task) -> TaskCost:
        model = task.load_model()
        d = model.prior.coordinate_count
        seconds = (3 * d + d**3 / 50) * sum(
            costs.estimate_step_seconds(task, costs.estimate_distinct_count(model, n), DRAW_COUNT)
            for n, _ in task.points
        )
        byte_count = costs.estimate_raw_data_bytes(task, max(task.points).n)
        return TaskCost(byte_count, seconds * costs.count_data_sets(task))

    def run_task(self, task: Task) -> list[TaskResult]:
        return [run_batch_task(task, estimate_by_variational_bayes, _MAX_N)]


METHOD = VariationalMethod()
