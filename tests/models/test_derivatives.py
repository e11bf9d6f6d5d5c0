"""Derivatives of users' functions: traced where possible, and finite differences otherwise."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special, stats

import sltsim
from sltsim.models.derivatives.jax_potential import build_jax_potential
from sltsim.models.optimum import estimate_jacobian
from sltsim.theory.families import load_family


def update_view_in_place(x, a):
    values = a * x[..., None]
    first = values[..., 0]
    first *= values[..., 1]  # in NumPy this changes `values` too
    return values.sum(axis=-1)


MEANS = {
    "ufuncs": (lambda x, a: a[..., 0] * np.tanh(a[..., 1] * x) + abs(a[..., 1]) ** 3, True),
    "einsum": (lambda x, a: np.einsum("...i,...i->...", a, np.cumsum(a, axis=-1)) * x, True),
    "linalg": (lambda x, a: np.linalg.norm(a + 1, axis=-1) * np.where(x > 0, x, x**2), True),
    "scipy ufunc": (lambda x, a: special.expit(a * x[..., None]).sum(axis=-1), True),
    "jax.numpy": (lambda x, a: a[..., 0] * jnp.tanh(a[..., 1] * x), True),
    "scipy.stats": (lambda x, a: a[..., 0] * stats.norm.cdf(a[..., 1] * x), False),
    "np.array": (lambda x, a: np.array([a[..., 0], a[..., 1]]).prod(axis=0) * x, False),
    "aliased view": (update_view_in_place, False),
}


def assert_derivatives_match(model, is_traced):
    potential, w = build_jax_potential(model), model.prior.draw_test_points(3)
    assert potential.is_traced == is_traced
    expected = estimate_jacobian(model.compute_residuals, model.prior, w) / model.prior.scale.T
    with jax.enable_x64():
        actual = jax.jit(jax.vmap(jax.jacrev(lambda w: potential.evaluate(w)[1])))(w.T)
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-8)


@pytest.mark.parametrize("name", MEANS)
def test_jacobian_of_a_regression(name):
    mean, is_traced = MEANS[name]
    model = sltsim.Regression(mean, {"a": stats.norm()}, {"a": np.zeros(2)}, nodes=6)
    assert model.largest_n > 1e20  # double precision, with `jax.numpy` too
    assert_derivatives_match(model, is_traced)


@pytest.mark.parametrize("name", ["naive_bayes", "poisson_mixture", "gaussian_mixture"])
def test_jacobian_of_a_density(name):
    assert_derivatives_match(load_family(name).build_model(), is_traced=True)
