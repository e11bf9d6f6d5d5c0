"""Calibration against exact draws, for which t·K has a gamma distribution of shape λ."""

import numpy as np
import pytest

from sltsim.estimators.calibration_weights import compute_calibration_weights, refine_log_Z
from sltsim.sampling.particles import Particles
from sltsim.sampling.smc.tempering import SMCState

PARTICLE_COUNT, STEP_COUNT, TRIAL_COUNT = 512, 20, 200


def build_state(t, chain, log_Z):
    particles = Particles(None, None, chain[-1] / t, None)
    return SMCState(t, particles, np.array([log_Z]), None, None, chain.shape[1], chain)


def estimate_errors(rng, rlct):
    """Return the errors of log Z(4)/Z(1) and of E[exp(−K/2)], plain and then calibrated."""
    first, second = rng.gamma(rlct, size=(2, STEP_COUNT, PARTICLE_COUNT))
    log_Z, values = np.log(np.exp(-3 * first[-1]).mean()), np.exp(-first[-1] / 2)
    states = refine_log_Z([build_state(1, first, 0), build_state(4, second, log_Z)])
    weights = compute_calibration_weights(states[0])
    estimates = [[log_Z, values.mean()], [states[1].log_Z[0], (weights * values).mean()]]
    return np.array(estimates) - [-rlct * np.log(4), 1.5**-rlct]


@pytest.mark.parametrize("rlct", [0.25, 0.5, 1.5])
def test_calibration_halves_the_errors_and_adds_no_bias(rlct):
    rng = np.random.default_rng(0)
    plain, calibrated = np.stack([estimate_errors(rng, rlct) for _ in range(TRIAL_COUNT)], axis=2)
    assert (calibrated.std(axis=1) < plain.std(axis=1) / 2).all()
    standard_errors = calibrated.std(axis=1) / np.sqrt(TRIAL_COUNT)
    assert (np.abs(calibrated.mean(axis=1)) < 4 * standard_errors).all()


def test_constant_energy_gives_equal_weights():
    chain = np.zeros((STEP_COUNT, PARTICLE_COUNT))
    states = refine_log_Z([build_state(t, chain, 0) for t in (1, 4)])
    assert compute_calibration_weights(states[0]) == pytest.approx(1)
    assert states[1].log_Z == pytest.approx(0)


def test_ratio_from_several_tempering_steps_is_kept():
    """At λ = 15 a single step has about ten effective draws, and would add noise and bias."""
    first, second = np.random.default_rng(0).gamma(15, size=(2, STEP_COUNT, PARTICLE_COUNT))
    exact = -15 * np.log(2)
    states = refine_log_Z([build_state(1, first, 0), build_state(2, second, exact)])
    assert states[1].log_Z == exact
