"""Regular models of a standard normal truth."""

import numpy as np

from sltsim.models.builtin.argument_types import PositiveFloat
from sltsim.models.definitions.density import Density
from sltsim.models.definitions.regression import Regression
from sltsim.models.definitions.rules.true_distribution import build_normal_mixture_truth
from sltsim.models.measures.distributions import Uniform
from sltsim.numerics import Array


def build_normal() -> Density:
    """N(a, σ²), with a uniform prior on [−1, 1] × [0.01, 2]. σ is stored as its offset from 1."""

    def compute_log_ratio(x: Array, a: Array, sigma: Array) -> Array:
        exponent = x**2 * (sigma * (2 + sigma)) + 2 * a * x - a**2
        return exponent / (2 * (1 + sigma) ** 2) - np.log1p(sigma)

    model = Density(
        log_ratio=compute_log_ratio,
        support=build_normal_mixture_truth([1], [0], node_count=16),
        prior={"a": Uniform(-1, 1), "sigma": Uniform(-0.99, 1)},
        truth={"a": 0, "sigma": 0},
        largest_n=1e30,
    )
    model.origins = {"sigma": 1}
    return model


def build_normal_mean(sigma: PositiveFloat = 2.0) -> Regression:
    """N(w, σ²) with σ fixed and w uniform on ±1. It is misspecified unless σ = 1."""
    return Regression(
        lambda x, w: w,
        prior={"w": Uniform(-1, 1)},
        truth={"w": 0},
        inputs=[0],
        noise=sigma,
        true_noise=1,
        largest_n=1e30,
    )
