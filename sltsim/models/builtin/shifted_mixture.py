"""(1 − a)·N(0, 1) + a·N(b, 1), with a uniform prior on [0, 1]²."""

import numpy as np

from sltsim.models.builtin.argument_types import Probability
from sltsim.models.definitions.density import Density
from sltsim.models.definitions.rules.true_distribution import build_normal_mixture_truth
from sltsim.models.measures.distributions import Uniform
from sltsim.numerics import Array


def _compute_log_ratio_to_normal(x: Array, a: Array | float, b: Array | float) -> Array:
    return np.log1p(a * np.expm1(b * (x - b / 2)))


def build_shifted_mixture(a: Probability = 0.0, b: Probability = 0.0) -> Density:
    """The truth is (a, b). It is singular if ab = 0, and regular otherwise."""
    is_singular, truth = a * b == 0, (a, b)
    proportions, means = ([1.0], [0.0]) if is_singular else ([1 - a, a], [0, b])

    def compute_log_ratio(x: Array, a: Array, b: Array) -> Array:
        return _compute_log_ratio_to_normal(x, a, b) - _compute_log_ratio_to_normal(x, *truth)

    return Density(
        log_ratio=compute_log_ratio,
        support=build_normal_mixture_truth(proportions, means, node_count=10),
        prior={"a": Uniform(0, 1), "b": Uniform(0, 1)},
        truth={"a": 0, "b": 0} if is_singular else {"a": a, "b": b},
        largest_n=1e30 if is_singular else 1e24,
    )
