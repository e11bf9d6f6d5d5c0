"""Sequence arguments: lists, or text that can be a sweep coordinate, such as 4-4-4 or 1-3,2-3."""

import re
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from sltsim.errors import InputError

MAX_SIZE = 800
_SIZE_SEPARATOR = re.compile(r"\s*[-–x×,]\s*|\s+", re.IGNORECASE)
_EDGE = re.compile(r"\s*(\d+)\s*[-–]\s*(\d+)\s*")

type Edge = tuple[int, int]


def parse_sizes(value: Any, name: str, min_count: int = 1, min_size: int = 1) -> list[int]:
    """Return the integers of a list, of one integer, or of text such as 4-4-4 or 3x3x3.

    >>> parse_sizes("6-5-4", "widths")
    [6, 5, 4]
    """
    if isinstance(value, str):
        parts = _SIZE_SEPARATOR.split(value.strip())
        sizes = [int(part) if part.isdecimal() else part for part in parts]
    else:
        sizes = list(value) if isinstance(value, Sequence) else [value]
    if len(sizes) < min_count or not all(_is_size(size, min_size) for size in sizes):
        raise InputError(
            f"{name} must be {min_count} or more integers from {min_size} to {MAX_SIZE}, as in "
            f"[3, 2, 3], 3-2-3 or 3x2x3, not {value!r}"
        )
    return list(map(int, sizes))


def parse_edges(value: Any, name: str) -> list[Edge]:
    """Return sorted pairs from a list of pairs, or from text such as 1-3,2-3 or none.

    >>> parse_edges("3-1, 2-3", "edges")
    [(1, 3), (2, 3)]
    """
    if isinstance(value, str):
        items: Sequence[Any] = [] if value.strip().lower() in ("", "none") else value.split(",")
    else:
        items = value if isinstance(value, Sequence) else [value]
    edges = []
    for item in items:
        match = _EDGE.fullmatch(item) if isinstance(item, str) else None
        pair = [*map(int, match.groups())] if match else item
        if not (isinstance(pair, Sequence) and len(pair) == 2 and all(map(_is_size, pair))):
            raise InputError(
                f"{name} must be pairs of node numbers from 1 to {MAX_SIZE}, as in "
                f"[[1, 3], [2, 3]] or 1-3,2-3, or none; {item!r} is not a pair"
            )
        edges.append((int(min(pair)), int(max(pair))))
    if len(set(edges)) < len(edges):
        raise InputError(f"{name} lists an edge twice")
    return sorted(edges)


def _is_size(value: Any, minimum: int = 1) -> bool:
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    return is_integer and minimum <= int(value) <= MAX_SIZE
