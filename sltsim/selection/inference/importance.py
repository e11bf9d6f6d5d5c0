"""WAIC-VB and DIC-VB: criteria from a variational fit.

WAIC-VB samples the exact posterior by population Monte Carlo. The proposal is a mixture of
conjugate posteriors, all initially at the fit. Each iteration resamples its draws by weight, and
gives each survivor a member with its expected statistics and a perturbed variance inflation.
"""

import math

import numpy as np

from sltsim.methods.variational.importance import compute_log_permanent, smooth_weights
from sltsim.numerics import Array
from sltsim.numerics.stable import log_sum_exp, normalize_log_weights
from sltsim.sampling.particles import resample_systematic
from sltsim.selection.families.base import Family, Sample, compute_inner_product

_MEMBER_COUNT = 64
_ITERATION_COUNT, _ITERATION_DRAW_COUNT, _DRAW_COUNT = 10, 128, 2048
_WEIGHT_EXPONENT = 0.5  # tempered weights preserve several ancestral lines
_PERMANENT_VALUE_COUNT = 4_000_000


class ConjugateMixture:
    """An equally weighted mixture of the conjugate posteriors of `statistics`."""

    def __init__(self, family: Family, statistics: Array) -> None:
        self.family, self.statistics = family, statistics
        self.log_normalizers = family.compute_log_normalizer(statistics)

    def draw_moments(self, rng: np.random.Generator, members: Array) -> Array:
        return self.family.draw_moments(rng, self.statistics[members])

    def compute_log_density(self, coefficients: Array) -> Array:
        """Return the log density relative to the prior."""
        return self._average_members(np.tensordot(self.statistics, coefficients, ((1, 2), (1, 2))))

    def compute_symmetric_log_density(self, coefficients: Array, moments: Array) -> Array:
        """Return its average over label permutations, which the posterior does not distinguish."""
        member_count, size, _ = self.statistics.shape
        # Subtracting N·aₖ from column k adds −N to every labeling, and prevents underflow.
        total = self.statistics[..., 0].sum(axis=1, keepdims=True)
        value_count = len(moments) * member_count * max(size**2, math.comb(size, size // 2))
        terms = []
        for chunk in np.array_split(range(len(moments)), 1 + value_count // _PERMANENT_VALUE_COUNT):
            entries = self.statistics.swapaxes(0, 1)[:, None] @ coefficients[chunk].transpose(
                1, 2, 0
            )
            terms.append(compute_log_permanent(entries - total * moments[chunk, :, 0].T[:, None]))
        return self._average_members(np.hstack(terms) + total - math.lgamma(size + 1))

    def _average_members(self, terms: Array) -> Array:
        return log_sum_exp(terms - self.log_normalizers[:, None], axis=0) - math.log(len(terms))


def draw_weighted_sample(
    rng: np.random.Generator, family: Family, sample: Sample, fit: Array, effort: float
) -> tuple[Array, Array, float]:
    """Return draws of the coefficients, their Pareto-smoothed weights, and k̂."""
    inflation = np.geomspace(1, 2.5, _MEMBER_COUNT)[:, None, None].repeat(fit.shape[1], axis=1)
    proposal = ConjugateMixture(family, fit / inflation)
    members = np.arange(_ITERATION_DRAW_COUNT) % _MEMBER_COUNT
    for _ in range(_ITERATION_COUNT):
        coefficients = family.compute_coefficients(proposal.draw_moments(rng, members))
        loglik, statistics = family.compute_expected_statistics(sample, coefficients)
        log_weights = loglik - proposal.compute_log_density(coefficients)
        weights = normalize_log_weights(_WEIGHT_EXPONENT * log_weights)
        selected = resample_systematic(weights[None], _MEMBER_COUNT, rng)[0]
        inflation = inflation[members[selected]] * rng.lognormal(0, 0.15, inflation.shape)
        inflation = np.maximum(inflation, 1)
        proposal = ConjugateMixture(family, statistics[selected] / inflation)

    members = np.tile(range(_MEMBER_COUNT), math.ceil(effort * _DRAW_COUNT / _MEMBER_COUNT))
    moments = proposal.draw_moments(rng, members)
    coefficients = family.compute_coefficients(moments)
    loglik, _ = family.compute_expected_statistics(sample, coefficients)
    log_weights = loglik - proposal.compute_symmetric_log_density(coefficients, moments)
    return coefficients, *smooth_weights(log_weights)


def compute_dic_losses(family: Family, sample: Sample, fit: Array) -> Array:
    """Return each point's loss at the posterior mean, plus D_eff/n (Yamada's thesis, Lemma 15)."""
    at_mean = family.compute_coefficients(family.compute_mean_moments(fit))
    gap = at_mean - family.compute_expected_coefficients(fit)
    parameter_count = 2 * compute_inner_product(gap, fit)
    return parameter_count / sample.n - family.bind_log_densities(at_mean)(sample.features)[:, 0]
