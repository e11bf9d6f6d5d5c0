"""Verdicts on true, false and undecidable hypotheses."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import sltsim
from sltsim.analysis.estimation.invariants import Estimate
from sltsim.analysis.verdicts.decision import decide_verdict
from sltsim.numerics.fitting.curves import LimitFit
from tests.assertions import get_verdicts


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.96, 1.04, "confirmed"),
        (1.06, 2, "rejected"),
        (1, 1.06, "inconclusive"),
        (0, 2, "inconclusive"),
    ],
)
def test_verdict_depends_on_the_whole_interval(low, high, verdict):
    fit = LimitFit(np.array([low, high]), low, high, n=np.empty(0), fitted_values=np.empty(0))
    estimate = Estimate("lambda", "paired", 1.0, fit)
    assert decide_verdict(estimate, Fraction(1), 0.05) == verdict
    assert decide_verdict(estimate, None, 0.05) == "measured"
    assert decide_verdict(estimate, np.nan, 0.05) == "measured"


def test_every_hypothesis_is_confirmed_for_tanh(simulate_builtin):
    table = sltsim.verify(simulate_builtin("tanh"))
    assert set(table["verdict"]) == {"confirmed"}
    assert set(table["source"]) == {"excess_G", "paired", "ladder", "free_energy", "wbic"}
    assert table["note"].str.contains("largest n seen").all()


def test_multinomial_counts_alone_give_the_same_limit(simulate_builtin):
    full, multinomial = (
        sltsim.verify(simulate_builtin("tanh"), window=(0, max_n)) for max_n in (1e30, 1e15)
    )
    rows = full["quantity"].isin(["lambda", "nu"])
    assert ((multinomial["low"] < full["high"]) & (full["low"] < multinomial["high"]))[rows].all()


def test_small_sample_sizes_are_inconclusive():
    table = sltsim.verify(sltsim.simulate("tanh", n=[10, 30, 100, 300, 1e3, 3e3, 1e4]))
    assert set(table["verdict"]) == {"inconclusive"}


@pytest.mark.parametrize(
    ("model", "arguments", "false_formulas"),
    [("linear_tanh", {}, ["1/2"]), ("poisson_mixture", {"H": 3}, ["5/2", "H/4"])],
)
def test_false_conjecture_is_rejected(simulate_builtin, model, arguments, false_formulas):
    tree = simulate_builtin(model, **arguments)
    assert set(sltsim.verify(tree)["verdict"]) == {"confirmed"}
    for formula in false_formulas:
        assert get_verdicts(sltsim.verify(tree, {"lambda": formula}), "lambda") == {"rejected"}


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_prior_scale_causes_no_false_rejection(simulate_builtin, scale):
    table = sltsim.verify(simulate_builtin("product", scale=scale))
    assert "rejected" not in set(table["verdict"])
    assert "confirmed" in get_verdicts(table, "lambda")


@pytest.mark.slow
def test_transient_plateau_is_not_confirmed_as_the_limit():
    model = sltsim.Regression(
        lambda x, a, b: a + 1e-6 * b * x,
        dict.fromkeys("ab", stats.uniform(-1, 2)),
        {"a": 0, "b": 0},
    )
    tree = sltsim.simulate(model)
    assert float(tree["lambda_n"].sel(n=1e8, beta=1)) == pytest.approx(0.5, abs=0.02)
    assert "confirmed" not in get_verdicts(sltsim.verify(tree, {"lambda": 0.5}), "lambda")
    assert "rejected" not in get_verdicts(sltsim.verify(tree, {"lambda": 1}), "lambda")


@pytest.mark.parametrize("model", ["linear_tanh", "poisson_mixture"])
def test_insufficient_effort_is_inconclusive(model):
    tree = sltsim.simulate(model, effort=0.02, replicates=16, n=[1e2, 1e4, 1e7, 1e10])
    assert not tree["mixed"].any()
    assert set(sltsim.verify(tree)["verdict"]) == {"inconclusive"}
