"""Fractions with small denominators, which are the candidates for the rational number λ."""

import math
from fractions import Fraction

MAX_DENOMINATOR = 12


def find_simple_fractions(
    low: float, high: float, max_denominator: int = MAX_DENOMINATOR
) -> list[Fraction]:
    """Return the non-negative fractions in [low, min(high, low + 2)], ordered by denominator.

    Examples
    --------
    >>> find_simple_fractions(0.74, 0.76)
    [Fraction(3, 4)]
    """
    low = max(low, 0)
    high = min(high, low + 2)
    fractions = {
        Fraction(numerator, denominator)
        for denominator in range(1, max_denominator + 1)
        for numerator in range(math.ceil(low * denominator), math.floor(high * denominator) + 1)
    }
    return sorted(fractions, key=lambda fraction: (fraction.denominator, fraction))
