"""A true distribution, from its density on a list of values or on intervals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sltsim.errors import ModelError
from sltsim.models.definitions.rules.breakpoints import Domain, Nonsmoothness, estimate_domain
from sltsim.models.definitions.rules.composite_rule import (
    DEFAULT_UNIFORM_NODE_COUNT,
    CompositeRuleBuilder,
)
from sltsim.models.measures.scipy_interface import is_discrete
from sltsim.numerics import Array
from sltsim.numerics.quadrature import (
    QuadratureRule,
    build_mixture_rule,
    build_normal_rule,
    build_rule,
    validate_node_count,
)

type LogDensity = Callable[[Array], Array]  # from points (points, dimensions) to (points,)
type NonsmoothnessDetector = Callable[[LogDensity, Domain], Nonsmoothness | None]

_MIN_NODE_WEIGHT = 1e-11
_LOG_DENSITY_RANGE = 30.0  # regions whose density is further below the maximum are omitted
_FINE_NODE_COUNTS = {1: 2001, 2: 201, 3: 61}  # by dimension
_NODE_COUNTS = {1: 40, 2: 20, 3: 12}
_MAX_SUPPORT_SIZE = 1_000_000


@dataclass(frozen=True)
class TrueDistribution:
    quadrature: QuadratureRule
    fine_quadrature: QuadratureRule  # for S and for validation; its weights are not normalized
    compute_log_density: LogDensity
    draw_samples: Callable[[np.random.Generator, int], Array]
    check_quadrature: QuadratureRule | None  # finer than `quadrature`; None if that is exact
    is_discrete: bool = False
    largest_n: float = math.inf  # that `quadrature` resolves
    has_moving_jump: bool = False


def build_discrete_truth(log_density: LogDensity, values: Array) -> TrueDistribution:
    if len(np.unique(values, axis=0)) < len(values):
        raise ModelError("support lists a value twice")
    q = np.exp(log_density(values))
    is_kept = q > _MIN_NODE_WEIGHT
    validate_total_mass(q.sum(), "the true density")
    checked = np.argsort(-q, kind="stable")[: min((q > 0).sum(), 2 * is_kept.sum() + 16)]
    return TrueDistribution(
        build_rule(values[is_kept], q[is_kept]),
        QuadratureRule(values, q),
        log_density,
        lambda rng, n: rng.choice(values, n, p=q / q.sum()),
        _normalize_rule(values[checked], q[checked]) if len(checked) > is_kept.sum() else None,
        is_discrete=True,
    )


def build_continuous_truth(
    log_density: LogDensity,
    intervals: Sequence[Sequence[float]],
    node_count: int | None = None,
    detect: NonsmoothnessDetector | None = None,
) -> TrueDistribution:
    """Map each interval to the real line, where the trapezoid rule converges quickly.

    In one dimension, use a composite rule instead if `detect` finds kinks or jumps.
    """
    dimension = len(intervals)
    if dimension not in _NODE_COUNTS:
        raise ModelError(f"a continuous density may have 3 dimensions at most, not {dimension}")

    def tabulate_mass(box: Array, count: int) -> tuple[Array, Array, Array]:
        axes, spacing = np.linspace(box[:, 0], box[:, 1], count, retstep=True)
        u = np.stack(np.meshgrid(*axes.T, indexing="ij"), axis=-1).reshape(-1, dimension)
        x, log_jacobian = _map_to_intervals(u, intervals)
        log_mass = log_density(x) + log_jacobian + np.log(spacing).sum()
        return u, x, np.where(np.isfinite(log_mass), log_mass, -np.inf)

    count = _FINE_NODE_COUNTS[dimension]
    box = np.tile([-36.0, 36.0], (dimension, 1))
    for _ in range(5):  # shrink the box to the mass, however narrow that is
        u, x, log_mass = tabulate_mass(box, count)
        spacing = np.diff(box)[:, 0] / (count - 1)
        bulk = u[log_mass >= log_mass.max() - _LOG_DENSITY_RANGE]
        box = np.column_stack([bulk.min(axis=0) - spacing, bulk.max(axis=0) + spacing])
        box = box.clip(-36, 36)
    fine_rule = QuadratureRule(x[log_mass > -np.inf], np.exp(log_mass[log_mass > -np.inf]))

    def draw_samples(rng: np.random.Generator, n: int) -> Array:
        centers = rng.choice(u, n, p=np.exp(log_mass) / fine_rule.weights.sum())
        jitter = spacing * (rng.random(centers.shape) - 0.5)
        return _map_to_intervals(centers + jitter, intervals)[0]

    if detect and dimension == 1 and fine_rule.weights.sum() > 0:
        order = np.argsort(fine_rule.nodes[:, 0])
        domain = estimate_domain(fine_rule.nodes[order, 0], fine_rule.weights[order])
        if nonsmoothness := detect(log_density, domain):
            builder = CompositeRuleBuilder(domain, nonsmoothness, log_density)
            return _build_composite_truth(builder, node_count, draw_samples)
    validate_total_mass(fine_rule.weights.sum(), "the true density")

    def tabulate_rule(count: int) -> QuadratureRule:
        _, nodes, coarse_log_mass = tabulate_mass(box, count)
        q = np.exp(coarse_log_mass)
        return QuadratureRule(nodes[q > _MIN_NODE_WEIGHT], q[q > _MIN_NODE_WEIGHT])

    count = node_count or _select_node_count(tabulate_rule, _NODE_COUNTS[dimension], fine_rule)
    validate_node_count(count**dimension)
    rule = build_rule(*tabulate_rule(count))
    check_rule = _normalize_rule(*tabulate_rule(max(2 * count, _NODE_COUNTS[dimension])))
    return TrueDistribution(rule, fine_rule, log_density, draw_samples, check_rule)


def _build_composite_truth(
    builder: CompositeRuleBuilder,
    node_count: int | None,
    draw_samples: Callable[[np.random.Generator, int], Array],
) -> TrueDistribution:
    fine_rule = builder.build_rule(_FINE_NODE_COUNTS[1], is_fine=True)
    validate_total_mass(fine_rule.weights.sum(), "the true density")
    count = node_count or _select_node_count(
        builder.build_rule, DEFAULT_UNIFORM_NODE_COUNT, fine_rule
    )
    return TrueDistribution(
        build_rule(*builder.build_rule(count)),
        fine_rule,
        builder.compute_log_density,
        draw_samples,
        _normalize_rule(*builder.build_rule(count, is_fine=True)),
        largest_n=builder.largest_n,
        has_moving_jump=builder.nonsmoothness.has_moving_jump,
    )


def _select_node_count(
    tabulate_rule: Callable[[int], QuadratureRule], count: int, fine_rule: QuadratureRule
) -> int:
    """Increase `count` until the rule's total mass agrees with that of `fine_rule`."""
    while not abs(tabulate_rule(count).weights.sum() - fine_rule.weights.sum()) < 1e-4:
        count += count // 2
        validate_node_count(count ** fine_rule.nodes.shape[1])
    return count


