"""The search for a zero of K that an SMC run has lost.

λ is the minimum of the local λ over all zeros, but resampling drops a zero with little prior mass
long before it would dominate. So t·E[K] under a prior that is localized at a zero must not end
below that of the main run. Most zeros need no such pilot run: the particles cover them, or a lower
bound on their λ rules them out.
"""

import numpy as np

from sltsim.methods.task import CompetingZero, Task, ZeroSearch
from sltsim.models import zeros as zero_set
from sltsim.models.interfaces import Potential
from sltsim.models.measures.localized import DEFAULT_RADIUS
from sltsim.models.weak_directions import find_weak_parameters
from sltsim.numerics import Array
from sltsim.numerics.trace_bias import MIN_DIAGNOSED_T
from sltsim.sampling.smc.tempered_run import run_tempered_smc
from sltsim.sampling.smc.tempering import SMCState

_MAX_PILOT_COUNT = 3
_MAX_SMALL_COORDINATE_COUNT = 24  # a larger model gets one pilot run
_PILOT_EFFORT = 0.5  # relative to the task's
_MIN_GAP = 0.005  # in t·E[K]; one more unit of m lowers it by 0.015 at t = 10³⁰
_MIN_RESOLVED_ENERGY = 1e6  # t·K of a direction whose effect on the curve has settled
_COVERAGE_PARTICLE_COUNT = 256


def search_lost_zeros(task: Task, states: list[SMCState] | None = None) -> dict[str, ZeroSearch]:
    """Return the task's `zero_searches`, from the `states` of its tempered run if it has one."""
    if not task.searches_zeros:
        return {}
    point, effort, search = max(task.points), task.settings.effort, ZeroSearch()
    if point.n >= MIN_DIAGNOSED_T:
        rng, model = task.create_sampler_rng(-1), task.load_potential()
        states = states or run_tempered_smc(rng, model, point.n, effort)
        search = diagnose_particles(rng, model, states, effort)
    return {point.key: search}


def diagnose_particles(
    rng: np.random.Generator, model: Potential, states: list[SMCState], effort: float
) -> ZeroSearch:
    """Compare the particles of a tempered run with the zeros of K."""
    if states[-1].t < MIN_DIAGNOSED_T:
        return ZeroSearch()
    if model.neighborhood:
        return _compare_smaller_box(rng, model, states, effort)
    search, late_states = ZeroSearch(), _select_late_states(states)
    final_w, max_K = states[-1].particles.w, _MIN_RESOLVED_ENERGY / states[-1].t
    if _is_uncovered(model, model.optimal_w, final_w, min_distance=np.sqrt(len(final_w)))[0]:
        nearest = _compute_distances(model, model.optimal_w, final_w).argmin()
        search["final_location"] = _format_point(model, final_w[:, nearest])
    if names := find_weak_parameters(model, late_states[0].particles.w, max_K):
        search["weak_parameters"] = ", ".join(names)
    # The kernels for a structure hint move between all parts of the zero set.
    if model.structure is None and (zero := _find_competing_zero(rng, model, states, effort)):
        search["competing_zero"] = zero
    return search


def _compare_smaller_box(
    rng: np.random.Generator, model: Potential, states: list[SMCState], effort: float
) -> ZeroSearch:
    """t·E[K] rises in a smaller box only if that box excludes a more singular point."""
    pilot = run_tempered_smc(rng, zero_set.shrink_box(model), states[-1].t, _PILOT_EFFORT * effort)
    (mean, se), (pilot_mean, pilot_se) = (_average_energy(s, states[-1].t) for s in (states, pilot))
    is_larger = pilot_mean - mean > max(_MIN_GAP, 3 * np.hypot(se, pilot_se))
    return ZeroSearch(depends_on_radius=True) if is_larger else ZeroSearch()


