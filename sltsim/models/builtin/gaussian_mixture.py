"""Gaussian mixtures of fixed variance, fitted to a mixture of unit Gaussians."""

from typing import Any

import numpy as np

from sltsim.errors import ModelError
from sltsim.models.builtin.argument_types import FiniteFloat, PositiveFloat, PositiveInt
from sltsim.models.measures.prior import validate_coordinate_count
from sltsim.models.mixtures.base import Components
from sltsim.models.mixtures.gaussian import GaussianMixture
from sltsim.numerics.quadrature import (
    QuadratureRule,
    build_normal_rule,
    build_product_rule,
    build_simplex_rule,
    select_check_node_count,
    validate_node_count,
)

_THESIS_WEIGHTS = [0.3, 0.3, 0.4]
_THESIS_MEANS = [[3.0, 3.0], [-3.0, 1.0], [2.0, -2.0]]
_NODE_COUNTS = {1: 16, 2: 8, 3: 5, 4: 3, 5: 3}  # by dimension; a simplex beyond
_FINE_NODE_COUNTS = _NODE_COUNTS | {1: 120, 2: 40, 3: 11, 4: 6}


def build_true_components(weights: list[float] | None, means: Any) -> Components:
    """Return the weights and means, with identical components merged."""
    if means is None:
        means, weights = _THESIS_MEANS, weights or _THESIS_WEIGHTS
    weights = weights or [1 / len(means)] * len(means)
    if len({np.shape(mean) for mean in means}) != 1 or len(weights) != len(means):
        raise ModelError("means must be rows of one length, and weights must have one for each row")
    if abs(sum(weights) - 1) > 1e-6:
        raise ModelError(f"weights must sum to 1, not {sum(weights):g}")
    distinct, index = np.unique(np.reshape(means, (len(means), -1)), axis=0, return_inverse=True)
    return Components(np.bincount(index.ravel(), weights) / sum(weights), distinct.astype(float))


def build_gaussian_mixture(
    K: PositiveInt = 3,
    sigma: PositiveFloat = 1.0,
    weights: list[PositiveFloat] | None = None,
    means: list[FiniteFloat] | list[list[FiniteFloat]] | None = None,
    alpha: PositiveFloat = 1.0,
    beta0: PositiveFloat = 1.0,
) -> GaussianMixture:
    """The truth has these `weights` and `means`, by default the three of Yamada's thesis."""
    truth = build_true_components(weights, means)
    dimension = truth.offsets.shape[1]
    validate_coordinate_count(K * (dimension + 1))
    rule = _build_rule(truth, _NODE_COUNTS)
    validate_node_count(len(rule.weights))
    model = GaussianMixture(K, alpha, sigma, beta0, np.zeros(dimension), truth, rule)
    model.has_asymptotic_quadrature = dimension not in _NODE_COUNTS
    finer_count = select_check_node_count(_NODE_COUNTS.get(dimension, 2), dimension)
    model.set_check_rule(_build_rule(truth, {dimension: finer_count}) if finer_count else None)
    fine_nodes, fine_weights = _build_rule(truth, _FINE_NODE_COUNTS)
    model.entropy = -float(fine_weights @ model.compute_optimal_log_density(fine_nodes))
    return model


def build_two_gaussians(K: PositiveInt = 2, k: FiniteFloat = 0.0) -> GaussianMixture:
    """The truth is an equal mixture of N(0, 1) and N(k, 1)."""
    return build_gaussian_mixture(K, means=[0.0, k])


def _build_rule(truth: Components, node_counts: dict[int, int]) -> QuadratureRule:
    dimension = truth.offsets.shape[1]
    if dimension in node_counts:
        nodes, weights = build_product_rule([build_normal_rule(node_counts[dimension])] * dimension)
    else:
        nodes, weights = build_simplex_rule(dimension)
    nodes = (truth.offsets[:, None] + nodes).reshape(-1, dimension)
    return QuadratureRule(nodes, np.outer(truth.weights, weights).ravel())
