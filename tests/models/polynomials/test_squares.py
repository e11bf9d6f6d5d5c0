"""The sum of squares equals the polynomial exactly, and evaluates to it."""

import math

import numpy as np
import pytest
from flint import fmpq

from sltsim.errors import ModelError
from sltsim.models.polynomials.parser import parse_polynomials
from sltsim.models.polynomials.potential import build_polynomial_potential
from sltsim.models.polynomials.squares import decompose_polynomial
from tests.polynomial_cases import PUBLISHED_CASES, draw_case, expand_polynomial

MOTZKIN = "x^4*y^2 + x^2*y^4 - 3*x^2*y^2 + 1"  # non-negative, but not a sum of squares


@pytest.mark.parametrize("text", [MOTZKIN, *(draw_case(seed).text for seed in range(24))], ids=len)
def test_decomposition_is_exact(text):
    (terms,) = parse_polynomials([text], {})
    products = (
        square.weight * math.prod(square.factors) ** 2 * math.prod(square.remainders)
        for square in decompose_polynomial(terms)
    )
    assert sum(products) == sum(terms)

    model = build_polynomial_potential(text, {})
    w = np.random.default_rng(0).integers(-99, 99, (model.prior.dimension, 6))
    expected = np.array([float(sum(terms)(*(fmpq(int(v), 100) for v in row))) for row in w.T])
    K, r = model.compute_divergence(w / 100)
    np.testing.assert_allclose(K / K.sum(), expected / expected.sum(), rtol=1e-9)
    np.testing.assert_allclose((r**2).sum(axis=0) / 2, K)


def test_expanded_polynomials_reach_the_same_t():
    for case in PUBLISHED_CASES:
        factored, expanded = (
            build_polynomial_potential(text, {})
            for text in (case.text, expand_polynomial(case.text))
        )
        assert expanded.largest_n == factored.largest_n >= 1e24


@pytest.mark.parametrize(
    ("polynomial", "cause"),
    [
        ("x^2 - y^2", "K is negative at x="),
        ("-x^2", "K is negative"),
        ("x^2 + y^3", "K is negative"),
        ("x^2*(y^2 - 0.0001)", "K is negative"),
        ("x^2 + 1e-30", "no zero"),
        ("(x - 2)^2", "no zero"),
        (["x", "x - 1"], "no zero"),
        ("x - x", "constant"),
        ("1e300*x^2", "limits"),
    ],
)
def test_invalid_potential_names_the_cause(polynomial, cause):
    with pytest.raises(ModelError, match=cause):
        build_polynomial_potential(polynomial, {})
