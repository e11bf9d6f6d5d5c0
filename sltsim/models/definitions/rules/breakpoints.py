"""Breakpoints: values of a scalar x at which a function has a kink or a jump.

On a grid of spacing h, a sixth difference is O(h⁶) where the function is smooth, O(h) at a kink
and O(1) at a jump. So a breakpoint is a peak that exceeds its neighbors on every finer grid.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from sltsim.models.measures.prior import Prior
from sltsim.numerics import Array

_ORDER = 6
_GRID_SIZE = 1024
_WINDOW = np.arange(-32, 33)
_REFINEMENT_FACTOR = 4
_MIN_REFINEMENT_COUNT = 3
_MIN_PEAK = 1e-6  # relative to the function's magnitude; above single-precision rounding error
_MIN_PEAK_RATIO = 30
_MAX_CANDIDATE_COUNT = 16
_MAX_NONSMOOTH_TEST_COUNT = 6

type Function = Callable[[Array], Array]  # from x of shape (points, 1) to (points, ...)


class Domain(NamedTuple):
    """The range of x, and the coordinate v = asinh((x − center)/scale) that compresses tails."""

    low: float
    high: float
    center: float
    scale: float

    def convert_to_v(self, x: Array) -> Array:
        return np.arcsinh((x - self.center) / self.scale)

    def convert_to_x(self, v: Array) -> Array:
        return np.clip(self.center + self.scale * np.sinh(v), self.low, self.high)


class Breakpoint(NamedTuple):
    x: float
    is_jump: bool


class Nonsmoothness(NamedTuple):
    """`fixed` are those of the truth, and those that do not depend on the parameters."""

    fixed: list[Breakpoint]
    moving_count: int  # of breakpoints whose position depends on the parameters
    has_moving_jump: bool


def estimate_domain(points: Array, weights: Array) -> Domain:
    """Return the domain of a finely tabulated distribution, whose `points` increase."""
    low, center, high = np.interp([0.16, 0.5, 0.84], np.cumsum(weights) / weights.sum(), points)
    return Domain(points[0], points[-1], center, 1.5 * (high - low))


def detect_nonsmoothness(
    compute_truth: Function,
    compute_model: Callable[[Array, Array], Array],
    prior: Prior,
    domain: Domain,
) -> Nonsmoothness | None:
    """Search the truth, and compute_model(x, w) at the prior's test points. None means smooth."""
    by_test_point: list[list[Breakpoint]] = []
    for w in prior.draw_test_points().T:
        if breakpoints := find_breakpoints(partial(_call_at, compute_model, w[:, None]), domain):
            by_test_point.append(breakpoints)
        if len(by_test_point) == _MAX_NONSMOOTH_TEST_COUNT:
            break
    found = [point for breakpoints in by_test_point for point in breakpoints]

    def count_matches(point: Breakpoint, others: list[Breakpoint]) -> int:
        return sum(abs(point.x - other.x) < 1e-6 * domain.scale for other in others)

    fixed = find_breakpoints(compute_truth, domain)
    moving = {point for point in found if count_matches(point, found) == 1}
    for point in found:
        if point not in moving and not count_matches(point, fixed):
            fixed.append(point)
    if not (fixed or moving):
        return None
    moving_count = max((len(moving.intersection(each)) for each in by_test_point), default=0)
    return Nonsmoothness(sorted(fixed), moving_count, any(point.is_jump for point in moving))


def find_breakpoints(function: Function, domain: Domain) -> list[Breakpoint]:
    """Return the largest kinks and jumps in the interior of `domain`."""
    v_low, v_high = domain.convert_to_v(np.array([domain.low, domain.high]))
    x = domain.convert_to_x(np.linspace(v_low, v_high, _GRID_SIZE + 2)[1:-1])
    peaks, magnitude = _compute_differences(function, x)
    breakpoints = []
    for _ in range(_MAX_CANDIDATE_COUNT):
        index = int(peaks.argmax())
        if not peaks[index] > _MIN_PEAK * magnitude:
            break
        center = index + _ORDER // 2
        spacing = x[center + 1] - x[center]
        if point := _refine_peak(function, domain, x[center], spacing, magnitude):
            breakpoints.append(point)
        peaks[max(index - _ORDER - 2, 0) : index + _ORDER + 3] = 0
    return breakpoints


def _refine_peak(
    function: Function, domain: Domain, center: float, spacing: float, magnitude: float
) -> Breakpoint | None:
    heights: list[float] = []
    min_spacing = math.ulp(max(abs(center), domain.scale / 4))
    while (spacing := spacing / _REFINEMENT_FACTOR) > min_spacing:
        x = center + spacing * _WINDOW
        x = x[(x > domain.low) & (x < domain.high)]
        peaks = _compute_differences(function, x)[0]
        background = max(np.quantile(peaks, 0.75), 1e-15 * magnitude)
        if not peaks.max() > _MIN_PEAK_RATIO * background:
            break
        center = x[peaks.argmax() + _ORDER // 2]
        heights.append(peaks.max())
    is_at_end = min(center - domain.low, domain.high - center) < 16 * spacing
    if len(heights) < _MIN_REFINEMENT_COUNT or is_at_end:
        return None
    is_jump = len(heights) > 2 * _MIN_REFINEMENT_COUNT and heights[-1] > heights[0] / 10
    return Breakpoint(float(center), bool(is_jump))


def _compute_differences(function: Function, x: Array) -> tuple[Array, float]:
    """Return the largest absolute difference over the outputs, and the largest finite value."""
    with np.errstate(all="ignore"):
        values = np.reshape(function(x[:, None]), (len(x), -1))
        differences = np.abs(np.diff(values, _ORDER, axis=0))
    magnitude = np.abs(values).max(where=np.isfinite(values), initial=0)
    return differences.max(axis=1, where=np.isfinite(differences), initial=0), magnitude


def _call_at(function: Callable[[Array, Array], Array], w: Array, x: Array) -> Array:
    return function(x, w)
