"""An exact decomposition of a polynomial into a sum of squares of products.

In floating point, x² + 2xy + y² has an error of 10⁻¹⁶ on its zero set and (x + y)² one of 10⁻³².
The squares also give the sampler its residuals. The search is a heuristic, and not every
non-negative polynomial is a sum of squares, so a factor may remain under a square root.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly

_MAX_SPLIT_COUNT = 300
_MAX_SQUARE_COUNT = 20_000


class Square(NamedTuple):
    """weight·Π factorsᵢ² · Π remaindersⱼ. It is non-negative if it has no remainder."""

    weight: fmpq
    factors: tuple[fmpq_mpoly, ...] = ()
    remainders: tuple[fmpq_mpoly, ...] = ()


def square_generator(generator: fmpq_mpoly) -> Square:
    coefficient, factors = generator.factor()
    return Square(coefficient**2, tuple(f for f, power in factors for _ in range(power)))


def decompose_polynomial(terms: Sequence[fmpq_mpoly]) -> list[Square]:
    """Return squares whose sum is that of `terms`. Each term is tried first, and then their sum."""
    polynomial = sum(terms[1:], terms[0])
    whole = _SquareSearch().expand_factors(polynomial, allows_remainder=True) or []
    # A common factor is kept apart, unless the terms as written give fewer residuals.
    by_term = _SquareSearch().decompose_parts(terms)
    if by_term and (len(by_term) < len(whole) or not _is_non_negative(whole)):
        return by_term
    return whole


def _is_non_negative(squares: list[Square]) -> bool:
    return all(square.weight > 0 and not square.remainders for square in squares)


class _SquareSearch:
    def __init__(self) -> None:
        self.split_count = 0

    def decompose_parts(self, parts: Sequence[fmpq_mpoly]) -> list[Square] | None:
        squares = []
        for part in parts:
            if (part_squares := self.expand_factors(part, allows_remainder=False)) is None:
                return None
            squares += part_squares
        return squares

    def expand_factors(
        self, polynomial: fmpq_mpoly, *, allows_remainder: bool
    ) -> list[Square] | None:
        """Factor `polynomial`, and decompose each factor that has an odd power."""
        if polynomial.is_zero():
            return []
        coefficient, factors = polynomial.factor()
        if coefficient < 0 and not allows_remainder:
            return None
        squares = [Square(coefficient, tuple(f for f, p in factors for _ in range(p // 2)))]
        for factor in (factor for factor, power in factors if power % 2):
            parts = self._decompose_irreducible(factor)
            if parts is None or len(parts) * len(squares) > _MAX_SQUARE_COUNT:
                if not allows_remainder:
                    return None
                parts = [Square(fmpq(1), (), (factor,))]
            squares = [
                Square(a.weight * b.weight, a.factors + b.factors, a.remainders + b.remainders)
                for a, b in itertools.product(squares, parts)
            ]
        return squares

    def _decompose_irreducible(self, polynomial: fmpq_mpoly) -> list[Square] | None:
        if any(degree % 2 for degree in polynomial.degrees()):
            return None
        for parts in _iterate_splits(polynomial):
            if len(parts) > 1 and (squares := self.decompose_parts(parts)) is not None:
                return squares
            self.split_count += 1
            if self.split_count > _MAX_SPLIT_COUNT:
                break
        return None


def _iterate_splits(polynomial: fmpq_mpoly) -> Iterator[list[fmpq_mpoly]]:
    """Yield ways to write `polynomial` as a sum whose parts may each be non-negative."""
    monomials = polynomial.monoms()
    if all(power % 2 == 0 for monomial in monomials for power in monomial):
        yield _group_terms(polynomial, range(len(monomials)))
    yield _group_terms(polynomial, _label_connected_terms(monomials))
    indices = [index for index, degree in enumerate(polynomial.degrees()) if degree]
    for index in indices:
        if all(monomial[index] % 2 == 0 for monomial in monomials):
            yield _group_terms(polynomial, [monomial[index] for monomial in monomials])
    for index in indices:
        if polynomial.degrees()[index] == 2:  # av² + bv + c = (2av + b)²/4a + the minimum over v
            slope = polynomial.derivative(index)
            square, remainder = divmod(slope**2, 2 * slope.derivative(index))
            if remainder.is_zero() and square != polynomial:
                yield [square, polynomial - square]
    degrees = [sum(monomial) for monomial in monomials]
    for extreme in (min(degrees), max(degrees)):
        yield _group_terms(polynomial, [degree == extreme for degree in degrees])


def _group_terms(polynomial: fmpq_mpoly, labels: Sequence[int]) -> list[fmpq_mpoly]:
    groups: dict[int, dict[tuple[int, ...], fmpq]] = defaultdict(dict)
    for label, (monomial, coefficient) in zip(labels, polynomial.terms(), strict=True):
        groups[label][monomial] = coefficient
    return [polynomial.context().from_dict(terms) for terms in groups.values()]


def _label_connected_terms(monomials: Sequence[tuple[int, ...]]) -> list[int]:
    """Give terms the same label if a chain of shared variables connects them."""
    supports = [{index for index, power in enumerate(monomial) if power} for monomial in monomials]
    components: list[set[int]] = []
    for support in filter(None, supports):
        merged = support.union(*(other for other in components if other & support))
        components = [other for other in components if not other & support] + [merged]
    return [next(i for i, c in enumerate(components) if support <= c) for support in supports]
