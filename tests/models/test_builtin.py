"""Identities that every built-in model satisfies."""

import numpy as np
import pytest

from sltsim.theory.families import list_family_names
from tests.simulations import build_model

MODELS = [(name, {}) for name in list_family_names()] + [
    ("product", {"d": 5, "g": 3}),
    ("poisson_mixture", {"H": 3, "N": 2}),
    ("poisson_mixture", {"H": 2, "N": 3}),
    ("poisson_mixture", {"H": 3, "r": 2}),
    ("shifted_mixture", {"a": 0.5, "b": 0.3}),
    ("normal_mean", {"sigma": 1}),
    ("polynomial", {"example": 2}),
]
REALIZABLE_MODELS = [case for case in MODELS if case != ("normal_mean", {})]


def draw_near_optimum(model, scale):
    w = model.prior.draw_samples(np.random.default_rng(0), 50)
    return model.optimal_w + scale * (w - model.optimal_w)


@pytest.mark.parametrize(("name", "arguments"), MODELS)
def test_K_is_zero_at_the_truth_and_is_the_mean_of_f(name, arguments):
    model = build_model(name, **arguments)
    assert model.compute_divergence(model.optimal_w)[0] == pytest.approx(0, abs=1e-20)
    w, (nodes, q) = draw_near_optimum(model, 0.02), model.quadrature
    K = model.compute_divergence(w)[0]
    assert (K > 0).all()
    # The quadrature error of the mean is proportional to f, which is √(2K).
    assert (np.abs(q @ model.compute_log_ratio(w, nodes.copy()) - K) < 0.02 * np.sqrt(2 * K)).all()
    assert model.compute_log_ratio(w, nodes) == pytest.approx(
        model.compute_log_ratio(w, nodes.copy()), abs=1e-11
    )


@pytest.mark.parametrize(("name", "arguments"), REALIZABLE_MODELS)
def test_density_is_normalized(name, arguments):
    model = build_model(name, **arguments)
    w, (nodes, q) = draw_near_optimum(model, 0.02), model.quadrature
    assert q @ np.exp(-model.compute_log_ratio(w, nodes)) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(("name", "arguments"), MODELS)
def test_observations_match_the_entropy_and_divergence(name, arguments):
    model = build_model(name, **arguments)
    x, w = (
        model.draw_observations(np.random.default_rng(0), 40_000),
        draw_near_optimum(model, 0.4)[:, :1],
    )
    pairs = (
        (-model.compute_optimal_log_density(x), model.entropy),
        (model.compute_log_ratio(w, x)[:, 0], model.compute_divergence(w)[0][0]),
    )
    for values, mean in pairs:
        assert abs(values.mean() - mean) <= 4 * values.std() / 200 + 1e-12


def test_entropy_of_the_thesis_mixture_matches_a_grid():
    x = np.stack(np.meshgrid(*[np.arange(-12, 12, 0.1)] * 2), axis=-1)[..., None, :]
    q = np.exp(-((x - [[3, 3], [-3, 1], [2, -2]]) ** 2).sum(-1) / 2) @ [0.3, 0.3, 0.4] / (2 * np.pi)
    grid_entropy = -(q * np.log(q)).sum() * 0.01
    assert grid_entropy == pytest.approx(3.911838, abs=1e-6)
    assert build_model("gaussian_mixture").entropy == pytest.approx(grid_entropy, abs=1e-5)
