"""EM and mean-field variational Bayes, from many starts at once.

Both iterate a map from statistics to statistics that increases an objective. EM takes the E step
at the maximum of η·S, and variational Bayes at E[η] under the conjugate posterior of S, whose
evidence lower bound is log p(x | E[η]) − E[η]·S + log Z(S).
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from sltsim.numerics import Array
from sltsim.selection.families.base import Family, Sample, compute_inner_product

type Step = Callable[[Array], tuple[Array, Array]]

_START_POINT_BUDGET, _MIN_START_COUNT, _MAX_START_COUNT = 25_000, 24, 100
_VARIATIONAL_START_COUNT = 16
_MAX_BATCH_COUNT = 6
_MIN_OBJECTIVE_GAP = 1e-3  # fits that are closer count as the same optimum


class Optima(NamedTuple):
    """Fits in order of decreasing objective."""

    statistics: Array
    objectives: Array

    def take(self, index: Array | slice) -> Optima:
        return Optima(self.statistics[index], self.objectives[index])

    def drop_duplicates(self) -> Optima:
        return self.take(-np.diff(self.objectives, prepend=np.inf) > _MIN_OBJECTIVE_GAP)


def apply_em_step(family: Family, sample: Sample, statistics: Array) -> tuple[Array, Array]:
    """Return the log-likelihood of `statistics`, and their update."""
    return family.compute_expected_statistics(sample, family.compute_coefficients(statistics))


def apply_variational_step(
    family: Family, sample: Sample, statistics: Array
) -> tuple[Array, Array]:
    """Return the evidence lower bound of `statistics`, and their update."""
    coefficients = family.compute_expected_coefficients(statistics)
    loglik, updated = family.compute_expected_statistics(sample, coefficients)
    divergence = compute_inner_product(coefficients, statistics)
    divergence -= family.compute_log_normalizer(statistics)
    return np.where((statistics[..., 0] >= 0).all(axis=1), loglik - divergence, np.nan), updated


@np.errstate(all="ignore")  # an invalid point has the objective NaN
def find_optima(apply_step: Step, starts: Array, tolerance: float, max_cycle_count: int) -> Optima:
    """Iterate each start until a step gains less than `tolerance`, and drop those that diverge.

    An overfitted model converges slowly, so each cycle extrapolates two steps by SQUAREM
    (Varadhan and Roland 2008).
    """
    statistics, objectives = starts.copy(), np.full(len(starts), -np.inf)
    active, max_step = np.arange(len(starts)), np.ones(len(starts))
    for cycle in range(max_cycle_count + 1):
        current = statistics[active]
        current_objectives, first = apply_step(current)
        first_objectives, second = apply_step(first)
        statistics[active], objectives[active] = first, first_objectives
        is_active = first_objectives - current_objectives > tolerance
        if not is_active.any() or cycle == max_cycle_count:
            break
        active, current, first, second = (a[is_active] for a in (active, current, first, second))
        slope, curvature = first - current, second - 2 * first + current
        ratio = compute_inner_product(slope, slope) / compute_inner_product(curvature, curvature)
        step = np.fmin(np.fmax(np.sqrt(ratio), 1), max_step[active])
        scale = step[:, None, None]
        _, extrapolated = apply_step(current + 2 * scale * slope + scale**2 * curvature)
        extrapolated_objectives, stabilized = apply_step(extrapolated)
        is_accepted = extrapolated_objectives >= objectives[active]
        statistics[active] = np.where(is_accepted[:, None, None], stabilized, second)
        max_step[active] = np.where(is_accepted, 4 * step, np.maximum(step / 4, 1))
    order = np.argsort(-objectives, kind="stable")[: np.isfinite(objectives).sum()]
    return Optima(statistics, objectives).take(order)


def maximize_likelihood(
    family: Family, search_sample: Sample, size: int, smaller_fit: Optima | None
) -> Optima:
    """Return the best fit that has not collapsed. It is at least as good as `smaller_fit`.

    The starts are compared on `search_sample`, and the best are refined on all of the data.
    """
    rng = np.random.default_rng(size)  # so that the maximum does not depend on the user's seed
    start_count = _START_POINT_BUDGET // len(search_sample.counts)
    start_count = min(max(start_count, _MIN_START_COUNT), _MAX_START_COUNT) if smaller_fit else 1
    starts = family.draw_initial_statistics(rng, search_sample, size, start_count)
    fallback = None
    if smaller_fit:
        extended = family.extend_fit(rng, search_sample, smaller_fit.statistics, start_count)
        fallback = smaller_fit._replace(statistics=extended[:1])
        starts = np.concatenate([starts, extended[1:]])
    searched = _run_em(family, search_sample, starts, len(starts), 1e-4, 15).statistics
    refined = _run_em(family, search_sample, searched, 12, 1e-7, 200).statistics
    starts = np.concatenate([refined, searched])
    if search_sample is not family.sample:  # a narrow component can exploit a heavy point
        starts = starts[np.argsort(-apply_em_step(family, family.sample, starts)[0])]
    optima = _run_em(family, family.sample, starts, 2, 1e-12 * family.sample.n, 200)
    if fallback and not (optima.objectives > fallback.objectives).any():
        return fallback
    return optima.take(slice(1))


def maximize_lower_bound(
    rng: np.random.Generator, family: Family, sample: Sample, size: int, likelihood_fit: Optima
) -> Optima:
    """Return the distinct optima of variational Bayes."""
    starts = family.draw_initial_statistics(rng, sample, size, _VARIATIONAL_START_COUNT)
    starts = np.concatenate([likelihood_fit.statistics, starts])
    apply_step = partial(apply_variational_step, family, sample)
    return find_optima(apply_step, starts, 1e-6, 100).drop_duplicates()


def _run_em(
    family: Family,
    sample: Sample,
    starts: Array,
    batch_size: int,
    tolerance: float,
    max_cycle_count: int,
) -> Optima:
    """Return the distinct optima of the first batch of `starts` in which not all collapse."""
    apply_step, optima = partial(apply_em_step, family, sample), Optima(starts[:0], np.empty(0))
    for first in range(0, len(starts), batch_size)[:_MAX_BATCH_COUNT]:
        batch = starts[first : first + batch_size]
        optima = find_optima(apply_step, batch, tolerance, max_cycle_count)
        if len(optima.objectives):
            optima = optima.take(~family.detect_collapse(sample, optima.statistics))
        if len(optima.objectives):
            break
    return optima.drop_duplicates()
