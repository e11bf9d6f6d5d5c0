"""Weak combinations of parameters, and the symmetries and singularities that resemble them."""

import numpy as np
import pytest
from scipy import stats

import sltsim
from sltsim.models.weak_directions import find_weak_parameters
from sltsim.sampling.smc.tempered_run import run_tempered_smc

MAX_T = 1e16


def find_weak_names(mean, **truth):
    model = sltsim.Regression(mean, dict.fromkeys(truth, stats.norm()), truth)
    states = run_tempered_smc(np.random.default_rng(0), model, np.sqrt(MAX_T), 0.25)
    return find_weak_parameters(model, states[-1].particles.w, 1e6 / MAX_T)


@pytest.mark.parametrize(
    ("mean", "true_value"),
    [
        (lambda x, a, b, c: a + b + 1e-7 * (a - b) * x + c * x**2, 0),
        (lambda x, a, b, c: a + 2 * b + 1e-14 * (2 * a - b) * x + c * x**2, 0),
        (lambda x, a, b, c: a + b + 1e-9 * (a - b) ** 2 * x + c**2 * x**2, 0),
        (lambda x, a, b, c: a - np.sinh(b) + 1e-9 * (a + b) * x + c * x**2, 0.2),
    ],
)
def test_weak_combination_is_named(mean, true_value):
    assert find_weak_names(mean, a=true_value, b=true_value, c=0) == ["a", "b"]


@pytest.mark.parametrize(
    "mean",
    [
        lambda x, a, b, c: (0.3 * a + 0.7 * b) + c * x,
        lambda x, a, b, c: a * x + b * x + c**6,
        lambda x, a, b, c: (a + b) * (c**2 + c**3 * x),
        lambda x, a, b, c: (a + b) * c**3 * x,
        lambda x, a, b, c: (a + b) * np.tanh((b - a) * x) + c,
        lambda x, a, b, c: (a * b) ** 3 + c * x,
        lambda x, a, b, c: a + b + 1e-3 * (a - b) * x + c * x**2,
    ],
)
def test_symmetry_singularity_or_settled_direction_is_not_weak(mean):
    assert find_weak_names(mean, a=0, b=0, c=0) == []
