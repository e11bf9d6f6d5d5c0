"""Pointwise predictive losses from weighted posterior draws, with their Monte Carlo errors.

With ℓ = log p(xᵢ|w), an observation adds −log E[e^ℓ] to T, Var[ℓ] to V, and
−log(E[e^((1−β)ℓ)]/E[e^(−βℓ)]) to LOO. Each is a smooth function of posterior means, so its error is
the sum of one influence term for each draw. Sums over batches of draws are nearly independent.

`estimators.criteria` computes the same quantities relative to a known truth, from centered
cumulants. Those suit n = 10³⁰, but not a user's ℓ, which can range down to −10³⁰⁰.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
lazy from arviz_stats.base import array_stats

from sltsim.numerics import Array
from sltsim.numerics.chunking import split_points
from sltsim.numerics.stable import log_sum_exp

MAX_PARETO_K = 0.7
_MIN_SMOOTHED_DRAW_COUNT = 25  # the tail is a fifth of the draws, and its fit needs five


class Losses(NamedTuple):
    """`pointwise` and `mc_se` have the keys T, V, WAIC and LOO. `mc_se` is that of the mean."""

    pointwise: dict[str, Array]
    mc_se: dict[str, float]
    pareto_k: Array


@np.errstate(over="ignore", invalid="ignore")  # V overflows if one ℓ is below −10¹⁵⁴
def estimate_losses(
    compute_loglik: Callable[[Array], Array],
    points: Array,
    counts: Array,
    weights: Array,
    batch_count: int,
    beta: float = 1,
    min_smoothed_ratio: float = 0,
) -> Losses:
    """Estimate the losses from `compute_loglik(rows of points)`, of shape (rows, draws).

    `weights` are positive and sum to 1. A point's LOO weights are smoothed, and have a k̂, only if
    the largest is at least `min_smoothed_ratio` times their mean.
    """
    values, influences, pareto_k = [], np.zeros((3, len(weights))), []
    log_weights, is_uniform = np.log(weights), np.ptp(weights) == 0
    for index in split_points(np.arange(len(counts)), len(weights)):
        loglik = compute_loglik(points[index])
        log_mean, shares = _normalize_rows(loglik + log_weights)
        squares = (loglik - (loglik @ weights)[:, None]) ** 2
        variance = squares @ weights

        log_ratios = log_weights - beta * loglik
        log_total, ratios = _normalize_rows(log_ratios)
        log_ratios -= log_total[:, None]
        chunk_k = np.full(len(index), np.nan)
        is_fitted = ratios.max(axis=1) * len(weights) >= min_smoothed_ratio
        if is_fitted.any() and len(weights) >= _MIN_SMOOTHED_DRAW_COUNT:
            smoothed, chunk_k[is_fitted] = _smooth_log_ratios(log_ratios[is_fitted])
            if is_uniform:  # unequal weights may be a quadrature rule, which smoothing would bias
                log_ratios[is_fitted], ratios[is_fitted] = smoothed, np.exp(smoothed)
        log_loo, loo_shares = _normalize_rows(log_ratios + loglik)

        values.append([-log_mean, variance, -log_loo])
        pareto_k.append(chunk_k)
        terms = weights - shares, weights * (squares - variance[:, None]), ratios - loo_shares
        influences += [counts[index] @ term / counts.sum() for term in terms]

    def add_waic(T: Array, V: Array, LOO: Array) -> dict[str, Array]:
        return {"T": T, "V": V, "WAIC": T + beta * V, "LOO": LOO}

    mc_se = {key: compute_batch_error(v, batch_count) for key, v in add_waic(*influences).items()}
    return Losses(add_waic(*np.hstack(values)), mc_se, np.concatenate(pareto_k))


def estimate_free_energy(log_Z: Array) -> tuple[float, float]:
    """Return −log Z and its standard error. Independent runs give unbiased Z, not log Z."""
    return float(np.log(len(log_Z)) - log_sum_exp(log_Z)), compute_standard_error(log_Z)


def compute_batch_error(influences: Array, batch_count: int) -> float:
    """Return the standard error of the sum of `influences`, from consecutive batches."""
    sums = [batch.sum() for batch in np.array_split(influences, min(batch_count, len(influences)))]
    return len(sums) * compute_standard_error(np.array(sums))


@np.errstate(over="ignore", invalid="ignore")
def compute_standard_error(values: Array, counts: Array | None = None) -> float:
    """Return that of the mean of `values`, each of which occurs `counts` times."""
    counts = np.ones(len(values)) if counts is None else counts
    n = counts.sum()
    squares = counts @ (values - counts @ values / n) ** 2
    return float(np.sqrt(squares / (n * (n - 1)))) if n > 1 else np.nan


def _normalize_rows(log_terms: Array) -> tuple[Array, Array]:
    """Return the log of each row's sum, and the terms divided by it."""
    maximum = log_terms.max(axis=1, keepdims=True)
    terms = np.exp(log_terms - maximum)
    total = terms.sum(axis=1, keepdims=True)
    return (np.log(total) + maximum)[:, 0], np.divide(terms, total, out=terms)


def _smooth_log_ratios(log_ratios: Array) -> tuple[Array, Array]:
    """Return Pareto-smoothed log weights and k̂, which is NaN for a constant tail."""
    with warnings.catch_warnings(action="ignore"):
        smoothed, pareto_k = array_stats.psislw(-log_ratios)
    has_dominant_draw = np.isnan(pareto_k) & (log_ratios.max(axis=1) > np.log(0.5))
    return smoothed, np.where(has_dominant_draw, np.inf, pareto_k)
