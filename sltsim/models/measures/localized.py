"""A prior that is localized to a bounded box about a point.

λ and m do not depend on a positive smooth factor of the prior, so the box is uniform. Where it
reaches a bound of the support, it keeps the prior's power law |w − bound|^(p − 1) at that bound,
on which λ does depend.
"""

import numpy as np

from sltsim.models.measures.distributions import Distribution, Uniform
from sltsim.models.measures.prior import Prior
from sltsim.numerics import Array

DEFAULT_RADIUS = 0.25  # in prior scales
_TINY = 1e-300


class PowerLaw:
    """The density ∝ |w − bound|^(power − 1) between `bound` and `end`, in either order."""

    def __init__(self, bound: Array, end: Array, power: Array) -> None:
        self.bound, self.length, self.power = bound, end - bound, power
        self.low, self.high = np.minimum(bound, end), np.maximum(bound, end)
        self.mean = bound + self.length * power / (power + 1)
        self.scale = np.abs(self.length) * np.sqrt(power / (power + 2)) / (power + 1)

    def draw_samples(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        draws = self.bound + self.length * rng.random(shape) ** (1 / self.power)
        return np.clip(draws, np.nextafter(self.low + _TINY, np.inf), self.high)

    def compute_log_density(self, w: Array) -> Array:
        log_density = (self.power - 1) * np.log(np.maximum(np.abs(w - self.bound), _TINY))
        return np.where((w > self.low) & (w <= self.high), log_density, -np.inf)

    def compute_log_density_gradient(self, w: Array) -> Array:
        distance = np.maximum(np.abs(w - self.bound), _TINY)
        return (self.power - 1) * np.sign(self.length) / distance


def localize_prior(prior: Prior, center: Array, radius: float = DEFAULT_RADIUS) -> Prior:
    """Return a prior on the box `center` ± `radius` prior scales, within the support of `prior`.

    `center` has shape (coordinates, 1) and lies in the support.
    """
    low = np.maximum(center - radius * prior.scale, prior.low)
    high = np.minimum(center + radius * prior.scale, prior.high)
    parameters = {}
    for name, parameter in prior.parameters.items():
        rows = prior.rows[name]
        distribution = _restrict_distribution(parameter.distribution, low[rows], high[rows])
        parameters[name] = parameter._replace(distribution=distribution)
    return Prior(parameters)


def _restrict_distribution(distribution: Distribution, low: Array, high: Array) -> Distribution:
    is_at_low, is_at_high = low <= distribution.low, high >= distribution.high
    bound, end = np.where(is_at_high, high, low), np.where(is_at_high, low, high)
    with np.errstate(all="ignore"):
        near, far = (
            distribution.compute_log_density(bound + fraction * (end - bound))
            for fraction in (1e-8, 1e-7)
        )
        slope = np.round((far - near) / np.log(10), 4)
    power = np.where((is_at_low | is_at_high) & np.isfinite(slope), 1 + slope, 1)
    return Uniform(low, high) if (power == 1).all() else PowerLaw(bound, end, power)
