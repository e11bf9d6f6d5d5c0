"""Distributions on K categories from K − 1 coordinates in [0, 1], by stick breaking.

Uniform coordinates give the Dirichlet(1) distribution. `scale` then multiplies the categories'
weights by factors from 1 to `scale`. That changes the density by a smooth positive factor, and so
changes the prior but not λ.
"""

import numpy as np

from sltsim.models.measures.distributions import Uniform
from sltsim.numerics import Array

UNIT_INTERVAL = Uniform(0, 1)


def map_to_simplex(u: Array, scale: float) -> Array:
    """Map shape (..., K − 1) to shape (..., K)."""
    count = u.shape[-1]
    remainder, parts = 1.0, []
    for index in range(count):
        next_remainder = remainder * u[..., index] ** (1 / (count - index))
        parts.append(remainder - next_remainder)
        remainder = next_remainder
    return _tilt_probabilities(np.stack([*parts, remainder], axis=-1), scale)


def map_from_simplex(p: Array, scale: float) -> Array:
    """Invert `map_to_simplex`."""
    remainders = _tilt_probabilities(p, 1 / scale)[..., ::-1].cumsum(axis=-1)[..., ::-1]
    return (remainders[..., 1:] / remainders[..., :-1]) ** np.arange(p.shape[-1] - 1, 0, -1)


def _tilt_probabilities(p: Array, scale: float) -> Array:
    if scale == 1:
        return p
    weights = p * np.geomspace(1, scale, p.shape[-1])
    return weights / weights.sum(axis=-1, keepdims=True)
