"""The summary table, and the formula search on a simulated sweep."""

from fractions import Fraction

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import sltsim
from sltsim.analysis.estimation.model_results import split_by_model
from sltsim.analysis.tables import build_tables
from sltsim.analysis.verdicts.overall import combine_verdicts


def build_linear_model(m, label):
    """A regular model with m parameters, so λ = m/2. Its argument is also a summary column."""
    return sltsim.Regression(
        lambda x, w: (w * np.cos(np.pi * np.arange(m) * x[..., None])).sum(axis=-1),
        prior={"w": stats.norm()},
        truth={"w": np.zeros(m)},
    )


@pytest.fixture(scope="module")
def sweep_tree():
    sweep = {"m": [1, 2, 3, 4, 5], "label": ["4-4-4"]}
    return sltsim.simulate(build_linear_model, sweep=sweep, method="rlct", n=1e12, precision=0.01)


def test_sweep_has_one_row_for_each_model(sweep_tree):
    summary = sltsim.summarize_results(sweep_tree)
    assert list(summary)[:3] == ["m_argument", "label", "lambda"]
    assert list(summary["lambda"]) == pytest.approx(summary["m_argument"] / 2, abs=0.03)
    assert set(summary["verdict"]) == {"measured"}
    assert summary["nu"].isna().all()


def test_formula_is_found_without_theory_and_is_a_valid_conjecture(sweep_tree):
    assert list(sltsim.find_formula(sweep_tree)["formula"]) == ["m/2"]
    assert list(build_tables(split_by_model(sweep_tree))["formulas"]["formula"]) == ["m/2"]
    summary = sltsim.summarize_results(sweep_tree, {"lambda": "m/2"})
    assert list(summary["theory_lambda"]) == [0.5, 1, 1.5, 2, 2.5]
    assert "rejected" not in set(summary["verdict"])


def test_shuffled_sweep_gives_no_formula(sweep_tree):
    shuffled = sweep_tree.map_over_datasets(lambda group: group.assign_coords(m=[3, 1, 5, 2, 4]))
    formulas = sltsim.find_formula(shuffled)
    assert formulas.empty
    assert "formula" in formulas


def test_several_studies_share_a_summary_but_not_a_formula(sweep_tree, simulate_builtin):
    tree = xr.DataTree(children={"linear": sweep_tree, "tanh": simulate_builtin("tanh")})
    summary = sltsim.summarize_results(tree)
    assert list(summary["study"]) == ["build_linear_model"] * 5 + ["tanh"]
    assert len(sltsim.plot_results(tree).axes[1].get_xticks()) == 6
    with pytest.raises(sltsim.SltsimError, match=r"select one, as in tree\['linear'\]"):
        sltsim.find_formula(tree)


def test_conjecture_changes_the_verdict_and_no_estimate(simulate_builtin):
    true_row, false_row = (
        sltsim.summarize_results(simulate_builtin("tanh"), conjecture).iloc[0]
        for conjecture in (None, {"lambda": 0.75})
    )
    assert (true_row["fraction"], true_row["m"]) == (Fraction(1, 2), 2)
    assert true_row["nu"] == pytest.approx(0.5, abs=0.02)
    assert true_row[:"beta"].equals(false_row[:"beta"])
    assert (true_row["verdict"], false_row["verdict"]) == ("confirmed", "rejected")
    assert false_row["note"].startswith("λ rejected")


def test_method_without_a_trace_quotes_the_paired_estimate(simulate_builtin):
    tree = simulate_builtin("tanh").copy()
    del tree["ladders"]["t_E_K"]
    row = sltsim.summarize_results(tree).iloc[0]
    paired = sltsim.verify(tree).query("quantity == 'lambda' and source == 'paired'").iloc[0]
    assert (row["lambda"], row["lambda_low"]) == (paired["estimate"], paired["low"])
    assert row["fraction"] is None


@pytest.mark.parametrize("method", ["ladder", "direct", "variational"])
def test_failed_fit_gives_nan_and_a_reason(method):
    tree = sltsim.simulate(
        "gaussian_mixture", arguments={"K": 1}, method=method, n=20, replicates=16, effort=0.1
    )
    (row,) = sltsim.summarize_results(tree).to_dict("records")
    assert np.isnan(row["lambda"])
    assert (row["fraction"], row["m"], row["verdict"]) == (None, None, "inconclusive")
    assert row["note"]
    assert sltsim.plot_results(tree)._repr_png_()


@pytest.mark.parametrize(
    ("claims", "verdict"),
    [
        ([("lambda", 1, "confirmed"), ("lambda", 1, "inconclusive")], "confirmed"),
        ([("lambda", 1, "confirmed"), ("lambda", 1, "rejected")], "inconclusive"),
        ([("lambda", 1, "confirmed"), ("m", 2, "inconclusive")], "inconclusive"),
        ([("lambda", 1, "inconclusive"), ("m", 2, "rejected")], "rejected"),
        ([("nu", 0.4, "confirmed"), ("nu", 0.6, "rejected")], "rejected"),
        ([("lambda", np.nan, "measured"), ("waic_gap", 0, "confirmed")], "measured"),
    ],
)
def test_overall_verdict_requires_every_claim(claims, verdict):
    interval = {"se": 0.1, "low": 0, "high": 1, "note": "a cause"}
    rows = [dict(zip(("quantity", "theory", "verdict"), c, strict=True)) | interval for c in claims]
    assert combine_verdicts(rows, has_estimate=True).verdict == verdict


@pytest.mark.parametrize("name", ["summarize_results", "plot_results", "find_formula"])
@pytest.mark.parametrize("tree", ["results", xr.Dataset(), xr.DataTree()])
def test_anything_but_a_study_is_rejected(name, tree):
    with pytest.raises(sltsim.SltsimError, match="expected a study's tree"):
        getattr(sltsim, name)(tree)
