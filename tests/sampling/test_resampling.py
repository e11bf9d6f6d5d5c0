"""Systematic resampling."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats

from sltsim.sampling.particles import resample_systematic

WEIGHTS = arrays(
    float, array_shapes(min_dims=2, max_dims=2), elements=st.just(0.0) | st.floats(1e-12, 1)
).filter(lambda weights: weights.any(axis=1).all())


def count_offspring(weights, count, seed):
    ancestors = resample_systematic(weights, count, np.random.default_rng(seed))
    return np.array([np.bincount(row, minlength=weights.shape[1]) for row in ancestors])


@given(WEIGHTS, st.integers(1, 200), st.integers(0, 1000))
def test_offspring_count_is_within_one_of_its_expectation(weights, count, seed):
    weights = weights / weights.sum(axis=1, keepdims=True)
    offspring_counts = count_offspring(weights, count, seed)
    assert (offspring_counts.sum(axis=1) == count).all()
    assert (np.abs(offspring_counts - count * weights) < 1).all()


def test_offspring_count_is_unbiased():
    weights = np.array([0.02, 0.31, 0.55, 0.12])
    errors = count_offspring(np.tile(weights, (10_000, 1)), 7, seed=0) - 7 * weights
    assert (np.abs(errors.mean(axis=0)) < 4 * stats.sem(errors)).all()
