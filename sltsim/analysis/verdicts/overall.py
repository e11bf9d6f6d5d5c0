"""One verdict for a model, from the verdicts of all its estimators."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from sltsim.analysis import QUANTITY_NAMES

type _Row = dict[str, Any]


class OverallVerdict(NamedTuple):
    """The verdict on a model, on each claimed quantity and on each bound's tightness.

    `notes` explain a `verdict` other than `confirmed`, and name any rejected cross-check.
    """

    verdict: str
    verdict_by_quantity: dict[str, str]
    tightness_by_bound: dict[str, str]
    notes: list[str]


def combine_verdicts(rows: list[_Row], has_estimate: bool) -> OverallVerdict:
    """Combine one model's `rows` from `build_verdict_rows`.

    A claim is confirmed or rejected if some source says so and none says the opposite. The model
    is rejected if any claim is, and confirmed if all are. Without a claim, it is measured if
    `has_estimate`. Without `rows`, as in a study with `verdicts: false`, its verdict is empty.
    """
    claims: dict[str, list[_Row]] = {}
    for row in rows:
        if row["quantity"] in QUANTITY_NAMES and not math.isnan(row["theory"]):
            claims.setdefault(row["quantity"], []).append(row)
    verdicts = {quantity: _decide_quantity(group) for quantity, group in claims.items()}
    tightness = {
        quantity: _select_unopposed((row["tightness"] for row in group), "undecided")
        for quantity, group in claims.items()
        if "tightness" in group[0]
    }
    if claims:
        verdict = _select_worst(verdicts.values())
    else:
        verdict = ("measured" if has_estimate else "inconclusive") if rows else ""
    notes = [
        _explain_verdict(quantity, verdicts[quantity], group)
        for quantity, group in claims.items()
        if verdict != "confirmed" and (has_estimate or verdicts[quantity] != "inconclusive")
    ]
    notes += [
        f"{row['quantity']} rejected"
        for row in rows
        if row["quantity"] not in QUANTITY_NAMES and row["verdict"] == "rejected"
    ]
    return OverallVerdict(verdict, verdicts, tightness, notes)


def _decide_quantity(rows: list[_Row]) -> str:
    """ν is a separate claim at each β where its hypothesized value differs."""
    return _select_worst(
        _select_unopposed(
            (row["verdict"] for row in rows if row["theory"] == value), "inconclusive"
        )
        for value in {row["theory"] for row in rows}
    )


def _select_unopposed(outcomes: Iterable[str], undecided: str) -> str:
    decided = set(outcomes) - {undecided}
    return decided.pop() if len(decided) == 1 else undecided


def _select_worst(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=("rejected", "inconclusive", "confirmed").index)


def _explain_verdict(quantity: str, verdict: str, rows: list[_Row]) -> str:
    text = f"{QUANTITY_NAMES[quantity]} {verdict}"
    if verdict != "inconclusive":
        return text
    if any(row["verdict"] == "rejected" for row in rows):
        return f"{text} (the sources disagree)"
    undecided = [row for row in rows if row["verdict"] == "inconclusive"]
    narrowest = min(undecided, key=lambda row: (math.isnan(row["se"]), row["high"] - row["low"]))
    return f"{text} ({narrowest['note'].removeprefix('tightness undecided; ').partition(';')[0]})"
