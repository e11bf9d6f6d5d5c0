"""The arguments of ``sltsim select``. This module imports no numerical library."""

import argparse
import csv
import re
from pathlib import Path


def add_select_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE.csv", help="one observation in each row")
    add(
        "--family",
        default="gaussian",
        help="gaussian (default), poisson, binomial, latent_class or factor_analysis",
    )
    add("--columns", type=_split_list, metavar="A,B", help="the columns to model; default: all")
    add("--counts", metavar="COLUMN", help="a column with the number of times each row occurred")
    add(
        "--components",
        type=_parse_components,
        default=6,
        metavar="1-6",
        help="the values of K: a range, a list, or the largest; default: 6",
    )
    add("--covariance", help="gaussian: full (default), diagonal, tied or spherical")
    add(
        "--sigma",
        type=float,
        nargs="+",
        help="gaussian: a fixed standard deviation, or one for each column",
    )
    add(
        "--trials",
        type=lambda text: int(text) if text.isdecimal() else text,
        metavar="N|COLUMN",
        help="binomial: the number of trials, or a column that contains it",
    )
    add(
        "--criteria",
        type=_split_list,
        metavar="bic,sbic",
        help="default: all; bic and sbic need no sampler, and are much faster",
    )
    add("--decimal", choices=".,", metavar="MARK", help="'.' or ','; default: inferred")
    add("--alpha", type=float, default=1, help="the weights' Dirichlet concentration; default: 1")
    add("--effort", type=float, default=1, help="a multiplier on the number of draws; default: 1")
    add("--seed", type=int, default=0, help="the seed of the samplers; default: 0")
    add(
        "--out",
        type=Path,
        default=Path("results"),
        metavar="DIR",
        help="the output directory; default: results",
    )


def _split_list(text: str) -> list[str]:
    """Split at commas. An item that contains one must be in double quotes."""
    return [item.strip() for item in next(csv.reader([text], skipinitialspace=True))]


def _parse_components(text: str) -> int | list[int]:
    if text.isdecimal():
        return int(text)
    sizes: list[int] = []
    for item in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,3})\s*(?:[-–]\s*(\d{1,3})\s*)?", item)
        if not match or not (values := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise argparse.ArgumentTypeError(f"expected a form such as 1-6 or 2,4,8, got {text!r}")
        sizes += values
    return sizes
