"""A quick subset of `benchmarks.adversarial`, with the method `rlct`, and its scoring."""

from fractions import Fraction

import numpy as np
import pytest

from benchmarks.adversarial.development import CASES
from benchmarks.adversarial.monomial_sums import compute_newton_rlct
from benchmarks.adversarial.scoring import score_case


@pytest.fixture(scope="module")
def cache_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("adversarial")


@pytest.mark.parametrize("name", ["relu", "fractional_power", "float32_tanh", "float32_line"])
@pytest.mark.slow
def test_no_verdict_is_wrong(name, cache_directory):
    score = score_case(CASES[name], "rlct", cache_directory)
    assert (score["rejected"], score["false"]) == (0, 0)
    assert score["low"] <= CASES[name].rlct <= score["high"]


def test_both_kinds_of_wrong_verdict_are_counted(cache_directory):
    mislabeled = CASES["fractional_power"]._replace(rlct=Fraction(1, 2))
    score = score_case(mislabeled, "rlct", cache_directory)
    assert (score["verdict"], score["rejected"]) == ("rejected", 1)
    assert score["false"] >= 1


@pytest.mark.parametrize(
    ("exponents", "expected"),
    [
        ([[2, 3]], "1/6"),
        ([[3, 0], [1, 2]], "1/3"),
        ([[4, 0], [2, 1], [1, 3], [0, 4]], "5/16"),
        ([[1, 1, 0], [0, 1, 1], [1, 0, 1]], "3/4"),
    ],
)
def test_newton_polyhedron_gives_known_values(exponents, expected):
    assert compute_newton_rlct(np.array(exponents)) == Fraction(expected)
