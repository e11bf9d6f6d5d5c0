"""Minimization of K: its zeros, and the optimal parameter of a misspecified model."""

from collections.abc import Callable

import numpy as np

from sltsim.errors import ModelError
from sltsim.models.interfaces import Potential
from sltsim.models.measures.prior import Prior
from sltsim.numerics import Array

# K is then a plain mean of f, about a minimum that is known to half the working precision.
MISSPECIFIED_LARGEST_N = 1e12
_MAX_ITERATION_COUNT = 60
_MAX_STALL_COUNT = 8


def find_optimal_parameter(prior: Prior, compute_loss: Callable[[Array], Array]) -> Array:
    """Return the minimizer of `compute_loss` within the prior, of shape (coordinates, 1)."""
    from scipy.optimize import minimize  # slow to import, and seldom needed

    def compute_objective(z: Array) -> float:
        w = z[:, None] * prior.scale
        return float(compute_loss(w)[0]) if np.isfinite(prior.compute_log_density(w)[0]) else np.inf

    starts = prior.draw_test_points(1000)
    with np.errstate(all="ignore"):
        starts = (starts / prior.scale).T[np.argsort(compute_loss(starts))[:6]]
        fits = [
            minimize(compute_objective, z, jac="3-point", options={"gtol": 1e-10}) for z in starts
        ]
    best_fit = min(fits, key=lambda fit: fit.fun)
    w = best_fit.x[:, None] * prior.scale
    if not np.abs(best_fit.jac).max() < 1e-7:
        raise ModelError(
            f"the optimal parameter is not inside the prior (the search ended at "
            f"{prior.format_particle(w[:, 0])}); widen the prior"
        )
    return prior.pack_values(prior.unpack_values(w))


def estimate_jacobian(compute_residuals: Callable[[Array], Array], prior: Prior, w: Array) -> Array:
    """Return central differences per prior scale, of shape (particles, residuals, coordinates)."""
    steps = 1e-5 * np.diagflat(prior.scale)[:, :, None]
    with np.errstate(all="ignore"):
        forward, backward = (
            compute_residuals((w[:, None] + step).reshape(len(w), -1)) for step in (steps, -steps)
        )
    slopes = np.nan_to_num((forward - backward) / 2e-5, posinf=0, neginf=0)
    return slopes.reshape(-1, *w.shape).transpose(2, 0, 1)


def find_zeros(model: Potential) -> Array:
    """Return points with K ≈ 0, by Levenberg–Marquardt from several test points."""
    starts = model.prior.draw_test_points(12)
    w, K = minimize_residuals(model.compute_residuals, model.prior, starts, 1e-34)
    return w[:, K < 1e-12]


def minimize_residuals(
    compute_residuals: Callable[[Array], Array], prior: Prior, starts: Array, target_cost: float
) -> tuple[Array, Array]:
    """Run Levenberg–Marquardt from each column of `starts`, within the prior's support.

    Return the end points and their costs |r|²/2. A start stops at `target_cost`, or when it stalls.
    """
    w = starts.copy()
    low, high = prior.low + 1e-15 * prior.scale, prior.high - 1e-15 * prior.scale
    damping = np.full(w.shape[1], 1e-2)  # relative to the largest squared singular value
    stall_counts = np.zeros(w.shape[1], dtype=int)
    with np.errstate(all="ignore"):
        r = compute_residuals(w)
        cost = np.nan_to_num((r**2).sum(axis=0) / 2, nan=np.inf, posinf=np.inf)
        for _ in range(_MAX_ITERATION_COUNT):
            is_active = (cost > target_cost) & (cost < 1e200) & (stall_counts < _MAX_STALL_COUNT)
            if not (active := np.flatnonzero(is_active)).size:
                break
            jacobian = estimate_jacobian(compute_residuals, prior, w[:, active])
            U, s, Vt = np.linalg.svd(jacobian, full_matrices=False)
            gain = s / (s**2 + damping[active, None] * s[:, :1] ** 2 + 1e-300)
            step = np.einsum("nk,nkd->dn", np.einsum("nmk,mn->nk", U, r[:, active]) * gain, Vt)
            trial_w = np.clip(w[:, active] - prior.scale * step, low, high)
            trial_r = compute_residuals(trial_w)
            trial_cost = (trial_r**2).sum(axis=0) / 2
            has_progressed, is_better = trial_cost < 0.9 * cost[active], trial_cost < cost[active]
            stall_counts[active] = np.where(has_progressed, 0, stall_counts[active] + 1)
            damping[active] *= np.where(is_better, 0.1, 30)
            for values, trial_values in ((w, trial_w), (r, trial_r), (cost, trial_cost)):
                values[..., active[is_better]] = trial_values[..., is_better]
    return w, cost
