"""Every kernel leaves its target invariant."""

import numpy as np
import pytest
from scipy import stats

from sltsim.models.data_sets import MultinomialData
from sltsim.numerics.stable import normalize_log_weights
from sltsim.sampling.energies import MultinomialEnergy
from sltsim.sampling.kernels.differential_evolution import DifferentialEvolution
from sltsim.sampling.kernels.matrix_factors import build_singular_value_kernels
from sltsim.sampling.kernels.scale_shift import ScaleShift
from sltsim.sampling.particles import evaluate_particles
from sltsim.sampling.smc.kernel_selection import build_structured_kernels
from sltsim.sampling.target import TemperedTarget
from tests.simulations import build_model

PARTICLE_COUNT, STEP_COUNT = 4000, 12
PRODUCT = "product", {"d": 5, "g": 2, "scale": 1.5}
MIXTURE = "poisson_mixture", {"H": 3, "N": 2}
DISTINCT_MIXTURE = "poisson_mixture", {"H": 3, "r": 2}
REDUCED_RANK = "reduced_rank", {"M": 2, "N": 3, "H": 2, "r": 1}


def select_by_index(index, build_kernels=build_structured_kernels):
    return lambda model: build_kernels(model)[index]


# The family, its arguments, t, and a function that builds the kernel for the model.
CASES = {
    "scale_shift": ("tanh", {}, 30, ScaleShift),
    "scale_shift_block_1": ("linear_tanh", {}, 30, lambda model: ScaleShift(model, 1)),
    "scale_shift_block_2": ("linear_tanh", {}, 30, lambda model: ScaleShift(model, 2)),
    "differential_evolution": ("normal", {}, 10, lambda _: DifferentialEvolution()),
    "product_independence": (*PRODUCT, 20, select_by_index(0)),
    "weight_transfer": (*DISTINCT_MIXTURE, 2, select_by_index(6)),
    **{f"mixture_{i}": (*MIXTURE, 2, select_by_index(i)) for i in range(8)},
    "spread_of_one_column": ("poisson_mixture", {"H": 4}, 20, select_by_index(7)),
    **{f"blocked_gibbs_{i}": (*REDUCED_RANK, 0.5, select_by_index(i)) for i in range(2)},
    **{
        f"singular_value_{i}": (
            *REDUCED_RANK,
            0.5,
            select_by_index(i, build_singular_value_kernels),
        )
        for i in range(2)
    },
}


def draw_exact_samples(rng, energy_function, t):
    """Sample φ(w)·exp(−t·E(w)) by rejection from the prior."""
    accepted = []
    while sum(part.shape[1] for part in accepted) < PARTICLE_COUNT:
        w = energy_function.model.prior.draw_samples(rng, 20_000)
        threshold = t * energy_function.compute_energy(w)[0] + 1
        assert threshold.min() > 0
        accepted.append(w[:, rng.standard_exponential(len(threshold)) > threshold])
    return np.hstack(accepted)[:, :PARTICLE_COUNT]


def compute_features(particles):
    w = particles.w
    return np.vstack([w, np.log(np.abs(w)), particles.energy, particles.log_prior])


def assert_invariant(case_name):
    family_name, arguments, t, build_kernel = CASES[case_name]
    model, rng = build_model(family_name, **arguments), np.random.default_rng(0)
    q = model.quadrature.weights
    centered_counts = normalize_log_weights(np.log(q) + 0.15 * rng.standard_normal(len(q))) - q
    energy_function = MultinomialEnergy(model, MultinomialData(1, centered_counts[None]))
    initial = evaluate_particles(energy_function, draw_exact_samples(rng, energy_function, t))
    kernel, target = build_kernel(model), TemperedTarget(energy_function, t, initial.w)
    particles = initial
    for _ in range(STEP_COUNT):
        particles, _ = kernel.apply_step(rng, particles, target)
    assert (particles.w != initial.w).any(axis=0).mean() > 0.5
    changes = [row for row in compute_features(particles) - compute_features(initial) if row.any()]
    assert min(stats.ttest_1samp(row, 0).pvalue for row in changes) > 1e-5


@pytest.mark.parametrize("case_name", CASES)
def test_kernel_leaves_its_target_invariant(case_name):
    assert_invariant(case_name)
