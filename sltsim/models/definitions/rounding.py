"""The rounding error of K itself, along rays that end at its zeros.

It finds cancellation that the residuals at a zero do not show: 1 − cos w and (1 + w²) − 1 are
exactly 0 near w = 0, and so appear to be free of noise there.
"""

import math
from numbers import Real

import numpy as np

from sltsim.errors import ModelError
from sltsim.models.definitions.precision import MAX_SAMPLE_SIZE
from sltsim.models.interfaces import Potential
from sltsim.numerics import Array

_DISTANCES = np.logspace(-1, -17, 49)  # as fractions of the distance to a test point
_RAY_COUNT, _MAX_ZERO_COUNT = 5, 10
_ORDER, _SEGMENT = 6, 1 + 0.01 * np.arange(12)
_MAX_RELATIVE_ERROR = 1 / 300


def estimate_resolved_n(model: Potential, zeros: Array) -> float:
    """Return the largest even power of ten n at which K ≈ 1/n has a relative error below 1/300."""
    targets = model.prior.draw_test_points(_RAY_COUNT).T[..., None]
    unresolved_K = max(
        float(np.median([_find_unresolved_K(model, zero, target) for target in targets]))
        for zero in zeros.T[:_MAX_ZERO_COUNT, :, None]
    )
    decades = -math.log10(max(unresolved_K, 1 / MAX_SAMPLE_SIZE))
    if decades < 4:
        raise ModelError("K is too noisy to simulate; it must be deterministic, in float64")
    return float(f"1e{2 * int(decades // 2)}")


def limit_largest_n(model: Potential, limit: float) -> None:
    """Lower `largest_n` to a `limit` that rounding error sets."""
    if limit < model.largest_n:
        model.largest_n = model.rounding_limit = limit


def validate_largest_n(largest_n: float | None) -> None:
    if largest_n is not None and not (isinstance(largest_n, Real) and 2 <= largest_n < math.inf):
        raise ModelError(f"largest_n must be a finite number of at least 2, not {largest_n!r}")


def _find_unresolved_K(model: Potential, zero: Array, target: Array) -> float:
    """Return the largest K on the ray whose high-order difference is rounding error, or 0."""
    with np.errstate(all="ignore"):
        w = zero + (target - zero) * np.outer(_DISTANCES, _SEGMENT).ravel()
        K = model.compute_divergence(w)[0].reshape(len(_DISTANCES), -1)
        variance = (np.diff(K, _ORDER) ** 2).mean(axis=1) / math.comb(2 * _ORDER, _ORDER)
        mean = K.mean(axis=1)
        return float(mean[np.sqrt(variance) > _MAX_RELATIVE_ERROR * mean].max(initial=0))
