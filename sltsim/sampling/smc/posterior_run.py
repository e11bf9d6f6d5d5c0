"""SMC on the posteriors of a batch of data sets."""

import math
from collections.abc import Sequence

import numpy as np

from sltsim.numerics import Array
from sltsim.numerics.stable import log_sum_exp, normalize_log_weights
from sltsim.sampling.energies import EnergyFunction, MultinomialEnergy
from sltsim.sampling.particles import Particles, evaluate_particles, resample_systematic
from sltsim.sampling.smc.kernel_selection import build_structured_kernels, uses_gradient_kernel
from sltsim.sampling.smc.mutation import CoordinateMutator, MutationConfig, Mutator
from sltsim.sampling.smc.tempering import (
    SMCState,
    initialize_from_prior,
    run_smc_step,
    temper_particles,
)

_TARGET_ESS_FRACTION = 0.5
_LOG_WEIGHT_VARIANCE = 0.15  # of one step that strengthens the data term
_GENERAL_STEP_COUNT = 4


def sample_posteriors(
    rng: np.random.Generator,
    energy_function: EnergyFunction,
    target_ts: Sequence[float],
    particle_count: int,
    effort: float,
    initial_state: SMCState | None = None,
) -> dict[float, SMCState]:
    """Return the state at each of `target_ts`, from the prior or from a data-free state."""
    config = MutationConfig(effort)
    if initial_state is None:
        mutator = CoordinateMutator(rng, energy_function, config)
        state = initialize_from_prior(rng, energy_function, particle_count)
    else:
        # The data-free run has already distributed the particles over scales and modes, and a
        # few particles never appear to decorrelate from their modes.
        max_step_count = max(2, 16 * effort) if energy_function.model.structure else np.inf
        config = config._replace(max_step_count=max_step_count, tracks_log_distances=False)
        mutator = CoordinateMutator(rng, energy_function, config)
        state = _reweight_to_data(rng, energy_function, initial_state, particle_count)
    states = {}
    for t in sorted(set(target_ts)):
        state = states[t] = temper_particles(rng, state, t, _TARGET_ESS_FRACTION, mutator)
    return states


def select_initial_state(states: Sequence[SMCState], n: float, max_t: float) -> SMCState:
    """Return the last state at which the log weights −t·δ·f/n have variance 2t²·E[K]/n < 1."""
    candidates = [
        state
        for state in states[1:]
        if state.t < max_t and 2 * state.t**2 * abs(state.particles.energy.mean()) < n
    ]
    return candidates[-1] if candidates else states[0]


def anneal_data_term(
    rng: np.random.Generator,
    energy_function: MultinomialEnergy,
    start: SMCState,
    t: float,
    beta: float,
    particle_count: int,
    draw_count: int,
    effort: float,
) -> tuple[Array, list[Particles]]:
    """Raise the data term from 0 to 1, from a data-free state near t = nβ, and then run MCMC.

    Returns log Z of each set, and the particles after each of `draw_count` further mutation steps.
    """
    tilt, batch_size = energy_function.tilt, energy_function.batch_size
    mutator = _create_fixed_length_mutator(rng, energy_function)
    indices = rng.integers(len(start.particles.energy), size=batch_size * particle_count)
    state = start._replace(
        particles=start.particles.take(indices), log_Z=start.log_Z.repeat(batch_size)
    )
    # The whole path has log weights of variance about λ(2β + log²(t/t₀)), where λ ≈ t·E[K].
    variance = abs(start.t * start.particles.energy.mean()) * (
        2 * beta + math.log(t / start.t) ** 2
    )
    step_count = 1 + math.ceil(math.sqrt(effort * variance / _LOG_WEIGHT_VARIANCE))
    for fraction in np.arange(1, step_count + 1) / step_count:
        energy_function.tilt, step_t = fraction * tilt, t * (start.t / t) ** (1 - fraction)
        particles = evaluate_particles(energy_function, *state.particles[:2])
        log_weights = state.t * state.particles.energy - step_t * particles.energy
        state = run_smc_step(rng, state._replace(particles=particles), log_weights, step_t, mutator)
    draws = [state.particles]
    for _ in range(draw_count):
        draws.append(mutator.mutate_particles(rng, draws[-1], t, averages_energy=False)[0])
    return state.log_Z, draws[1:]


def _create_fixed_length_mutator(
    rng: np.random.Generator, energy_function: EnergyFunction
) -> Mutator:
    if uses_gradient_kernel(energy_function.model):
        from sltsim.sampling.smc.gradient_mutation import GradientMutator  # JAX is slow to import

        return GradientMutator(rng, energy_function)
    step_count = len(build_structured_kernels(energy_function.model)) or _GENERAL_STEP_COUNT
    config = MutationConfig(step_count=step_count, tracks_log_distances=False)
    return CoordinateMutator(rng, energy_function, config)


def _reweight_to_data(
    rng: np.random.Generator, energy_function: EnergyFunction, state: SMCState, particle_count: int
) -> SMCState:
    batch_size, size = energy_function.batch_size, len(state.particles.energy)
    particles = evaluate_particles(energy_function, np.tile(state.particles.w, batch_size))
    data_term = particles.energy.reshape(batch_size, size) - state.particles.energy
    log_weights = -state.t * np.nan_to_num(data_term)
    ancestors = resample_systematic(normalize_log_weights(log_weights), particle_count, rng)
    particles = particles.take((ancestors + size * np.arange(batch_size)[:, None]).ravel())
    return state._replace(
        particles=particles, log_Z=state.log_Z + log_sum_exp(log_weights) - np.log(size)
    )
