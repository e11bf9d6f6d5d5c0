"""Expressions that would lose all precision to cancellation if evaluated as written.

At n = 10³⁰ a log density ratio f is about 10⁻¹⁵, and the signal is in f².
"""

import numpy as np

from sltsim.numerics import Array

# By item size in bytes. At this magnitude the series and the closed form are equally accurate.
_SERIES_THRESHOLD = {4: 2e-2, 8: 5e-4}
_MAX_EXPONENT = {4: 35.0, 8: 700.0}


def clip_below(x: Array, minimum: float) -> Array:
    """Clip in place. With two bounds NumPy uses a loop three times as fast as `maximum`."""
    return np.clip(x, minimum, np.inf, out=x)


def compute_exp_remainder(f: Array) -> Array:
    """Return F(f) = e^(−f) − 1 + f, which is non-negative."""
    series = f * f * (0.5 + f * (f / 24 - 1 / 6))
    is_small = np.abs(f) < _SERIES_THRESHOLD[f.itemsize]
    if is_small.all():
        return series
    return np.where(is_small, series, np.expm1(np.minimum(-f, _MAX_EXPONENT[f.itemsize])) + f)


def compute_log_remainder(u: Array) -> Array:
    """Return u − log(1 + u), which is non-negative."""
    series = u * u * (0.5 + u * (u / 4 - 1 / 3))
    is_small = np.abs(u) < _SERIES_THRESHOLD[u.itemsize]
    if is_small.all():
        return series
    return np.where(is_small, series, u - np.log1p(u))


def log_sum_exp(x: Array, axis: int = -1) -> Array:
    """As `scipy.special.logsumexp`, which is ten times slower on an inner loop's small arrays."""
    maximum = x.max(axis=axis, keepdims=True)
    return np.log(np.exp(x - maximum).sum(axis=axis)) + maximum.squeeze(axis)


def normalize_log_weights(log_weights: Array, axis: int = -1) -> Array:
    """Return weights that sum to 1 along `axis`."""
    weights = np.exp(log_weights - log_weights.max(axis=axis, keepdims=True))
    weights /= weights.sum(axis=axis, keepdims=True)
    return weights


def compute_ess(weights: Array) -> Array:
    """Return Kish's effective sample size of weights that sum to 1 along the last axis."""
    return 1 / np.einsum("...m,...m->...", weights, weights)
