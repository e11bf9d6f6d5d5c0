"""Sequential Monte Carlo on φ(w)·exp(−tE(w)): reweight, resample and mutate as t increases.

The normalizing constant Z(t) = ∫ φ·exp(−tE) is the product of the mean incremental weights.
"""

from typing import NamedTuple

import numpy as np

from sltsim.errors import ModelError
from sltsim.numerics import Array
from sltsim.numerics.stable import compute_ess, log_sum_exp, normalize_log_weights
from sltsim.sampling.energies import EnergyFunction
from sltsim.sampling.particles import Particles, evaluate_particles, resample_systematic
from sltsim.sampling.smc.mutation import Mutator

_MAX_STEP_COUNT = 2_000


class SMCState(NamedTuple):
    """Equally weighted particles at t. The other arrays have one entry for each particle set."""

    t: float
    particles: Particles
    log_Z: Array
    autocorrelation: Array  # the largest over the steps since the previous state
    mean_energy: Array
    draw_count: int  # the draws of one set to which `autocorrelation` applies
    chain_energies: Array | None = None  # as in `MutationInfo`

    @property
    def ess(self) -> Array:
        """The number of independent draws that those draws are equivalent to."""
        return self.draw_count * (1 - self.autocorrelation) / (1 + self.autocorrelation)

    def select_set(self, index: int) -> "SMCState":
        """Return the state of one run of a batch."""
        indices = np.arange(len(self.particles.energy)).reshape(len(self.log_Z), -1)[index]
        chain = self.chain_energies
        return self._replace(
            particles=self.particles.take(indices),
            log_Z=self.log_Z[[index]],
            autocorrelation=self.autocorrelation[[index]],
            mean_energy=self.mean_energy[[index]],
            chain_energies=None if chain is None else chain[:, indices],
        )


def scale_particle_count(default_count: int, effort: float) -> int:
    """Return an even count, since some kernels and estimators split the particles in halves."""
    return 2 * max(4, round(default_count * effort / 2))


def initialize_from_prior(
    rng: np.random.Generator, energy_function: EnergyFunction, particle_count: int
) -> SMCState:
    batch_size = energy_function.batch_size
    w = energy_function.model.prior.draw_samples(rng, batch_size * particle_count)
    with np.errstate(all="ignore"):
        particles = evaluate_particles(energy_function, w)
    zeros = np.zeros(batch_size)
    return SMCState(0.0, particles, zeros, zeros, zeros + np.nan, particle_count)


def run_smc_step(
    rng: np.random.Generator,
    state: SMCState,
    log_weights: Array,
    t: float,
    mutator: Mutator,
    *,
    averages_energy: bool = False,
) -> SMCState:
    """Resample by the incremental `log_weights`, one for each particle, and mutate at `t`."""
    log_weights = log_weights.reshape(len(state.log_Z), -1)
    batch_size, count = log_weights.shape
    log_Z = state.log_Z + log_sum_exp(log_weights) - np.log(count)
    ancestors = resample_systematic(normalize_log_weights(log_weights), count, rng)
    particles = state.particles.take((ancestors + count * np.arange(batch_size)[:, None]).ravel())
    particles, info = mutator.mutate_particles(rng, particles, t, averages_energy=averages_energy)
    return SMCState(
        t, particles, log_Z, info.autocorrelation, info.mean_energy, count, info.chain_energies
    )


def temper_particles(
    rng: np.random.Generator,
    state: SMCState,
    target_t: float,
    target_ess_fraction: float,
    mutator: Mutator,
    *,
    averages_energy: bool = False,
) -> SMCState:
    """Advance to `target_t` in steps that each keep `target_ess_fraction` of the sample size."""
    autocorrelation = np.zeros_like(state.log_Z)
    for _ in range(_MAX_STEP_COUNT):
        energy, remaining = state.particles.energy.reshape(len(state.log_Z), -1), target_t - state.t
        increment = find_tempering_increment(energy, remaining, target_ess_fraction)
        t = target_t if increment == remaining else state.t + increment
        averages = averages_energy and t == target_t
        state = run_smc_step(rng, state, -increment * energy, t, mutator, averages_energy=averages)
        autocorrelation = np.maximum(autocorrelation, state.autocorrelation)
        if t == target_t:
            return state._replace(autocorrelation=autocorrelation)
    raise ModelError(
        f"adaptive tempering reached t={state.t:.3g} of target_t={target_t:.3g} in "
        f"{_MAX_STEP_COUNT} steps; check that `prior` has sufficient density at `truth`"
    )


def find_tempering_increment(
    energy: Array, max_increment: float, target_ess_fraction: float
) -> float:
    """Return an increment of t that keeps the ESS fraction in every row of `energy`."""
    finite_counts = np.isfinite(energy).sum(axis=1)
    if not finite_counts.all():
        raise ModelError("no draw from the prior gives the data a positive density")
    increment = max_increment
    for _ in range(_MAX_STEP_COUNT):
        fraction = (compute_ess(normalize_log_weights(-increment * energy)) / finite_counts).min()
        if fraction >= target_ess_fraction:
            break
        increment *= 0.75 if fraction > 0.1 else 0.3
    return increment
