"""SMC on the posterior of one data set, against conjugate closed forms."""

import numpy as np
import pytest
from scipy import stats

import sltsim
from sltsim.models.data_sets import ObservedData
from sltsim.sampling.energies import build_data_energy
from sltsim.sampling.smc.posterior_run import sample_posteriors


def run_posterior_smc(model, observations, t):
    """Return the state at `t` of eight independent runs, and the loss of the true distribution."""
    x = np.reshape(observations, (-1, 1)).astype(float)
    energy_function = build_data_energy(model, ObservedData.from_samples([x] * 8))
    states = sample_posteriors(np.random.default_rng(0), energy_function, [t], 768, 1, None)
    return states[t], -model.compute_optimal_log_density(x).sum()


def test_beta_tempers_the_likelihood_once_and_not_the_prior():
    model = sltsim.Density(
        lambda x, mu: stats.norm.logpdf(x, mu), prior={"mu": stats.norm()}, truth={"mu": 0}
    )
    state, true_loss = run_posterior_smc(model, [1, 2, 3], t=0.5 * 3)
    w = state.particles.w
    assert (w.mean(), w.var()) == pytest.approx((1.2, 0.4), abs=0.05)
    assert 3 * state.particles.energy.mean() + true_loss == pytest.approx(5.3168, abs=0.12)


def test_bernoulli_free_energy_matches_the_beta_function():
    model = sltsim.Density(
        lambda x, p: stats.bernoulli.logpmf(x, p),
        support=[0, 1],
        prior={"p": stats.uniform()},
        truth={"p": 0.4},
    )
    state, true_loss = run_posterior_smc(model, [0, 1] * 50, t=100)
    assert true_loss - state.log_Z.mean() == pytest.approx(71.3990, abs=0.09)
