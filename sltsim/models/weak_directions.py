"""Directions that raise K too little to have constrained the particles by the end of a run.

Such a direction adds to λ only beyond the largest t, so the curve settles at too small a value.
It differs from a symmetry of the model in that K grows with the distance from the optimum.
"""

import numpy as np

from sltsim.models.interfaces import Potential
from sltsim.models.optimum import estimate_jacobian
from sltsim.numerics import Array

_MIN_FREE_SCALE = 0.7  # the particles' standard deviation, in prior scales
_POINT_COUNT = 9
_MIN_WEAK_FRACTION = 0.75  # of the points
_MAX_PROJECTED_COORDINATE_COUNT = 24  # each projection step costs a Jacobian
_MIN_RELATIVE_K = 1e-34  # to K under the prior; the minimization can stall below this
_JACOBIAN_RTOL = 1e-9  # above the rounding error of finite differences
_PROJECTION_STEP_COUNT = 50  # convergence is only linear at a singular point


def find_weak_parameters(model: Potential, particles: Array, max_K: float) -> list[str]:
    """Return the parameters that `particles` leave free although they raise K, by under `max_K`."""
    prior = model.prior
    with np.errstate(all="ignore"):
        is_weak = _find_weak_coordinates(model, particles, max_K)
        is_small = prior.coordinate_count <= _MAX_PROJECTED_COORDINATE_COUNT
        if not is_weak.any() and is_small and model.structure is None:
            is_weak = _find_weak_combination(model, particles, max_K)
    return [name for name, rows in prior.rows.items() if is_weak[rows].any()]


def _find_weak_coordinates(model: Potential, particles: Array, max_K: float) -> Array:
    """Unlike rounding error, a weak coordinate's effect is a power of its offset."""
    prior = model.prior
    is_free = particles.std(axis=1, keepdims=True) > _MIN_FREE_SCALE * prior.scale
    offsets = is_free * (prior.draw_test_points(_POINT_COUNT) - model.optimal_w)
    K = np.array([model.compute_divergence(model.optimal_w + offsets / 3**k)[0] for k in range(4)])
    exponents = np.log(K[:-1] / K[1:]) / np.log(3)
    is_power_law = (exponents.min(axis=0) > 0.5) & (np.ptp(exponents, axis=0) < 0.1)
    return is_free[:, 0] & ((is_power_law & (K[0] < max_K)).mean() >= _MIN_WEAK_FRACTION)


def _find_weak_combination(model: Potential, particles: Array, max_K: float) -> Array:
    """Test the residual that remains after minimizing K along its strong directions.

    A weak direction leaves one that shrinks toward the optimum and, unlike rounding error, is the
    same at a nearby point.
    """
    scale = model.prior.scale
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(particles / scale)))
    free_axes = axes[:, variances > _MIN_FREE_SCALE**2]
    is_free = np.linalg.norm(free_axes, axis=1) > 0.1
    if not is_free.any():
        return is_free
    w = particles[:, np.linspace(0, particles.shape[1] - 1, 2 * _POINT_COUNT).astype(int)]
    offsets = scale * (free_axes @ free_axes.T @ ((w - model.optimal_w) / scale))
    starts = np.hstack([w - (1 - fraction) * offsets for fraction in (1, 0.997, 1 / 3, 1 / 9)])
    residuals = _minimize_strong_directions(model, starts, free_axes, max_K)
    r, nearby_r, *closer = np.hsplit(residuals, 4)
    K = np.array([(each**2).sum(axis=0) / 2 for each in (r, *closer)])
    is_reproducible = ((r - nearby_r) ** 2).sum(axis=0) / 2 < 0.1 * K[0]
    prior_K = np.nanmedian(model.compute_divergence(model.prior.draw_test_points())[0])
    is_in_range = (K[0] > _MIN_RELATIVE_K * prior_K) & (K[0] < max_K)
    is_weak = is_reproducible & is_in_range & (K[1:] < K[:-1] / 2).all(axis=0)
    return is_free & (is_weak.mean() >= _MIN_WEAK_FRACTION)


def _minimize_strong_directions(
    model: Potential, w: Array, free_axes: Array, max_K: float
) -> Array:
    """Run Gauss–Newton, except along free directions that raise K by under `max_K`.

    Return the final residuals, which are NaN at a point that has not converged.
    """
    prior = model.prior
    for _ in range(_PROJECTION_STEP_COUNT):
        r, jacobian = (
            model.compute_residuals(w),
            estimate_jacobian(model.compute_residuals, prior, w),
        )
        U, s, Vt = np.linalg.svd(jacobian, full_matrices=False)
        is_weak = (s**2 / 2 < max_K) & (((Vt @ free_axes) ** 2).sum(axis=-1) > 0.5)
        is_strong = ~is_weak & (s > _JACOBIAN_RTOL * s[:, :1])
        components = is_strong * np.einsum("nmk,mn->nk", U, r)
        step = np.einsum("nk,nkd->dn", np.where(is_strong, components / s, 0), Vt)
        w = np.clip(w - prior.scale * np.nan_to_num(step), prior.low, prior.high)
    return np.where((components**2).sum(axis=1) < (r**2).sum(axis=0) / 2, r, np.nan)
