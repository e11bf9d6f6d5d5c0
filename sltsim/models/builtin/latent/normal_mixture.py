"""Mixtures of H normal distributions on the line, with free means and variances."""

import numpy as np
from scipy import stats

from sltsim.models.builtin.argument_types import PositiveFloat, PositiveInt
from sltsim.models.builtin.building.truths import LARGEST_N, assign_components, validate_true_rank
from sltsim.models.definitions.density import Density
from sltsim.models.definitions.rules.true_distribution import build_normal_mixture_truth
from sltsim.models.measures.distributions import Normal, Uniform
from sltsim.models.measures.prior import validate_coordinate_count
from sltsim.numerics import Array

_TRUE_SPACING = 4.0
_MAX_VARIANCE_OFFSET = 0.6  # below 1, p/q is square integrable, so a fixed rule resolves K
_MAX_NODE_COUNT = 60  # for each true component


def build_normal_mixture(
    H: PositiveInt = 2, r: PositiveInt = 1, alpha: PositiveFloat = 1.0, scale: PositiveFloat = 1.0
) -> Density:
    """The truth has r equal parts of variance 1. A variance is stored as its offset from 1."""
    validate_true_rank(r, H=H)
    validate_coordinate_count(3 * H)
    true_means = _TRUE_SPACING * (np.arange(r) - (r - 1) / 2)

    def compute_log_ratio(x: Array, weights: Array, mean: Array, variance: Array) -> Array:
        x, variance = x[..., None], 1 + variance.T
        true_exponents = -((x - true_means[:, None]) ** 2) / 2
        offset = true_exponents.max(axis=1, keepdims=True)
        terms = np.exp((x - mean.T) ** 2 * (-0.5 / variance) - offset)
        p = np.einsum("jhp,hp->jp", terms, weights.T / np.sqrt(variance))
        return np.log(p / np.exp(true_exponents - offset).mean(axis=1) + 1e-300)

    indices, fractions = assign_components(H, r)
    node_count = min(3 * (H - r) + 13, _MAX_NODE_COUNT)
    model = Density(
        log_ratio=compute_log_ratio,
        support=build_normal_mixture_truth([1 / r] * r, true_means.tolist(), node_count),
        prior={
            "weights": stats.dirichlet(np.full(H, alpha)),
            "mean": Normal(0, scale * np.sqrt(1 + true_means.var())),
            "variance": Uniform(-_MAX_VARIANCE_OFFSET, _MAX_VARIANCE_OFFSET),
        },
        truth={"weights": fractions / r, "mean": true_means[indices], "variance": np.zeros(H)},
        largest_n=LARGEST_N,
    )
    model.origins = {"variance": 1}
    return model
