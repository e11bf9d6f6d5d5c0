"""Waste-free SMC (Dau and Chopin 2022) from the prior to the posterior, in independent runs.

At each β a few draws are resampled, each starts a Markov chain, and every state of every chain is
a draw for the next step. The product of the mean incremental weights estimates Z.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from sltsim.numerics import Array
from sltsim.numerics.stable import log_sum_exp, normalize_log_weights
from sltsim.sampling.particles import resample_systematic
from sltsim.sampling.smc.tempering import find_tempering_increment, scale_particle_count
from sltsim.selection.inference.importance import ConjugateMixture
from sltsim.selection.inference.kernels import Chains, PosteriorKernels

RUN_COUNT = 8
_CHAIN_COUNT = 24  # in each run
_TARGET_ESS_FRACTION = 0.5
_TARGET_AUTOCORRELATION = 0.3
_SWEEP_LIMITS, _OUTPUT_SWEEP_LIMITS = (6, 40), (32, 96)
_MIN_JUMP_INTERVAL = 3
_MAX_LOG_Z_DRIFT, _MAX_RETRY_COUNT = 0.5, 3


class TemperedDraws(NamedTuple):
    """Equally weighted draws at `beta`. The leading axes are (runs, draws)."""

    beta: float
    moments: Array
    loglik: Array
    log_Z: Array  # (runs,)


@np.errstate(all="ignore")  # a proposal outside the prior's support gives NaN, and is rejected
def sample_posteriors(
    kernels: PosteriorKernels,
    betas: Iterable[float],
    effort: float,
    report_beta: Callable[[float], None] = lambda beta: None,
) -> dict[float, TemperedDraws]:
    """Return the draws at each of `betas`."""
    shape = RUN_COUNT, scale_particle_count(_CHAIN_COUNT, effort) * _SWEEP_LIMITS[0]
    no_data = np.zeros((math.prod(shape), *kernels.optima.shape[1:]))
    prior = kernels.evaluate_moments(kernels.family.draw_moments(kernels.rng, no_data))
    moments, loglik = prior.moments.reshape(*shape, *no_data.shape[1:]), prior.loglik.reshape(shape)
    draws = TemperedDraws(0.0, moments, np.fmax(loglik, -np.inf), np.zeros(RUN_COUNT))
    results = {}
    for target in sorted(betas):
        while draws.beta < target:
            advanced = _advance_draws(kernels, draws, target, effort)
            # A draw that exploits the compression has a high likelihood.
            tested = advanced.moments[range(RUN_COUNT), advanced.loglik.argmax(axis=1)]
            if not kernels.refine_sample(tested, advanced.beta):
                draws = advanced
            report_beta(draws.beta)
        results[target] = draws
    return results


def _advance_draws(
    kernels: PosteriorKernels, draws: TemperedDraws, target: float, effort: float
) -> TemperedDraws:
    """Take one step toward `target`, and shorten it if the weights mispredict its result.

    That happens at a phase transition, where the chains move to a mode that had no draws.
    """
    remaining, chain_count = target - draws.beta, scale_particle_count(_CHAIN_COUNT, effort)
    energy = -draws.loglik.reshape(1, -1)
    increment = find_tempering_increment(energy, remaining, _TARGET_ESS_FRACTION)
    for _ in range(1 + _MAX_RETRY_COUNT):
        beta = target if increment == remaining else draws.beta + increment
        log_weights = increment * draws.loglik
        ancestors = resample_systematic(
            normalize_log_weights(log_weights), chain_count, kernels.rng
        )
        index = np.arange(RUN_COUNT)[:, None], ancestors
        low, high = _OUTPUT_SWEEP_LIMITS if beta == target else _SWEEP_LIMITS
        limits = low, math.ceil(high * max(effort, 1) ** 0.5)
        typical = kernels.rng.choice(draws.moments, 2, axis=1)
        jump = kernels.build_jump_proposal(np.concatenate(typical), beta)
        moments, loglik = _run_chains(kernels, draws.moments[index], beta, jump, *limits)
        log_Z = draws.log_Z + log_sum_exp(log_weights) - math.log(log_weights.shape[1])
        drift = loglik[:, -chain_count:].mean() - draws.loglik[index].mean()
        if increment * abs(drift) < _MAX_LOG_Z_DRIFT:
            break
        increment /= 3
    return TemperedDraws(beta, moments, loglik, log_Z)


def _run_chains(
    kernels: PosteriorKernels,
    starts: Array,
    beta: float,
    jump: ConjugateMixture,
    min_sweep_count: int,
    max_sweep_count: int,
) -> tuple[Array, Array]:
    """Sweep until the chains have decorrelated from their starts, and return every state."""
    chains = kernels.evaluate_moments(np.concatenate(starts))
    initial_summaries, moments, loglik = _summarize_states(chains), [], []
    jump_interval = max(_MIN_JUMP_INTERVAL, 2 ** starts.shape[2] // 128)  # a jump costs 2ᴷ
    for sweep in range(max_sweep_count):
        if sweep % jump_interval == 0:
            chains = kernels.apply_jump(chains, beta, jump)
        chains = kernels.apply_sweep(chains, beta)
        moments.append(chains.moments.reshape(starts.shape))
        loglik.append(chains.loglik.reshape(starts.shape[:2]))
        autocorrelation = np.vecdot(initial_summaries, _summarize_states(chains))
        if sweep + 1 >= min_sweep_count and not (autocorrelation > _TARGET_AUTOCORRELATION).any():
            break
    return np.concatenate(moments, axis=1), np.concatenate(loglik, axis=1)


def _summarize_states(chains: Chains) -> Array:
    """Return the log-likelihood and Σ log aₖ, each centered and of norm 1, or NaN if constant."""
    rows = np.array([chains.loglik, np.log(chains.moments[..., 0]).sum(axis=1)])
    rows -= rows.mean(axis=1, keepdims=True)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
