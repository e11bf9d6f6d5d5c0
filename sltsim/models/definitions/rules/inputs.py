"""The input distribution of a regression, and the quadrature rules that represent it."""

import math
from typing import Any

import numpy as np

from sltsim.errors import ModelError
from sltsim.models.definitions.rules.breakpoints import Domain, estimate_domain
from sltsim.models.definitions.rules.true_distribution import LogDensity, build_scipy_truth
from sltsim.models.measures.distributions import Normal, Uniform, factorize_covariance
from sltsim.models.measures.scipy_interface import convert_to_frozen, has_scipy_class, is_discrete
from sltsim.numerics import Array
from sltsim.numerics.quadrature import (
    MAX_NODE_COUNT,
    QuadratureRule,
    build_gauss_rule,
    build_normal_rule,
    build_product_rule,
    build_rule,
    build_simplex_rule,
    build_uniform_rule,
    select_check_node_count,
)

_NORMAL_RANGE = 7.5  # in standard deviations
_CORNER_COUNT, _CORNER_WEIGHT = 32, 1e-10


class InputDistribution:
    """Independent univariate distributions, a multivariate normal, or equally likely points."""

    def __init__(self, inputs: Any) -> None:
        inputs = Uniform(-1, 1) if inputs is None else inputs
        self.affine_map: tuple[Array, Array] | None = None  # from the marginals to x
        if has_scipy_class(inputs, "multivariate_normal_frozen"):
            self.affine_map = inputs.mean, factorize_covariance(inputs.cov, "inputs")
            inputs = [Normal(0, 1)] * len(inputs.mean)
        candidates = inputs if isinstance(inputs, list | tuple) else [inputs]
        marginals = [
            each if isinstance(each, Uniform | Normal) else convert_to_frozen(each)
            for each in candidates
        ]
        self.marginals = [] if any(each is None for each in marginals) else marginals
        self.is_discrete = all(map(is_discrete, self.marginals))
        if not self.marginals:
            try:
                points = np.asarray(inputs, dtype=float)
                self.listed_points = build_rule(points, np.ones(len(points)))
            except (TypeError, ValueError):
                raise ModelError(
                    "inputs must be a univariate scipy.stats distribution, a list of them, "
                    "stats.multivariate_normal, or points"
                ) from None
        elif len(self.marginals) == 1 and self.affine_map:
            mean, factor = self.affine_map
            self.marginals, self.affine_map = [Normal(mean, factor)], None

    def draw_samples(self, rng: np.random.Generator, n: int) -> Array:
        if not self.marginals:
            return rng.choice(self.listed_points.nodes, n)
        return self._map_points(
            np.column_stack([_draw_marginal(marginal, rng, n) for marginal in self.marginals])
        )

    def build_rule(self, node_count: int) -> QuadratureRule:
        """Use `node_count` nodes per dimension. 1 selects a simplex, for models linear in x."""
        if not self.marginals:
            return self.listed_points
        rules = self._build_marginal_rules(max(node_count, 2))
        if node_count > 1:
            nodes, weights = build_product_rule(rules)
            return QuadratureRule(self._map_points(nodes), weights)
        mean = np.array([rule.weights @ rule.nodes[:, 0] for rule in rules])
        second_moment = np.array([rule.weights @ rule.nodes[:, 0] ** 2 for rule in rules])
        simplex = build_simplex_rule(len(rules))
        nodes = mean + np.sqrt(second_moment - mean**2) * simplex.nodes
        return build_rule(self._map_points(nodes), simplex.weights)

    def build_check_rule(self, node_count: int) -> QuadratureRule | None:
        """Return a finer rule than `build_rule(node_count)`, or None if that one is exact."""
        if not self.marginals or (self.is_discrete and node_count > 1):
            return None
        dimension = len(self.marginals)
        if node_count == 1:
            return self.build_sample_rule(max(96, 8 * dimension))
        if finer_count := select_check_node_count(node_count, dimension):
            rules = self._build_marginal_rules(finer_count)
            if math.prod(len(rule.weights) for rule in rules) <= MAX_NODE_COUNT:
                return self.build_rule(finer_count)
        return self.build_sample_rule(2048)

    def build_sample_rule(self, sample_size: int) -> QuadratureRule:
        """Return random inputs, and corners of the support, where a unit is active last."""
        rng = np.random.default_rng(0)
        ends = [[r.nodes.min(), r.nodes.max()] for r in self._build_marginal_rules(8)]
        corners = np.column_stack([rng.choice(pair, _CORNER_COUNT) for pair in ends])
        nodes = np.vstack([self.draw_samples(rng, sample_size), self._map_points(corners)])
        weights = np.repeat([1 / sample_size, _CORNER_WEIGHT], [sample_size, _CORNER_COUNT])
        return build_rule(nodes, weights)

    def describe_scalar_input(self) -> tuple[Domain, LogDensity] | None:
        """Return the domain and the unnormalized log density of one continuous input."""
        if len(self.marginals) > 1 or self.is_discrete:
            return None
        marginal = self.marginals[0]
        if isinstance(marginal, Uniform | Normal):
            mean, scale = marginal.mean.item(), marginal.scale.item()
            low = max(marginal.low.item(), mean - _NORMAL_RANGE * scale)
            high = min(marginal.high.item(), mean + _NORMAL_RANGE * scale)
            return Domain(low, high, mean, 3 * scale), lambda x: marginal.compute_log_density(x)[
                :, 0
            ]
        truth = build_scipy_truth(marginal)
        points, weights = truth.fine_quadrature
        return estimate_domain(points[:, 0], weights), truth.compute_log_density

    def _build_marginal_rules(self, node_count: int) -> list[QuadratureRule]:
        distinct = {id(marginal): marginal for marginal in self.marginals}
        rules = {key: _build_marginal_rule(each, node_count) for key, each in distinct.items()}
        return [rules[id(marginal)] for marginal in self.marginals]

    def _map_points(self, z: Array) -> Array:
        return z if self.affine_map is None else self.affine_map[0] + z @ self.affine_map[1].T


def _draw_marginal(marginal: Any, rng: np.random.Generator, n: int) -> Array:
    if isinstance(marginal, Uniform | Normal):
        return marginal.draw_samples(rng, (1, n))[0]
    return marginal.rvs(size=n, random_state=rng)


def _build_marginal_rule(marginal: Any, node_count: int) -> QuadratureRule:
    if isinstance(marginal, Uniform | Normal):
        is_uniform = isinstance(marginal, Uniform)
        standard = (build_uniform_rule if is_uniform else build_normal_rule)(node_count)
        half_width = marginal.scale * (np.sqrt(3) if is_uniform else 1)
        return build_rule(marginal.mean + half_width * standard.nodes, standard.weights)
    truth = build_scipy_truth(marginal)
    if is_discrete(marginal):
        return truth.quadrature
    points, weights = truth.fine_quadrature
    return build_gauss_rule(points[:, 0], weights, node_count)
