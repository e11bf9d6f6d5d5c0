"""The search for formulas, on simulated intervals."""

import numpy as np
import pytest

from sltsim.analysis.formulas.terms import build_terms
from sltsim.analysis.formulas.validation import find_validated_formulas
from tests.analysis.formula_sweeps import (
    SWEEPS,
    build_grid,
    evaluate_at_points,
    find_from_noisy_values,
)


@pytest.mark.parametrize(("expected_formula", "points"), SWEEPS.values(), ids=SWEEPS)
def test_true_formula_is_recovered(expected_formula, points):
    values = evaluate_at_points(expected_formula, points)
    rows = find_from_noisy_values(points, values, np.random.default_rng(0))
    assert [row.complexity for row in rows] == sorted(row.complexity for row in rows)
    for row in rows:
        assert evaluate_at_points(row.formula, points) == pytest.approx(values)
    distant_points = [{name: 3 * x + 7 for name, x in point.items()} for point in points]
    assert evaluate_at_points(rows[0].formula, distant_points) == pytest.approx(
        evaluate_at_points(expected_formula, distant_points)
    )


@pytest.mark.parametrize("sweep_name", ["g/2", "factor analysis, p = 6", "parity"])
def test_shuffled_values_give_no_formula(sweep_name):
    formula, points = SWEEPS[sweep_name]
    values, rng = evaluate_at_points(formula, points), np.random.default_rng(0)
    assert not any(find_from_noisy_values(points, rng.permutation(values), rng) for _ in range(8))


@pytest.mark.parametrize("function", [np.sqrt, np.log1p, lambda H: 0.37 + 0.23 * H])
def test_smooth_curve_gives_no_formula(function):
    H = np.arange(1, 9)
    assert not find_from_noisy_values(build_grid(H=H), function(H), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("H", "values", "half_width"),
    [
        pytest.param([2, 3, 4], [0.75, 1, 1.25], 0.01, id="too few points"),
        pytest.param([2, 3, 4] * 3, [0.75, 1, 1.25] * 3, 0.01, id="repeated points"),
        pytest.param(range(2, 8), np.arange(3, 9) / 4, 0.3, id="wide intervals"),
        pytest.param(range(2, 8), [1] * 6, 0.2, id="wide intervals around a constant"),
        pytest.param(range(2, 8), [5 / 12] * 6, 0.01, id="2/5, 3/7 or 5/12"),
        pytest.param(range(2, 12), [*np.arange(3, 12) / 4, 2.75], 0.01, id="held-out mismatch"),
        pytest.param(range(2, 8), [np.nan] * 6, 0.01, id="no estimate"),
    ],
)
def test_undecided_sweep_gives_no_formula(H, values, half_width):
    values = np.array(values)
    assert not find_validated_formulas({"H": np.array(H)}, values - half_width, values + half_width)


def test_failed_estimates_are_skipped_and_order_is_irrelevant():
    H = np.array([7, 2, 9, 4, 3, 8, 5])
    values = np.where(H == 4, np.nan, (9 - H) / 4)
    (row,) = find_validated_formulas({"H": H}, values - 0.01, values + 0.01)
    assert (row.formula, row.search_point_count + row.held_out_point_count) == ("(9 - H)/4", 6)


def test_every_term_evaluates_to_its_values():
    points = build_grid(a=[-3, 0, 2], b=[1, 4, 5], c=[-0.5, 1 / 3, 1.5])[::2]
    arguments = {name: np.array([point[name] for point in points], float) for name in "abc"}
    terms = build_terms(arguments, len(points))
    for term in terms[1:]:
        assert evaluate_at_points(f"-3*{term.text}/7", points) == pytest.approx(
            -3 * term.values / 7
        )
