"""The layout of a CSV file: its delimiter, its header, and the lines that contain no data."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import dropwhile, islice
from statistics import mode
from typing import NamedTuple

import pandas as pd

from sltsim.errors import InputError
from sltsim.selection.csv_input.numbers import is_missing, is_number

_DELIMITERS = "\t;|,"  # a comma is last, because it can also be a decimal mark
_SAMPLE_ROW_COUNT = 200
_SUMMARY_LABEL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]  # without trailing empty ones


class TextTable(NamedTuple):
    cells: pd.DataFrame  # indexed by line number
    delimiter: str
    unnamed_columns: list[str]
    notes: list[str]


def parse_layout(text: str, decimal: str | None, *, has_numbers: bool) -> TextTable:
    """Split `text` into cells. If it need not have numbers, it must have a header."""
    delimiter = _detect_delimiter(text, decimal)
    rows = list(_iterate_rows(text, delimiter))
    if not rows:
        raise InputError("the file is empty")
    find_header = _find_header_above_numbers if has_numbers else _find_header_above_categories
    header, start = find_header(rows[:_SAMPLE_ROW_COUNT])
    titles, rows = [row for row in rows[:start] if row is not header], rows[start:]
    if not rows:
        raise InputError("the file has no rows below its header")
    if any(map(_SUMMARY_LABEL.fullmatch, rows[-1].cells)) and has_numbers:
        raise InputError(f"line {rows[-1].line} is a summary of the rows above it; delete it")

    width = len((header or rows[0]).cells)
    if long_row := next((row for row in rows if len(row.cells) > width), None):
        raise InputError(
            f"line {long_row.line} has {len(long_row.cells)} fields separated by {delimiter!r}, "
            f"but line {(header or rows[0]).line} has {width}"
        )
    lines = [row.line for row in rows]
    cells = pd.DataFrame([row.cells + [""] * (width - len(row.cells)) for row in rows], lines)
    given_names = header.cells if header else [""] * width
    cells = cells.loc[
        :, [bool(name) or (cells[j] != "").any() for j, name in enumerate(given_names)]
    ]
    names = [given_names[j] or f"column {j + 1}" for j in cells]
    unnamed = [name for name, j in zip(names, cells, strict=True) if header and not given_names[j]]

    notes = [f"line {row.line} is a title, and was skipped" for row in titles]
    if not header:
        notes.append(f"there is no header, so line {lines[0]} was read as data")
    if width == 1 and (gap_count := lines[-1] - lines[0] + 1 - len(lines)):
        notes.append(f"{gap_count} empty rows, which may be missing values, were skipped")
    return TextTable(cells.set_axis(names, axis=1).rename_axis("line"), delimiter, unnamed, notes)


def _iterate_rows(text: str, delimiter: str) -> Iterator[Row]:
    """Yield the rows that are not empty."""
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for fields in reader:
            cells = [field.strip() for field in fields]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(reader.line_num, cells)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}; check the quotation marks") from None


def _detect_delimiter(text: str, decimal: str | None) -> str:
    """Return the first delimiter that most lines contain, or a tab if there is one column."""
    lines = list(islice(filter(str.strip, io.StringIO(text)), _SAMPLE_ROW_COUNT))
    unquoted = [re.sub('"[^"]*"', "", line) for line in lines]
    for delimiter in _DELIMITERS:
        if 2 * sum(delimiter in line for line in unquoted) > len(lines):
            break
    else:
        return "\t"
    body = list(dropwhile(lambda line: not is_number(line.strip()), lines))
    if delimiter != "," or not body or not all(is_number(line.strip()) for line in body):
        return delimiter
    # A line such as 1,5 is one number or two, and the line above it tells which.
    if len(body) < len(lines):
        return "," if "," in unquoted[-len(body) - 1] else "\t"
    if decimal is None:
        raise InputError(
            f"{body[0].strip()!r} can be one number or two; add a header, "
            "or give the decimal mark as --decimal . or --decimal ,"
        )
    return "\t" if decimal == "," else ","


def _find_header_above_numbers(rows: list[Row]) -> tuple[Row | None, int]:
    """Return the header, which is the widest text above the data, and the data's first index."""
    patterns = [tuple(map(is_number, row.cells)) for row in rows]
    if not any(map(any, patterns)):
        return _find_header_above_categories(rows)
    pattern = mode(reversed([pattern for pattern in patterns if any(pattern)]))
    candidates = [
        (not any(patterns[i]), min(len(set(row.cells) - {""}), len(pattern)), i)
        for i, row in enumerate(rows[: patterns.index(pattern)])
        if len(row.cells) >= min(2, len(pattern))
        and not all(is_number(cell) or is_missing(cell) for cell in row.cells)
    ]
    if candidates:
        index = max(candidates)[-1]
        return rows[index], index + 1
    is_data = (any(is_number(c) or (c and is_missing(c)) for c in row.cells) for row in rows)
    return None, list(is_data).index(True)


def _find_header_above_categories(rows: list[Row]) -> tuple[Row, int]:
    width = mode(len(row.cells) for row in reversed(rows))
    index = next(i for i, row in enumerate(rows) if len(row.cells) >= width)
    columns = zip(*(row.cells for row in rows[index:] if len(row.cells) >= width), strict=False)
    if all(name in values for name, *values in columns):
        raise InputError(f"line {rows[index].line} contains data; add a header above it")
    return rows[index], index + 1
