"""The tables that ``sltsim select`` prints."""

from collections.abc import Iterable

import pandas as pd


def format_criteria(table: pd.DataFrame, names: Iterable[str]) -> str:
    """Return one row for each criterion in `names`, and one column for each K."""
    rows = {"max_loglik": [f"{value:.2f}  " for value in table["max_loglik"]]}
    winners = [[label.split(" ")[0] for label in best.split(", ")] for best in table["best"]]
    for name in names:
        cells = table[name].map("{:.2f}".format)
        if f"{name}_mc_se" in table:
            cells += table[f"{name}_mc_se"].map(" ({:.2f})".format)
        mark = " ?" if name in table.attrs["unreliable"] else " *"
        pairs = zip(cells, winners, strict=True)
        rows[name] = [cell + (mark if name in best else "  ") for cell, best in pairs]
    headers = [f"K = {size}  " for size in table.index]
    return (
        f"\n{pd.DataFrame.from_dict(rows, orient='index', columns=headers).to_string()}\n\n"
        "Criteria are in nats for the whole sample, with Monte Carlo errors; lower is better.\n"
        "* marks the minimum and any K tied with it, and ? those of an unreliable criterion."
    )


def format_parameters(parameters: pd.DataFrame) -> str:
    """Return one row for each parameter, and one column for each component."""
    cells = parameters.assign(
        component=parameters["component"].astype(object).fillna(""),
        value=parameters["value"].map("{:.6g}".format),
        **{key: parameters[key].map(_escape_control_characters) for key in ("parameter", "column")},
    )
    table = cells.pivot_table(
        "value", ["parameter", "column"], "component", "first", "", sort=False
    )
    return table.rename_axis([None, None]).to_string(sparsify=False)


def _escape_control_characters(text: str) -> str:
    return text if text.isprintable() else repr(text)
