"""Extrapolation of curves whose limits are known."""

import numpy as np
import pytest

from sltsim.analysis.estimation.simple_fractions import find_simple_fractions
from sltsim.numerics.fitting.curves import Curve, FitError
from sltsim.numerics.fitting.extrapolation import extrapolate_limit
from tests import oracle

N = np.array([1e2, 1e3, *10.0 ** np.arange(4, 31, 2)])


def create_noisy_curve(values, seed, noise=0.01):
    return Curve(N, values + noise * np.random.default_rng(seed).standard_normal((16, len(N))))


@pytest.mark.parametrize(("d", "noise"), [(1, 0.01), (2, 0.01), (5, 0.01), (4, 0.002), (6, 0.002)])
def test_interval_covers_lambda_on_exact_curves(d, noise):
    """At the lower noise level, the truncation error dominates."""
    exact = np.array([oracle.compute_product_values(d, 1, n, 1)["lambda_n"] for n in N])
    fits = [extrapolate_limit(create_noisy_curve(exact, seed, noise)) for seed in range(40)]
    assert sum(fit.low <= 0.5 <= fit.high for fit in fits) >= 35
    assert np.median([fit.high - fit.low for fit in fits]) < 0.06


def test_curve_with_a_late_increase_has_no_limit():
    with pytest.raises(FitError):
        extrapolate_limit(create_noisy_curve(0.5 + 0.5 / (1 + (1e28 / N) ** 0.5), 0))


def test_simple_fractions_are_ordered_by_denominator():
    fractions = find_simple_fractions(0.66, 0.76)
    assert list(map(str, fractions)) == ["2/3", "3/4", "5/7", "7/10", "8/11"]
