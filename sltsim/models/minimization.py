"""A zero of a function K ≥ 0 for which no true parameter is known, or only a rounded one."""

import numpy as np

from sltsim.models.interfaces import Potential
from sltsim.models.optimum import minimize_residuals
from sltsim.numerics import Array

_ROUND_COUNT = 4
_TARGET_K = 1e-34
_MAX_ROUNDED_DIGIT_COUNT = 6


def minimize_divergence(model: Potential, starts: Array) -> Array:
    """Return a local minimum within the prior's support for each start."""
    w = starts
    with np.errstate(all="ignore"):
        for _ in range(_ROUND_COUNT):
            if model.has_residuals:
                w = minimize_residuals(model.compute_residuals, model.prior, w, _TARGET_K)[0]
            else:
                w = np.hstack([_minimize_rescaled(model, start) for start in w.T[..., None]])
    return w


def _minimize_rescaled(model: Potential, start: Array) -> Array:
    """Run L-BFGS-B in units of √K, so that the finite-difference step shrinks with each round."""
    from scipy.optimize import Bounds, minimize  # slow to import, and seldom needed

    prior, initial_K = model.prior, model.compute_divergence(start)[0][0]
    if not _TARGET_K < initial_K < np.inf:
        return start
    unit, d = min(np.sqrt(initial_K), 1) * prior.scale, len(start)
    step = np.maximum(1e-4 * unit, 1e-14 * np.abs(start))
    offsets = step * np.hstack([np.zeros((d, 1)), np.eye(d), -np.eye(d)])
    low, high = prior.low + 1e-15 * prior.scale, prior.high - 1e-15 * prior.scale

    def compute_objective(z: Array) -> tuple[float, Array]:
        w = np.clip(start + unit * z[:, None] + offsets, low, high)
        K = np.nan_to_num(model.compute_divergence(w)[0] / initial_K, nan=1e100, posinf=1e100)
        widths = np.diagonal(w[:, 1 : d + 1] - w[:, d + 1 :])
        return K[0], unit[:, 0] * (K[1 : d + 1] - K[d + 1 :]) / widths

    bounds = Bounds(*(((bound - start) / unit)[:, 0] for bound in (low, high)))
    options = {"ftol": 1e-14, "gtol": 0, "maxfun": 300}
    fit = minimize(compute_objective, np.zeros(d), jac=True, bounds=bounds, options=options)
    return np.clip(start + unit * fit.x[:, None], low, high) if fit.fun < 1 else start


def round_minima(model: Potential, w: Array) -> tuple[Array, Array]:
    """Round where that does not raise K, since a degenerate zero is found slowly. Return K too."""
    prior, best_w = model.prior, w
    best_K = np.nan_to_num(model.compute_divergence(w)[0], nan=np.inf)
    for digit_count in range(_MAX_ROUNDED_DIGIT_COUNT, -1, -1):
        rounded = w.round(digit_count) + 0.0  # not −0
        K = model.compute_divergence(rounded)[0]
        is_better = (K <= best_K) & ((rounded >= prior.low) & (rounded <= prior.high)).all(axis=0)
        best_w, best_K = np.where(is_better, rounded, best_w), np.where(is_better, K, best_K)
    return best_w, best_K
