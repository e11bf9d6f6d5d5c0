"""Figures and the HTML report."""

from unittest import mock

import matplotlib as mpl
import pytest

import sltsim
from sltsim.analysis.estimation import model_results
from sltsim.analysis.summary import build_summary_table
from sltsim.analysis.tables import build_tables
from sltsim.analysis.verdicts.table import build_verdict_table
from sltsim.reporting.figures.curves import plot_losses
from sltsim.reporting.figures.results import plot_summary
from sltsim.reporting.report import ReportSection, write_report


def test_tables_and_figures_fit_each_curve_once(simulate_builtin):
    models = model_results.split_by_model(simulate_builtin("tanh"))
    build_verdict_table(models)
    with mock.patch.object(
        model_results, "extrapolate_limit", wraps=model_results.extrapolate_limit
    ) as spy:
        plot_losses(models)
        build_verdict_table(models)
        assert spy.call_count == 2  # excess_T and E_betaV, which have no verdict
        summary = build_summary_table(models)  # may fit m at other candidate fractions
        spy.reset_mock()
        plot_summary(models, summary)
        build_tables(models)
        assert spy.call_count == 0


def test_report_opens_with_the_summary_and_escapes_user_text(simulate_builtin, tmp_path):
    tree, path = simulate_builtin("tanh"), tmp_path / "report.html"
    models = model_results.split_by_model(tree)
    verdicts = build_verdict_table(models)
    summary = build_summary_table(models).assign(arguments="<script>")
    section = ReportSection("<script>", dict(tree.attrs), {"verdicts": verdicts}, [])
    write_report(summary, verdicts, None, [section], {"other": "<script> failed"}, path)
    html = path.read_text("utf-8")
    assert "<script>" not in html
    assert html.count("&lt;script&gt;") == 4
    assert html.count('<td class="confirmed">') == len(verdicts) + 1
    first_table = html[: html.index("</table>")]
    assert ">1/2<" in first_table
    assert "λ = 1/2, m = 2, ν = 1/2" in first_table


def test_figure_displays_in_a_notebook_without_pyplot(simulate_builtin):
    settings = dict.copy(mpl.rcParams)
    figure = sltsim.plot_results(simulate_builtin("tanh"), {"lambda": 0.75})
    assert figure.canvas.manager is None
    assert dict.copy(mpl.rcParams) == settings
    assert figure._repr_png_().startswith(b"\x89PNG")
    estimate, claim = (line.get_ydata()[0] for line in figure.axes[1].lines)
    assert (estimate, claim) == (pytest.approx(0.5, abs=0.02), 0.75)
