"""(1 − a)·N(0, 1) + a·N(b, 1), which is singular where ab = 0."""

from fractions import Fraction
from functools import partial

from sltsim.models.builtin.shifted_mixture import build_shifted_mixture
from sltsim.theory.closed_forms import compute_singular_fluctuation
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(a: float, b: float) -> Invariants:
    if a * b == 0:
        nu = partial(compute_singular_fluctuation, p=1, is_one_sided=True)
        return Invariants(Fraction(1, 2), 2, nu)
    is_on_boundary = 1 in (a, b)
    return Invariants(Fraction(1), 1, None if is_on_boundary else Fraction(1))


FAMILY = Family(
    build_shifted_mixture,
    compute_invariants,
    "Watanabe, Mathematical Theory of Bayesian Statistics; ν is derived for this project",
)
