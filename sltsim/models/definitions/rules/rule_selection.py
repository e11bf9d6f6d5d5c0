"""The smallest quadrature rule over a regression's inputs that resolves its K."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sltsim.models.definitions.precision import estimate_rank, validate_rank
from sltsim.models.definitions.rules.breakpoints import detect_nonsmoothness
from sltsim.models.definitions.rules.composite_rule import (
    DEFAULT_UNIFORM_NODE_COUNT,
    CompositeRuleBuilder,
)
from sltsim.models.definitions.rules.inputs import InputDistribution
from sltsim.models.measures.prior import Prior
from sltsim.numerics import Array
from sltsim.numerics.quadrature import MAX_NODE_COUNT, QuadratureRule, build_rule

_NODE_COUNTS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_MAX_SMALL_SIZE = 24
_MAX_INPUT_COUNT = 600
_RANK_SAMPLE_SIZE = 200


class InputRules(NamedTuple):
    rule: QuadratureRule
    check_rule: QuadratureRule | None  # None if `rule` is exact
    is_simplex: bool = False
    largest_n: float = math.inf
    has_moving_jump: bool = False


@dataclass(frozen=True)
class RuleSelector:
    inputs: InputDistribution
    prior: Prior
    predict_mean: Callable[[Array, Array], Array]  # from x and w to (points, outputs, particles)
    predict_true_mean: Callable[[Array], Array]  # from x to (points, outputs, 1)

    def select_rules(self, node_count: int | None) -> InputRules:
        """Select `node_count` if it is None. Raise if the rule's rank is insufficient."""
        dimension = len(self.inputs.marginals)
        # A simplex is exact only as n → ∞, so a small model with few inputs keeps a Gauss rule.
        is_small = self.inputs.is_discrete or self.prior.coordinate_count <= _MAX_SMALL_SIZE
        allows_simplex = dimension > (3 if is_small else 1)
        if allows_simplex and node_count in (None, 1) and self._is_linear():
            return self.build_gauss_rules(1)  # exact, so its rank is sufficient
        rules = self._build_composite_rules(node_count) or self.build_gauss_rules(
            node_count or self._select_node_count()
        )
        self._validate_rank(rules)
        return rules

    def build_gauss_rules(self, node_count: int) -> InputRules:
        rule = self.inputs.build_rule(node_count)
        is_simplex = node_count == 1 and len(rule.weights) > 1
        return InputRules(rule, self.inputs.build_check_rule(node_count), is_simplex)

    def _build_composite_rules(self, node_count: int | None) -> InputRules | None:
        if not (description := self.inputs.describe_scalar_input()):
            return None
        domain, log_density = description
        found = detect_nonsmoothness(self.predict_true_mean, self.predict_mean, self.prior, domain)
        if not found:
            return None
        builder = CompositeRuleBuilder(domain, found, log_density)
        count = node_count or max(DEFAULT_UNIFORM_NODE_COUNT, 3 * self.prior.coordinate_count)
        rule, check_rule = (
            build_rule(*builder.build_rule(count, is_fine=is_fine)) for is_fine in (False, True)
        )
        return InputRules(rule, check_rule, False, builder.largest_n, found.has_moving_jump)

    def _is_linear(self) -> bool:
        """Return whether the values at the simplex's vertices determine those at other inputs."""
        vertices, x = self.inputs.build_rule(1).nodes, self.inputs.build_sample_rule(64).nodes
        basis, design = (np.column_stack([np.ones(len(p)), p - vertices[0]]) for p in (vertices, x))
        w = self.prior.draw_test_points()
        with np.errstate(all="ignore"):
            at_vertices, actual = (
                self.predict_mean(p, w) - self.predict_true_mean(p) for p in (vertices, x)
            )
            error = np.abs(np.tensordot(design @ np.linalg.inv(basis), at_vertices, 1) - actual)
        return bool(error.max() <= 1e-12 * np.abs(actual).max())

    def _select_node_count(self) -> int:
        """Return the first candidate that agrees with the next finer one, in K and in rank."""
        prior, w = self.prior, self.prior.draw_test_points()
        node_count, *finer_counts = self._list_node_counts()
        for finer_count in finer_counts:
            if finer_count ** len(self.inputs.marginals) > _MAX_INPUT_COUNT:
                break
            coarse, fine = (
                self._bind_residuals(self.inputs.build_rule(k)) for k in (node_count, finer_count)
            )
            K, finer_K = ((residuals(w) ** 2).sum(axis=0) for residuals in (coarse, fine))
            agrees = np.median(np.abs(K - finer_K) / (finer_K + 1e-300)) < 1e-3
            if agrees and estimate_rank(coarse, prior) >= estimate_rank(fine, prior):
                break
            node_count = finer_count
        return node_count

    def _list_node_counts(self) -> Iterator[int]:
        dimension = max(len(self.inputs.marginals), 1)
        if dimension > 3:
            yield 1
        # For an odd or even function, half the nodes of a symmetric rule are redundant.
        minimum = {1: min(2 * self.prior.coordinate_count + 2, 32), 2: 3, 3: 3}.get(dimension, 2)
        yield from (k for k in _NODE_COUNTS if k >= minimum and k**dimension <= MAX_NODE_COUNT)

    def _validate_rank(self, rules: InputRules) -> None:
        rng, nodes = np.random.default_rng(0), rules.rule.nodes
        if self.inputs.marginals:
            points = self.inputs.draw_samples(rng, _RANK_SAMPLE_SIZE)
        else:
            low, high = nodes.min(axis=0), nodes.max(axis=0)
            points = rng.uniform(low, high + (low == high), (_RANK_SAMPLE_SIZE, len(low)))
        if rules.largest_n < math.inf:
            return  # the rank counts the breakpoints that a node separates; the particles test that
        validate_rank(
            self._bind_residuals(rules.rule),
            self._bind_residuals(build_rule(points, np.ones(len(points)))),
            self.prior,
            f"{len(nodes)} input points",
            "give more inputs or nodes, or a discrete distribution if the inputs really are so few",
        )

    def _bind_residuals(self, rule: QuadratureRule) -> Callable[[Array], Array]:
        true_mean, scale = self.predict_true_mean(rule.nodes), np.sqrt(rule.weights)[:, None, None]
        return lambda w: (scale * (self.predict_mean(rule.nodes, w) - true_mean)).reshape(
            -1, w.shape[1]
        )
