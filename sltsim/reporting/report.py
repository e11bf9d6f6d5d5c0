"""The self-contained HTML report: the summary, the verdicts, then each study in detail."""

import base64
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from sltsim.analysis import VERDICTS
from sltsim.reporting.notation import format_summary_table

CAPTIONS = {
    "overview": "Each model's fitted λ, ν and m against the theory, with 95% intervals.",
    "invariants": "Fitted limits with 95% intervals, beside the theory. Series are offset "
    "horizontally to avoid overlap.",
    "losses": "Generalization loss, training loss and functional variance, with 95% bands.",
    "tempering": "t·E[K], which converges to λ, with 95% bands.",
    "laws": "Four estimators of λ, and the differences WAIC − G and LOO − G, with 95% bands.",
    "temperature": "The limits as n → ∞ against the inverse temperature, with 95% intervals.",
    "criteria": "Each criterion's mean and standard deviation over data sets.",
    "choices": "The model that each criterion selects on shared data sets. "
    "Bars are two standard errors.",
    "switches": "A criterion prefers the second model where its curve is below zero. "
    "Bars are two standard errors.",
    "posteriors": "The posteriors of independent data sets. The white square "
    "is the true parameter.",
    "sample": "One data set from the true distribution.",
}


@dataclass(frozen=True)
class ReportSection:
    """One study: its name, its cube's attributes, its tables by title, and its PNG files."""

    name: str
    attributes: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    figures: list[Path]

    @property
    def study(self) -> dict[str, Any]:
        """The study keys that have a value."""
        keys = json.loads(self.attributes["study"])
        keys["conjecture"] = {k: v for k, v in keys["conjecture"].items() if v is not None}
        return {key: value for key, value in keys.items() if value not in (None, {})}


def write_report(
    summary: pd.DataFrame,
    verdicts: pd.DataFrame,
    overview: Path | None,
    sections: list[ReportSection],
    failures: dict[str, str],
    path: Path,
) -> None:
    """Write the report as one HTML file, with its figures embedded.

    Parameters
    ----------
    summary, verdicts : DataFrame
        The summary rows and the verdicts of all studies.
    overview : Path or None
        The PNG file from `save_overview_figure`.
    sections : list of ReportSection
        The studies that finished.
    failures : dict
        Error messages of the other studies, by name.
    path : Path
        The output file.
    """
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sltsim.reporting", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "format_cell": _format_cell,
        "get_caption": lambda figure: CAPTIONS[_get_figure_kind(figure)],
        "encode_base64": lambda figure: base64.b64encode(figure.read_bytes()).decode(),
        "sort_figures": _sort_figures,
        "format_json": lambda value: json.dumps(value, ensure_ascii=False),
        "parse_json": json.loads,
    }
    page = environment.get_template("report.html.jinja").render(
        summary=format_summary_table(summary),
        verdicts=verdicts,
        kinds=VERDICTS,
        overview=overview,
        sections=sections,
        failures=failures,
    )
    path.write_text(page, "utf-8")


def _get_figure_kind(figure: Path) -> str:
    return figure.stem.partition("_")[0]


def _sort_figures(figures: list[Path]) -> list[Path]:
    return sorted(figures, key=lambda figure: list(CAPTIONS).index(_get_figure_kind(figure)))


def _format_cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return ""
    is_short = abs(value) >= 1e4 or value == round(value, 2)
    return (f"{value:g}" if is_short else f"{value:.4f}").replace("-", "\N{MINUS SIGN}")
