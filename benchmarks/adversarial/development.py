"""The development set: the models against which sltsim's checks were debugged."""

import numpy as np
from scipy import stats

from benchmarks.adversarial.case import NORMAL, UNIFORM, UNIT_INTERVAL, CaseSet
from benchmarks.adversarial.monomial_sums import draw_monomial_sum
from sltsim import Density, Regression

CASES = CaseSet()
_ORIGIN = {"a": 0, "b": 0}
_NORMAL_PAIR, _UNIFORM_PAIR = dict.fromkeys("ab", NORMAL), dict.fromkeys("ab", UNIFORM)


@CASES.register_factory("kinks", "1/3")
def build_relu():
    """K = a²(1 − b)³/12."""
    return Regression(lambda x, a, b: a * np.maximum(x - b, 0), _UNIFORM_PAIR, _ORIGIN)


@CASES.register_factory("kinks", "1")
def build_active_relu():
    """The derivatives max(x, 0) and −[x > 0]/2 are independent, so K ≍ (a − ½)² + b²."""
    return Regression(lambda x, a, b: a * np.maximum(x - b, 0), _UNIFORM_PAIR, {"a": 0.5, "b": 0})


@CASES.register_factory("kinks", "7/12")
def build_fractional_power():
    """K ≍ a⁴ + |b|³."""
    return Regression(lambda x, a, b: a**2 + abs(b) ** 1.5 * x, _UNIFORM_PAIR, _ORIGIN)


@CASES.register_factory("kinks", "1/2")
def build_laplace_location():
    """K = |a| + exp(−|a|) − 1 ≍ a²."""
    return Density(lambda x, a: -abs(x - a) - np.log(2), prior={"a": NORMAL}, truth={"a": 0})


@CASES.register_factory("steps", "3/2")
def build_change_point():
    """K ≍ (a − 1)² + |b|."""
    prior = {"a": stats.uniform(0, 2), "b": UNIFORM}
    return Regression(lambda x, a, b: a * (x > b), prior, {"a": 1, "b": 0})


@CASES.register_factory("steps", "1/2")
def build_absent_step():
    """K = a²(1 − b)/4."""
    return Regression(lambda x, a, b: a * (x > b), _UNIFORM_PAIR, _ORIGIN)


@CASES.register_factory("several zeros", "1/4")
def build_double_root_in_tail():
    """K ≍ (a − 5)⁴ near a = 5, and a² near the true value."""
    return Regression(lambda x, a: a * (a - 5) ** 2 * x / 25, {"a": NORMAL}, {"a": 0})


@CASES.register_factory("several zeros", "1/4")
def build_truth_in_tail():
    """K ≍ (a − 5)⁴ near the true value, and a² near a = 0."""
    return Regression(lambda x, a: a * (a - 5) ** 2 * x / 25, {"a": NORMAL}, {"a": 5})


@CASES.register_factory("several zeros", "1/2")
def build_point_and_line():
    """K ≍ (a − ½)²(a² + b²): the local λ is 1 at the true value, and ½ on the line a = ½."""
    return Regression(lambda x, a, b: (a - 0.5) * (a + b * x), _UNIFORM_PAIR, _ORIGIN)


@CASES.register_factory("boundary", "3/4")
def build_corner():
    """K ≍ a² + b⁴ on [0, 1]²."""
    return Regression(lambda x, a, b: a * x + b**2, dict.fromkeys("ab", UNIT_INTERVAL), _ORIGIN)


@CASES.register_factory("boundary", "3/2")
def build_vanishing_prior():
    """K ≍ a², under a prior ∝ a² near 0."""
    return Regression(lambda x, a: a * x, {"a": stats.gamma(3)}, {"a": 0})


@CASES.register_factory("boundary", "1/2")
def build_empty_component():
    """The density differs from the truth by a·(Bin(3, p) − Bin(3, ½)), so K ≍ a²(p − ½)²."""

    def compute_log_density(x, a, p):
        coefficient = np.where((x == 0) | (x == 3), 1, 3)
        return np.log(coefficient * ((1 - a) / 8 + a * p**x * (1 - p) ** (3 - x)))

    prior = dict.fromkeys("ap", UNIT_INTERVAL)
    return Density(compute_log_density, support=range(4), prior=prior, truth={"a": 0, "p": 0.5})


