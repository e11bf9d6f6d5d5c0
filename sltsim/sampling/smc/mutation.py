"""The mutation step: MCMC after resampling, until the particles have decorrelated."""

from typing import NamedTuple, Protocol

import numpy as np

from sltsim.numerics import Array
from sltsim.sampling.energies import EnergyFunction
from sltsim.sampling.particles import Particles, evaluate_particles, select_accepted
from sltsim.sampling.smc.autocorrelation import AutocorrelationTracker, compute_log_distances
from sltsim.sampling.smc.kernel_selection import (
    KernelStatistics,
    build_conditional_kernels,
    build_general_kernels,
    build_structured_kernels,
    build_untracked_kernels,
    select_kernel,
)
from sltsim.sampling.target import TemperedTarget

_TARGET_AUTOCORRELATION = 0.45
_MIN_CONCENTRATED_T = 1e4
_MAX_SURROGATE_REJECTION_RATE = 0.15
_MAX_STORED_STEP_COUNT = 32


class MutationConfig(NamedTuple):
    """The budget of a mutation step. Evaluations are counted per particle."""

    effort: float = 1
    step_count: int | None = None  # a fixed number, for sets too small to measure a correlation
    min_evaluation_count: float = 2
    max_step_count: float = np.inf
    averaging_evaluation_count: float = 0  # minimum counts where the mean energy is an output
    averaging_step_count: float = 0
    tracks_log_distances: bool = True
    uses_conditional_kernels: bool = True


class MutationInfo(NamedTuple):
    """The first two fields have one entry for each particle set."""

    autocorrelation: Array
    mean_energy: Array  # an estimate that varies less than the final particles' mean
    chain_energies: Array | None = None  # t·E, of shape (steps, particles)


class Mutator(Protocol):
    """Holds the kernels and their tuning for one SMC run."""

    def mutate_particles(
        self, rng: np.random.Generator, particles: Particles, t: float, *, averages_energy: bool
    ) -> tuple[Particles, MutationInfo]: ...


