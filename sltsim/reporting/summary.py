"""The table of verdict counts that is printed at the end of a run."""

import csv
from collections import Counter

from sltsim.analysis import VERDICTS
from sltsim.results.output_directory import OutputDirectory

_COLUMN_WIDTH = 14


def format_summary(output_directory: OutputDirectory, study_names: list[str]) -> str:
    """Return the verdict counts of each of `study_names`, their total, and the output path."""
    rows = []
    for name in study_names:
        path = output_directory.get_table_directory(name) / "verdicts.csv"
        with path.open(encoding="utf-8", newline="") as file:
            if counts := Counter(row["verdict"] for row in csv.DictReader(file)):
                rows.append((name, counts))
    rows.append(("all", sum((counts for _, counts in rows), Counter[str]())))

    name_width = max(map(len, ["study", *study_names]))
    table = [("study", list(VERDICTS))]
    table += [(name, [str(counts[verdict]) for verdict in VERDICTS]) for name, counts in rows]
    lines = [
        name.ljust(name_width) + "".join(cell.rjust(_COLUMN_WIDTH) for cell in cells)
        for name, cells in table
    ]
    footer = f"In {output_directory.root}: report.html, verdicts.csv, cubes/, figures/ and tables/"
    return "\n".join(["", *lines, "", footer])
