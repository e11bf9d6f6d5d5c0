"""Weights that give a state's particles the distribution of K of its whole MCMC chain.

A criterion's mean over data sets depends on a particle mostly through K. The chain has many more
draws of K than there are particles, so this regression estimator (Deville and Särndal 1992) removes
most of the particles' noise.
"""

from itertools import pairwise

import numpy as np

from sltsim.numerics import Array
from sltsim.numerics.regression_weights import compute_regression_weights
from sltsim.numerics.stable import log_sum_exp
from sltsim.sampling.smc.tempering import SMCState

_MIN_PARTICLE_COUNT = 256  # fewer would give the regression too much noise
_MIN_WEIGHT = 0.1
_ROUNDING_TOLERANCE = 1e-5  # the chain is in single precision


def refine_log_Z(states: list[SMCState]) -> list[SMCState]:
    """Return one run's states, with each ratio of Z averaged over a whole chain."""
    refined, correction = states[:1], 0.0
    for state, following in pairwise(states):
        if (chain := state.chain_energies) is not None:
            log_increments = (1 - following.t / state.t) * chain.astype(float)
            log_ratios = log_sum_exp(log_increments) - np.log(chain.shape[1])  # at each step
            # A ratio that SMC took in several steps is more precise than any single-step one.
            if abs(following.log_Z[0] - state.log_Z[0] - log_ratios[-1]) < _ROUNDING_TOLERANCE:
                correction += log_sum_exp(log_ratios) - np.log(len(chain)) - log_ratios[-1]
        refined.append(following._replace(log_Z=following.log_Z + correction))
    return refined


def compute_calibration_weights(state: SMCState) -> Array:
    """Return a weight for each particle of one run. Their mean is 1.

    Each half is calibrated separately, since the estimates are jackknifed over the halves.
    """
    count = len(state.particles.energy)
    if state.chain_energies is None or count < _MIN_PARTICLE_COUNT:
        return np.ones(count)
    # Bounded features, since particles of high leverage would bias the regression.
    energies = np.maximum(state.chain_energies, 0)
    u = 1 / (1 + energies / max(energies.mean(), 1e-30))
    features = np.array([u, u**2, (u**2) ** 2])
    variates = features[:, -1].T - features.mean(axis=(1, 2), dtype=float)
    variates /= np.sqrt((variates**2).mean(axis=0)) + 1e-300
    weights = np.concatenate([compute_regression_weights(half) for half in np.split(variates, 2)])
    weights = np.maximum(weights * count / 2, _MIN_WEIGHT)
    return weights / weights.mean()
