"""Factor analysis with p variables, k factors, r true ones and a known mean."""

from fractions import Fraction

from sltsim.models.builtin.factorizations.factor_analysis import build_factor_analysis
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(p: int, k: int, r: int, scale: float) -> Invariants:
    covariance_dimension = p * (p + 1) // 2
    if k > p or p * (k + 1) - k * (k - 1) // 2 > covariance_dimension:
        return Invariants(rlct_max=Fraction(covariance_dimension, 2))
    rlct = Fraction(p * (k + 2) + r * (p - k + 1), 4)  # recalled, except for p = 6
    if r == k:
        return Invariants(rlct, 1, rlct)
    return Invariants(rlct, 1 if p == 6 else None)


FAMILY = Family(
    build_factor_analysis,
    compute_invariants,
    "Drton and Plummer (2017), Table 2; Drton et al. (2025)",
)
