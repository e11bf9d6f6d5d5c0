"""Aoyagi's Example 2: two polynomials as K, with a uniform prior on [−1, 1]²."""

from typing import Literal

import numpy as np

from sltsim.models.definitions.regression import Regression
from sltsim.models.measures.distributions import Uniform
from sltsim.numerics import Array


def build_polynomial(example: Literal[1, 2] = 1) -> Regression:
    """K = w₁⁴w₂⁶ (example 1) or w₁⁶ + w₁²w₂⁴ (example 2), through the mean of a unit normal."""

    def compute_mean(x: Array, w1: Array, w2: Array) -> Array:
        generators = [w1 * w1 * w2 * w2 * w2] if example == 1 else [w1 * w1 * w1, w1 * w2 * w2]
        return np.sqrt(2) * np.array(generators).T

    prior = {"w1": Uniform(-1, 1), "w2": Uniform(-1, 1)}
    return Regression(compute_mean, prior, {"w1": 0, "w2": 0}, inputs=[0], largest_n=1e30)
