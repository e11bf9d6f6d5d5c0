"""Gaussian mixtures of fixed variance."""

from fractions import Fraction
from typing import Any

from sltsim.models.builtin.gaussian_mixture import build_gaussian_mixture, build_true_components
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(
    K: int, sigma: float, weights: Any, means: Any, alpha: float = 1, beta0: float = 1
) -> Invariants:
    r, dimension = build_true_components(weights, means).offsets.shape
    if sigma == 1 and r == K:
        rlct = Fraction(K * dimension + K - 1, 2)
        return Invariants(rlct, 1, rlct)
    is_two_for_one = (K, r, dimension, sigma, alpha) == (2, 1, 1, 1, 1)
    return Invariants(Fraction(3, 4), 1) if is_two_for_one else Invariants()


FAMILY = Family(build_gaussian_mixture, compute_invariants, "Yamada (2013), chapter 4")
