"""Differential evolution: w′ = w + γ(w_a − w_b), for two other particles of the same set.

The proposal inherits the particles' covariance, so it suits correlated regular directions.
"""

import numpy as np

from sltsim.numerics import Array
from sltsim.sampling.kernels.base import Kernel, KernelInfo, Proposal, accept_proposal
from sltsim.sampling.particles import Particles
from sltsim.sampling.target import TemperedTarget


class DifferentialEvolution(Kernel):
    """Updates one half of each set while the other is fixed, which invariance requires."""

    def apply_step(
        self, rng: np.random.Generator, particles: Particles, target: TemperedTarget
    ) -> tuple[Particles, KernelInfo]:
        size = target.particle_count // 2
        indices = np.arange(len(particles.energy)).reshape(-1, 2, size)
        halves = [particles.take(indices[:, i].ravel()) for i in range(2)]
        for i in range(2):
            w: Array = halves[i].w
            others = halves[1 - i].w.reshape(len(w), -1, size)
            difference = others[..., rng.permutation(size)] - others[..., rng.permutation(size)]
            gamma = np.exp(rng.uniform(-0.9, 0.3, w.shape[1:])) * 1.7 / np.sqrt(len(w))
            gamma *= np.copysign(1, rng.random(len(gamma)) - 0.5)  # symmetric given the pairs
            proposal = Proposal(w + gamma * difference.reshape(w.shape), np.zeros(w.shape[1]))
            halves[i] = accept_proposal(rng, halves[i], proposal, target)
        joined = Particles(*(np.concatenate(pair, axis=-1) for pair in zip(*halves, strict=True)))
        return joined.take(np.argsort(indices.swapaxes(0, 1).ravel())), KernelInfo(1)
