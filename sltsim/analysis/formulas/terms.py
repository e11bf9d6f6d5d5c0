"""The terms that a formula may combine, as text and as values at the points of a sweep."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from sltsim.numerics import Array

_MONOMIAL_COSTS = (2, 3, 5, 8)  # by degree
_NONLINEAR_COST = 6
_MODIFIER_COST = 2  # of an extra operand, a scale or a shift
_MAX_BREAKPOINT_COUNT = 12


class Term(NamedTuple):
    """An expression in the arguments.

    Attributes
    ----------
    text : str
        In the syntax of `evaluate_expression`; empty for the constant 1.
    values : ndarray of shape (point_count,)
        The value at each point.
    cost : float
        The term's contribution to the complexity of a formula.
    is_basic : bool
        Whether it is a parity, or a monomial of degree 2 at most.
    """

    text: str
    values: Array
    cost: float
    is_basic: bool = False


def build_terms(arguments: Mapping[str, Array], search_count: int) -> list[Term]:
    """Return monomials up to degree 3, and parities, floors, minima and maxima, by cost.

    Each term of the latter kinds also appears multiplied by each argument. Of terms that are equal
    at the first `search_count` points, only the cheapest is kept: otherwise the held-out points
    would select among them, and would not validate that selection.

    Examples
    --------
    >>> [term.text for term in build_terms({"H": np.arange(1.0, 7)}, 4)][:6]
    ['', 'H', 'H^2', '(H % 2)', 'floor(H/2)', 'floor(H/3)']
    """
    nonlinear = [*_iterate_integer_terms(arguments), *_iterate_extrema(arguments)]
    products = [
        Term(f"{name}*{term.text}", values * term.values, term.cost + _MODIFIER_COST)
        for term, (name, values) in itertools.product(nonlinear, arguments.items())
    ]
    distinct: dict[tuple[float, ...], Term] = {}
    terms = [*_iterate_monomials(arguments), *nonlinear, *products]
    for term in sorted(terms, key=lambda term: term.cost):
        if (values := term.values[:search_count]).any():
            distinct.setdefault(tuple(values.tolist()), term)
    return list(distinct.values())


def _iterate_monomials(arguments: Mapping[str, Array]) -> Iterator[Term]:
    ones = np.ones_like(next(iter(arguments.values())))
    for degree, cost in enumerate(_MONOMIAL_COSTS):
        for names in itertools.combinations_with_replacement(arguments, degree):
            factors = [name if k == 1 else f"{name}^{k}" for name, k in Counter(names).items()]
            values = math.prod((arguments[name] for name in names), start=ones)
            yield Term("*".join(factors), values, cost, is_basic=degree <= 2)


def _iterate_integer_terms(arguments: Mapping[str, Array]) -> Iterator[Term]:
    integers = {name: values for name, values in arguments.items() if not (values % 1).any()}
    for name, values in integers.items():
        yield Term(f"({name} % 2)", values % 2, _NONLINEAR_COST, is_basic=True)
        for divisor in (2, 3):
            yield Term(f"floor({name}/{divisor})", values // divisor, _NONLINEAR_COST)
        if values.min() >= 0:
            cost = _NONLINEAR_COST + _MODIFIER_COST
            yield Term(f"floor(sqrt({name}))", np.floor(np.sqrt(values)), cost)
    for operand_count in range(2, 5):
        for names in itertools.combinations(integers, operand_count):
            parity = np.sum([integers[name] for name in names], axis=0) % 2
            cost = _NONLINEAR_COST + operand_count - 1
            yield Term(f"(({' + '.join(names)}) % 2)", parity, cost, is_basic=True)


def _iterate_extrema(arguments: Mapping[str, Array]) -> Iterator[Term]:
    modified_cost = _NONLINEAR_COST + _MODIFIER_COST
    for x, values in arguments.items():
        for value in np.unique(values)[1:-1][:_MAX_BREAKPOINT_COUNT]:
            yield Term(f"min({x}, {value:.12g})", np.minimum(values, value), _NONLINEAR_COST + 1)
    for (x, first), (y, second) in itertools.combinations(arguments.items(), 2):
        yield Term(f"min({x}, {y})", np.minimum(first, second), _NONLINEAR_COST)
        yield Term(f"max({x}, {y})", np.maximum(first, second), _NONLINEAR_COST)
    for (x, first), (y, second) in itertools.permutations(arguments.items(), 2):
        yield Term(f"min({x}, 2*{y})", np.minimum(first, 2 * second), modified_cost)
        yield Term(f"min({x}, {y} - 1)", np.minimum(first, second - 1), modified_cost)
    for names in itertools.combinations(arguments, 3):
        minimum = np.min([arguments[name] for name in names], axis=0)
        yield Term(f"min({', '.join(names)})", minimum, modified_cost)
