"""SMC runs on φ(w)·exp(−tK(w)). One run, a ladder, serves every data set and every n.

Its states are at t = 0 and at the powers of 4, with one at the geometric midpoint wherever that
step is too long. They do not depend on `max_t`, so a longer run extends a shorter one.
"""

import math
from collections.abc import Iterator

import numpy as np

from sltsim.models.interfaces import DifferentiablePotential, Potential
from sltsim.models.structure import MixtureComponents, ProductBlocks
from sltsim.sampling.energies import ExpectedEnergy
from sltsim.sampling.smc.kernel_selection import uses_gradient_kernel
from sltsim.sampling.smc.mutation import CoordinateMutator, MutationConfig
from sltsim.sampling.smc.tempering import (
    SMCState,
    find_tempering_increment,
    initialize_from_prior,
    scale_particle_count,
    temper_particles,
)
from sltsim.sampling.stein import SteinEstimator

TEMPERING_SCHEDULE = [4.0**power for power in range(-1, 100)]
_PARTICLE_COUNT, _GRADIENT_PARTICLE_COUNT = 1024, 64
_MAX_SMALL_DIMENSION = 24
_MAX_LOW_NOISE_BLOCK_COUNT, _MAX_LOW_NOISE_NODE_COUNT = 3, 8
_MIN_AVERAGED_T = 1e8  # m is estimated from the mean energy beyond this
_MIN_SMOOTHED_T = 1e3
_TARGET_ESS_FRACTION = 0.25  # a fourfold step in t keeps 0.29 at λ = 3/2
_LOG_WEIGHT_VARIANCE = 0.15  # of one tempering step with the gradient kernel


def list_scheduled_t(max_t: float) -> list[float]:
    return [t for t in TEMPERING_SCHEDULE if t <= max_t]


def select_particle_count(model: Potential, effort: float) -> int:
    """Use fewer in a large model, whose many short tempering steps average out noise."""
    if uses_gradient_kernel(model):  # an effort below 1 also lengthens the steps
        return scale_particle_count(_GRADIENT_PARTICLE_COUNT, effort / math.sqrt(min(effort, 1)))
    is_halved = _has_low_noise(model) or model.prior.dimension > _MAX_SMALL_DIMENSION
    count = _PARTICLE_COUNT // (2 if is_halved else 1)
    return scale_particle_count(count, effort)


def _has_low_noise(model: Potential) -> bool:
    """Return whether control variates apply, or else independence kernels and a small λ."""
    match model.structure:
        case ProductBlocks(blocks):
            return len(blocks) <= _MAX_LOW_NOISE_BLOCK_COUNT
        case MixtureComponents(False):
            return model.residual_count <= _MAX_LOW_NOISE_NODE_COUNT
    return isinstance(model, DifferentiablePotential)


def run_tempered_smc(
    rng: np.random.Generator, model: Potential, max_t: float, effort: float, batch_size: int = 1
) -> list[SMCState]:
    """Return the state at each scheduled t ≤ `max_t`, for `batch_size` independent runs."""
    iterate = _iterate_gradient_run if uses_gradient_kernel(model) else _iterate_coordinate_run
    return list(iterate(rng, ExpectedEnergy(model, batch_size), max_t, effort))


def _iterate_coordinate_run(
    rng: np.random.Generator, energy_function: ExpectedEnergy, max_t: float, effort: float
) -> Iterator[SMCState]:
    model, scale = energy_function.model, min(effort, 1)
    config = MutationConfig(
        effort,
        # A single step along a symmetry can appear to decorrelate the particles.
        min_evaluation_count=max(2, (7 if model.structure else 14) * scale),
        averaging_evaluation_count=22 * scale,
        averaging_step_count=6 * scale if model.structure else 0,
    )
    mutator = CoordinateMutator(rng, energy_function, config)
    estimator = SteinEstimator(model) if isinstance(model, DifferentiablePotential) else None
    yield (
        state := initialize_from_prior(rng, energy_function, select_particle_count(model, effort))
    )
    while (t := _select_next_t(state)) <= max_t:
        averages = t > _MIN_AVERAGED_T and t in TEMPERING_SCHEDULE and not estimator
        state = temper_particles(
            rng, state, t, _TARGET_ESS_FRACTION, mutator, averages_energy=averages
        )
        if estimator:
            sets = [state.select_set(index).particles for index in range(len(state.log_Z))]
            state = state._replace(mean_energy=estimator.estimate_mean_energy(sets, t))
        yield state


def _select_next_t(state: SMCState) -> float:
    t, energy = state.t, state.particles.energy.reshape(len(state.log_Z), -1)
    is_scheduled = t in TEMPERING_SCHEDULE
    if is_scheduled and find_tempering_increment(energy, 3 * t, _TARGET_ESS_FRACTION) == 3 * t:
        return 4 * t
    return 2 * t or TEMPERING_SCHEDULE[0]


def _iterate_gradient_run(
    rng: np.random.Generator, energy_function: ExpectedEnergy, max_t: float, effort: float
) -> Iterator[SMCState]:
    """Yield a state at each power of 2. Its t·E[K] is the mean over the steps from t/2 to 2t."""
    from sltsim.sampling.smc.gradient_mutation import GradientMutator  # JAX is slow to import

    mutator = GradientMutator(rng, energy_function)
    count = select_particle_count(energy_function.model, effort)
    yield (state := initialize_from_prior(rng, energy_function, count))
    previous: list[SMCState] = []
    t = TEMPERING_SCHEDULE[0]
    while t <= 2 * max_t:
        # The variance of t·K is about its mean, so a step Δ in log t gives weights of variance λΔ².
        mean = max(t / 2 * np.median(state.particles.energy) if previous else 0, 0)
        variance = _LOG_WEIGHT_VARIANCE / min(effort, 1)
        step_count = 2 * math.ceil(math.log(2) * math.sqrt((mean + 0.1) / variance) / 2)
        steps = []
        for step_t in t * 2.0 ** (np.arange(1 - step_count, 1) / step_count):
            state = temper_particles(rng, state, float(step_t), _TARGET_ESS_FRACTION, mutator)
            steps.append(state)
        if previous:
            yield _summarize_steps(previous, steps)
        previous, t = steps, 2 * t


def _summarize_steps(steps: list[SMCState], next_steps: list[SMCState]) -> SMCState:
    """Return the last of `steps`, with diagnostics that count every draw from t/2 to 2t."""
    state, window = steps[-1], steps + next_steps
    mean_energy = state.particles.energy.reshape(len(state.log_Z), -1).mean(axis=1)
    estimates = [
        step.t * step.mean_energy for step in window if np.isfinite(step.mean_energy).all()
    ]
    if state.t > _MIN_SMOOTHED_T and estimates:
        mean_energy = np.mean(estimates, axis=0) / state.t
    return state._replace(
        mean_energy=mean_energy,
        autocorrelation=np.mean([step.autocorrelation for step in window], axis=0),
        draw_count=sum(step.draw_count for step in window),
    )
