"""The formulas of the built-in families against published values and bounds."""

import itertools
from fractions import Fraction

import pytest

from sltsim.theory.closed_forms import compute_reduced_rank_rlct
from sltsim.theory.families import compute_family_invariants, cp_tensor

TREE = "1-6,2-6,6-7,7-8,3-7,4-8,5-8"
# The argument names, and then the arguments, λ and m of each case. An m of None is not compared.
EXACT_VALUES = {
    "deep_linear": (
        "widths r",
        [
            ("1-1-1", 0, "1/2", 2),
            ("2-2-3", 0, "2", 2),
            ("2-2-2-2-2", 0, "3/2", 5),
            ([3, 3, 3, 3], 0, "3", 1),
            ("7-7-8-9-12-13", 0, "39/2", 3),
            ("4-4-4-4", 1, "13/2", 1),
            ("6-5-4-5-6", 2, "25/2", 1),
            ("2-2-2", 0, "3/2", 1),
            ("2-2-2", 1, "2", 2),
            ("3-4", 2, "6", 1),
        ],
    ),
    "lda": (
        "M N H r",
        [
            (4, 3, 2, 2, "7/2", 1),
            (4, 4, 3, 2, "5", 2),
            (4, 4, 4, 2, "11/2", 1),
            (10, 5, 3, 2, "12", 1),
            (10, 5, 4, 2, "27/2", 1),
        ],
    ),
    "nmf": (
        "M N H r",
        [
            (3, 4, 2, 0, "3", None),
            (4, 4, 1, 1, "7/2", 1),
            (4, 4, 2, 2, "6", 1),
            (2, 2, 2, 1, "2", 2),
        ],
    ),
    "factor_analysis": (
        "p k r",
        [
            (6, k, r, rlct, 1)
            for k, row in enumerate(["9/2 6", "6 29/4 17/2", "15/2 17/2 19/2 21/2"], 1)
            for r, rlct in enumerate(row.split())
        ],
    ),
    "latent_forest": (
        "edges true_edges",
        [
            (TREE, TREE, "6", 1),
            (TREE, "7-8,3-7,4-8,5-8", "19/4", 1),
            (TREE, [[1, 6], [6, 7], [7, 8], [5, 8]], "9/2", 1),
            ("1-6,6-7,7-8,5-8", [], "3", 4),
            ("1-6,2-6,7-8,3-7,4-8", "1-6,2-6", "7/2", 3),
        ],
    ),
    "tanh_network": (
        "H",
        [(1, "1/2", 2), (2, "2/3", 1), (3, "5/6", 1), (4, "1", 2), (8, "7/5", 1), (9, "3/2", 2)],
    ),
    "vandermonde": (
        "M N H Q",
        [
            (1, 1, 2, 1, "3/4", 1),
            (1, 1, 3, 1, "1", 2),
            (1, 1, 4, 1, "7/6", 1),
            (2, 2, 2, 2, "5/3", None),
            (2, 2, 3, 2, "7/3", None),
        ],
    ),
    "latent_class": (
        "features states r dependent",
        [
            (2, 2, 2, None, "3/2", 1),
            (2, 2, 1, None, "3/2", 3),
            (3, 2, 2, None, "7/2", 1),
            (3, 2, 2, 2, "5/2", 1),
            (3, 2, 1, None, "2", 1),
            (None, "3x3", 2, None, "7/2", 1),
            (2, 3, 1, None, "5/2", 1),
        ],
    ),
    "multinomial_mixture": (
        "L alpha",
        [
            (2, 1, "3/4", 1),
            (2, 0.5, "3/4", 2),
            (3, 1, "3/2", 2),
            (3, 0.5, "5/4", 1),
            (4, 1, "2", 1),
        ],
    ),
    "attention": ("tokens embedding", [(2, 1, "1/2", 1), (3, 2, "2", 2)]),
}


@pytest.mark.parametrize(
    ("name", "case"), [(name, case) for name, (_, cases) in EXACT_VALUES.items() for case in cases]
)
def test_exact_value(name, case):
    *values, rlct, m = case
    arguments = dict(zip(EXACT_VALUES[name][0].split(), values, strict=True))
    invariants = compute_family_invariants(name, arguments)
    assert isinstance(invariants.rlct, Fraction)
    assert (invariants.rlct, m and invariants.multiplicity) == (Fraction(rlct), m)


@pytest.mark.parametrize(
    ("name", "arguments", "rlct_min", "rlct_max"),
    [
        ("nmf", {"M": 2, "N": 2, "H": 2, "r": 1}, 2, 5 / 2),
        ("nmf", {"M": 4, "N": 4, "H": 2, "r": 1, "alpha_U": 0.25, "alpha_V": 0.75}, None, 4),
        ("cp_tensor", {"shape": "3x3x3", "H": 4, "r": 2}, None, 10),
        ("normal_mixture", {"H": 2, "r": 1}, None, 3 / 2),
        ("normal_mixture", {"H": 3, "r": 2}, None, 3),
        ("latent_class", {"features": 4, "H": 3, "r": 2}, None, 5),
        ("latent_class", {"states": [2, 4], "H": 2, "r": 1}, None, 5 / 2),
        ("multinomial_mixture", {"L": 2, "H": 3}, None, 1),
        ("vandermonde", {"M": 2, "N": 3, "H": 5}, None, 5),
    ],
)
def test_bounds(name, arguments, rlct_min, rlct_max):
    invariants = compute_family_invariants(name, arguments)
    assert (invariants.rlct_min, invariants.rlct_max) == (rlct_min, rlct_max)


@pytest.mark.parametrize(("n", "H", "r", "expected"), [(2, 2, 1, 3), (3, 3, 1, 6.5), (3, 4, 2, 11)])
def test_published_bound_for_tensors(n, H, r, expected):
    assert cp_tensor.compute_published_bound([n] * 3, H, r) == expected


def test_two_layers_reproduce_the_four_cases_of_aoyagi_and_watanabe():
    for M, N, H in itertools.product(range(1, 8), repeat=3):
        for r in range(min(M, N, H) + 1):
            if M + H < N + r:
                expected = (H * M - H * r + N * r) / 2, 1
            elif N + H < M + r:
                expected = (H * N - H * r + M * r) / 2, 1
            elif M + N < H + r:
                expected = M * N / 2, 1
            else:
                e = (M + N + H + r) % 2
                expected = (2 * (H + r) * (M + N) - (M - N) ** 2 - (H + r) ** 2 + e) / 8, 1 + e
            assert compute_reduced_rank_rlct(M, N, H, r) == expected
