"""Control variates keep the mean of t·K, which quadrature gives."""

import numpy as np
import pytest
from scipy import stats

from sltsim.models.polynomials.potential import build_polynomial_potential
from sltsim.sampling.smc.tempered_run import run_tempered_smc


@pytest.mark.parametrize(
    "distribution", [stats.uniform(-1, 2), stats.uniform(-0.2, 1), stats.beta(2, 1)]
)
def test_mean_energy_matches_quadrature(distribution):
    model = build_polynomial_potential("x^2*(x + y)^2", {}, {"x": distribution})
    state = run_tempered_smc(np.random.default_rng(0), model, 1024, 1, 32)[-1]
    midpoints = (np.arange(1500) + 0.5) / 1500
    w = np.reshape(np.meshgrid(distribution.ppf(midpoints), 2 * midpoints - 1), (2, -1))
    energy = state.t * model.compute_divergence(w)[0]
    expected = np.average(energy, weights=np.exp(-energy))
    estimates = state.t * state.mean_energy
    assert abs(estimates.mean() - expected) < 4 * stats.sem(estimates)
    assert estimates.std() < state.t * state.particles.energy.reshape(32, -1).mean(axis=1).std()


def test_rare_particles_near_the_boundary_keep_their_weight():
    # For K = c·x²y² on [−1, 1]², Z ∝ t^(−1/2)·(log ct + γ + log 4) at large t.
    model = build_polynomial_potential("x^2*y^2", {})
    states = run_tempered_smc(np.random.default_rng(0), model, 1e30, 1, 8)[-25:]
    t = np.array([[state.t] for state in states])
    expected = 1 / 2 - 1 / (np.log(4 * model.weights * t) + np.euler_gamma)
    errors = (t * [state.mean_energy for state in states] - expected).mean(axis=0)
    assert abs(errors.mean()) < 4 * stats.sem(errors) < 0.003
