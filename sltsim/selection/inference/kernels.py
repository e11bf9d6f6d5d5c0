"""Metropolis–Hastings kernels for the tempered posterior φ(w)·p(x|w)^β of any family."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sltsim.numerics import Array
from sltsim.selection.families.base import compute_inner_product
from sltsim.selection.inference.compression import Compressions
from sltsim.selection.inference.importance import ConjugateMixture

_MIN_SINGULAR_STEP_RATE, _MAX_SINGULAR_STEP_RATE = 0.1, 2.0
_MAX_SINGLE_PRECISION_N = 1e5  # n errors of 10⁻⁷ then sum to 0.01 at most


class Chains(NamedTuple):
    """The states of a batch of Markov chains."""

    moments: Array
    coefficients: Array
    loglik: Array
    statistics: Array


class PosteriorKernels:
    """`optima` are the statistics of known modes, between which the chains can jump."""

    def __init__(self, rng: np.random.Generator, compressions: Compressions, optima: Array) -> None:
        self.rng, self.family, self.optima = rng, compressions.family, optima
        self.compressions = compressions
        dtype = np.float32 if self.family.sample.n <= _MAX_SINGLE_PRECISION_N else float
        self._finer_samples = (replace(sample, dtype=dtype) for sample in compressions)
        self.sample = next(self._finer_samples)
        self.singular_step_rate = 1.0  # the mean number in a sweep

    def refine_sample(self, moments: Array, beta: float) -> bool:
        """Use the next finer sample if this one is inaccurate at `moments`, and return whether."""
        if self.compressions.is_accurate(self.sample, moments, beta):
            return False
        self.sample = next(self._finer_samples)
        return True

    def evaluate_moments(self, moments: Array) -> Chains:
        coefficients = self.family.compute_coefficients(moments)
        loglik, statistics = self.family.compute_expected_statistics(self.sample, coefficients)
        return Chains(moments, coefficients, loglik, statistics)

    def apply_sweep(self, chains: Chains, beta: float) -> Chains:
        """Apply a conjugate step, and more singular steps the more often those are accepted."""
        for _ in range(int(self.singular_step_rate + self.rng.random())):
            previous, chains = chains, self.apply_singular_step(chains, beta)
            acceptance_rate = np.mean(chains.loglik != previous.loglik)
            rate = np.clip(10 * acceptance_rate, _MIN_SINGULAR_STEP_RATE, _MAX_SINGULAR_STEP_RATE)
            self.singular_step_rate += (rate - self.singular_step_rate) / 3
        return self.apply_conjugate_step(chains, beta)

    def apply_conjugate_step(self, chains: Chains, beta: float) -> Chains:
        """Draw from the conjugate posterior of the E step's statistics, times β.

        This is a Gibbs sweep with the latent variables averaged out. It is exact for separated
        components and, unlike a Gibbs sweep, valid for β ≠ 1 and for fractional counts.
        """

        def compute_log_density(origin: Chains, destination: Chains) -> Array:
            statistics = beta * origin.statistics
            log_normalizer = self.family.compute_log_normalizer(statistics)
            return compute_inner_product(destination.coefficients, statistics) - log_normalizer

        moments = self.family.draw_moments(self.rng, beta * chains.statistics)
        proposed = self.evaluate_moments(moments)
        log_ratio = compute_log_density(proposed, chains) - compute_log_density(chains, proposed)
        return self._select_accepted(chains, proposed, log_ratio, beta)

    def apply_singular_step(self, chains: Chains, beta: float) -> Chains:
        t = beta * self.sample.n
        moments, log_ratio = self.family.propose_singular_step(self.rng, chains.moments, t)
        return self._select_accepted(chains, self.evaluate_moments(moments), log_ratio, beta)

    def build_jump_proposal(self, moments: Array, beta: float) -> ConjugateMixture:
        """Cover the known modes, and the typical draws `moments`, or no chain could leave those."""
        statistics = np.concatenate([self.optima, self.evaluate_moments(moments).statistics])
        return ConjugateMixture(self.family, beta * statistics)

    def apply_jump(self, chains: Chains, beta: float, proposal: ConjugateMixture) -> Chains:
        """Draw independently of the state, to reach a mode that tempering alone would miss."""
        members = self.rng.integers(len(proposal.statistics), size=len(chains.loglik))
        proposed = self.evaluate_moments(proposal.draw_moments(self.rng, members))
        backward, forward = (
            proposal.compute_symmetric_log_density(state.coefficients, state.moments)
            for state in (chains, proposed)
        )
        return self._select_accepted(chains, proposed, backward - forward, beta)

    def _select_accepted(
        self, chains: Chains, proposed: Chains, log_ratio: Array, beta: float
    ) -> Chains:
        """`log_ratio` omits the likelihood. A ratio of NaN is rejected."""
        log_ratio = log_ratio + beta * (proposed.loglik - chains.loglik)
        is_accepted = log_ratio > -self.rng.standard_exponential(len(log_ratio))
        pairs = zip(proposed, chains, strict=True)
        return Chains(*(np.where(is_accepted, new.T, old.T).T for new, old in pairs))
