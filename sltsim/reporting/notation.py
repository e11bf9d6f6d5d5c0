"""Numbers and summary rows as text for readers, with fractions where they are exact."""

import math
from fractions import Fraction
from typing import Any

import pandas as pd

from sltsim.analysis import BOUND_RELATIONS

_MAX_DENOMINATOR = 1000


def format_exact_value(value: float) -> str:
    """Return `value` as a fraction if it is one, as a decimal if not, and "" for NaN.

    Examples
    --------
    >>> format_exact_value(5 / 12), format_exact_value(2.0), format_exact_value(math.pi)
    ('5/12', '2', '3.142')
    """
    if math.isnan(value):
        return ""
    fraction = Fraction(value).limit_denominator(_MAX_DENOMINATOR)
    return str(fraction) if math.isclose(fraction, value, rel_tol=1e-12) else f"{value:.4g}"


def _count_decimals(se: float) -> int:
    """Return the number of decimals, from 3 to 5, that shows the first digit of `se`."""
    return min(max(3, -math.floor(math.log10(se))), 5) if se > 0 else 3


def format_estimate(estimate: float, se: float) -> str:
    """Return `estimate ± se`, or "" for NaN."""
    decimals = _count_decimals(se)
    return "" if math.isnan(estimate) else f"{estimate:z.{decimals}f} ± {se:.{decimals}f}"


def format_interval(low: float, high: float, se: float) -> str:
    """Return `[low, high]` with the decimals of `format_estimate`, or "" for NaN."""
    decimals = _count_decimals(se)
    return "" if math.isnan(low) else f"[{low:z.{decimals}f}, {high:z.{decimals}f}]"


def format_summary_table(summary: pd.DataFrame) -> pd.DataFrame:
    """Return the text of each cell of `build_summary_table`, without the empty columns."""
    table = pd.DataFrame(map(_format_summary_row, summary.to_dict("records")), index=summary.index)
    return table.loc[:, (table != "").any()]


def _format_summary_row(row: dict[Any, Any]) -> dict[str, str]:
    nu = format_interval(row["nu_low"], row["nu_high"], row["nu_se"])
    equalities = [
        f"{symbol} = {value}"
        for symbol, name in (("λ", "lambda"), ("m", "m"), ("ν", "nu"))
        if (value := format_exact_value(row[f"theory_{name}"]))
    ]
    bounds = [
        f"λ {relation} {value}{_describe_bound(row, name)}"
        for name, relation in BOUND_RELATIONS.items()
        if (value := format_exact_value(row.get(f"theory_{name}", math.nan)))
    ]
    return {
        "study": row["study"],
        "arguments": row["arguments"],
        "λ ± s.e.": format_estimate(row["lambda"], row["lambda_se"]),
        "95% interval": format_interval(row["lambda_low"], row["lambda_high"], row["lambda_se"]),
        "fraction": "" if pd.isna(row["fraction"]) else str(row["fraction"]),
        "m": "" if pd.isna(row["m"]) else f"{row['m']:g}",
        "ν, 95% interval": f"{nu} (β = {row['beta']:g})" if nu and row["beta"] != 1 else nu,
        "theory": "\n".join(filter(None, [", ".join(equalities), *bounds])),
        "verdict": row["verdict"],
        "note": row["note"],
    }


def _describe_bound(row: dict[Any, Any], name: str) -> str:
    match row.get(f"{name}_verdict"), row.get(f"{name}_tightness"):
        case "confirmed", "undecided":
            return ": holds, tightness undecided"
        case "confirmed", tightness:
            return f": holds, {tightness}"
        case "rejected", _:
            return ": violated"
        case "inconclusive", _:
            return ": inconclusive"
    return ""
