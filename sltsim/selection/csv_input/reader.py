"""Read chosen columns of a CSV file. No value is dropped: each problem is a named error."""

from pathlib import Path

import pandas as pd

from sltsim.errors import InputError
from sltsim.selection.csv_input.layout import TextTable, parse_layout
from sltsim.selection.csv_input.numbers import (
    is_missing,
    is_number,
    locate_first_cell,
    parse_numbers,
)

_MAX_BYTE_COUNT = 100_000_000


def read_observations(
    path: Path,
    columns: list[str] | None = None,
    auxiliary_columns: list[str] | None = None,
    decimal: str | None = None,
    *,
    is_categorical: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Return the data and the auxiliary columns, indexed by line number, and notes for the user.

    `columns` defaults to all but `auxiliary_columns`, which are numbers even if `is_categorical`.
    """
    auxiliary = auxiliary_columns or []
    try:
        table = parse_layout(_read_text(path), decimal, has_numbers=not is_categorical)
        columns = columns or _list_default_columns(table, auxiliary)
        cells = _select_columns(table.cells, columns + auxiliary)
        numeric_cells = cells[auxiliary] if is_categorical else cells
        _validate_cells(cells, numeric_cells)
        numbers = parse_numbers(numeric_cells, table.delimiter, decimal)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return (cells if is_categorical else numbers)[columns], numbers[auxiliary], table.notes


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTE_COUNT:
            raise InputError(f"the file exceeds the limit of {_MAX_BYTE_COUNT / 1e6:g} MB")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(error.strerror) from None
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text; save it as 'CSV UTF-8'") from None


def _list_default_columns(table: TextTable, auxiliary: list[str]) -> list[str]:
    if table.unnamed_columns:
        raise InputError(
            f"{table.unnamed_columns[0]} has no name, and may contain row labels; "
            f"choose among {_format_names(table.cells.columns)} with --columns"
        )
    if not (columns := [name for name in table.cells if name not in auxiliary]):
        raise InputError(f"there is no column of data besides {_format_names(auxiliary)}")
    return columns


def _select_columns(cells: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    for name in names:
        if name not in cells:
            raise InputError(f"there is no column {name!r}, only {_format_names(cells.columns)}")
        if list(cells).count(name) > 1:
            raise InputError(f"several columns have the name {name!r}; rename them")
        if names.count(name) > 1:
            raise InputError(f"column {name!r} is given twice")
    return cells[names]


def _validate_cells(cells: pd.DataFrame, numeric_cells: pd.DataFrame) -> None:
    if names := [name for name, column in numeric_cells.items() if not any(map(is_number, column))]:
        raise InputError(
            f"there are no numbers in {_format_names(names)}; choose the columns with --columns"
        )
    if (is_absent := cells.map(is_missing)).any(axis=None):
        listing = ", ".join(f"{n} in {name!r}" for name, n in is_absent.sum().items() if n)
        raise InputError(
            f"values are missing ({listing}), first at {locate_first_cell(cells, is_absent)[0]}; "
            "fill them in, delete those rows, or choose other columns with --columns"
        )


def _format_names(names: list[str] | pd.Index) -> str:
    return ", ".join(map(repr, names))
