"""Random sums of squared monomials in rotated coordinates u = Qw.

The mean Σₖ u^αₖ·Pₖ(x), with Legendre polynomials Pₖ, has K ≍ Σₖ u^(2αₖ). The standard normal prior
is invariant under Q. So λ = 1/l, where l·(1, …, 1) is the point at which the diagonal enters the
Newton polyhedron of the exponents 2αₖ (Lin 2011, thesis, Theorem 4.18).
"""

from fractions import Fraction

import numpy as np
from scipy import optimize, special, stats

import sltsim
from benchmarks.adversarial.case import NORMAL, Case
from sltsim.numerics import Array

_MAX_EXPONENT = 2


def compute_newton_rlct(exponents: Array) -> Fraction:
    """Return λ of Σₖ u^(2αₖ), for the rows αₖ: the least Σᵢ vᵢ with v ≥ 0 and every 2αₖ·v ≥ 1."""
    term_count, dimension = exponents.shape
    solution = optimize.linprog(np.ones(dimension), -2 * exponents, -np.ones(term_count))
    return Fraction(solution.fun).limit_denominator(1000)


def draw_monomial_sum(seed: int) -> Case:
    """Return a case with 2 or 3 parameters and 2 or 3 terms."""
    rng = np.random.default_rng(seed)
    term_count, dimension = rng.integers(2, 4, size=2)
    exponents = np.zeros((term_count, dimension), dtype=int)
    while not exponents.any(axis=1).all():  # a constant term has no zero
        exponents = rng.integers(_MAX_EXPONENT + 1, size=exponents.shape)
    rotation = stats.special_ortho_group.rvs(dimension, random_state=rng)

    def compute_mean(x: Array, w: Array) -> Array:
        u = w @ rotation
        return sum(
            (u**row).prod(axis=-1) * special.eval_legendre(degree, x)
            for degree, row in enumerate(exponents)
        )

    def build_monomial_sum() -> sltsim.Regression:
        """K ≍ Σₖ u^(2αₖ): the Newton polyhedron gives λ."""
        return sltsim.Regression(compute_mean, {"w": NORMAL}, {"w": np.zeros(dimension)})

    rlct = compute_newton_rlct(exponents)
    return Case(f"monomial_sum_{seed}", "rotated monomials", rlct, build_monomial_sum)
