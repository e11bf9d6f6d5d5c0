"""Rescaling of the coordinates that are close to the end of a half-line.

An empty mixture component, or a zero factor under a gamma prior, shrinks toward that bound as t
grows. HMC's steps are too short to follow it, and particles that lag overestimate t·E[K].
"""

import numpy as np

from sltsim.models.measures.prior import Prior
from sltsim.numerics import Array
from sltsim.sampling.kernels.base import MetropolisKernel, Proposal
from sltsim.sampling.target import TemperedTarget

_MAX_DISTANCE = 0.1  # in prior scales


class BoundScaling(MetropolisKernel):
    def __init__(self, prior: Prior) -> None:
        self.rows = np.flatnonzero(prior.is_half_line)
        self.bounds = np.where(np.isfinite(prior.low), prior.low, prior.high)[self.rows]
        self.scale = prior.scale[self.rows]

    def is_applicable(self, w: Array, t: float) -> bool:
        """Return whether any particle has a coordinate that a step is likely to move."""
        return bool((np.abs(w[self.rows] - self.bounds) < self.scale * (1 + t) ** -0.25).any())

    def draw_proposal(self, rng: np.random.Generator, w: Array, target: TemperedTarget) -> Proposal:
        count, offsets = w.shape[1], w[self.rows] - self.bounds
        max_distance = 20 * (1 + target.t) ** -rng.uniform(0.25, 0.5, count)
        max_distance = self.scale * np.minimum(max_distance, _MAX_DISTANCE)
        is_near = np.abs(offsets) < max_distance
        # A common factor changes K, and separate factors change the ratios.
        is_common = rng.random(count) < 0.5
        z = np.where(is_common, rng.standard_normal(count), rng.standard_normal(offsets.shape))
        log_factors = is_near * z * 1.7 / np.sqrt(np.maximum(is_near.sum(axis=0), 1))
        offsets = offsets * np.exp(log_factors)
        proposed_w = w.copy()
        proposed_w[self.rows] = np.where(is_near, self.bounds + offsets, w[self.rows])
        # The reverse step must select the same coordinates.
        is_reversible = ((np.abs(offsets) < max_distance) == is_near).all(axis=0)
        return Proposal(proposed_w, np.where(is_reversible, log_factors.sum(axis=0), -np.inf))
