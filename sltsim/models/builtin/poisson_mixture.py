"""Mixtures of H Poisson distributions on rows of N counts: Aoyagi's Theorem 12."""

import math

import numpy as np
from scipy.special import gammaln

from sltsim.errors import NoSuchModel
from sltsim.models.builtin.argument_types import PositiveFloat, PositiveInt
from sltsim.models.measures.prior import validate_coordinate_count
from sltsim.models.mixtures.base import Components
from sltsim.models.mixtures.poisson import PoissonMixture
from sltsim.numerics import Array
from sltsim.numerics.quadrature import (
    QuadratureRule,
    build_gauss_rule,
    build_product_rule,
    select_check_node_count,
    validate_node_count,
)


def build_poisson_mixture(
    H: PositiveInt = 2,
    N: PositiveInt = 1,
    r: PositiveInt = 1,
    alpha: PositiveFloat = 1.0,
    underfit: bool = False,
) -> PoissonMixture:
    """The truth has rate 3, or r equal parts of rates 1, 5, 9, …. The rates' prior is Gamma(3, 1).

    `underfit` allows H < r, for model comparison.
    """
    if r > H and not underfit:
        raise NoSuchModel(f"H={H} components cannot realize a truth of r={r}")
    node_count = {1: max(8, H + r + 2), 2: 6, 3: 5}.get(N, 4 if N < 6 else 3)
    validate_coordinate_count(H * (N + 1))
    validate_node_count(r * node_count**N)
    rates = np.array([3.0]) if r == 1 else 1.0 + 4 * np.arange(r)
    truth = Components(np.full(r, 1 / r), np.tile(rates[:, None], N))
    model = PoissonMixture(H, alpha, 3.0, np.ones(N), truth, _build_rule(rates, N, node_count))
    finer_count = select_check_node_count(node_count, N)
    model.set_check_rule(_build_rule(rates, N, finer_count) if finer_count else None)
    model.entropy = _compute_entropy(model)
    return model


def _build_rule(rates: Array, N: int, node_count: int) -> QuadratureRule:
    rules = []
    for rate in rates:
        x, q = _tabulate_poisson(rate)
        rules.append(build_product_rule([build_gauss_rule(x, q, min(node_count, len(x)))] * N))
    nodes, weights = map(np.concatenate, zip(*rules, strict=True))
    return QuadratureRule(nodes, weights / weights.sum())


def _tabulate_poisson(rate: float) -> tuple[Array, Array]:
    x = np.arange(math.ceil(rate + 14 * math.sqrt(rate)) + 50, dtype=float)
    return x, np.exp(x * math.log(rate) - rate - gammaln(x + 1))


def _compute_entropy(model: PoissonMixture) -> float:
    """Sum over the true support: log h is a sum over columns, and q/h depends on the row total."""
    rates, N = model.truth.offsets[:, 0], len(model.center)
    entropy = 0.0
    for rate in rates:
        x, q = _tabulate_poisson(rate)
        total, total_q = _tabulate_poisson(N * rate)
        rows = np.column_stack([total, np.zeros((len(total), N - 1))])
        mixing_term = total_q @ model.compute_log_ratio_to_base(rows, model.optimum)[:, 0]
        entropy -= q @ model.compute_log_base_density(np.tile(x[:, None], N)) + mixing_term
    return float(entropy / len(rates))