def _find_competing_zero(
    rng: np.random.Generator, model: Potential, states: list[SMCState], effort: float
) -> CompetingZero | None:
    zeros, lower_bounds = _list_candidates(rng, model, states)
    mean, se = _average_energy(states, states[-1].t)
    is_pending = lower_bounds < mean - max(3 * se, _MIN_GAP)
    is_large = model.prior.coordinate_count > _MAX_SMALL_COORDINATE_COUNT
    competitor, largest_gap, pilot_budget = None, _MIN_GAP, 1 if is_large else _MAX_PILOT_COUNT
    for index, center in enumerate(zeros.T[..., None]):
        if not (pilot_budget and is_pending[index]) or zero_set.is_saturated(rng, model, center):
            continue
        pilot_budget -= 1
        local = zero_set.localize_model(model, center)
        max_t = min(states[-1].t, local.largest_n)
        pilot = run_tempered_smc(rng, local, max_t, _PILOT_EFFORT * effort)
        (mean, se), (local_mean, local_se) = (_average_energy(s, max_t) for s in (states, pilot))
        # A narrower prior also lowers t·E[K] at the particles' own zero, by delaying its rise.
        is_elsewhere = _is_lost(model, pilot[-1].particles.w, states).mean() > 0.5
        if is_elsewhere and mean - local_mean > max(largest_gap, 2 * np.hypot(se, local_se)):
            largest_gap, label = mean - local_mean, _format_point(model, center[:, 0])
            competitor = CompetingZero(
                w=center[:, 0].tolist(), label=label, largest_n=local.largest_n
            )
            is_pending &= lower_bounds < local_mean - max(3 * local_se, _MIN_GAP)
        is_pending &= _is_uncovered(model, zeros, pilot[-1].particles.w, DEFAULT_RADIUS / 2)
    return competitor


def _list_candidates(
    rng: np.random.Generator, model: Potential, states: list[SMCState]
) -> tuple[Array, Array]:
    """Return the uncovered zeros and lower bounds on their λ.

    The optimal parameter comes first, and then the most singular zeros.
    """
    zeros = zero_set.search_zeros(rng, model)
    is_candidate = _is_lost(model, zeros, states)
    is_searched, zeros = np.flatnonzero(is_candidate) > 0, zeros[:, is_candidate]
    if not zeros.size:
        return zeros, np.empty(0)
    ranks = zero_set.estimate_local_ranks(rng, model, zeros)
    orders = zero_set.estimate_vanishing_orders(rng, model, zeros)
    lower_bounds = np.maximum(ranks / 2, 1 / np.maximum(orders, 2))
    indices = np.lexsort((lower_bounds, is_searched))
    return zeros[:, indices], lower_bounds[indices]


def _select_late_states(states: list[SMCState], max_t: float | None = None) -> list[SMCState]:
    """Return the second half of the run in log t."""
    max_t = max_t or states[-1].t
    return [state for state in states if np.sqrt(max_t) <= state.t <= max_t]


def _average_energy(states: list[SMCState], max_t: float) -> tuple[float, float]:
    """Return the late stages' mean t·E[K], and its standard error apart from any trend."""
    values = np.array([s.t * s.mean_energy[0] for s in _select_late_states(states, max_t)])
    return values.mean(), np.sqrt((np.diff(values) ** 2).mean() / 2 / len(values))


def _is_lost(model: Potential, points: Array, states: list[SMCState]) -> Array:
    """Return whether each point is uncovered at the first or the last of the late stages.

    Particles that arrive only between them leave a curve that cannot be extrapolated.
    """
    first, *_, last = _select_late_states(states)
    return np.logical_or(*(_is_uncovered(model, points, s.particles.w) for s in (first, last)))


def _is_uncovered(
    model: Potential, points: Array, particles: Array, min_distance: float = DEFAULT_RADIUS / 4
) -> Array:
    """Return whether each point is farther from the particles than they are from each other."""
    subset = particles[:, :: -(-particles.shape[1] // _COVERAGE_PARTICLE_COUNT)]
    spacing = np.partition(_compute_distances(model, subset, subset), 1, axis=1)[:, 1]
    max_distance = max(2 * np.quantile(spacing, 0.9), min_distance)
    return _compute_distances(model, points, particles).min(axis=1) > max_distance


def _compute_distances(model: Potential, first: Array, second: Array) -> Array:
    """Return the distance in prior scales between each column of `first` and each of `second`."""
    from scipy.spatial.distance import cdist  # slow to import, and needed by one task of a group

    def standardize(w: Array) -> Array:
        w = w / model.prior.scale
        for name, parameter in model.prior.parameters.items():
            if parameter.on_simplex:
                rows = model.prior.rows[name]
                w[rows] *= model.prior.scale[rows]
                w[rows] /= w[rows].sum(axis=0)
        return w.T

    return cdist(standardize(first), standardize(second))


def _format_point(model: Potential, w: Array) -> str:
    text = model.prior.format_particle(w)
    return text if len(text) <= 160 else f"{text[:160]}…"
