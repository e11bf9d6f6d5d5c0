"""The rule that turns an interval into a verdict.

By default a hypothesis is confirmed if the interval is within the tolerance of it and does not
clearly exclude it, and rejected if the interval misses it by more than the intervals' calibrated
error. A requested tolerance replaces both conditions with an equivalence test. A bound is
decided like an equality, with every distance on its allowed side taken as 0.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Literal, NamedTuple

from sltsim.analysis.estimation.invariants import Estimate
from sltsim.numerics.fitting.curves import LimitFit

type Verdict = Literal["confirmed", "rejected", "inconclusive", "measured"]

_FORBIDDEN_SIDES = {"lambda_min": -1, "lambda_max": 1}
_TIGHTNESS = {"confirmed": "tight", "rejected": "not tight", "inconclusive": "undecided"}
_MULTIPLICITY_TOLERANCE = 0.5  # m is an integer
_MULTIPLICITY_SLACK = 0.1  # intervals have missed a true m by up to 0.07
_SLACK = 0.001
_MIN_REJECTION_MARGIN = 0.02  # intervals have missed a true λ or ν by up to 0.007


class Thresholds(NamedTuple):
    """Distances from the hypothesized value.

    Attributes
    ----------
    tolerance : float
        A confirming interval is entirely this close.
    slack : float
        An interval that misses the value by more than this, and by more than a quarter of its
        width, clearly excludes it.
    rejection_margin : float
        A rejecting interval has no point this close.
    resolution : float
        The narrowest interval for the same quantity is entirely closer than this, and does not
        clearly exclude the value, or else no estimate confirms.
    forbidden_side : int
        1 for an upper bound, −1 for a lower bound, and 0 for an equality.
    """

    tolerance: float
    slack: float
    rejection_margin: float
    resolution: float = math.inf
    forbidden_side: int = 0

    def measure_distances(self, fit: LimitFit, expected: float) -> tuple[float, float]:
        """Return the least and the greatest violation of the hypothesis within the interval."""
        if not self.forbidden_side:
            return fit.measure_distances(expected)
        violations = [max(self.forbidden_side * (end - expected), 0) for end in (fit.low, fit.high)]
        return min(violations), max(violations)

    def is_consistent(self, fit: LimitFit, expected: float) -> bool:
        """Return whether the interval of `fit` does not clearly exclude `expected`."""
        return self.measure_distances(fit, expected)[0] <= max(self.slack, fit.half_width / 2)


def select_thresholds(
    estimate: Estimate, expected: float, requested: float | None = None
) -> Thresholds:
    """Return the thresholds for `estimate`, given the `requested` tolerance if there is one."""
    if math.isnan(expected):
        return Thresholds(math.nan, math.nan, math.nan)
    if estimate.quantity == "m":
        slack = _MULTIPLICITY_TOLERANCE if requested else _MULTIPLICITY_SLACK
        return Thresholds(_MULTIPLICITY_TOLERANCE, slack, _MULTIPLICITY_TOLERANCE)
    side = _FORBIDDEN_SIDES.get(estimate.quantity, 0)
    if requested:
        return Thresholds(requested, requested, requested, forbidden_side=side)
    tolerance, resolution = min(max(0.05 * abs(expected), 0.05), 0.1), math.inf
    if estimate.quantity == "lambda" or side:
        resolution = min(max(0.01 * abs(expected), 0.03), 0.2)
        tolerance = max(tolerance, resolution)
    half_width = estimate.fit.half_width if estimate.fit else 0
    margin = min(max(half_width, _MIN_REJECTION_MARGIN), tolerance)
    return Thresholds(tolerance, _SLACK, margin, resolution, side)


def find_narrowest_fit(estimates: Iterable[Estimate], quantity: str) -> LimitFit | None:
    """Return the fit of `quantity` with the shortest interval, or None if every fit failed."""
    fits = [each.fit for each in estimates if each.quantity == quantity and each.fit]
    return min(fits, key=lambda fit: fit.half_width, default=None)


def decide_verdict(
    estimate: Estimate,
    expected: Fraction | float | None,
    tolerance: float | None = None,
    narrowest_fit: LimitFit | None = None,
) -> Verdict:
    """Compare the 95% interval of an estimate with a hypothesized value.

    Parameters
    ----------
    estimate : Estimate
        A failed fit is always `inconclusive`. If its quantity is `lambda_min` or `lambda_max`, it
        estimates λ, and `expected` is a bound.
    expected : Fraction, float or None
        The hypothesized value; None or NaN if there is none.
    tolerance : float, optional
        The largest difference that counts as agreement. By default, equality is tested.
    narrowest_fit : LimitFit, optional
        The model's most precise fit of the same quantity. By default, that of `estimate`.

    Returns
    -------
    str
        `confirmed` or `rejected`, by the conditions of `Thresholds`; `measured` if there is no
        hypothesis; and `inconclusive` otherwise.
    """
    if (fit := estimate.fit) is None:
        return "inconclusive"
    if expected is None or math.isnan(expected):
        return "measured"
    thresholds = select_thresholds(estimate, expected := float(expected), tolerance)
    nearest, farthest = thresholds.measure_distances(fit, expected)
    if nearest > thresholds.rejection_margin:
        return "rejected"
    is_confirmed = thresholds.is_consistent(fit, expected) and farthest <= thresholds.tolerance
    if math.isfinite(thresholds.resolution):
        narrowest_fit = narrowest_fit or fit
        is_confirmed &= thresholds.is_consistent(narrowest_fit, expected)
        is_confirmed &= (
            thresholds.measure_distances(narrowest_fit, expected)[1] < thresholds.resolution
        )
    return "confirmed" if is_confirmed else "inconclusive"


def decide_tightness(
    estimate: Estimate, bound: float, tolerance: float | None, narrowest_fit: LimitFit | None
) -> str:
    """Return `tight`, `not tight` or `undecided`, by the verdict on λ = `bound`."""
    rlct = replace(estimate, quantity="lambda")
    return _TIGHTNESS[decide_verdict(rlct, bound, tolerance, narrowest_fit)]
