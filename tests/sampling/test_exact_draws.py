"""Kernels and whole mutation steps leave exact draws invariant, at small and at large t."""

from functools import cache

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

import sltsim
from sltsim.models.builtin.product import build_product
from sltsim.models.builtin.shifted_mixture import build_shifted_mixture
from sltsim.models.data_sets import ObservedData
from sltsim.sampling.energies import ExpectedEnergy, build_data_energy
from sltsim.sampling.kernels.collapsed import build_collapsed_kernels
from sltsim.sampling.kernels.differential_evolution import DifferentialEvolution
from sltsim.sampling.kernels.gradient.kernel import BlockHmc, DiagonalHmc, IsotropicHmc
from sltsim.sampling.kernels.scale_shift import ScaleShift
from sltsim.sampling.particles import evaluate_particles
from sltsim.sampling.smc.gradient_mutation import GradientMutator
from sltsim.sampling.smc.mutation import CoordinateMutator, MutationConfig
from sltsim.sampling.target import TemperedTarget

COUNT = 2048
SMALL_AND_LARGE_T = pytest.mark.parametrize("t", [5.0, 1e14])


@cache
def build_curved_model():
    """r = (a₀·b, a₁ − b²): a multiplicity of 2 and a curved zero set. a is Gaussian given b."""
    return sltsim.Regression(
        lambda x, a, b: np.stack([a[..., 0] * b, a[..., 1] - b * b], axis=-1),
        prior={"a": stats.norm(), "b": stats.uniform(-1, 2)},
        truth={"a": np.zeros(2), "b": 0},
        inputs=[0],
    )


def tabulate_log_b(t):
    b = np.exp(np.linspace(-30, 0, 300_001)[:-1])
    return b, softmax(np.log(b) - np.log1p(t * b**2) / 2 - t / (1 + t) * b**4 / 2)


def draw_curved_model(rng, t, count=COUNT):
    b, probabilities = tabulate_log_b(t)
    b = rng.choice(b, count, p=probabilities) * rng.choice([-1, 1], count)
    z = rng.standard_normal((2, count))
    return np.array([z[0] / np.sqrt(1 + t * b**2), (t * b**2 + z[1] * np.sqrt(1 + t)) / (1 + t), b])


def assert_same_distribution(before, after, t, min_moved_fraction=0.5):
    assert (after.w != before.w).any(axis=0).mean() > min_moved_fraction
    old, new = (np.vstack([p.w, np.log(np.abs(p.w)), t * p.energy]) for p in (before, after))
    assert stats.ttest_rel(old, new, axis=1).pvalue.min() > 1e-4


KERNELS = {
    "scale-shift": lambda energy: ScaleShift(energy.model),
    "conditional Laplace": lambda energy: ScaleShift(energy.model, 2),
    "collapsed": lambda energy: build_collapsed_kernels(energy.model)[0],
    "isotropic HMC": IsotropicHmc,
    "block HMC": lambda energy: BlockHmc(energy, IsotropicHmc(energy)),
    "diagonal HMC": DiagonalHmc,
}


@SMALL_AND_LARGE_T
@pytest.mark.parametrize("name", KERNELS)
def test_kernel_is_invariant(name, t):
    rng, energy_function = np.random.default_rng(0), ExpectedEnergy(build_curved_model())
    particles = initial = evaluate_particles(energy_function, draw_curved_model(rng, t))
    kernel, target = KERNELS[name](energy_function), TemperedTarget(energy_function, t, initial.w)
    for _ in range(20 if name == "diagonal HMC" else 8):
        particles, _ = kernel.apply_step(rng, particles, target)
    assert_same_distribution(initial, particles, t, min_moved_fraction=0.2)


@SMALL_AND_LARGE_T
def test_differential_evolution_is_invariant_in_small_sets(t):
    """Updating both halves at once has a bias of order 1/particles, so sets of 4 would show it."""
    model = sltsim.Regression(lambda x, a: a, {"a": stats.norm()}, {"a": 0}, inputs=[0])
    rng, energy_function = np.random.default_rng(0), ExpectedEnergy(model, batch_size=5000)
    initial = evaluate_particles(energy_function, rng.normal(0, (1 + t) ** -0.5, (1, 20_000)))
    particles, target = initial, TemperedTarget(energy_function, t, initial.w)
    for _ in range(20):
        particles, _ = DifferentialEvolution().apply_step(rng, particles, target)
    assert_same_distribution(initial, particles, t)