@CASES.register_factory("scales", "1/2")
def build_wide_tanh():
    """K ≍ a²b² near the origin, a² elsewhere on a = 0, and b² elsewhere on b = 0."""
    prior = dict.fromkeys("ab", stats.norm(0, 1e6))
    return Regression(lambda x, a, b: a * np.tanh(b * x), prior, _ORIGIN)


@CASES.register_factory("scales", "1/2")
def build_narrow_tanh():
    """K ≍ a²b²."""
    prior = dict.fromkeys("ab", stats.norm(0, 1e-6))
    return Regression(lambda x, a, b: a * np.tanh(b * x), prior, _ORIGIN)


@CASES.register_factory("scales", "3/4")
def build_large_inputs():
    """K = (10¹²a² + b⁴)/2."""
    inputs = stats.norm(0, 1e6)
    return Regression(lambda x, a, b: a * x + b**2, _NORMAL_PAIR, _ORIGIN, inputs=inputs)


@CASES.register_factory("weak directions", "1")
def build_weak_slope():
    """K ≍ a² + b²."""
    return Regression(lambda x, a, b: a + 1e-4 * b * x, _NORMAL_PAIR, _ORIGIN)


@CASES.register_factory("weak directions", "1")
def build_weak_difference():
    """K ≍ (a + b)² + (a − b)²."""
    return Regression(lambda x, a, b: a + b + 1e-6 * (a - b) * x, _NORMAL_PAIR, _ORIGIN)


@CASES.register_factory("weak directions", "1")
def build_very_weak_difference():
    """K ≍ (a + b)² + (a − b)², where the second term acts only beyond n = 10²⁸."""
    return Regression(lambda x, a, b: a + b + 1e-14 * (a - b) * x, _NORMAL_PAIR, _ORIGIN)


@CASES.register_factory("λ = 0", "0")
def build_clipped_slope():
    """K = 0 for all a ≤ 0."""
    return Regression(lambda x, a: np.maximum(a, 0) * x, {"a": UNIFORM}, {"a": -0.5})


@CASES.register_factory("λ = 0", "0")
def build_dead_relu():
    """K = 0 for all b ≥ 1."""
    return Regression(lambda x, a, b: a * np.maximum(x - b, 0), _NORMAL_PAIR, _ORIGIN)


@CASES.register_factory("float32", "1/2")
def build_float32_tanh():
    """K ≍ a²b²."""
    return Regression(
        lambda x, a, b: (a * np.tanh(b * x) + 1).astype(np.float32), _NORMAL_PAIR, _ORIGIN
    )


@CASES.register_factory("float32", "1")
def build_float32_line():
    """K ≍ (a − 0.3)² + (b − 0.7)²."""
    truth = {"a": 0.3, "b": 0.7}
    return Regression(lambda x, a, b: (a * x + b).astype(np.float32), _NORMAL_PAIR, truth)


@CASES.register_factory("interface", "2")
def build_cubic():
    """The model is linear in four identifiable coefficients, which two nodes cannot resolve."""
    prior = {"w": stats.multivariate_normal(np.zeros(4), (np.eye(4) + 1) / 2)}
    return Regression(
        lambda x, w: (w * x[..., None] ** np.arange(4)).sum(axis=-1), prior, {"w": np.zeros(4)}
    )


@CASES.register_factory("interface", "3/4")
def build_in_place_update():
    """K ≍ a² + b⁴, since x − 1 and 1 are independent."""

    def compute_mean(x, a, b):
        x -= 1
        return a * x + b**2

    prior = {"a": stats.Normal(), "b": stats.truncate(stats.Normal(), -1, 2)}
    return Regression(compute_mean, prior, _ORIGIN)


for _seed in range(4):
    CASES.add_case(draw_monomial_sum(_seed))
