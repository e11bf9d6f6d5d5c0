"""Polynomials whose λ and m are known: published values, and random ones with exact rules.

The values and rules are from Lin (2011, 2013), Aoyagi, and Kosta and Windisch (2024).
"""

import itertools
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy import stats

from sltsim.models.polynomials.parser import get_variable_names, parse_polynomials


class PolynomialCase(NamedTuple):
    text: str
    rlct: Fraction
    multiplicity: int
    prior: dict | None = None


PUBLISHED_CASES = [
    PolynomialCase(text, Fraction(rlct), *others)
    for text, rlct, *others in [
        ("x^2 + y^2", "1", 1),
        ("x^2*y^2", "1/2", 2),
        ("x^2*y^2*z^2", "1/2", 3),
        ("x^4*y^6", "1/6", 1),
        ("x^6 + x^2*y^4", "1/3", 1),
        ("x^2 + y^4 + z^6", "11/12", 1),
        ("x^2*y^2 + z^2*w^2", "1", 3),
        ("(x^2 + y^2)*(z^2 + w^2)", "1", 2),
        ("x^2*y^2 + y^2*z^2 + z^2*x^2", "3/4", 1),
        ("x^8 + x^4*y^2 + x^2*y^6 + y^8", "5/16", 1),
        # K is even in x, so the prior ∝ |x| can be restricted to x > 0.
        ("x^8 + x^4*y^2 + x^2*y^6 + y^8", "1/2", 2, {"x": stats.beta(2, 1)}),
        ("(x + y)^2 + y^4", "3/4", 1),
        ("(x^2 - y^3)^2", "5/12", 1),
        ("x^2*y^2*(x + y)^2", "1/3", 1),
        ("x^4*y^2*(x + y)^2", "1/4", 2),
        ("(x^3*y - x*y^3)^2", "1/4", 1),
        ("(x*y*z*(x + y + z))^2", "3/8", 1),
        ("(x - 1/2)^2*(x^2 + y^2)", "1/2", 1),
    ]
]


def apply_monomial_rule(powers):
    return Fraction(1, max(powers)), list(powers).count(max(powers))


def apply_sum_rule(pairs):
    return sum(rlct for rlct, _ in pairs), sum(m - 1 for _, m in pairs) + 1


def apply_product_rule(pairs):
    smallest = min(rlct for rlct, _ in pairs)
    return smallest, sum(m for rlct, m in pairs if rlct == smallest)


def apply_arrangement_rule(normals, powers):
    """Return λ and m of Π|normalᵢ·w|^powerᵢ, from the intersections of the hyperplanes."""
    ratios = {}
    for size in range(1, len(normals) + 1):
        for subset in itertools.combinations(normals, size):
            rank = np.linalg.matrix_rank(subset)
            flat = frozenset(
                i for i, row in enumerate(normals) if np.linalg.matrix_rank([*subset, row]) == rank
            )
            ratios[flat] = Fraction(int(rank), sum(powers[i] for i in flat))
    rlct, chain_lengths = min(ratios.values()), {}
    for flat in sorted((flat for flat in ratios if ratios[flat] == rlct), key=len):
        shorter = [length for other, length in chain_lengths.items() if other < flat]
        chain_lengths[flat] = 1 + max(shorter, default=0)
    return rlct, max(chain_lengths.values())


def draw_case(seed):
    """Return an arrangement for an odd seed, and else sums and products of monomials.

    Half of the latter are in sheared coordinates, and half of all cases are expanded.
    """
    rng = np.random.default_rng(seed)
    text, pair = _draw_arrangement(rng) if seed % 2 else _draw_monomial_combination(rng)
    return PolynomialCase(expand_polynomial(text) if seed % 4 >= 2 else text, *pair)


def expand_polynomial(text):
    (terms,) = parse_polynomials([text], {})
    names = get_variable_names(terms[0])
    return " + ".join(
        "*".join(
            [f"({coefficient})", *(f"{v}^{k}" for v, k in zip(names, powers, strict=True) if k)]
        )
        for powers, coefficient in sum(terms[1:], terms[0]).terms()
    )


def _draw_arrangement(rng):
    dimension = rng.choice([2, 3], p=[0.75, 0.25])
    normals = []
    while len(normals) < 2:
        for row in rng.integers(-2, 3, (rng.integers(2, 6), dimension)):
            if row.any() and all(np.linalg.matrix_rank([row, other]) == 2 for other in normals):
                normals.append(row)
    powers = rng.choice([2, 4, 6], len(normals), p=[0.6, 0.3, 0.1]).tolist()
    forms = [
        " + ".join(f"{c}*{v}" for c, v in zip(row, "xyz", strict=False) if c) for row in normals
    ]
    text = "*".join(f"({form})^{power}" for form, power in zip(forms, powers, strict=True))
    return text, apply_arrangement_rule(normals, powers)


def _draw_monomial_combination(rng):
    variables = list("abcde"[: rng.integers(2, 6)])
    if rng.random() < 0.5:
        variables[0] = f"(a + {rng.choice([-2, -1, 1, 2])}*b)"
        rng.shuffle(variables)

    def draw_part(names):
        if len(names) == 1 or (len(names) == 2 and rng.random() < 0.5):
            powers = rng.choice([2, 4, 6], len(names), p=[0.55, 0.3, 0.15]).tolist()
            factors = (f"{name}^{power}" for name, power in zip(names, powers, strict=True))
            return "*".join(factors), apply_monomial_rule(powers)
        split = rng.integers(1, len(names))
        (first, second), pairs = zip(
            draw_part(names[:split]), draw_part(names[split:]), strict=True
        )
        if rng.random() < 0.7:
            return f"{first} + {second}", apply_sum_rule(pairs)
        return f"({first})*({second})", apply_product_rule(pairs)

    return draw_part(variables)
