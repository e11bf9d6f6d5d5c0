"""Whole runs of the gradient kernel on users' models, with each source of derivatives."""

import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import sltsim
from sltsim.models.derivatives.jax_potential import build_jax_potential
from sltsim.sampling.smc.tempered_run import run_tempered_smc

SIZE = 13  # the fewest parameters that select the gradient kernel


def test_deep_linear_network_has_its_learning_coefficient():
    """Widths 3-3-3-3 and a zero truth give λ = 3 and m = 1."""
    model = sltsim.Regression(
        lambda x, A, B, C: (C @ B @ A @ x[..., None])[..., 0],
        prior=dict.fromkeys("ABC", stats.norm()),
        truth=dict.fromkeys("ABC", np.zeros((3, 3))),
        inputs=[stats.norm()] * 3,
    )
    states = run_tempered_smc(np.random.default_rng(0), model, 1e15, effort=1)
    assert build_jax_potential(model, includes_log_ratio=False).is_traced
    values = [state.t * state.mean_energy[0] for state in states if state.t > 1e13]
    assert np.mean(values) == pytest.approx(3, abs=0.1)


def build_linear_model(mean):
    """`mean` is u·x, where u is the sum of SIZE standard normals."""
    return sltsim.Regression(mean, {"a": stats.norm()}, {"a": np.zeros(SIZE)})


def compute_expected_energy(t):
    """Return t·E[K] of the linear model, in which K = u²/6."""
    return t * SIZE / (6 + 2 * t * SIZE)


@pytest.mark.slow
def test_untraceable_model_uses_finite_differences():
    model = build_linear_model(lambda x, a: np.asarray(a).sum(axis=-1) * x)
    tree = sltsim.simulate(model, method="rlct", n=1e4, precision=0.1)
    assert tree["derivatives_traced"] == 0
    t_E_K = tree["ladders"]["t_E_K"].sel(t=slice(1e3, None))
    errors = (t_E_K - compute_expected_energy(t_E_K["t"])).mean("t").values
    assert abs(errors.mean()) < 4 * stats.sem(errors) < 0.01


def test_jax_numpy_model_is_sampled_in_float64():
    """float32 cannot resolve the posterior's width of 10⁻⁸ at t = 10¹⁶."""
    model = build_linear_model(lambda x, a: jnp.sum(a, axis=-1) * x)
    assert model.largest_n > 1e20
    state = run_tempered_smc(np.random.default_rng(0), model, 1e16, effort=0.25)[-1]
    assert build_jax_potential(model, includes_log_ratio=False).is_traced
    expected = compute_expected_energy(state.t)
    assert state.t * state.mean_energy[0] == pytest.approx(expected, abs=0.01)
