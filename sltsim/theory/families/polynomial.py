"""K = w₁⁴w₂⁶, or w₁⁶ + w₁²w₂⁴."""

from fractions import Fraction

from sltsim.models.builtin.polynomial import build_polynomial
from sltsim.theory.invariants import Family, Invariants

FAMILY = Family(
    build_polynomial,
    lambda example: Invariants(Fraction(1, 6 if example == 1 else 3), 1),
    "Aoyagi, Learning coefficients and information criteria, Example 2",
)
