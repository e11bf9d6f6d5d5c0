"""Mutation for large models: one HMC step for each of many short tempering steps.

Where coordinates shrink toward a scaling center, HMC cannot cross their range of scales. Steps of
the coordinate kernels are then added.
"""

import numpy as np

from sltsim.numerics import Array
from sltsim.sampling.energies import EnergyFunction
from sltsim.sampling.kernels.bound_scaling import BoundScaling
from sltsim.sampling.kernels.collapsed import build_collapsed_kernels
from sltsim.sampling.kernels.gradient.kernel import BlockHmc, DiagonalHmc, IsotropicHmc
from sltsim.sampling.particles import Particles
from sltsim.sampling.smc.autocorrelation import compute_log_distances
from sltsim.sampling.smc.mutation import CoordinateMutator, MutationConfig, MutationInfo
from sltsim.sampling.target import TemperedTarget

_MIN_LOG_SHRINKAGE = 1.5
_COORDINATE_STEP_COUNT, _BOUND_STEP_COUNT = 6, 8
_MIN_COLLAPSED_PROBABILITY, _USEFUL_ACCEPTANCE_RATE = 0.03, 0.3


class GradientMutator:
    def __init__(self, rng: np.random.Generator, energy_function: EnergyFunction) -> None:
        self.energy_function, model = energy_function, energy_function.model
        self.isotropic = IsotropicHmc(energy_function)
        self.block = BlockHmc(energy_function, self.isotropic)
        self.diagonal = DiagonalHmc(energy_function)
        self.bound_scaling = BoundScaling(model.prior)
        self.collapsed_kernels = build_collapsed_kernels(model)
        config = MutationConfig(step_count=_COORDINATE_STEP_COUNT, uses_conditional_kernels=False)
        self.coordinate_mutator = CoordinateMutator(rng, energy_function, config)
        self.step_count = 0

    def mutate_particles(
        self, rng: np.random.Generator, particles: Particles, t: float, *, averages_energy: bool
    ) -> tuple[Particles, MutationInfo]:
        """The mean energy is NaN unless the step is isotropic, which every second one is."""
        initial, batch_size = particles, self.energy_function.batch_size
        target = TemperedTarget(self.energy_function, t, particles.w)
        log_distance = compute_log_distances(target.model, particles.w)[0].mean()
        is_shrunk = log_distance < self.coordinate_mutator.prior_log_distance - _MIN_LOG_SHRINKAGE
        self.step_count += 1
        mean_energy = np.full(batch_size, np.nan)
        if self.step_count % 2:
            particles, _ = self.isotropic.apply_step(rng, particles, target)
            energy = initial.energy + self.isotropic.control_variate / t
            mean_energy = energy.reshape(batch_size, -1).mean(axis=1)
        else:
            kernel = self.diagonal if is_shrunk and self.step_count % 4 else self.block
            particles, _ = kernel.apply_step(rng, particles, target)
        if self.collapsed_kernels:  # expensive, so each is skipped in proportion to its rejections
            collapsed = self.collapsed_kernels[self.step_count % len(self.collapsed_kernels)]
            if (
                rng.random()
                < _MIN_COLLAPSED_PROBABILITY
                + (collapsed.acceptance_rate / _USEFUL_ACCEPTANCE_RATE) ** 2
            ):
                particles, _ = collapsed.apply_step(rng, particles, target)
        if self.bound_scaling.is_applicable(particles.w, t):
            for _ in range(_BOUND_STEP_COUNT):
                particles, _ = self.bound_scaling.apply_step(rng, particles, target)
        if is_shrunk:
            particles, _ = self.coordinate_mutator.mutate_particles(
                rng, particles, t, averages_energy=False
            )
        return particles, MutationInfo(
            _correlate_sketches(initial, particles, batch_size), mean_energy
        )


def _correlate_sketches(before: Particles, after: Particles, batch_size: int) -> Array:
    """Return one correlation for each set, pooled over the rows, since particles are few."""
    a, b = (
        p.residual_sketch.reshape(len(p.residual_sketch), batch_size, -1) for p in (before, after)
    )
    a, b = (rows - rows.mean(axis=2, keepdims=True) for rows in (a, b))
    ab, aa, bb = ((x * y).sum(axis=(0, 2)) + 1e-12 for x, y in ((a, b), (a, a), (b, b)))
    return np.clip(ab / np.sqrt(aa * bb), 0, 1)
