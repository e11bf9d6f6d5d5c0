"""The held-out set: models that were written after the checks, and that no fix was tuned on."""

import numpy as np
from scipy import stats

from benchmarks.adversarial.case import NORMAL, UNIFORM, CaseSet
from benchmarks.adversarial.monomial_sums import draw_monomial_sum
from sltsim import Regression

CASES = CaseSet()
_ORIGIN = {"a": 0, "b": 0}
_NORMAL_PAIR, _UNIFORM_PAIR = dict.fromkeys("ab", NORMAL), dict.fromkeys("ab", UNIFORM)


@CASES.register_factory("kinks", "1/2")
def build_canceling_kinks():
    """The mean is ±(a − b) except between a and b, where it is smaller, so K ≍ (a − b)²."""
    return Regression(lambda x, a, b: abs(x - a) - abs(x - b), _UNIFORM_PAIR, _ORIGIN)


@CASES.register_factory("kinks", "1/5")
def build_squared_relu():
    """K = a²(1 − b)⁵/20."""
    return Regression(lambda x, a, b: a * np.maximum(x - b, 0) ** 2, _UNIFORM_PAIR, _ORIGIN)


@CASES.register_factory("steps", "5/12")
def build_fixed_step():
    """K ≍ a⁴ + b⁶."""
    return Regression(lambda x, a, b: np.where(x > 0.3, a**2, b**3), _NORMAL_PAIR, _ORIGIN)


@CASES.register_factory("steps", "1")
def build_moving_sign():
    """K = |b − ¼|."""
    return Regression(lambda x, b: np.sign(x - b), {"b": UNIFORM}, {"b": 0.25})


@CASES.register_factory("several zeros", "1/2")
def build_two_double_roots():
    """K ≍ (a − 4)⁴ + (b + 4)⁴ near (4, −4); the other three zeros have λ = ¾, ¾ and 1."""
    return Regression(
        lambda x, a, b: (a * (a - 4) ** 2 + b * (b + 4) ** 2 * x) / 16, _NORMAL_PAIR, _ORIGIN
    )


@CASES.register_factory("several zeros", "1/6")
def build_periodic_roots():
    """K ≍ (a − π)⁶ near π, likewise at its odd multiples, and a² near the true value."""
    return Regression(lambda x, a: np.sin(a) * (1 + np.cos(a)) * x, {"a": NORMAL}, {"a": 0})


@CASES.register_factory("boundary", "1/4")
def build_unbounded_prior_density():
    """K ≍ a²b², under a prior ∝ a^(−1/2)."""
    return Regression(lambda x, a, b: a * b * x, {"a": stats.beta(0.5, 1), "b": NORMAL}, _ORIGIN)


@CASES.register_factory("boundary", "1")
def build_nonnegative_sum():
    """K ≍ (a + b)² ≍ a² + b² for a, b ≥ 0."""
    return Regression(lambda x, a, b: (a + b) * x, dict.fromkeys("ab", stats.expon()), _ORIGIN)


@CASES.register_factory("scales", "1")
def build_small_noise():
    """K ≍ a²b² + c²."""
    prior, truth = dict.fromkeys("abc", NORMAL), dict.fromkeys("abc", 0)
    return Regression(lambda x, a, b, c: a * b + c * x, prior, truth, noise=1e-6)


@CASES.register_factory("scales", "3/4")
def build_mixed_units():
    """K ≍ (a − 10⁶)² + b⁴."""
    prior = {"a": stats.norm(1e6, 1), "b": stats.norm(0, 1e-6)}
    return Regression(lambda x, a, b: a * x + (1e6 * b) ** 2, prior, {"a": 1e6, "b": 0})


@CASES.register_factory("weak directions", "3/2")
def build_weak_curvature():
    """The coefficients of 1, x and x² are independent linear forms, so K ≍ a² + b² + c²."""

    def compute_mean(x, a, b, c):
        return a + b + c + (a - b) * x + 1e-9 * (a + b - 2 * c) * x**2

    return Regression(compute_mean, dict.fromkeys("abc", NORMAL), dict.fromkeys("abc", 0))


@CASES.register_factory("λ = 0", "0")
def build_quantized_slope():
    """K = 0 for all 0 ≤ a < 1 and |b| ≤ 1."""
    return Regression(
        lambda x, a, b: np.floor(a) * x + np.maximum(abs(b) - 1, 0),
        _NORMAL_PAIR,
        {"a": 0.5, "b": 0},
    )


@CASES.register_factory("float32", "3/4")
def build_float32_arithmetic():
    """K ≍ a⁴ + (b − ½)²."""

    def compute_mean(x, a, b):
        x, a, b = (value.astype(np.float32) for value in (x, a, b))
        return a**2 * x + b

    return Regression(compute_mean, _NORMAL_PAIR, {"a": 0, "b": 0.5})


for _seed in range(4, 6):
    CASES.add_case(draw_monomial_sum(_seed))
