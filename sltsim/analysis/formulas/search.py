"""Find formulas (c₁·term₁ + c₂·term₂ + …)/D, with integers cⱼ and D, that fit given intervals.

A beam search adds one term at a time, and ranks each subset of terms by χ²/2 plus their costs. For
each subset and each D, the least-squares coefficients are rounded one at a time, refitting the
rest (Babai's algorithm), because rounding them independently fails for correlated terms.

The complexity of a formula is log₂ D + Σ (cost of termⱼ + log₂ |cⱼ|).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sltsim.analysis.formulas.terms import Term
from sltsim.numerics import Array

_DENOMINATORS = np.array([*range(1, 13), 16, 24])
_MAX_TERM_COUNT = 12
_BEAM_WIDTH = 200
_MIN_INDEPENDENT_FRACTION = 1e-9  # of a term's squared norm, outside the span of a subset


@dataclass(frozen=True, eq=False)
class Formula:
    """A sum of terms with integer coefficients, over a denominator, in lowest terms."""

    terms: tuple[Term, ...]
    coefficients: tuple[int, ...]
    denominator: int

    @property
    def complexity(self) -> float:
        """Approximately the number of bits that describe the formula."""
        size = self.denominator * max(abs(math.prod(self.coefficients)), 1)
        return sum(term.cost for term in self.terms) + math.log2(size)

    def compute_values(self) -> Array:
        """Return the value at each point, with shape (point_count,)."""
        return np.dot(self.coefficients, [term.values for term in self.terms]) / self.denominator

    def __str__(self) -> str:
        summands = sorted(
            zip(self.coefficients, self.terms, strict=True),
            key=lambda summand: (not summand[1].text, summand[0] < 0),
        )
        if summands[0][0] < 0 < summands[-1][0]:  # 7 - H, not -H + 7
            summands.insert(0, summands.pop())
        text = " + ".join(_format_summand(c, term.text) for c, term in summands)
        text = text.replace("+ -", "- ")
        if self.denominator == 1:
            return text
        return f"({text})/{self.denominator}" if len(summands) > 1 else f"{text}/{self.denominator}"


def _format_summand(coefficient: int, text: str) -> str:
    if not text:
        return str(coefficient)
    return {1: text, -1: f"-{text}"}.get(coefficient, f"{coefficient}*{text}")


def search_formulas(terms: list[Term], low: Array, high: Array) -> list[Formula]:
    """Return formulas whose values lie in [`low`, `high`] at the first points, simplest first.

    Parameters
    ----------
    terms : list of Term
        From `build_terms`. They may have values at further points, which are not read.
    low, high : ndarray of shape (point_count,)
        Intervals of positive width.
    """
    # In these units, a formula fits if no residual exceeds 1.
    half_widths = (high - low) / 2
    targets = (low + high) / 2 / half_widths
    design = np.array([term.values[: len(low)] for term in terms]) / half_widths
    costs = np.array([term.cost for term in terms])
    found = set()
    # Among all terms, approximations displace the incomplete subsets of a long polynomial.
    masks = [np.array([term.is_basic for term in terms]), np.ones(len(terms), bool)]
    beams = (beam for mask in masks for beam in _iterate_beams(design, targets, costs, mask))
    for subsets, Q, R in beams:
        numerators = _round_coefficients(R, targets @ Q)
        residuals = numerators @ design[subsets] / _DENOMINATORS[:, None] - targets
        for row, column in np.argwhere(np.abs(residuals).max(axis=-1) <= 1):
            denominator = int(_DENOMINATORS[column])
            found.add(_reduce_fraction(subsets[row], numerators[row, column], denominator))
    formulas = [
        Formula(tuple(terms[index] for index in indices), coefficients, denominator)
        for indices, coefficients, denominator in sorted(found)
    ]
    return sorted(formulas, key=lambda formula: formula.complexity)


def _iterate_beams(
    design: Array, targets: Array, costs: Array, is_allowed: Array
) -> Iterator[tuple[Array, Array, Array]]:
    """Yield the best subsets of each size, shape (subset_count, size), with their QR factors."""
    subsets, Q = np.empty((1, 0), int), np.empty((1, len(targets), 0))
    norms = (design**2).sum(axis=1)
    for size in range(1, min(_MAX_TERM_COUNT, len(targets)) + 1):
        residuals = targets - np.matvec(Q, targets @ Q)
        independent_norms = norms - ((design @ Q) ** 2).sum(axis=-1)
        is_independent = independent_norms > _MIN_INDEPENDENT_FRACTION * norms
        rows, added = np.nonzero(is_allowed & is_independent)
        if not len(rows):
            return
        gains = (residuals @ design.T)[rows, added] ** 2 / independent_norms[rows, added]
        squares = (residuals**2).sum(axis=1)[rows] - gains
        scores = squares / 2 + costs[subsets].sum(axis=1)[rows] + costs[added]
        best = np.argsort(scores, kind="stable")[: size * _BEAM_WIDTH]  # each repeats ≤ size times
        extended = np.sort(np.column_stack([subsets[rows[best]], added[best]]), axis=1)
        first_rows = np.unique(extended, axis=0, return_index=True)[1]
        subsets = extended[np.sort(first_rows)[:_BEAM_WIDTH]]
        Q, R = np.linalg.qr(design[subsets].mT)
        yield subsets, Q, R


def _round_coefficients(R: Array, projections: Array) -> Array:
    """Solve R·c ≈ D·projections in integers; shape (subset_count, denominator_count, size)."""
    numerators = np.zeros((len(R), len(_DENOMINATORS), R.shape[-1]))
    for j in reversed(range(R.shape[-1])):
        remainders = projections[:, j, None] * _DENOMINATORS - np.matvec(numerators, R[:, j])
        numerators[..., j] = np.round(remainders / R[:, j, j, None])
    return numerators


def _reduce_fraction(
    subset: Array, numerators: Array, denominator: int
) -> tuple[tuple[int, ...], tuple[int, ...], int]:
    """Return the term indices, coefficients and denominator in lowest terms, without zeros."""
    summands = {int(index): int(c) for index, c in zip(subset, numerators, strict=True) if c}
    summands = summands or {0: 0}  # the formula 0
    divisor = math.gcd(denominator, *summands.values())
    return tuple(summands), tuple(c // divisor for c in summands.values()), denominator // divisor
