"""A smooth bijection z ↦ w from all of ℝᵈ to the prior's support, with z of order 1.

A normal or uniform prior becomes exactly N(0, I). Arrays have the coordinates along the last axis.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy.special

from sltsim.models.measures.distributions import Normal, Uniform
from sltsim.models.measures.prior import Prior
from sltsim.numerics import Array


class ForwardMap(NamedTuple):
    """The map z ↦ w, as an argument of compiled code. None stands for a mask that is all false."""

    origin: Any
    width: Any
    rate: Any
    is_half_line: Any
    is_interval: Any
    is_symmetric: Any

    def __call__(self, z: Any, xp: Any = np, special: Any = scipy.special) -> Any:
        """Return w, using the array and special-function modules of NumPy or of JAX."""
        y = z
        if self.is_half_line is not None:
            y = xp.where(self.is_half_line, xp.exp(self.rate * z), y)
        if self.is_interval is not None:
            y = xp.where(self.is_interval, special.erfc(-z / np.sqrt(2)) / 2, y)
            y = xp.where(self.is_symmetric, special.erf(z / np.sqrt(2)), y)
        return self.origin + self.width * y


class UnconstrainedMap:
    """Affine on the line, exponential on a half-line, and the normal CDF on an interval."""

    def __init__(self, prior: Prior) -> None:
        self.prior = prior
        distributions = [parameter.distribution for parameter in prior.parameters.values()]
        self.is_standard_normal = all(type(each) in (Normal, Uniform) for each in distributions)
        low, high, mean, scale = (a[:, 0] for a in (prior.low, prior.high, prior.mean, prior.scale))
        self.is_interval = np.isfinite(low) & np.isfinite(high)
        self.is_half_line = prior.is_half_line
        # Measured from the midpoint, w keeps its relative precision at 0 in a symmetric interval.
        self.is_symmetric = self.is_interval & (low == -high)
        self.origin = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high, mean))
        self.origin[self.is_symmetric] = 0
        self.width = np.where(self.is_half_line, mean - self.origin, scale)
        self.width[self.is_interval] = (high - self.origin)[self.is_interval]
        self.rate = np.where(self.is_half_line, np.minimum(scale / np.abs(self.width), 2), 0)
        half_line, interval = (
            a if a.any() else None for a in (self.is_half_line, self.is_interval)
        )
        self.constrain = ForwardMap(
            self.origin, self.width, self.rate, half_line, interval, self.is_symmetric
        )

    def unconstrain(self, w: Array) -> Array:
        z = (w - self.origin) / self.width
        y = z[..., self.is_half_line]
        z[..., self.is_half_line] = np.log(y) / self.rate[self.is_half_line]
        z[..., self.is_symmetric] = np.sqrt(2) * scipy.special.erfinv(z[..., self.is_symmetric])
        is_asymmetric = self.is_interval & ~self.is_symmetric
        z[..., is_asymmetric] = scipy.special.ndtri(z[..., is_asymmetric])
        return z

    def compute_log_jacobian(self, z: Array) -> Array:
        """Return log |dw/dz| of each particle, up to a constant."""
        return z @ self.rate - z**2 @ self.is_interval / 2

    def compute_prior_gradient(self, z: Array) -> Array:
        """Return the gradient of −log φ in z."""
        if self.is_standard_normal:
            return z
        w = self.constrain(z)
        density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) * (1 + self.is_symmetric)
        slope = np.where(self.is_half_line, self.rate * (w - self.origin), self.width)
        slope = np.where(self.is_interval, self.width * density, slope)
        gradient = self.prior.compute_log_density_gradient(w.T).T
        return self.is_interval * z - self.rate - slope * gradient
