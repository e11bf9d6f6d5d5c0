"""A multiplicative random walk on some coordinates, followed by a conditional draw of others.

With `block_size` 0 it suffices for a quasi-regular model. With a block it follows a curved zero
set of K, and it is a Gibbs step where the model is linear in the block.
"""

import numpy as np

from sltsim.models.interfaces import Potential
from sltsim.numerics import Array
from sltsim.sampling.kernels.base import MetropolisKernel, Proposal
from sltsim.sampling.kernels.conditional_laplace import resample_block
from sltsim.sampling.kernels.scale_shift_tuning import (
    ScaleShiftTuning,
    adapt_tuning,
    draw_random_tuning,
)
from sltsim.sampling.target import TemperedTarget


class ScaleShift(MetropolisKernel):
    def __init__(self, model: Potential, block_size: int = 0) -> None:
        self.model, self.block_size = model, block_size
        self.tuning: ScaleShiftTuning | None = None
        self.step_count = 0

    def draw_proposal(self, rng: np.random.Generator, w: Array, target: TemperedTarget) -> Proposal:
        count = w.shape[1]
        if self.tuning is None:
            self.candidates = draw_random_tuning(self.model, self.block_size, 2 * count, rng)
            self.tuning, self.jump_distance = self.candidates[np.arange(count)], np.zeros(count)
        # The assignment is random, since one that depended on the particle would break invariance.
        self.rotation = int(rng.integers(count))
        center, power, drift, reflects = _rotate_columns(self.tuning.coefficients, self.rotation)
        z = _rotate_columns(self.tuning.step_size, self.rotation) * rng.standard_normal(count)
        sign = 1 - reflects * (2 * (rng.random(count) < 0.5))
        log_factor, shift = z * power, z * drift * target.standard_deviation
        factor = sign * np.exp(log_factor)
        proposed_w = center + factor * (w - center) + shift
        if not self.block_size:
            return Proposal(proposed_w, log_factor.sum(axis=0))

        def invert_proposal(moved_w: Array) -> Array:
            return center + (moved_w - shift - center) / factor

        block_indices = _rotate_columns(self.tuning.block_indices, self.rotation)
        log_factor[block_indices, np.arange(count)] = 0
        proposal = Proposal(proposed_w, log_factor.sum(axis=0))
        return resample_block(rng, w, proposal, invert_proposal, block_indices, target)

    def update_tuning(self, rng: np.random.Generator, jump_distance: Array) -> None:
        assert self.tuning is not None
        self.jump_distance += _rotate_columns(jump_distance, -self.rotation)
        self.step_count += 1
        if self.block_size or self.step_count % 4 == 0:  # adapting costs as much as a plain step
            self.tuning = adapt_tuning(self.tuning, self.jump_distance, self.candidates, rng)
            self.jump_distance[:] = 0


def _rotate_columns(values: Array, shift: int) -> Array:
    """As `np.roll` by −`shift` along the last axis, without its overhead."""
    return np.concatenate([values[..., shift:], values[..., :shift]], axis=-1)
