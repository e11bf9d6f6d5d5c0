"""The command `sltsim select`."""

import numpy as np
import pandas as pd
import pytest

import sltsim
from sltsim.cli.main import build_parser
from sltsim.cli.select import select_from_file
from tests.processes import run_sltsim

NAME = r"=cost $\frac$"
POINTS = np.random.default_rng(0).normal(np.arange(80)[:, None] % 2 * 8, 1, (80, 3)).round(4)
COUNTS = {"a": [0, 1, 2, 8, 9], "days": [30, 20, 0, 10, 15], "size": [9, 9, 10, 10, 12]}


@pytest.fixture
def run_select(tmp_path):
    def run(columns, *options):
        pd.DataFrame(columns).to_csv(tmp_path / "data.csv", index=False)
        command = ["select", str(tmp_path / "data.csv"), "--out", str(tmp_path), *options]
        select_from_file(build_parser().parse_args([*command, "--criteria", "bic"]))
        return pd.read_csv(tmp_path / "selection.csv", index_col="K")

    return run


@pytest.mark.slow
def test_spreadsheet_file_gives_the_table_of_select(tmp_path):
    data = pd.DataFrame(POINTS[:, :2], columns=[NAME, "b"])
    text = "Survey;\n;\n" + data.to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "data.csv").write_text(text, "utf-8-sig", newline="\r\n")
    options = "--components", "1-2", "--effort", "0.3"
    output = run_sltsim(tmp_path, "data.csv", *options, command="select")
    assert f"mean {NAME}" in " ".join(output.split())
    assert "K = 2 is the largest K tried" in output

    results = tmp_path / "results"
    with pytest.warns(UserWarning, match="largest"):
        expected = sltsim.select(data, "gaussian", 2, effort=0.3).drop(columns="best")
    table = pd.read_csv(results / "selection.csv", index_col="K")
    pd.testing.assert_frame_equal(table.drop(columns="best"), expected)
    assert f"'{NAME}" in set(pd.read_csv(results / "parameters.csv")["column"])
    probabilities = pd.read_csv(results / "probabilities.csv")
    assert list(probabilities["line"]) == list(range(4, 84))
    assert set(probabilities["component"][::2]).isdisjoint(probabilities["component"][1::2])
    assert (results / "selection.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("family", "options", "trials"),
    [
        ("poisson", ["--columns", "a"], None),
        ("binomial", ["--trials", "size"], COUNTS["size"]),
        ("latent_class", ["--columns", "a,size"], None),
    ],
)
def test_counts_and_trials_come_from_columns(run_select, family, options, trials):
    table = run_select(
        COUNTS, "--family", family, "--counts", "days", "--components", "2", *options
    )
    data = pd.DataFrame(COUNTS)[["a", "size"] if family == "latent_class" else ["a"]]
    fit = sltsim.fit_components(data, family, 2, counts=COUNTS["days"], trials=trials)
    assert table.loc[2, "max_loglik"] == pytest.approx(fit.max_loglik)


def test_only_own_files_are_replaced(run_select, tmp_path):
    run_select({"a": POINTS[:, 0]}, "--components", "2")
    columns = dict(zip("abc", POINTS.T, strict=True))
    assert list(run_select(columns, "--family", "factor_analysis").index) == [0, 1]
    assert not (tmp_path / "probabilities.csv").exists()
    previous = (tmp_path / "selection.csv").read_bytes()
    (tmp_path / "parameters.csv").write_text("edited")
    with pytest.raises(sltsim.SltsimError, match=r"refusing to overwrite.*parameters\.csv"):
        run_select(columns)
    assert (tmp_path / "parameters.csv").read_text() == "edited"
    assert (tmp_path / "selection.csv").read_bytes() == previous
