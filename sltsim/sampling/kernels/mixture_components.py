"""Kernels on the weights and locations of a mixture.

A pair of components is parametrized by its total weight, its mean, the fraction p of its weight in
the first component, and the gap D between the locations. K constrains p(1−p)D² when components
merge and p(1−p)D when one vanishes. So logit p takes a random-walk step while D is scaled by the
power of p(1−p) that preserves one of these.
"""

from collections.abc import Callable

import numpy as np

from sltsim.models.measures.prior import Prior
from sltsim.numerics import Array
from sltsim.sampling.kernels.base import Kernel, MetropolisKernel, Proposal
from sltsim.sampling.target import TemperedTarget

_SCALE_INFLATION = 1.1


class _MixtureKernel(MetropolisKernel):
    def __init__(self, prior: Prior, weights_name: str, locations_name: str) -> None:
        rows = np.arange(prior.coordinate_count)
        self.weight_rows = rows[prior.rows[weights_name]]
        self.location_rows = rows[prior.rows[locations_name]].reshape(len(self.weight_rows), -1)

    def draw_pair(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return the rows of a random pair's weights, (2,), and locations, (2, dimensions)."""
        pair = rng.permutation(len(self.weight_rows))[:2]
        return self.weight_rows[pair], self.location_rows[pair]

    def compute_mean(self, w: Array) -> Array:
        weights = w[self.weight_rows, None]
        return (weights * w[self.location_rows]).sum(axis=0) / weights.sum(axis=0)


class ComponentPair(_MixtureKernel):
    """Update p and preserve (p(1−p))^`exponent`·D; if `exponent` is None, rescale or rotate D."""

    def __init__(
        self, prior: Prior, weights_name: str, locations_name: str, exponent: float | None
    ) -> None:
        super().__init__(prior, weights_name, locations_name)
        self.exponent = exponent

    def draw_proposal(self, rng: np.random.Generator, w: Array, target: TemperedTarget) -> Proposal:
        count = w.shape[1]
        weight_rows, location_rows = self.draw_pair(rng)
        weights, locations = w[weight_rows], w[location_rows]
        total = weights.sum(axis=0)
        fractions = weights / total
        mean, gap = (fractions[:, None] * locations).sum(axis=0), locations[0] - locations[1]

        z = rng.standard_normal(count)
        log_ratio: Array = np.zeros(count)
        if self.exponent is None:
            is_rotated = rng.random(count) < 0.7
            new_fractions, log_scale = fractions, z * 0.8 * ~is_rotated
            normal = rng.standard_normal(gap.shape)
            normal *= np.sqrt((gap**2).sum(axis=0) / (normal**2).sum(axis=0))
            gap = np.where(is_rotated, normal, gap)
        else:
            # Some steps must span the whole range of log p, which grows as log t.
            z *= 1.5 * np.exp(rng.random(count) ** 2 * np.log1p(np.log1p(target.t) / 4))
            new_fractions = fractions * np.exp([z / 2, -z / 2])
            new_fractions /= new_fractions.sum(axis=0)
            log_ratio = np.log(new_fractions.prod(axis=0) / fractions.prod(axis=0))
            log_scale = -self.exponent * log_ratio
        gap = gap * np.exp(log_scale)

        proposed_w = w.copy()
        proposed_w[weight_rows] = total * new_fractions
        proposed_w[location_rows] = [mean + new_fractions[1] * gap, mean - new_fractions[0] * gap]
        return Proposal(proposed_w, log_ratio + len(gap) * log_scale)


class LocationShift(_MixtureKernel):
    """Translate all locations by about 1/√t, and rescale the unnormalized weights."""

    def draw_proposal(self, rng: np.random.Generator, w: Array, target: TemperedTarget) -> Proposal:
        count, dimension = w.shape[1], self.location_rows.shape[1]
        scale = target.prior.scale[self.location_rows[0]] / np.sqrt((1 + target.t) * dimension)
        z = 0.3 * rng.standard_normal(w.shape[1:]) / np.sqrt(len(self.weight_rows))
        proposed_w = w.copy()
        proposed_w[self.location_rows] += 2.2 * scale * rng.standard_normal((dimension, count))
        proposed_w[self.weight_rows] *= np.exp(z)
        return Proposal(proposed_w, len(self.weight_rows) * z)


class MeanIndependence(_MixtureKernel):
    """Redraw the mixture's mean from a fitted normal, and the weights' sum from its prior.

    Both are nearly independent of the other coordinates, so one step replaces a random walk.
    """

    def __init__(self, prior: Prior, weights_name: str, locations_name: str) -> None:
        super().__init__(prior, weights_name, locations_name)
        self.weight_distribution = prior.parameters[weights_name].distribution

    def draw_proposal(self, rng: np.random.Generator, w: Array, target: TemperedTarget) -> Proposal:
        mean = self.compute_mean(w)
        new_mean, log_ratio = _redraw_rows(rng, mean, self.compute_mean, target)
        weights, distribution = w[self.weight_rows], self.weight_distribution
        total = distribution.draw_samples(rng, (len(weights), w.shape[1])).sum(axis=0)
        new_weights = weights * (total / weights.sum(axis=0))
        old_density, new_density = map(distribution.compute_log_density, (weights, new_weights))
        proposed_w = w.copy()
        proposed_w[self.location_rows] += new_mean - mean
        proposed_w[self.weight_rows] = new_weights
        return Proposal(proposed_w, log_ratio + (old_density - new_density).sum(axis=0))


class SpreadIndependence(MeanIndependence):
    """Also redraw the locations' standard deviation. Where components merge, K is then renewed."""

    def draw_proposal(self, rng: np.random.Generator, w: Array, target: TemperedTarget) -> Proposal:
        w, log_ratio, _ = super().draw_proposal(rng, w, target)
        mean, spread = self.compute_mean(w), self.compute_spread(w)
        new_spread, log_proposal_ratio = _redraw_rows(rng, spread, self.compute_spread, target)
        factor = new_spread[0] / spread[0]  # the logarithm of a negative one rejects it
        w[self.location_rows] = mean + factor * (w[self.location_rows] - mean)
        log_jacobian = (self.location_rows[1:].size - 1) * np.log(factor)
        return Proposal(w, log_ratio + log_proposal_ratio + log_jacobian)

    def compute_spread(self, w: Array) -> Array:
        weights = w[self.weight_rows]
        squares = ((w[self.location_rows] - self.compute_mean(w)) ** 2).sum(axis=1)
        return np.sqrt((weights * squares).sum(axis=0, keepdims=True) / weights.sum(axis=0))


class LocationScale(_MixtureKernel):
    """Rescale all locations about the mixture's mean, whose variance pairs change only slowly."""

    def draw_proposal(self, rng: np.random.Generator, w: Array, target: TemperedTarget) -> Proposal:
        locations, mean = w[self.location_rows], self.compute_mean(w)
        degrees_of_freedom = self.location_rows[1:].size
        z = rng.standard_normal(w.shape[1:]) * 0.9 / np.sqrt(degrees_of_freedom)
        proposed_w = w.copy()
        proposed_w[self.location_rows] = mean + np.exp(z) * (locations - mean)
        return Proposal(proposed_w, degrees_of_freedom * z)


class WeightTransfer(_MixtureKernel):
    """Move a location and transfer weight: the regular directions of distinct components.

    Both steps are about 1/√t. The location's is divided by the geometric mean of the old and new
    weight, which keeps the proposal symmetric.
    """

    def draw_proposal(self, rng: np.random.Generator, w: Array, target: TemperedTarget) -> Proposal:
        count = w.shape[1]
        weight_rows, (rows, _) = self.draw_pair(rng)
        step = np.exp(rng.uniform(-1.2, 0.6, (2, count))) / np.sqrt(1 + target.t)
        total, old_weight = w[self.weight_rows].sum(axis=0), w[weight_rows[0]]
        transfer = total * step[0] * rng.standard_normal(count) * (rng.random(count) < 0.7)
        mean_weight = np.sqrt(np.abs(old_weight * (old_weight + transfer))) / total
        scale = target.prior.scale[rows] * np.minimum(step[1] / mean_weight, 1)
        proposed_w = w.copy()
        proposed_w[weight_rows] += [transfer, -transfer]
        proposed_w[rows] += scale * rng.standard_normal(scale.shape)
        return Proposal(proposed_w, np.zeros(count))


def _redraw_rows(
    rng: np.random.Generator,
    rows: Array,
    compute_rows: Callable[[Array], Array],
    target: TemperedTarget,
) -> tuple[Array, Array]:
    """Return independent normal draws in place of `rows`, and the log Hastings ratio."""
    center, deviation = target.fit_statistic(compute_rows)
    scale = _SCALE_INFLATION * deviation
    z, old_z = target.draw_stratified_normals(rng, len(rows)), (rows - center) / scale
    return center + scale * z, (z**2 - old_z**2).sum(axis=0) / 2


def build_mixture_kernels(
    prior: Prior, *, has_distinct_true_components: bool = True
) -> list[Kernel]:
    """Pair each Dirichlet parameter with each other parameter that has one row per weight."""
    kernels: list[Kernel] = []
    for weights_name, weights in prior.parameters.items():
        for locations_name, locations in prior.parameters.items():
            matches = locations.shape[:1] == (weights.size,) and not locations.on_simplex
            if weights.on_simplex and weights.size > 1 and matches:
                arguments = prior, weights_name, locations_name
                kernels += [ComponentPair(*arguments, exponent) for exponent in (None, 0, 0.5, 1)]
                kernels += [LocationShift(*arguments), LocationScale(*arguments)]
                if has_distinct_true_components:
                    kernels.append(WeightTransfer(*arguments))
                else:
                    kernels += [MeanIndependence(*arguments), SpreadIndependence(*arguments)]
    return kernels
