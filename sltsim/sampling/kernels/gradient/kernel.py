"""Proximal Gauss–Newton HMC: draw an anchor u ~ N(z, diag τ²), and then run HMC on z given u.

JAX only proposes. The acceptance step evaluates the NumPy model and prior, so an inaccurate
derivative lowers the acceptance rate and adds no bias. The three subclasses differ in τ.
"""

from abc import abstractmethod

import numpy as np

from sltsim.numerics import Array
from sltsim.sampling.energies import EnergyFunction, MultinomialEnergy
from sltsim.sampling.kernels.base import KernelInfo, MetropolisKernel, Proposal
from sltsim.sampling.kernels.gradient.compilation import CompiledTrajectories
from sltsim.sampling.kernels.gradient.trajectory import LEAPFROG_STEP_COUNT, TrajectoryInput
from sltsim.sampling.particles import Particles
from sltsim.sampling.target import TemperedTarget

_TARGET_ACCEPTANCE_RATE = 0.8
_TRAJECTORY_LENGTHS = 1.2, 2.0  # π/2 would make a Gaussian's draws independent
_MAX_LOG_FACTOR = 2.0
_STEP_COST = 50


class ProximalHmc(MetropolisKernel):
    """After a step, adding `control_variate` to the initial t·E keeps its mean."""

    control_variate: Array

    def __init__(self, energy_function: EnergyFunction) -> None:
        is_tilted = isinstance(energy_function, MultinomialEnergy)
        self.run_trajectories = CompiledTrajectories(energy_function.model, is_tilted=is_tilted)
        # Independent runs adapt separately. Data sets have too few particles each for that.
        self.log_factor = np.full(1 if is_tilted else energy_function.batch_size, -0.5)

    @abstractmethod
    def draw_log_scales(self, rng: np.random.Generator, z: Array, target: TemperedTarget) -> Array:
        """Return log τ, of the shape of `z`: (particles, coordinates)."""

    def apply_step(
        self, rng: np.random.Generator, particles: Particles, target: TemperedTarget
    ) -> tuple[Particles, KernelInfo]:
        moved, info = super().apply_step(rng, particles, target)
        self.adapt_scales((moved.w != particles.w).any(axis=0) - _TARGET_ACCEPTANCE_RATE)
        return moved, info

    def adapt_scales(self, excess_acceptance: Array) -> None:
        change = 0.7 * excess_acceptance.reshape(len(self.log_factor), -1).mean(axis=1)
        self.log_factor = np.minimum(self.log_factor + change, _MAX_LOG_FACTOR)

    def draw_log_factors(self, rng: np.random.Generator, count: int) -> Array:
        factors = self.log_factor.repeat(count // len(self.log_factor))
        return (factors + 0.5 * rng.standard_normal(count))[:, None]

    def draw_proposal(self, rng: np.random.Generator, w: Array, target: TemperedTarget) -> Proposal:
        coordinates, (d, count) = self.run_trajectories.coordinates, w.shape
        energy_function = target.energy_function
        residual_count = self.run_trajectories.residual_count if target.model.has_residuals else d
        z = coordinates.unconstrain(w.T)
        tau = np.exp(self.draw_log_scales(rng, z, target))
        anchor = z + tau * rng.standard_normal(z.shape)
        tilt = np.zeros((count, 0))
        if isinstance(energy_function, MultinomialEnergy):
            tilt = energy_function.tilt.repeat(target.particle_count, axis=0)
        start = TrajectoryInput(
            z=z,
            anchor=anchor,
            tau=tau,
            prior_gradient=coordinates.compute_prior_gradient(anchor),
            momentum=rng.standard_normal((count, d + residual_count)),
            probe=np.copysign(1, rng.random((count, residual_count)) - 0.5),
            step_size=rng.uniform(*_TRAJECTORY_LENGTHS, count) / LEAPFROG_STEP_COUNT,
            tilt=tilt,
        )
        end = self.run_trajectories(start, target.t)
        prior_term = np.vecdot(end.vector_field, coordinates.compute_prior_gradient(z))
        self.control_variate = np.nan_to_num(end.control_variate - prior_term, posinf=0, neginf=0)
        log_ratio = (((z - anchor) ** 2 - (end.z - anchor) ** 2) / tau**2).sum(axis=1) / 2
        log_ratio += coordinates.compute_log_jacobian(end.z) - coordinates.compute_log_jacobian(z)
        proposed_w = np.ascontiguousarray(coordinates.constrain(end.z).T)
        return Proposal(proposed_w, log_ratio - end.kinetic_energy_change, _STEP_COST)


class IsotropicHmc(ProximalHmc):
    """τ ∝ t^(−1/4), the distance over which the zero set of E is flat to within t^(−1/2)."""

    def draw_log_scales(self, rng: np.random.Generator, z: Array, target: TemperedTarget) -> Array:
        log_tau = self.draw_log_factors(rng, len(z)) - np.log1p(target.t) / 4
        return np.broadcast_to(log_tau, z.shape)


class BlockHmc(ProximalHmc):
    """τ is larger for one parameter and smaller for the others: a Gibbs step in the limit.

    That limit suits a multilinear model. How far each parameter goes toward it is adapted.
    """

    def __init__(self, energy_function: EnergyFunction, isotropic: IsotropicHmc) -> None:
        super().__init__(energy_function)
        sizes = [parameter.size for parameter in energy_function.model.prior.parameters.values()]
        self.isotropic, self.parameter_indices = isotropic, np.repeat(range(len(sizes)), sizes)
        self.max_fraction = np.ones((len(self.log_factor), len(sizes)))

    def draw_log_scales(self, rng: np.random.Generator, z: Array, target: TemperedTarget) -> Array:
        set_count, parameter_count = self.max_fraction.shape
        log_tau = self.isotropic.draw_log_scales(rng, z, target)[:, :1]
        sets = np.arange(set_count).repeat(len(z) // set_count)
        self.selected = sets, rng.integers(parameter_count, size=len(z))
        fraction = self.max_fraction[self.selected] * np.sqrt(rng.random(len(z)))
        change = fraction[:, None] * np.maximum(1 - log_tau, 0)
        is_selected = self.parameter_indices == self.selected[1][:, None]
        return log_tau + np.where(is_selected, change, -change)

    def adapt_scales(self, excess_acceptance: Array) -> None:
        rate = 0.3 * self.max_fraction.size / len(excess_acceptance)
        np.add.at(self.max_fraction, self.selected, rate * (excess_acceptance + 0.2))
        np.clip(self.max_fraction, 0, 1, out=self.max_fraction)


class DiagonalHmc(ProximalHmc):
    """τ follows each coordinate's spread, for coordinates that shrink at very different rates."""

    def draw_log_scales(self, rng: np.random.Generator, z: Array, target: TemperedTarget) -> Array:
        sets = self.run_trajectories.coordinates.unconstrain(target.initial_w.T)
        spread = sets.reshape(len(self.log_factor), -1, z.shape[1]).std(axis=1) + 1e-150
        log_spread = np.log(spread).repeat(len(z) // len(spread), axis=0)
        return self.draw_log_factors(rng, len(z)) + log_spread
