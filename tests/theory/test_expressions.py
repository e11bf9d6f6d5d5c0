"""The formula parser."""

import itertools
import math
import operator
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sltsim.errors import InputError
from sltsim.theory.expressions import evaluate_expression, uses_variable

OPERATIONS = {
    "({} + {})": operator.add,
    "({}−{})": operator.sub,
    "{} * {}": operator.mul,
    "min({}, {})": min,
    "max({}, {})": max,
}
TOKENS = "H x 0 2 1e308 .5 + - * / // % ^ ( ) , min floor sqrt [ ] < ~ True if else or not".split()


def test_operators_and_functions_have_their_standard_meaning():
    assert evaluate_expression("min((H+1)/4, 9) + floor(sqrt(H)) - 2^-1", {"H": 5}) == 3
    assert evaluate_expression("-2^2 + 2^3^2 + 7 // 2 + 7 % 4", {}) == 514


@pytest.mark.parametrize(
    "formula",
    ["__import__('os')", "H.real", "[1][0]", "1/0", "9**9**9", "(" * 400, "~" + "-" * 490 + "1"],
    ids=lambda formula: formula[:16],
)
def test_anything_but_finite_arithmetic_is_rejected(formula):
    with pytest.raises(InputError):
        evaluate_expression(formula, {"H": 5})


@pytest.mark.parametrize(
    "formula",
    [
        "1/r if r else H",
        "1 if H > r else 2 if H == r else 3",
        "1 if 0 < r <= 2/r < H else 2",
        "1 if r != 0 and H/r >= 2 or not H % 2 else 2",
        "(H > r)/2 + (r or 5)",
        "max(H if H < 2 else -H, r)",
    ],
)
def test_conditionals_agree_with_python(formula):
    for H, r in itertools.product(range(4), repeat=2):
        assert evaluate_expression(formula, {"H": H, "r": r}) == eval(formula, {"H": H, "r": r})


def test_comparisons_ignore_rounding_error():
    assert evaluate_expression("1 if 3*alpha ≤ 0.3 else 2", {"alpha": 0.1}) == 1


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("1 if H > 0 else typo", "'typo' is not a number"),
        ("1 if H > 0 or H.real else 2", "'H.real' is not allowed"),
        ("1 if H in (1, 2) else 2", "is not allowed"),
        ("1 if H = 5 else 2", "is not a formula"),
        ("H <= 5/2", "is a condition, not a number"),
    ],
)
def test_invalid_conditional_is_rejected_even_in_a_skipped_branch(formula, message):
    with pytest.raises(InputError, match=message):
        evaluate_expression(formula, {"H": 5})


def test_longest_formula_does_not_exceed_the_recursion_limit():
    assert evaluate_expression("-" * 498 + "1", {}) == 1


def test_variables_are_matched_by_whole_name():
    assert uses_variable("1 / beta", "beta")
    assert not uses_variable("1 / beta0", "beta")


def combine_formulas(template, left, right):
    return template.format(left[0], right[0]), OPERATIONS[template](left[1], right[1])


@given(
    st.recursive(
        st.just(("H", 5)) | st.integers(-9, 9).map(lambda k: (f"{k}/4", Fraction(k, 4))),
        lambda inner: st.builds(combine_formulas, st.sampled_from(list(OPERATIONS)), inner, inner),
        max_leaves=8,
    )
)
def test_value_equals_exact_rational_arithmetic(example):
    formula, expected = example
    assert evaluate_expression(formula, {"H": 5}) == expected


@given(st.lists(st.sampled_from(TOKENS), max_size=7).map(" ".join))
def test_any_token_sequence_gives_a_finite_value_or_a_one_line_error(formula):
    try:
        assert math.isfinite(evaluate_expression(formula, {"H": 5}))
    except InputError as error:
        assert "\n" not in str(error)
