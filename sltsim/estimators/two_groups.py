"""The criteria of each data set from two independent groups of MCMC chains.

A variance estimated from correlated draws is too small by the variance of their mean. With group
means a and b, that is (a − b)²/4 without bias, however short the chains are. Modes that mix slowly
are another matter: the data may shift them further than the chains have followed. Their part of the
variance is measured as the covariance of a − b between the first and the last third of the chains.
"""

import numpy as np

from sltsim.estimators.criteria import (
    SampleCumulants,
    Values,
    compute_generalization_error,
    compute_pointwise_terms,
    sum_training_criteria,
)
from sltsim.numerics import Array


class _TwoGroupCumulants:
    def __init__(self, f: Array, mean_variance: Array) -> None:
        weights = np.full((len(f), f.shape[2]), 1 / f.shape[2])
        self.pooled, self.mean_variance = SampleCumulants(f, weights), mean_variance
        self.variance = self.pooled.variance + mean_variance

    def compute_cgf(self, s: float) -> Array:
        return self.pooled.compute_cgf(s) + s * s / 2 * self.mean_variance


def estimate_two_group_criteria(
    f: Array, mean_K: Array, L: Array, q: Array, n: float, delta: Array, beta: float
) -> Values:
    """Return the criteria, for f of shape (data sets, nodes, steps, 2 groups, chains)."""
    counts, third = n * q + delta, f.shape[2] // 3
    differences = np.subtract(*np.moveaxis(f.mean(axis=4), 3, 0))
    mean_variance = differences.mean(axis=2) ** 2 / 4
    cumulants = _TwoGroupCumulants(f.reshape(*f.shape[:2], -1), mean_variance)
    values = sum_training_criteria(compute_pointwise_terms(cumulants, beta), counts, L)
    values["excess_G"] = compute_generalization_error(cumulants, q, mean_K, n)
    slow_variance = (
        differences[..., :third].mean(axis=2) * differences[..., -third:].mean(axis=2) / 2
    )
    values["correction"] = beta * np.vecdot(counts, slow_variance)
    ess = values["E_betaV"].sum() / (beta * np.vdot(counts, mean_variance) + 1e-300)
    return values | {"ess": np.full(len(f), ess)}
