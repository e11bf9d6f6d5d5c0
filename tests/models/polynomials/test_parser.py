"""The parser, against exact evaluation in Python."""

from fractions import Fraction

import pytest
from flint import fmpq

from sltsim.errors import ModelError
from sltsim.models.polynomials.parser import get_variable_names, parse_polynomials


def evaluate_text(text, constants=None, **point):
    (terms,) = parse_polynomials([text], constants or {})
    values = [fmpq(point[name]) for name in get_variable_names(terms[0])]
    return Fraction(str(sum(term(*values) for term in terms)))


@pytest.mark.parametrize(
    "text",
    [
        "2*x^2*y - (x + y)^2/4",
        "2*x**2*y-(x+y)**2/4",
        "2x²y − 0.25(x + y)²",
        " 2 x^{2} y\t- .25·(x+y)(x+y)\r\n",
        "-x^2/4 - 5e-1*x*y + -y^2/4 + 2*x^(1+1)*y^1*y^0",
    ],
)
def test_notations_agree(text):
    assert evaluate_text(text, x=3, y=5) == 2 * 9 * 5 - Fraction(64, 4)


def test_names_and_constants():
    assert evaluate_text("θ₁^2 + lambda*w_2", θ1=2, w_2=3, **{"lambda": 5}) == 19
    assert evaluate_text("x^(2k) + c", {"k": 2, "c": 0.1}, x=3) == Fraction(811, 10)


def test_thousands_of_terms():
    assert evaluate_text(" + ".join(["x^2"] * 5000), x=2) == 20_000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no variable"),
        ("x^2 +", "at the end"),
        ("(x + y", r"expected \)"),
        ("x^-2", "expected a number"),
        ("x^0.5", "non-negative integer"),
        ("x^y", "non-negative integer"),
        ("x^2^3", "expected an operator"),
        ("1/x", "divisor"),
        ("x/0", "divisor"),
        ("1/2x", "ambiguous"),
        ("0,5*x", "at ','"),
        ("(x^3y - xy^3)^2", "'xy' is ambiguous"),
        ("sin(x)^2", "no function sin"),
        ("__import__('os').getcwd()", "invalid"),
        ("x^1000000000", "the limit is 64"),
        ("(x^8)^9", "the limit is 64"),
        ("(a+b+c+d+e+f+g+h)^30", "20,000 terms"),
        ("(" * 99 + "x" + ")" * 99, "parentheses"),
        ("x*((9^64)^64)^64", "bits"),
        ("x+" * 200_000, "characters"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_text_names_the_cause(text, cause):
    with pytest.raises(ModelError, match=cause):
        parse_polynomials([text], {})
