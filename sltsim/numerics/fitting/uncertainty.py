"""Standard errors and critical values for means over independent runs."""

import numpy as np
from scipy.special import stdtrit

from sltsim.numerics import Array


def compute_standard_error(values: Array) -> Array:
    """Return the standard error of the mean over the last axis: shape (..., count) to (...)."""
    return values.std(axis=-1, ddof=1) / np.sqrt(values.shape[-1])


def compute_critical_value(run_count: int, significance_level: float = 0.05) -> float:
    """Return the two-sided critical value of Student's t for a mean of `run_count` values."""
    return float(stdtrit(run_count - 1, 1 - significance_level / 2))
