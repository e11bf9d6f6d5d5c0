"""The mean of a sample, corrected by control variates whose expectation is zero."""

import numpy as np

from sltsim.numerics import Array

_RIDGE = 0.1  # for variates of about unit variance


def compute_regression_weights(control_variates: Array) -> Array:
    """Return a weight for each row, such that a weighted sum of any values is their corrected mean.

    Each row is corrected by a ridge regression on the others, so the mean stays unbiased.
    """
    count, variate_count = control_variates.shape
    X = np.column_stack([np.ones(count), control_variates])
    solver = np.linalg.solve(X.T @ X + np.diag([0.0] + [_RIDGE] * variate_count), X.T)
    loo_factors = (1 - solver[0]) / (1 - np.einsum("rk,kr->r", X, solver)) / count
    return solver[0] + loo_factors - (loo_factors @ X) @ solver
