"""Search for formulas on the smaller models of a sweep, and validate them on the larger ones.

A formula is accepted if it fits every interval, and if that is evidence in three respects:

1. Its held-out predictions are unlikely to be a coincidence. If λ at each held-out point were drawn
   at random from the sweep's values, a formula would fit with a probability p. The sum of p over
   the formulas that fit the search points and are at most as complex bounds the probability that
   any of them is accepted, however many were searched.
2. The intervals resolve its values, so it is not just one of many approximations to a smooth curve.
3. No formula of similar complexity fits every interval with other values.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pandas as pd

from sltsim.analysis.formulas.search import Formula, search_formulas
from sltsim.analysis.formulas.terms import build_terms
from sltsim.numerics import Array

MAX_FALSE_POSITIVE_PROBABILITY = 0.01
_MAX_GRID_PROBABILITY_PER_TERM = 0.2
_MIN_GRID_DENOMINATOR = 4  # multiples of ¼ are common values of λ, so they must be told apart
_COMPLEXITY_MARGIN = 4
_MIN_POINT_COUNT = 5
_MIN_SEARCH_POINT_COUNT = 2
_MIN_HELD_OUT_FRACTION = 0.25
_MAX_FORMULA_COUNT = 5
# One of twenty 95% intervals misses the true value, so each is extended by its half-width, within
# these limits. The upper one is low enough that no verdict rejects a value in the extension.
_EXTENSION_LIMITS = (0.01, 0.05)


class ValidatedFormula(NamedTuple):
    """A row of the table that `find_formula` returns."""

    formula: str
    complexity: float
    search_point_count: int
    held_out_point_count: int
    false_positive_probability: float


def find_validated_formulas(
    arguments: Mapping[str, Array], low: Array, high: Array
) -> list[ValidatedFormula]:
    """Return the simplest formulas in `arguments` that the intervals single out.

    Parameters
    ----------
    arguments : mapping of str to ndarray of shape (point_count,)
        The numeric arguments of each model. Models with equal arguments count as one point.
    low, high : ndarray of shape (point_count,)
        The 95% interval of each model's λ. A model is skipped if they are NaN.

    Returns
    -------
    list of ValidatedFormula
        Simplest first. All have the same value at every point. Empty if the data do not decide.

    Examples
    --------
    >>> H = np.arange(2, 8)
    >>> rlct = np.array([0.76, 0.99, 1.25, 1.51, 1.74, 2.0])
    >>> find_validated_formulas({"H": H}, rlct - 0.02, rlct + 0.02)[0].formula
    '(H + 1)/4'
    """
    if not arguments:
        return []
    points, low, high = _prepare_points(np.column_stack(list(arguments.values())), low, high)
    if len(points) < _MIN_POINT_COUNT or (low >= high).any():
        return []
    varying = {name: x for name, x in zip(arguments, points.T, strict=True) if np.ptp(x)}
    search_count = len(points) - _count_held_out_points(low, high)
    terms = build_terms(varying, search_count)
    formulas = search_formulas(terms, low[:search_count], high[:search_count])
    values = np.reshape([formula.compute_values() for formula in formulas], (-1, len(points)))
    fitting = np.flatnonzero(((low <= values) & (values <= high)).all(axis=1))
    if not len(fitting):
        return []
    complexities = np.array([formula.complexity for formula in formulas])
    best = fitting[0]
    fitting = fitting[complexities[fitting] < complexities[best] + _COMPLEXITY_MARGIN]
    if not np.allclose(values[fitting], values[best], rtol=0):
        return []
    grid_probability = _compute_grid_probability(formulas[best], high - low)
    if grid_probability > _MAX_GRID_PROBABILITY_PER_TERM ** len(formulas[best].terms):
        return []
    probabilities = _compute_match_probabilities(values[:, search_count:], low, high).prod(axis=1)
    rows = [
        ValidatedFormula(
            str(formulas[index]),
            float(complexities[index]),
            search_count,
            len(points) - search_count,
            float(probabilities[complexities <= complexities[index]].sum()),
        )
        for index in fitting[:_MAX_FORMULA_COUNT]
    ]
    return [row for row in rows if row.false_positive_probability <= MAX_FALSE_POSITIVE_PROBABILITY]


def _prepare_points(points: Array, low: Array, high: Array) -> tuple[Array, Array, Array]:
    """Extend the intervals, intersect those of equal points, and sort by increasing arguments."""
    is_measured = np.isfinite(low) & np.isfinite(high) & np.isfinite(points).all(axis=1)
    extensions = np.clip((high - low) / 2, *_EXTENSION_LIMITS)
    points, indices = np.unique(points[is_measured].astype(float), axis=0, return_inverse=True)
    common_low, common_high = np.full(len(points), -np.inf), np.full(len(points), np.inf)
    np.maximum.at(common_low, indices, (low - extensions)[is_measured])
    np.minimum.at(common_high, indices, (high + extensions)[is_measured])
    order = np.argsort(pd.DataFrame(points).rank().to_numpy().sum(axis=1), kind="stable")
    return points[order], common_low[order], common_high[order]


def _count_held_out_points(low: Array, high: Array) -> int:
    """Return the least number of final points that can validate a formula."""
    probabilities = np.cumprod(_compute_match_probabilities((low + high)[::-1] / 2, low, high))
    required_count = 1 + int((probabilities > MAX_FALSE_POSITIVE_PROBABILITY / 2).sum())
    required_count = max(required_count, math.ceil(_MIN_HELD_OUT_FRACTION * len(low)))
    return min(required_count, len(low) - _MIN_SEARCH_POINT_COUNT)


def _compute_match_probabilities(values: Array, low: Array, high: Array) -> Array:
    """Return the probability that a randomly drawn interval contains each of `values`."""
    counts = np.searchsorted(np.sort(low), values, "right") - np.searchsorted(np.sort(high), values)
    if low.max() <= high.min():  # a constant λ survives any draw, so assume distinct values
        counts = np.minimum(counts, 1)
    return counts / len(low)


def _compute_grid_probability(formula: Formula, widths: Array) -> float:
    """Return the probability that random intervals all contain a multiple of the values' unit."""
    denominators = (Fraction(x).limit_denominator().denominator for x in formula.compute_values())
    denominator = min(math.lcm(*denominators), formula.denominator)
    return float(np.minimum(widths * max(denominator, _MIN_GRID_DENOMINATOR), 1).prod())
