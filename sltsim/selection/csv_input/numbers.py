"""Numbers with a decimal point or a decimal comma, and optional thousands separators."""

import re

import pandas as pd

from sltsim.errors import InputError

_MISSING_TOKENS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "."}
_SPACERS = " \u00a0\u202f'’"
_GROUP_MARKS = {".": "," + _SPACERS, ",": "." + _SPACERS}  # by decimal mark
_PATTERNS = {
    mark: re.compile(
        rf"[-+−]?(?=[{mark}]?\d)([1-9]\d{{0,2}}([{groups}]\d{{3}})+|\d*)([{mark}]\d*)?([eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, groups in _GROUP_MARKS.items()
}


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING_TOKENS


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _PATTERNS.values())


def parse_numbers(cells: pd.DataFrame, delimiter: str, decimal: str | None) -> pd.DataFrame:
    """Convert text that is indexed by line number. Infer `decimal` if it is None."""
    texts = pd.unique(cells.to_numpy().ravel())
    valid = {mark: set(filter(pattern.fullmatch, texts)) for mark, pattern in _PATTERNS.items()}
    if decimal is None:
        decimal = max(valid, key=lambda mark: len(valid[mark]))
        if len(valid["."]) == len(valid[","]) == len(texts):
            decimal = _resolve_ambiguous_mark(cells, texts.tolist(), delimiter)
    if len(valid[decimal]) < len(texts):
        location, cell = locate_first_cell(cells, ~cells.isin(valid[decimal]))
        reason = (
            f"does not have the decimal mark {decimal!r}" if is_number(cell) else "is no number"
        )
        raise InputError(f"{location}: {cell!r} {reason}")
    translation = str.maketrans(decimal + "−", ".-", _GROUP_MARKS[decimal])
    return cells.map(lambda cell: float(cell.translate(translation)))


def locate_first_cell(cells: pd.DataFrame, is_selected: pd.DataFrame) -> tuple[str, str]:
    """Return the line and column of the first selected cell, as text, and its content."""
    row, column = divmod(int(is_selected.to_numpy().argmax()), cells.shape[1])
    return f"line {cells.index[row]}, column {cells.columns[column]!r}", cells.iat[row, column]


def _resolve_ambiguous_mark(cells: pd.DataFrame, texts: list[str], delimiter: str) -> str:
    """Every mark precedes three digits. Accept that only for the delimiter's usual decimal mark."""
    usual, other = ",." if delimiter == ";" else ".,"
    if ambiguous := [text for text in texts if other in text]:
        location, cell = locate_first_cell(cells, cells.isin(ambiguous))
        raise InputError(
            f"{location}: in {cell!r}, {other!r} can be a decimal mark or a thousands separator; "
            "give the decimal mark as --decimal . or --decimal ,"
        )
    return usual
