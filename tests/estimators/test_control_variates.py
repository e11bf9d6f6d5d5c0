"""Control variates reduce the variance of a mean and do not bias it."""

import numpy as np
import pytest
from scipy import stats

from sltsim.estimators.control_variates import compute_control_variates
from sltsim.models.data_sets import MultinomialData
from sltsim.numerics.regression_weights import compute_regression_weights


def draw_centered_counts(estimator, n, count):
    rng = np.random.default_rng(1)
    return MultinomialData.draw_batch(estimator.model, n, count, rng).centered_counts


@pytest.mark.parametrize("family_name", ["naive_bayes", "poisson_mixture"])
@pytest.mark.parametrize("n", [10, 1e12])
def test_every_variate_has_mean_zero(build_estimator, family_name, n):
    estimator = build_estimator(family_name)
    delta = draw_centered_counts(estimator, n, 100_000)
    variates = compute_control_variates(estimator.build_sampler(n, 1), delta)
    assert variates.shape[1] >= 5
    assert (np.abs(variates.mean(axis=0)) <= 4 * stats.sem(variates)).all()


def test_small_sample_is_unbiased_where_least_squares_is_not():
    x = np.random.default_rng(0).standard_exponential((3000, 12, 1)) - 1
    errors = np.array([compute_regression_weights(row) @ row[:, 0] ** 2 - 1 for row in x])
    least_squares_errors = np.array([np.polyfit(row, row**2, 1)[1] - 1 for row in x[..., 0]])
    assert abs(errors.mean()) < 4 * stats.sem(errors) < abs(least_squares_errors.mean())


@pytest.mark.parametrize("family_name", ["tanh", "poisson_mixture"])
def test_variance_of_generalization_error_is_reduced(build_estimator, family_name):
    estimator = build_estimator(family_name)
    sampler = estimator.build_sampler(1e4, 1)
    plain, controlled = [], []
    for delta in np.split(draw_centered_counts(estimator, 1e4, 40 * 192), 40):
        G = sampler.estimate_criteria(delta)["excess_G"]
        plain.append(G.mean())
        controlled.append(compute_regression_weights(compute_control_variates(sampler, delta)) @ G)
    assert np.var(controlled) < np.var(plain) / 4
    assert abs(np.mean(controlled) - np.mean(plain)) < 4 * stats.sem(plain)