class CoordinateMutator:
    """Allocates steps among the kernels that need no gradient, by their jump distance per cost."""

    def __init__(
        self, rng: np.random.Generator, energy_function: EnergyFunction, config: MutationConfig
    ) -> None:
        self.energy_function, self.config = energy_function, config
        model = self.model = energy_function.model
        structured = build_structured_kernels(model) if energy_function.is_least_squares else []
        self.kernels = [KernelStatistics(k) for k in structured or build_general_kernels(model)]
        self.uses_conditional_kernels = (
            config.uses_conditional_kernels and energy_function.is_least_squares and not structured
        )
        self.conditional_kernels: list[KernelStatistics] = []
        self.untracked_kernels = build_untracked_kernels(model)
        log_distance = compute_log_distances(model, model.prior.draw_samples(rng, 256))[0].mean()
        self.prior_log_distance = float(log_distance) if config.tracks_log_distances else -np.inf
        self.target_autocorrelation = _TARGET_AUTOCORRELATION ** np.sqrt(max(config.effort, 1))
        size = model.prior.coordinate_count
        self.typical_evaluation_count = 12 + 5 * min(size, 8)
        self.max_evaluation_count = config.effort * (60 + 25 * min(size, 12))

    def mutate_particles(
        self, rng: np.random.Generator, particles: Particles, t: float, *, averages_energy: bool
    ) -> tuple[Particles, MutationInfo]:
        if surrogate := self.energy_function.fit_surrogate(particles.w, particles.energy, t):
            # Delayed acceptance: the whole chain on the surrogate is one proposal.
            start = evaluate_particles(surrogate, particles.w)
            end, (autocorrelation, *_) = self._run_chain(rng, surrogate, start, t, False)
            proposed = evaluate_particles(self.energy_function, end.w)
            log_ratio = t * (end.energy - start.energy - proposed.energy + particles.energy)
            particles = select_accepted(particles, proposed, log_ratio, rng)
            rejection_rate = 1 - np.exp(np.minimum(log_ratio, 0)).mean()
            if rejection_rate < _MAX_SURROGATE_REJECTION_RATE:
                autocorrelation = autocorrelation + rejection_rate * (1 - autocorrelation)
                return particles, MutationInfo(
                    autocorrelation, self._average_energy([particles.energy])
                )
        return self._run_chain(rng, self.energy_function, particles, t, averages_energy)

    def _run_chain(
        self,
        rng: np.random.Generator,
        energy_function: EnergyFunction,
        particles: Particles,
        t: float,
        averages_energy: bool,
    ) -> tuple[Particles, MutationInfo]:
        config, target = self.config, TemperedTarget(energy_function, t, particles.w)
        set_count = 1 if config.step_count else energy_function.batch_size
        for kernel in self.untracked_kernels:
            particles, _ = kernel.apply_step(rng, particles, target)
        tracker = AutocorrelationTracker(self.model, self.prior_log_distance, particles, set_count)
        energies: list[Array] = []
        evaluation_count = 0.0
        while not self._is_finished(tracker, len(energies), evaluation_count):
            weights = np.float32(0.02) + tracker.by_feature.max(axis=1).astype(np.float32) ** 3
            selected = select_kernel(rng, self._list_candidates(t, evaluation_count), weights)
            particles, info = selected.kernel.apply_step(rng, particles, target)
            # Trying each expensive kernel once must not exhaust one stage's budget.
            evaluation_count += info.evaluation_count if selected.step_count else 1
            energies.append(particles.energy)
            jump_distance = tracker.record_particles(particles).reshape(len(weights), -1)
            selected.kernel.update_tuning(rng, weights @ jump_distance)
            mean_jump_distance = jump_distance.sum(axis=1) / jump_distance.shape[1]
            selected.record_step(mean_jump_distance, info.evaluation_count + 1)

        energy_weights = np.eye(len(tracker.by_feature))[0]  # the energy is the first feature
        while averages_energy and (
            evaluation_count < config.averaging_evaluation_count
            or len(energies) < config.averaging_step_count
        ):
            selected = select_kernel(rng, self.kernels, energy_weights)
            particles, info = selected.kernel.apply_step(rng, particles, target)
            evaluation_count += info.evaluation_count
            energies.append(particles.energy)
        autocorrelation = np.resize(tracker.compute_autocorrelation(), energy_function.batch_size)
        chain = np.array(energies[-_MAX_STORED_STEP_COUNT:]) * t
        return particles, MutationInfo(
            autocorrelation, self._average_energy(energies), chain.astype(np.float32)
        )

    def _average_energy(self, energies: list[Array]) -> Array:
        shape = len(energies), self.energy_function.batch_size, -1
        return np.reshape(energies, shape).mean(axis=(0, 2))

    def _list_candidates(self, t: float, evaluation_count: float) -> list[KernelStatistics]:
        """Add the conditional kernels, which are expensive, when they are first needed."""
        if not self.uses_conditional_kernels:
            return self.kernels
        # Steps along a symmetry can lower the autocorrelation without changing the distance from
        # the zero set of K. So on a concentrated target the first step is one that changes it.
        is_first_step = t > _MIN_CONCENTRATED_T and evaluation_count == 0
        is_needed = is_first_step or evaluation_count > self.typical_evaluation_count
        if is_needed and not self.conditional_kernels:
            self.conditional_kernels = [
                *map(KernelStatistics, build_conditional_kernels(self.model))
            ]
            self.kernels += self.conditional_kernels
        return self.conditional_kernels if is_first_step else self.kernels

    def _is_finished(
        self, tracker: AutocorrelationTracker, step_count: int, evaluation_count: float
    ) -> bool:
        if self.config.step_count or step_count >= self.config.max_step_count:
            return step_count >= (self.config.step_count or 0)
        if evaluation_count < self.config.min_evaluation_count:
            return False
        if evaluation_count < self.typical_evaluation_count:
            correlation = tracker.get_strict_autocorrelation()
        else:
            correlation = tracker.compute_autocorrelation()
        is_decorrelated = (correlation**4).sum() <= len(
            correlation
        ) * self.target_autocorrelation**4
        return evaluation_count >= self.max_evaluation_count or bool(is_decorrelated)
