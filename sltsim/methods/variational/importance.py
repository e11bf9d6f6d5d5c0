"""WAIC-VB: the exact posterior by population Monte Carlo, initialized at a variational fit.

The proposal is a mixture of conjugate posteriors, all initially equal to the fit. Each iteration
draws from it and resamples by weight. A resampled draw defines a new proposal component, from its
expected statistics and a perturbation of its parent's variance inflation. The final weights use the
proposal averaged over label permutations, or regions that two labelings reach would count twice.
"""

import math
from typing import NamedTuple

import numpy as np

from sltsim.methods.variational.mean_field import (
    SufficientStatistics,
    compute_expected_statistics,
    compute_log_normalizer,
)
from sltsim.models.data_sets import ObservedData
from sltsim.models.mixtures.base import Mixture
from sltsim.numerics import Array
from sltsim.numerics.stable import log_sum_exp, normalize_log_weights
from sltsim.sampling.energies import build_data_energy
from sltsim.sampling.particles import resample_systematic
from sltsim.sampling.smc.tempering import scale_particle_count

DRAW_COUNT = 2048
_PROPOSAL_SIZE = 64
_ITERATION_COUNT, _ITERATION_DRAW_COUNT = 10, 128
_WEIGHT_EXPONENT = 0.5  # tempered weights preserve several ancestral lines
_PERMANENT_VALUE_COUNT = 4_000_000


class WeightedSample(NamedTuple):
    w: Array
    loss: Array  # Σ f(xᵢ)
    log_weights: Array


def draw_weighted_sample(
    rng: np.random.Generator,
    model: Mixture,
    data: ObservedData,
    fit: SufficientStatistics,
    beta: float,
    effort: float,
) -> WeightedSample:
    """Sample the posterior of one data set."""
    statistics = fit.take([0] * _PROPOSAL_SIZE)
    inflation = np.tile(np.geomspace(1, 2.5, _PROPOSAL_SIZE), (model.component_count, 1))
    energy_function = build_data_energy(model, data)
    for iteration in range(_ITERATION_COUNT + 1):
        is_final = iteration == _ITERATION_COUNT
        draw_count = _ITERATION_DRAW_COUNT
        if is_final:
            draw_count = _PROPOSAL_SIZE * scale_particle_count(DRAW_COUNT // _PROPOSAL_SIZE, effort)
        counts, sums = statistics
        proposal = SufficientStatistics(counts / inflation, sums / inflation[:, None])
        parents = np.arange(draw_count) % _PROPOSAL_SIZE
        w = _draw_conjugate(rng, model, proposal.take(parents))
        loss = data.n * energy_function.compute_energy(w)[0]
        log_weights = -beta * loss - _compute_log_proposal(model, proposal, w, symmetrizes=is_final)
        if not is_final:
            tempered_weights = normalize_log_weights(_WEIGHT_EXPONENT * log_weights)
            selected = resample_systematic(tempered_weights[None], _PROPOSAL_SIZE, rng)[0]
            weights, offsets = model.unpack_components(w[:, selected])
            parameters = np.log(weights), *model.compute_natural_parameters(offsets)
            statistics, _ = compute_expected_statistics(model, data, beta, *parameters)
            inflation = inflation[:, parents[selected]] * rng.lognormal(0, 0.15, inflation.shape)
            inflation = np.maximum(inflation, 1)
    return WeightedSample(w, loss, log_weights)


def smooth_weights(log_weights: Array) -> tuple[Array, float]:
    """Return Pareto-smoothed weights, and k̂. Above 0.7 the estimates are unreliable."""
    from arviz_stats.base import array_stats  # slow to import

    if np.ptp(log_weights) < 1e-6:  # an exact proposal has no tail to fit
        return normalize_log_weights(log_weights), 0.0
    smoothed, pareto_k = array_stats.psislw(-log_weights)
    return normalize_log_weights(smoothed), float(pareto_k)


def _draw_conjugate(
    rng: np.random.Generator, model: Mixture, statistics: SufficientStatistics
) -> Array:
    weights = np.maximum(rng.standard_gamma(model.alpha + statistics.counts), 1e-300)
    return np.vstack([weights, model.draw_offsets(*statistics, rng).reshape(-1, weights.shape[1])])


def _compute_log_proposal(
    model: Mixture, proposal: SufficientStatistics, w: Array, *, symmetrizes: bool
) -> Array:
    """Return the proposal's log density relative to the prior."""
    K, (weights, offsets) = model.component_count, model.unpack_components(w)
    eta, A = model.compute_natural_parameters(offsets)
    total = proposal.counts.sum(axis=0)
    # The last row adds −ΣN·aₖ = −ΣN to every labeling, and makes each term maximal at aₖ = Nₖ/ΣN.
    left = np.concatenate(
        [proposal.sums, proposal.counts[:, None], np.tile(-total, (K, 1, 1))], axis=1
    ).transpose(0, 2, 1)
    right = np.concatenate([eta, (np.log(weights) - A)[:, None], weights[:, None]], axis=1)
    if symmetrizes:
        value_count = w.shape[1] * max(K**2, math.comb(K, K // 2)) * _PROPOSAL_SIZE
        chunks = np.array_split(right, -(-value_count // _PERMANENT_VALUE_COUNT), axis=2)
        terms = np.hstack([compute_log_permanent(left[:, None] @ chunk) for chunk in chunks])
        terms -= math.lgamma(K + 1)
    else:
        terms = (left @ right).sum(axis=0)
    terms += (total - compute_log_normalizer(model, proposal))[:, None]
    return log_sum_exp(terms, axis=0) - math.log(_PROPOSAL_SIZE)


def compute_log_permanent(log_entries: Array) -> Array:
    """Reduce the first two axes, by dynamic programming over the bit masks of used columns."""
    maximum = log_entries.max(axis=1, keepdims=True)
    log_entries -= maximum
    sums: dict[int, Array] = {0: np.ones(log_entries.shape[2:])}
    for row in np.exp(log_entries, out=log_entries):
        next_sums: dict[int, Array] = {}
        for mask, value in sums.items():
            for column, entry in enumerate(row):
                if (next_mask := mask | 1 << column) != mask:
                    next_sums[next_mask] = next_sums.get(next_mask, 0) + value * entry
        sums = next_sums
    (permanent,) = sums.values()
    return np.log(permanent + 1e-300) + maximum.sum(axis=(0, 1))
