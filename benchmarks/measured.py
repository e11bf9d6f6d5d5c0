"""The table of λ, ν and m in docs/theory.md: `python -m benchmarks.measured OUTPUT_DIRECTORY…`."""

import math
import sys
from pathlib import Path

import pandas as pd

from sltsim.reporting.export import read_csv


def format_cell(rows):
    """Format the row with the narrowest interval as `estimate (se, margin) **theory**`."""
    rows = rows.dropna(subset="estimate")
    if rows.empty:
        return ""
    row = rows.loc[(rows["high"] - rows["low"]).idxmin()]
    theory = "" if pd.isna(row["theory"]) else f" **{row['theory']:.4g}**"
    digits = 2 if row["quantity"] == "m" else 3
    mark = {"inconclusive": " ?", "rejected": " ✗"}.get(row["verdict"], "")
    margin = max(row["high"] - row["estimate"], row["estimate"] - row["low"])
    se, margin = (math.ceil(value * 10**digits) for value in (row["se"], margin))
    return f"{row['estimate']:.{digits}f} ({se}, {margin}){theory}{mark}"


if __name__ == "__main__":
    table = pd.concat(
        [read_csv(Path(name, "verdicts.csv")) for name in sys.argv[1:]], ignore_index=True
    )
    table = table[~table["study"].str.startswith("fluctuation")]
    # Studies that share a model share its tasks, so their estimates are duplicates.
    table = table[table["estimate"].isna() | ~table.duplicated(["quantity", "source", "estimate"])]
    print("| model | λ | m | ν(½) | ν(1) | ν(2) |\n|" + " --- |" * 6)
    for (model, arguments), rows in table.groupby(["model", "arguments"], sort=False):
        queries = [f"quantity == '{name}' and source == 'ladder'" for name in ("lambda", "m")]
        queries += [f"quantity == 'nu' and beta == {beta}" for beta in (0.5, 1, 2)]
        cells = [format_cell(rows.query(query)) for query in queries]
        if cells[0]:
            print("|", " | ".join([f"`{model}` {arguments}".strip(), *cells]), "|")
