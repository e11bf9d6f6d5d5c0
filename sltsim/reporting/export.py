"""CSV output, with users' text escaped so that a spreadsheet never evaluates it."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

_TEXT_COLUMNS = ("study", "model", "arguments", "verdict", "note", "formula", "column")
# A spreadsheet evaluates such a cell as a formula unless an apostrophe precedes it.
_FORMULA_START = r"^(?=['=+\-@\t\r])"


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write `table` to `path`, with an apostrophe before any text that resembles a formula."""
    _map_text_columns(table, lambda text: re.sub(_FORMULA_START, "'", text)).to_csv(
        path, index=False
    )


def read_csv(path: Path) -> pd.DataFrame:
    """Read a table written by `write_csv`, and remove the apostrophes that it added."""
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys((*_TEXT_COLUMNS, "fraction"), str),
        keep_default_na=False,
        na_values=[""],
    )
    return _map_text_columns(table, lambda text: text.removeprefix("'"))


def _map_text_columns(table: pd.DataFrame, transform: Callable[[str], str]) -> pd.DataFrame:
    return table.assign(
        **{name: table[name].fillna("").map(transform) for name in _TEXT_COLUMNS if name in table}
    )
