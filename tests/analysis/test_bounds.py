"""Verdicts on upper and lower bounds on λ."""

import numpy as np
import pytest

import sltsim
from sltsim.analysis.estimation.invariants import Estimate
from sltsim.analysis.verdicts.decision import decide_tightness, decide_verdict
from sltsim.numerics.fitting.curves import LimitFit
from sltsim.theory.families import product
from sltsim.theory.invariants import Invariants
from tests.assertions import get_verdicts


@pytest.mark.parametrize(
    ("low", "high", "tolerance", "verdict", "tightness"),
    [
        (1.49, 1.51, None, "confirmed", "not tight"),
        (1.99, 2.01, None, "confirmed", "tight"),
        (1.80, 2.01, None, "confirmed", "undecided"),
        (1.90, 2.20, None, "inconclusive", "undecided"),
        (1.80, 2.04, None, "inconclusive", "undecided"),
        (2.01, 2.02, None, "inconclusive", "undecided"),
        (2.24, 2.26, None, "rejected", "not tight"),
        (2.24, 2.26, 0.3, "confirmed", "tight"),
    ],
)
def test_bound_is_decided_on_its_forbidden_side(low, high, tolerance, verdict, tightness):
    for name, ends in (("lambda_max", (low, high)), ("lambda_min", (4 - high, 4 - low))):
        fit = LimitFit(np.array(ends), *ends, n=np.empty(0), fitted_values=np.empty(0))
        estimate = Estimate(name, "ladder", np.nan, fit)
        assert decide_verdict(estimate, 2, tolerance) == verdict
        assert decide_tightness(estimate, 2, tolerance, fit) == tightness


@pytest.mark.parametrize(
    ("name", "bound", "verdict", "tightness"),
    [
        ("lambda_max", "1/2", "confirmed", "tight"),
        ("lambda_max", "3/4", "confirmed", "not tight"),
        ("lambda_min", "3/4", "rejected", "not tight"),
    ],
)
def test_conjectured_bound_only_adds_rows(simulate_builtin, name, bound, verdict, tightness):
    tree = simulate_builtin("tanh")
    table = sltsim.verify(tree, {name: bound})
    is_bound = table["quantity"] == name
    assert table[~is_bound].equals(sltsim.verify(tree))
    assert get_verdicts(table, name) == {verdict}
    assert table[is_bound]["note"].str.startswith(f"{tightness};").all()
    (row,) = sltsim.summarize_results(tree, {name: bound}).to_dict("records")
    assert (row["verdict"], row[f"{name}_tightness"]) == (verdict, tightness)


def test_bounds_of_a_family_are_stored_and_a_study_overrides_them(monkeypatch):
    family = product.FAMILY._replace(
        compute_invariants=lambda **_: Invariants(rlct_min=0.25, rlct_max=1)
    )
    monkeypatch.setattr(product, "FAMILY", family)
    conjecture = {"lambda_max": "1/2 if d == g else 1"}
    tree = sltsim.simulate("product", arguments={"d": 1}, method="rlct", conjecture=conjecture)
    assert (tree["theory_lambda_min"].item(), tree["theory_lambda_max"].item()) == (0.25, 1)
    table = sltsim.verify(tree).set_index("quantity")
    assert table["verdict"].to_dict() == {
        "lambda": "measured",
        "m": "measured",
        "lambda_min": "confirmed",
        "lambda_max": "confirmed",
    }
    assert list(table["theory"].dropna()) == [0.25, 0.5]


def test_invalid_bound_is_reported_before_sampling():
    with pytest.raises(sltsim.SltsimError, match=r"conjecture\.lambda_min: 'H' is not a number"):
        sltsim.simulate("product", conjecture={"lambda_min": "1 if d > 0 else H"})
