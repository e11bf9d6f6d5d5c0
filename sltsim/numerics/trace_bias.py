"""A test for sampler bias in independent tempered runs, which does not use autocorrelation.

Exact sampling satisfies t·E[K] = −d log Z/d log t. SMC estimates Z without bias, so its log Z is
low by half its variance. Over the second half of the runs in log t, the test fails if

- the variance of log Z grows too fast for that correction to hold, as it does when runs are stuck
  in different strata of the zero set of K; or
- the mean of t·E[K] differs significantly from the corrected slope of log Z.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from sltsim.numerics import Array

MIN_DIAGNOSED_T = 1e7  # a shorter run gives no verdict
_MIN_RUN_COUNT = 8
_MAX_VARIANCE_RATE = 0.3  # per e-fold of t; a sound sampler with 32 particles has up to 0.07
_SIGNIFICANCE_LEVEL = 2e-4
_NEGLIGIBLE_DISCREPANCY = 0.005  # relative to max(t·E[K], 1)


class TemperingRuns(NamedTuple):
    """`t` has shape (stages,), and the others (runs, stages)."""

    t: Array
    t_E_K: Array
    log_Z: Array

    def select_late_stages(self) -> "TemperingRuns":
        """Return the second half in log t of the stages that are finite in every run."""
        is_finite = np.isfinite(self.t_E_K + self.log_Z).all(axis=0)
        is_late = is_finite & (self.t >= np.sqrt(self.t[is_finite].max(initial=1)))
        return TemperingRuns(*(values[..., is_late] for values in self))


def diagnose_bias(runs: TemperingRuns) -> str | None:
    """Return the evidence of bias, or None if the test passes or the runs are too few or short."""
    t, t_E_K, log_Z = runs.select_late_stages()
    run_count = len(log_Z)
    if run_count < _MIN_RUN_COUNT or len(t) < 2 or t[-1] < MIN_DIAGNOSED_T:
        return None
    span = np.log(t[-1] / t[0])
    slopes, means = (log_Z[:, 0] - log_Z[:, -1]) / span, np.trapezoid(t_E_K, np.log(t)) / span
    variance_rate = slopes.var(ddof=1) * span
    if variance_rate > _MAX_VARIANCE_RATE:
        return (
            f"the variance of log Z grows by {variance_rate:.2g} per e-fold of t "
            f"and the limit is {_MAX_VARIANCE_RATE}"
        )
    corrected_slope = slopes.mean() - variance_rate / 2
    se = np.sqrt((slopes - means).var(ddof=1) / run_count + variance_rate**2 / 2 / (run_count - 1))
    margin = stdtrit(run_count - 1, 1 - _SIGNIFICANCE_LEVEL / 2) * se
    if abs(means.mean() - corrected_slope) > margin + _NEGLIGIBLE_DISCREPANCY * max(
        means.mean(), 1
    ):
        return f"t·E[K] is {means.mean():.3f} but the slope of −log Z is {corrected_slope:.3f}"
    return None
