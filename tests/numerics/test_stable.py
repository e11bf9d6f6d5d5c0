"""The stable expressions, against decimal arithmetic with 100 digits."""

from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sltsim.numerics import stable

# The error is largest at the series' threshold u: 2u³/5 from truncation, or ε/u from rounding.
RELATIVE_TOLERANCES = {np.float32: 2e-5, np.float64: 6e-11}
MAGNITUDES = st.floats(-17, 1.5).map(lambda exponent: 10**exponent)
ARGUMENTS = st.lists(MAGNITUDES | MAGNITUDES.map(lambda x: -x), min_size=1, max_size=6)
THRESHOLD_ARGUMENTS = [sign * x for x in (0, 4.99e-4, 5.01e-4, 0.0199, 0.0201) for sign in (1, -1)]
LOG_WEIGHTS = st.builds(
    np.add, st.lists(st.floats(-800, 0), min_size=1, max_size=6), st.floats(-1e5, 1e5)
)


def evaluate_exactly(function, values):
    """Apply `function` to an array of the exact decimal values of `values`."""
    with localcontext(prec=100):
        return np.array(function(np.array([Decimal(x) for x in values.tolist()])), dtype=float)


@pytest.mark.parametrize("dtype", RELATIVE_TOLERANCES)
@given(ARGUMENTS)
@example(THRESHOLD_ARGUMENTS)
def test_exp_remainder_has_small_relative_error(dtype, values):
    f = np.array(values, dtype)
    expected = evaluate_exactly(lambda f: np.exp(-f) - 1 + f, f)
    actual = stable.compute_exp_remainder(f)
    assert actual.dtype == dtype
    np.testing.assert_allclose(actual, expected, rtol=RELATIVE_TOLERANCES[dtype])


@pytest.mark.parametrize("dtype", RELATIVE_TOLERANCES)
@given(ARGUMENTS)
@example(THRESHOLD_ARGUMENTS)
def test_log_remainder_has_small_relative_error(dtype, values):
    u = np.maximum(values, 1e-6 - 1).astype(dtype)
    expected = evaluate_exactly(lambda u: [x - (1 + x).ln() for x in u], u)
    actual = stable.compute_log_remainder(u)
    assert actual.dtype == dtype
    np.testing.assert_allclose(actual, expected, rtol=RELATIVE_TOLERANCES[dtype])


@pytest.mark.parametrize("dtype", RELATIVE_TOLERANCES)
def test_exp_remainder_saturates_without_overflow(dtype):
    assert 1e15 < stable.compute_exp_remainder(np.array([-1e4], dtype))[0] < np.inf


@given(LOG_WEIGHTS)
def test_log_sum_exp_neither_overflows_nor_underflows(x):
    expected = evaluate_exactly(lambda x: np.exp(x).sum().ln(), x)
    np.testing.assert_allclose(stable.log_sum_exp(x), expected, rtol=1e-15, atol=1e-14)


@given(LOG_WEIGHTS)
def test_weights_and_their_ess_are_accurate(x):
    weights = stable.normalize_log_weights(x)
    expected = evaluate_exactly(lambda x: np.exp(x) / np.exp(x).sum(), x)
    np.testing.assert_allclose(weights, expected, rtol=1e-12, atol=1e-300)
    expected_ess = evaluate_exactly(lambda x: np.exp(x).sum() ** 2 / np.exp(2 * x).sum(), x)
    np.testing.assert_allclose(stable.compute_ess(weights), expected_ess, rtol=1e-12)
