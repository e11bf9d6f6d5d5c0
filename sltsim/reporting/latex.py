"""The summary and the verdicts as LaTeX tables, with users' text escaped."""

import math
import re
from pathlib import Path
from typing import Any

import pandas as pd

from sltsim.analysis import BOUND_RELATIONS, QUANTITY_NAMES
from sltsim.reporting import notation

# pandas' escape="latex" omits < > |, and [ and *, which LaTeX reads as options of a row's \\.
_TEX_ESCAPES = {character: rf"\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "\n": " ",
}
_TEX_SYMBOLS = {
    "λ": r"\lambda",
    "ν": r"\nu",
    "β": r"\beta",
    "±": r"\pm",
    "≤": r"\le",
    "≥": r"\ge",
}
_PREAMBLE = "% Needs \\usepackage{booktabs,longtable}.\n"
_TEXT_COLUMNS = ("study", "arguments", "estimator", "verdict")
_HEADINGS = {
    "λ ± s.e.": r"$\lambda \pm {}$s.e.",
    "ν, 95% interval": r"$\nu$, 95\% interval",
    "estimate ± s.e.": r"Estimate $\pm$ s.e.",
    "m": "$m$",
    "β": r"$\beta$",
}
_GAP_NAMES = {"waic_gap": r"\mathrm{WAIC} - G", "loo_gap": r"\mathrm{LOO} - G"}
_ESTIMATOR_NAMES = {
    "ladder": "tempered SMC",
    "paired": "paired losses",
    "excess_G": "generalization loss",
    "free_energy": "free energy",
    "wbic": "WBIC",
}


def write_tex(summary: pd.DataFrame, verdicts: pd.DataFrame, path: Path) -> None:
    """Write two `longtable` environments to `path`: one row per model, then one per verdict."""
    tables = [
        notation.format_summary_table(summary).drop(columns="note", errors="ignore"),
        pd.DataFrame(map(_format_verdict_row, verdicts.to_dict("records"))),
    ]
    text = "\n".join(_format_longtable(table) for table in tables if not table.empty)
    path.write_text(_PREAMBLE + text, "utf-8")


def _format_verdict_row(row: dict[Any, Any]) -> dict[str, str]:
    quantity, relation = row["quantity"], BOUND_RELATIONS.get(row["quantity"], "")
    return {
        "study": row["study"],
        "arguments": row["arguments"],
        "quantity": "λ" if relation else (QUANTITY_NAMES | _GAP_NAMES)[quantity],
        "estimator": _ESTIMATOR_NAMES[row["source"]],
        "β": "" if math.isnan(row["beta"]) else f"{row['beta']:g}",
        "theory": f"{relation} {notation.format_exact_value(row['theory'])}".strip(),
        "estimate ± s.e.": notation.format_estimate(row["estimate"], row["se"]),
        "95% interval": notation.format_interval(row["low"], row["high"], row["se"]),
        "verdict": row["verdict"],
    }


def _format_longtable(table: pd.DataFrame) -> str:
    alignments = "".join("l" if name in _TEXT_COLUMNS else "c" for name in table)
    headings = [_HEADINGS.get(name, _escape_text(name.capitalize())) for name in table.columns]
    columns = [
        table[name].map(_escape_text if name in _TEXT_COLUMNS else _format_math) for name in table
    ]
    heading_line, *lines = (
        " & ".join(cells) + r" \\" for cells in [headings, *zip(*columns, strict=True)]
    )
    return "\n".join(
        [
            r"{\footnotesize\renewcommand{\arraystretch}{1.3}\setlength{\tabcolsep}{3pt}",
            rf"\begin{{longtable}}{{{alignments}}}",
            *(r"\toprule", heading_line, r"\midrule", r"\endhead"),
            *lines,
            *(r"\bottomrule", r"\end{longtable}}", ""),
        ]
    )


def _escape_text(text: str) -> str:
    symbols = {symbol: f"${command}$" for symbol, command in _TEX_SYMBOLS.items()}
    return text.translate(str.maketrans(_TEX_ESCAPES | symbols))


def _format_math(text: str) -> str:
    """Typeset a generated cell, in which a colon begins plain text and a newline a new line."""
    if len(lines := text.splitlines()) > 1:
        rows = r" \\ ".join(map(_format_math, lines))
        return rf"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{rows}\end{{tabular}}"
    text, colon, remark = text.partition(":")
    text = re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", text).replace(" (", r"\ (")
    return f"${text.translate(str.maketrans(_TEX_SYMBOLS))}${colon}{remark}" if text else ""
