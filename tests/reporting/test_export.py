"""CSV and LaTeX output."""

import numpy as np
import pandas as pd
import pytest

from sltsim.analysis.estimation.model_results import split_by_model
from sltsim.analysis.summary import build_summary_table
from sltsim.analysis.verdicts.table import COLUMNS
from sltsim.reporting import export, latex


def test_csv_round_trip_preserves_text_and_every_digit(tmp_path):
    names = ["=1+1", "'quoted", "-x", "007", "NA", "", 'a,"b"\nλ'] * 50
    rng = np.random.default_rng(0)
    values = rng.standard_normal(len(names)) * 10.0 ** rng.integers(-30, 30, len(names))
    table = pd.DataFrame({"study": names, "estimate": values})
    export.write_csv(table, tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text("utf-8").splitlines()[1].startswith("'=1+1,")
    pd.testing.assert_frame_equal(export.read_csv(tmp_path / "table.csv"), table, check_exact=True)


def test_latex_escapes_text_and_writes_fractions(tmp_path):
    row = ["[a]_<b>", "m", "x=5%", np.nan, "lambda", "wbic", 0.5, 0.51, 0.01, 0.49, 0.53, 0.05]
    table = pd.DataFrame([[*row, "confirmed", ""]], columns=COLUMNS)
    latex.write_tex(pd.DataFrame(), table, tmp_path / "table.tex")
    assert (
        r"{[}a]\_\textless{}b\textgreater{} & x=5\% & $\lambda$ & WBIC &  & $\frac{1}{2}$ & "
        r"$0.510 \pm 0.010$ & $[0.490, 0.530]$ & confirmed \\"
    ) in (tmp_path / "table.tex").read_text("utf-8")


@pytest.mark.slow
def test_latex_summary_is_the_same_after_a_csv_round_trip(simulate_builtin, tmp_path):
    summary = build_summary_table(split_by_model(simulate_builtin("tanh")), {"lambda_max": 0.75})
    export.write_csv(summary, tmp_path / "summary.csv")
    texts = set()
    for table in (summary, export.read_csv(tmp_path / "summary.csv")):
        latex.write_tex(table, pd.DataFrame(), tmp_path / "table.tex")
        texts.add((tmp_path / "table.tex").read_text("ascii"))
    (text,) = texts
    assert r"& $\frac{1}{2}$ & $2$ &" in text
    assert r"$\lambda \le \frac{3}{4}$: holds, not tight" in text
