"""The interface of an MCMC kernel, and its Metropolis–Hastings implementation."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from sltsim.numerics import Array
from sltsim.sampling.particles import Particles, evaluate_particles, select_accepted
from sltsim.sampling.target import TemperedTarget

_MIN_LOG_RATIO = -200.0


class KernelInfo(NamedTuple):
    evaluation_count: float  # the step's cost, in evaluations of the model at every particle


class Kernel(ABC):
    """An instance holds its own tuning parameters, which change only between steps."""

    @abstractmethod
    def apply_step(
        self, rng: np.random.Generator, particles: Particles, target: TemperedTarget
    ) -> tuple[Particles, KernelInfo]: ...

    def update_tuning(self, rng: np.random.Generator, jump_distance: Array) -> None:  # noqa: B027
        """Adapt to the squared jump distance that the last step gave each particle."""


class Proposal(NamedTuple):
    w: Array
    log_hastings_ratio: Array  # log q(reverse)/q(forward), including any Jacobian
    evaluation_count: float = 0.0


class MetropolisKernel(Kernel):
    @abstractmethod
    def draw_proposal(
        self, rng: np.random.Generator, w: Array, target: TemperedTarget
    ) -> Proposal: ...

    def apply_step(
        self, rng: np.random.Generator, particles: Particles, target: TemperedTarget
    ) -> tuple[Particles, KernelInfo]:
        with np.errstate(all="ignore"):  # extreme proposals overflow, and are rejected
            proposal = self.draw_proposal(rng, particles.w, target)
        info = KernelInfo(proposal.evaluation_count + 1)
        return accept_proposal(rng, particles, proposal, target), info


def accept_proposal(
    rng: np.random.Generator, particles: Particles, proposal: Proposal, target: TemperedTarget
) -> Particles:
    """Apply the Metropolis–Hastings test to each particle."""
    with np.errstate(all="ignore"):
        log_prior = target.prior.compute_log_density(proposal.w)
        log_ratio = proposal.log_hastings_ratio + log_prior - particles.log_prior
        is_feasible = (log_ratio > _MIN_LOG_RATIO) & (log_ratio < np.inf)
        w = np.where(is_feasible, proposal.w, particles.w)
        proposed = evaluate_particles(target.energy_function, w, log_prior)
        log_ratio -= target.t * (proposed.energy - particles.energy)
    return select_accepted(particles, proposed, np.where(is_feasible, log_ratio, -np.inf), rng)