@SMALL_AND_LARGE_T
@pytest.mark.parametrize("uses_gradient", [False, True])
def test_adaptive_mutation_is_invariant(uses_gradient, t):
    rng, energy_function = np.random.default_rng(0), ExpectedEnergy(build_curved_model())
    particles = initial = evaluate_particles(energy_function, draw_curved_model(rng, t))
    if uses_gradient:
        mutator = GradientMutator(rng, energy_function)
    else:
        mutator = CoordinateMutator(rng, energy_function, MutationConfig())
    for _ in range(4):
        particles, _ = mutator.mutate_particles(rng, particles, t, averages_energy=False)
    assert_same_distribution(initial, particles, t)


@pytest.mark.parametrize("batch_size", [1, COUNT // 4])
def test_product_kernel_is_invariant_at_large_t(batch_size):
    """The product u of two uniforms has density −log|u|, and log|w₀| is uniform given u."""
    t, rng = 1e24, np.random.default_rng(0)
    u = np.linspace(1e-5, 8, 400_000) / np.sqrt(t)
    u = rng.choice(u, COUNT, p=softmax(np.log(-np.log(u)) - t * u**2 / 2))
    exponent = rng.random(COUNT)
    w = u ** np.array([exponent, 1 - exponent]) * rng.choice([-1, 1], (2, COUNT))
    energy_function = ExpectedEnergy(build_product(), batch_size)
    mutator = CoordinateMutator(rng, energy_function, MutationConfig(step_count=10))
    initial = evaluate_particles(energy_function, w)
    particles, _ = mutator.mutate_particles(rng, initial, t, averages_energy=False)
    assert_same_distribution(initial, particles, t)


@pytest.mark.parametrize("t", [20.0, 2000.0])
def test_delayed_acceptance_is_invariant(t):
    model, rng = build_shifted_mixture(0.5, 0.3), np.random.default_rng(0)
    energy_function = build_data_energy(model, ObservedData.draw_batch(model, 500, 1, rng))
    grid = np.reshape(np.meshgrid(*[np.arange(150) / 150] * 2), (2, -1)) + 1 / 300
    probabilities = softmax(-t * energy_function.compute_energy(grid)[0])
    w = rng.choice(grid, COUNT, p=probabilities, axis=1) + rng.uniform(-1, 1, (2, COUNT)) / 300
    particles = initial = evaluate_particles(energy_function, w)
    assert energy_function.fit_surrogate(w, initial.energy, t)
    mutator = CoordinateMutator(rng, energy_function, MutationConfig())
    for _ in range(3):
        particles, _ = mutator.mutate_particles(rng, particles, t, averages_energy=False)
    assert_same_distribution(initial, particles, t)


@SMALL_AND_LARGE_T
def test_control_variate_keeps_the_mean_and_lowers_the_variance(t):
    rng, energy_function = np.random.default_rng(0), ExpectedEnergy(build_curved_model())
    particles = evaluate_particles(energy_function, draw_curved_model(rng, t, 4 * COUNT))
    kernel = IsotropicHmc(energy_function)
    kernel.apply_step(rng, particles, TemperedTarget(energy_function, t, particles.w))
    b, probabilities = tabulate_log_b(t)
    expected = (
        probabilities @ (t * b**2 / (1 + t * b**2) + t / (1 + t) + t * b**4 / (1 + t) ** 2) / 2
    )
    estimates = t * particles.energy + kernel.control_variate
    assert abs(estimates.mean() - expected) < 4 * stats.sem(estimates) < 0.04
    assert estimates.std() < 0.9 * np.std(t * particles.energy)


@pytest.mark.parametrize(
    "prior",
    [stats.gamma(0.7), stats.uniform(-1, 4), stats.beta(2, 5), stats.t(5), stats.weibull_max(2)],
)
def test_hmc_is_invariant_under_every_kind_of_support(prior):
    center = prior.median()
    model = sltsim.Regression(lambda x, a: a * x, {"a": prior}, {"a": center})
    t, rng, energy_function = 3.0, np.random.default_rng(0), ExpectedEnergy(model)
    w = model.prior.draw_samples(rng, 3 * COUNT)
    w = w[:, rng.standard_exponential(3 * COUNT) > t * model.compute_divergence(w)[0]][:, :COUNT]
    particles = initial = evaluate_particles(energy_function, w)
    kernel, target = IsotropicHmc(energy_function), TemperedTarget(energy_function, t, w)
    for _ in range(6):
        particles, _ = kernel.apply_step(rng, particles, target)
    assert_same_distribution(initial, particles, t, min_moved_fraction=0.9)
    assert stats.ttest_1samp(kernel.control_variate, 0).pvalue > 1e-4
