"""Quadrature for a model with kinks or jumps in a scalar x.

As t increases, the posterior of a breakpoint approaches an end of the domain or a breakpoint of the
truth: at a distance δ ~ t^(−1/3) for a kink, and δ ~ 1/t for a jump. Nodes that approach those
points geometrically give K the same relative accuracy at every δ, and so preserve λ.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sltsim.models.definitions.rules.breakpoints import Domain, Nonsmoothness
from sltsim.numerics import Array
from sltsim.numerics.quadrature import QuadratureRule, build_graded_rule

DEFAULT_UNIFORM_NODE_COUNT = 24
# The log of the ratio of successive distances, for 1, 2 and more moving breakpoints: kinks that
# nearly cancel are resolved only by the nodes between them.
_STEPS = (0.8, 0.5, 0.25)
# The distance of the nearest node, as a fraction of the domain.
_KINK_DISTANCE, _END_JUMP_DISTANCE, _JUMP_DISTANCE = 1e-7, 1e-9, 1e-14
_KINK_LARGEST_N, _JUMP_LARGEST_N = 1e16, 1e12


@dataclass(frozen=True)
class CompositeRuleBuilder:
    domain: Domain
    nonsmoothness: Nonsmoothness
    compute_log_density: Callable[[Array], Array]

    @property
    def largest_n(self) -> float:
        """The largest n that the rule resolves, for a kink or a jump of order 1."""
        if not self.nonsmoothness.has_moving_jump:
            return _KINK_LARGEST_N if self.nonsmoothness.moving_count else math.inf
        # The distance 1/n must also span many floating-point numbers.
        float_limit = (
            self.domain.scale / math.ulp(abs(self.domain.center) + self.domain.scale) / 300
        )
        return min(_JUMP_LARGEST_N, 100.0 ** math.floor(math.log10(float_limit) / 2))

    def build_rule(self, uniform_node_count: int, *, is_fine: bool = False) -> QuadratureRule:
        """Return weights that sum to the density's integral. `is_fine` selects the check rule."""
        domain, (fixed, moving_count, has_moving_jump) = self.domain, self.nonsmoothness
        edges = domain.convert_to_v(np.array([domain.low, *(p.x for p in fixed), domain.high]))
        end = _END_JUMP_DISTANCE if has_moving_jump else _KINK_DISTANCE
        inner = [_JUMP_DISTANCE if has_moving_jump and p.is_jump else _KINK_DISTANCE for p in fixed]
        fractions = np.array([end, *inner, end]) / (30 if is_fine else 1)
        width, refinement = edges[-1] - edges[0], 2.3 if is_fine else 1
        step = _STEPS[min(max(moving_count, 1), len(_STEPS)) - 1] / refinement
        panels = [
            build_graded_rule(*bounds, width / uniform_node_count / refinement, distances, step)
            for bounds, distances in zip(
                itertools.pairwise(edges), itertools.pairwise(width * fractions), strict=True
            )
        ]
        v, dv = map(np.concatenate, zip(*panels, strict=True))
        x = domain.convert_to_x(v)
        with np.errstate(all="ignore"):
            weights = dv * domain.scale * np.cosh(v[:, 0]) * np.exp(self.compute_log_density(x))
        is_kept = np.isfinite(weights) & (weights > 1e-3 * fractions.min() * np.nanmax(weights))
        return QuadratureRule(x[is_kept], weights[is_kept])
