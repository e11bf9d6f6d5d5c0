"""The gradient kernel at a bound of the prior, and on a K without residuals."""

import numpy as np
import pytest
from scipy import stats

import sltsim
from sltsim.sampling.energies import ExpectedEnergy
from sltsim.sampling.kernels.bound_scaling import BoundScaling
from sltsim.sampling.kernels.gradient.kernel import IsotropicHmc
from sltsim.sampling.particles import evaluate_particles
from sltsim.sampling.target import TemperedTarget

T = 1e16


def test_bound_scaling_moves_a_vanishing_weight_and_keeps_its_distribution():
    model = sltsim.Loss(
        residuals=lambda a, b: [a / 10, b - 1], prior={"a": stats.gamma(2), "b": stats.norm()}
    )
    rng, energy_function = np.random.default_rng(0), ExpectedEnergy(model)
    exact = stats.chi(2, scale=10 / T**0.5)  # it straddles the distances that select a coordinate
    w = np.array([exact.rvs(2000, rng), 1 + rng.standard_normal(2000) / T**0.5])
    kernel = BoundScaling(model.prior)
    particles = evaluate_particles(energy_function, w)
    for _ in range(20):
        particles, _ = kernel.apply_step(rng, particles, TemperedTarget(energy_function, T, w))
    assert stats.kstest(particles.w[0], exact.cdf).pvalue > 1e-3
    assert np.corrcoef(w[0], particles.w[0])[0, 1] < 0.3


def test_hessian_metric_follows_a_curved_zero_set():
    model = sltsim.Loss(
        lambda x, y, z: ((y - x**2) ** 2 + (z - x * y) ** 2) / 2,
        prior=dict.fromkeys("xyz", stats.norm()),
    )
    rng, energy_function = np.random.default_rng(0), ExpectedEnergy(model)
    x, noise = rng.uniform(-1, 1, 256), rng.standard_normal((2, 256)) / T**0.5
    w = np.array([x, x**2 + noise[0], x * (x**2 + noise[0]) + noise[1]])
    kernel, initial = IsotropicHmc(energy_function), evaluate_particles(energy_function, w)
    moved, _ = kernel.apply_step(rng, initial, TemperedTarget(energy_function, T, w))
    assert np.median(np.abs(moved.w[0] - x)) > 0.1 * T**-0.25
    assert abs(np.corrcoef(initial.energy, moved.energy)[0, 1]) < 0.5
    estimates = T * initial.energy + kernel.control_variate
    assert estimates.mean() == pytest.approx(1, abs=0.02)  # half the codimension
