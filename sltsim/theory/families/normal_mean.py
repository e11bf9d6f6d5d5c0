"""A regular, misspecified model, for which ν = tr(IJ⁻¹)/2."""

from fractions import Fraction

from sltsim.models.builtin.normal import build_normal_mean
from sltsim.theory.invariants import Family, Invariants

FAMILY = Family(
    build_normal_mean,
    lambda sigma: Invariants(Fraction(1, 2), 1, 1 / (2 * sigma**2)),
    "Yamada (2013), §2.3",
)