def _normalize_rule(nodes: Array, weights: Array) -> QuadratureRule:
    """Unlike `build_rule`, allow any number of nodes: few particles are evaluated on them."""
    return QuadratureRule(nodes, weights / weights.sum())


def build_scipy_truth(
    distribution: Any, detect: NonsmoothnessDetector | None = None
) -> TrueDistribution:
    """Convert a frozen, univariate `scipy.stats` distribution."""
    if not is_discrete(distribution):
        support = [distribution.support()]
        return build_continuous_truth(lambda x: distribution.logpdf(x[:, 0]), support, None, detect)
    low, high = distribution.ppf([1e-15, 1 - 1e-15])
    if not high - low < _MAX_SUPPORT_SIZE:
        raise ModelError(f"the distribution takes more than {_MAX_SUPPORT_SIZE:,} values")
    values = np.arange(low, high + 1)[:, None]
    return build_discrete_truth(lambda x: distribution.logpmf(x[:, 0]), values)


def build_normal_mixture_truth(
    proportions: Sequence[float], means: Sequence[float], node_count: int
) -> TrueDistribution:
    """Return a mixture of univariate unit normals, with a Gauss rule for each component."""
    weights, centers = np.array(proportions, dtype=float), np.array(means, dtype=float)

    def replicate_rule(rule: QuadratureRule) -> QuadratureRule:
        shifted = [QuadratureRule(rule.nodes + center, rule.weights) for center in centers]
        return build_mixture_rule(shifted, weights)

    return TrueDistribution(
        replicate_rule(build_normal_rule(node_count)),
        replicate_rule(build_normal_rule(80)),
        lambda x: np.log(np.exp(-((x - centers) ** 2) / 2) @ weights / np.sqrt(2 * np.pi)),
        lambda rng, n: (rng.choice(centers, n, p=weights) + rng.standard_normal(n))[:, None],
        replicate_rule(build_normal_rule(2 * node_count + 2)),
    )


def validate_total_mass(total: float, subject: str, advice: str = "") -> None:
    if not abs(total - 1) < 1e-3:
        advice = advice or "check its constant, and that support or interval covers every value"
        raise ModelError(f"{subject} does not sum to 1 but to {total:.6g}; {advice}")


def _map_to_intervals(u: Array, intervals: Sequence[Sequence[float]]) -> tuple[Array, Array]:
    """Return x(u) and log dx/du."""
    x, log_jacobian = np.empty_like(u), np.zeros(len(u))
    for i, (low, high) in enumerate(intervals):
        v = u[:, i]
        if np.isfinite(low) and np.isfinite(high):
            x[:, i] = low + (high - low) / (1 + np.exp(-v))
            log_jacobian += np.log(high - low) - np.logaddexp(0, v) - np.logaddexp(0, -v)
        elif np.isfinite(low) or np.isfinite(high):
            x[:, i] = low + np.exp(v) if np.isfinite(low) else high - np.exp(v)
            log_jacobian += v
        else:
            x[:, i] = np.sinh(v)
            log_jacobian += np.log(np.cosh(v))
    return x, log_jacobian
