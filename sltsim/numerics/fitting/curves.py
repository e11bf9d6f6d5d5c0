"""The input and the output of an extrapolation."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sltsim.numerics import Array
from sltsim.numerics.fitting.uncertainty import compute_standard_error

_STAGES_PER_POINT, _MIN_STAGE_T = 2, 16


class FitError(Exception):
    """No limit can be estimated. The message names the cause and the setting to change."""


@dataclass(frozen=True)
class Curve:
    """A quantity as a function of n, in each independent run. Indexing selects points.

    Attributes
    ----------
    n : ndarray of shape (point_count,)
        Increasing sample sizes.
    values : ndarray of shape (run_count, point_count)
        The quantity. Errors are correlated within a row and independent between rows.
    prior_K : float
        The scale of K under the prior. The posterior is close to the prior for n < 1/prior_K.
    pole_free_from : float
        An n above which the curve is known to have no pole.
    allows_power_law : bool
        Whether the curve may converge as a power of n.
    has_high_orders : bool
        Whether K may vanish to high orders, which give large shifts and nearly equal exponents.
    max_transient : float
        How far from its limit, relatively, a window may start if only power laws fit it.
    """

    n: Array
    values: Array
    prior_K: float = 1.0
    pole_free_from: float = np.inf
    allows_power_law: bool = True
    has_high_orders: bool = False
    max_transient: float = np.inf

    def __getitem__(self, points: slice | Array) -> Self:
        return replace(self, n=self.n[points], values=self.values[:, points])

    def average_stages(self, min_n: float = _MIN_STAGE_T) -> Self:
        """Return the means of adjacent SMC stages from `min_n` on, since they are correlated."""
        point_count = int((self.n >= min_n).sum()) // _STAGES_PER_POINT
        stages = self[len(self.n) - point_count * _STAGES_PER_POINT :]
        n = np.exp(np.log(stages.n).reshape(point_count, _STAGES_PER_POINT).mean(axis=1))
        values = stages.values.reshape(len(stages.values), point_count, _STAGES_PER_POINT)
        return replace(self, n=n, values=values.mean(axis=2))


@dataclass(frozen=True)
class LimitFit:
    """An extrapolated limit.

    Attributes
    ----------
    run_estimates : ndarray of shape (run_count,)
        The limit in each independent run.
    low, high : float
        The 95% interval, which includes the uncertainty of the regression model.
    n, fitted_values : ndarray of shape (point_count,)
        The sample sizes in the fit window, and the fitted curve at them.
    power_law_interval : tuple of float or None
        The interval under the regression models that converge as a power of n, if any fits.
    """

    run_estimates: Array
    low: float
    high: float
    n: Array
    fitted_values: Array
    power_law_interval: tuple[float, float] | None = None

    @property
    def estimate(self) -> float:
        """The mean over runs."""
        return float(self.run_estimates.mean())

    @property
    def se(self) -> float:
        """The standard error of `estimate`, from the variation between runs only."""
        return float(compute_standard_error(self.run_estimates))

    @property
    def half_width(self) -> float:
        """Half the length of the interval."""
        return (self.high - self.low) / 2

    def measure_distances(self, value: float) -> tuple[float, float]:
        """Return the distances from `value` to the interval's nearest and farthest points."""
        return max(self.low - value, value - self.high, 0), max(self.high - value, value - self.low)

    def widen_interval(self, margin: float) -> Self:
        """Return a copy whose interval extends `margin` further on each side."""
        return replace(self, low=self.low - margin, high=self.high + margin)
