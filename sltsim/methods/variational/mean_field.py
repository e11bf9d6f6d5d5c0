"""Mean-field variational Bayes for mixtures (Yamada's thesis, §4.2), over data sets and restarts.

The variational posterior is the conjugate posterior for each component's expected statistics: its
count Nₖ = Σᵢ yᵢₖ and its sums Sₖ = Σᵢ yᵢₖxᵢ, where the responsibilities satisfy
log yᵢₖ = E[log aₖ + xᵢ·ηₖ − Aₖ] + a constant.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from sltsim.models.data_sets import ObservedData
from sltsim.models.mixtures.base import Components, Mixture
from sltsim.numerics import Array

_BATCH_VALUE_COUNT = 100_000


class SufficientStatistics(NamedTuple):
    counts: Array  # (components, fits)
    sums: Array  # (components, dimensions, fits)

    def take(self, index: Array | list[int]) -> "SufficientStatistics":
        return SufficientStatistics(self.counts[:, index], self.sums[..., index])


def compute_log_normalizer(model: Mixture, statistics: SufficientStatistics) -> Array:
    """Return log ∫ φ(w)·exp(Σₖ Nₖ log aₖ + Sₖ·ηₖ − NₖAₖ) dw."""
    counts, total_alpha = statistics.counts, model.component_count * model.alpha
    weights_term = (gammaln(model.alpha + counts) - gammaln(model.alpha)).sum(axis=0)
    weights_term += gammaln(total_alpha) - gammaln(total_alpha + counts.sum(axis=0))
    return weights_term + model.compute_log_evidence(*statistics).sum(axis=0)


def compute_expected_statistics(
    model: Mixture, data: ObservedData, beta: float, log_weights: Array, eta: Array, A: Array
) -> tuple[SufficientStatistics, Array]:
    """Return the statistics under the responsibilities, and the responsibilities' entropy.

    Every data set has the same number of fits, which are adjacent along the last axis.
    """
    batch_size, K = len(data), model.component_count
    intercept = np.ones_like(data.counts)[..., None]
    design = np.concatenate([model.compute_statistic(data.points), intercept], axis=2)
    _, point_count, width = design.shape
    slopes = np.concatenate([eta, (log_weights - A)[:, None]], axis=1)
    slopes = slopes.reshape(K, width, batch_size, -1).transpose(2, 0, 3, 1)
    responsibilities = slopes.reshape(batch_size, -1, width) @ design.transpose(0, 2, 1)
    by_component = responsibilities.reshape(batch_size, K, -1, point_count)  # a view
    maximum = by_component.max(axis=1)
    by_component -= maximum[:, None]
    total = np.exp(by_component, out=by_component).sum(axis=1)
    counts = beta * data.counts[:, None]
    by_component *= (counts / total)[:, None]

    moments = (responsibilities @ design).reshape(slopes.shape)
    entropy = np.vecdot(np.log(total) + maximum, counts) - (moments * slopes).sum(axis=(1, 3))
    moments = moments.transpose(1, 3, 0, 2).reshape(K, width, -1)
    return SufficientStatistics(moments[:, -1], moments[:, :-1]), entropy.ravel()


def fit_mean_field(
    rng: np.random.Generator,
    model: Mixture,
    data: ObservedData,
    beta: float,
    restart_count: int = 6,
    max_iteration_count: int = 400,
    tolerance: float = 1e-4,
) -> tuple[SufficientStatistics, Array]:
    """Return each data set's best restart, and its lower bound on log Z + βnSₙ."""
    values_per_data_set = model.component_count * restart_count * data.counts.shape[1]
    batch_size = max(1, _BATCH_VALUE_COUNT // values_per_data_set)
    fits, bounds = [], []
    for first in range(0, len(data), batch_size):
        batch = data[first : first + batch_size]
        statistics = _initialize_statistics(rng, model, batch, beta, restart_count)
        bound = np.array(-np.inf)
        for _ in range(max_iteration_count):
            expectations = _compute_expectations(model, statistics)
            statistics, entropy = compute_expected_statistics(model, batch, beta, *expectations)
            previous_bound, bound = bound, entropy + compute_log_normalizer(model, statistics)
            if (bound - previous_bound).max() < tolerance:
                break
        best = bound.reshape(-1, restart_count).argmax(axis=1)
        best += restart_count * np.arange(len(batch))
        fits.append(statistics.take(best))
        bounds.append(bound[best])
    true_loglik = [
        counts @ model.compute_log_ratio_to_base(x, model.optimum)[:, 0]
        for x, counts in zip(data.points, data.counts, strict=True)
    ]
    fields = (np.concatenate(parts, axis=-1) for parts in zip(*fits, strict=True))
    return SufficientStatistics(*fields), np.concatenate(bounds) - beta * np.array(true_loglik)


def compute_dic_terms(
    model: Mixture, x: Array, statistics: SufficientStatistics
) -> tuple[Array, float]:
    """Return f at the posterior mean, and D_eff. They sum to n(DIC-VB − Sₙ) (thesis, Lemma 15)."""
    weights = (statistics.counts + model.alpha) / (statistics.counts + model.alpha).sum()
    mean = Components(weights, model.compute_mean_offsets(*statistics))
    log_weights, eta, A = _compute_expectations(model, statistics)
    mean_eta, mean_A = model.compute_natural_parameters(mean.offsets)
    count_term = statistics.counts * (np.log(weights) - log_weights + A - mean_A)
    parameter_count = 2 * (count_term.sum() + (statistics.sums * (mean_eta - eta)).sum())
    return model.compute_component_log_ratio(mean, x)[:, 0], float(parameter_count)


def _compute_expectations(
    model: Mixture, statistics: SufficientStatistics
) -> tuple[Array, Array, Array]:
    alpha = model.alpha + statistics.counts
    log_weights = digamma(alpha) - digamma(alpha.sum(axis=0))
    return log_weights, *model.compute_expected_natural_parameters(*statistics)


def _initialize_statistics(
    rng: np.random.Generator, model: Mixture, data: ObservedData, beta: float, restart_count: int
) -> SufficientStatistics:
    """Return equally weighted components, each centered near a random observation."""
    shape = (model.component_count, restart_count)
    tables = zip(data.points, data.counts, strict=True)
    means = np.concatenate([rng.choice(x, shape, p=c / data.n) for x, c in tables], axis=1)
    # Observations can repeat, and components with equal initial values stay equal.
    means += (model.center - means) * rng.uniform(0, 0.3, (*means.shape[:2], 1))
    counts = np.full(means.shape[:2], beta * data.n / model.component_count)
    sums = counts[:, None] * model.compute_statistic(means).transpose(0, 2, 1)
    return SufficientStatistics(counts, sums)
