"""Quadrature rules: weighted nodes that represent a distribution."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sltsim.errors import ModelError
from sltsim.numerics import Array

MAX_NODE_COUNT = 20_000
_MAX_HERMITE_NODE_COUNT = 130  # NumPy's weights overflow at a few hundred


class QuadratureRule(NamedTuple):
    """Nodes of shape (nodes, dimensions), and weights that sum to 1."""

    nodes: Array
    weights: Array


def validate_node_count(node_count: int) -> None:
    if node_count > MAX_NODE_COUNT:
        raise ModelError(
            f"the truth needs {node_count:,} atoms and the limit is {MAX_NODE_COUNT:,}; "
            "use fewer dimensions or fewer nodes"
        )


def select_check_node_count(node_count: int, dimension: int) -> int | None:
    """Return the nodes per dimension of a finer product rule, or None if each is too large."""
    max_total = min(max(8 * node_count**dimension, 256), MAX_NODE_COUNT)
    finest = min(2 * node_count + 2, max(node_count + 2, _MAX_HERMITE_NODE_COUNT))
    return next((k for k in range(finest, node_count, -1) if k**dimension <= max_total), None)


def build_rule(nodes: Array, weights: Array) -> QuadratureRule:
    """Normalize the weights, and give the nodes an axis of dimensions."""
    validate_node_count(len(weights))
    nodes = np.asarray(nodes, dtype=float).reshape(len(weights), -1)
    return QuadratureRule(nodes, weights / weights.sum())


def build_uniform_rule(node_count: int) -> QuadratureRule:
    """Return the Gauss–Legendre rule for the uniform distribution on [−1, 1]."""
    return build_rule(*np.polynomial.legendre.leggauss(node_count))


def build_normal_rule(node_count: int) -> QuadratureRule:
    """Return the Gauss–Hermite rule for N(0, 1)."""
    return build_rule(*np.polynomial.hermite_e.hermegauss(node_count))


def build_gauss_rule(points: Array, weights: Array, node_count: int) -> QuadratureRule:
    """Return the Gauss rule of a finely tabulated univariate distribution (Lanczos method)."""
    basis = [np.sqrt(weights / weights.sum())]
    while len(basis) < node_count:
        vector = points * basis[-1]
        for _ in range(2):  # one orthogonalization leaves an error that grows with each node
            vector = vector - (np.array(basis) @ vector) @ basis
        basis.append(vector / np.linalg.norm(vector))
    values, vectors = np.linalg.eigh(np.array(basis) * points @ np.transpose(basis))
    return build_rule(values, vectors[0] ** 2)


def build_product_rule(rules: Sequence[QuadratureRule]) -> QuadratureRule:
    """Return the rule for independent variables. The last variable varies fastest."""
    validate_node_count(math.prod(len(rule.weights) for rule in rules))
    nodes = [np.concatenate(row) for row in itertools.product(*(rule.nodes for rule in rules))]
    weights = [math.prod(row) for row in itertools.product(*(rule.weights for rule in rules))]
    return build_rule(np.array(nodes), np.array(weights))


def build_mixture_rule(rules: Sequence[QuadratureRule], proportions: Array) -> QuadratureRule:
    weights = [p * rule.weights for p, rule in zip(proportions, rules, strict=True)]
    return build_rule(np.concatenate([rule.nodes for rule in rules]), np.concatenate(weights))


def build_simplex_rule(dimension: int) -> QuadratureRule:
    """Return the fewest nodes with mean 0 and covariance I. Averages are exact only as n → ∞."""
    vertex_count = dimension + 1
    basis = np.linalg.svd(np.ones((1, vertex_count)))[2][1:]
    return build_rule(basis.T * math.sqrt(vertex_count), np.ones(vertex_count))


def build_graded_rule(
    low: float, high: float, spacing: float, min_distances: tuple[float, float], step: float
) -> QuadratureRule:
    """Return a rule for ∫ dx over [low, high], whose weights are not normalized.

    It is the trapezoid rule in s, for x − low ∝ softplus(s) − softplus(s − length). Nodes are at
    most `spacing` apart, and approach each end by factors of e^`step`, down to `min_distances`.
    """
    length = max(step * (high - low) / spacing, 2.0)
    unit = (high - low) / length
    below, above = (max(math.log(unit / distance), 2.0) for distance in min_distances)
    s = np.arange(-below, length + above, step)
    # Measuring from the nearer end keeps the relative precision of the distance.
    nearer = np.minimum(s, length - s)
    distance = unit * (np.logaddexp(0, nearer) - np.logaddexp(0, nearer - length))
    slope = unit * (1 / (1 + np.exp(-nearer)) - np.exp(-np.logaddexp(0, length - nearer)))
    slope[[0, -1]] /= -math.expm1(-step)  # the sum of the omitted nodes' weights
    nodes = np.where(s < length / 2, low + distance, high - distance)
    return QuadratureRule(nodes[:, None], step * slope)
