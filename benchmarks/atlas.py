"""Write docs/atlas.md and docs/atlas.csv from a run of config/atlas.yaml, which may be partial.

python -m benchmarks.atlas atlas-results
"""

import sys
from fractions import Fraction
from itertools import takewhile
from pathlib import Path

import pandas as pd

import sltsim
from sltsim.analysis import QUANTITY_NAMES
from sltsim.analysis.estimation.model_results import split_by_model
from sltsim.analysis.formulas.table import build_formula_table
from sltsim.analysis.summary import build_summary_table
from sltsim.analysis.verdicts.overall import combine_verdicts
from sltsim.analysis.verdicts.table import build_verdict_rows
from sltsim.reporting.export import write_csv
from sltsim.studies.config.loading import read_config

DOCS = Path(__file__).parents[1] / "docs"
CONFIG = DOCS.parent / "config/atlas.yaml"
INTRODUCTION = """# Atlas of learning coefficients

Each row is one model, usually of [a built-in family](families.md), whose page gives the sources.
**A fraction or a formula for an open problem is a numerical conjecture, not a theorem.**
[The CSV file](atlas.csv) has every column of [the summary](notebooks.md).

```sh
snakemake --cores all --configfile config/atlas.yaml   # resumable
python -m benchmarks.atlas atlas-results               # writes this page
```

λ has its standard error and its 95% interval. A fraction and m are shown where
[the data single them out](rlct.md#when-a-fraction-is-reported), which needs no theory.
A *checked* λ was compared with its source, and a *recalled* one was not. An *open* one has no
refereed value.
"""
_BOUND_SIGNS = {"lambda_min": "≥", "lambda_max": "≤"}


def get_status(model):
    """Return the status of the model's λ in the literature, as docs/families.md gives it."""
    name, values = model.tree.attrs["model"], model.arguments
    has_derived_value = name == "nmf" and values["H"] > values["r"] > 0
    if name == "attention" or has_derived_value or pd.isna(model.cube["theory_lambda"].item()):
        return "open"
    is_recalled = (
        name == "vandermonde"
        or (name == "factor_analysis" and values["p"] != 6)
        or (name == "latent_class" and values["features"] > 2)
        or (name == "multinomial_mixture" and (values["L"], values["alpha"]) != (2, 1))
    )
    return "recalled" if is_recalled else "checked"


def build_table(models):
    verdicts = [combine_verdicts(build_verdict_rows(m), True).verdict_by_quantity for m in models]
    return build_summary_table(models).assign(
        status=list(map(get_status, models)),
        lambda_verdict=[verdict.get("lambda") for verdict in verdicts],
        m_verdict=[verdict.get("m") for verdict in verdicts],
    )


def format_fraction(value):
    return str(Fraction(value).limit_denominator(1000))


def format_claims(row):
    """Return the theory's claims, and their verdicts."""
    claims, verdicts = [], []
    for name in ("lambda", "m"):
        if pd.notna(value := row[f"theory_{name}"]):
            claims.append(f"{QUANTITY_NAMES[name]} = {format_fraction(value)}")
            verdicts.append(f"{QUANTITY_NAMES[name]} {row[f'{name}_verdict']}")
    for name, sign in _BOUND_SIGNS.items():
        if pd.notna(bound := row.get(f"theory_{name}")) and bound != row["theory_lambda"]:
            claims.append(f"λ {sign} {format_fraction(bound)}")
            verdicts.append(f"bound {row[f'{name}_verdict']}, {row[f'{name}_tightness']}")
    return ", ".join(claims), "; ".join(verdicts).replace("undecided", "tightness undecided")


def format_row(row):
    estimate = "{lambda:.3f} ± {lambda_se:.3f} [{lambda_low:.3f}, {lambda_high:.3f}]".format(**row)
    claims, verdicts = format_claims(row)
    return {
        "arguments": row["arguments"],
        "λ": estimate if pd.notna(row["lambda"]) else row["note"],
        **{name: "" if pd.isna(row[name]) else str(row[name]) for name in ("fraction", "m")},
        "ν(1)": "{nu:.3f} ± {nu_se:.3f}".format(**row) if pd.notna(row["nu"]) else "",
        "theory": claims,
        "status": row["status"],
        "verdict": verdicts or row["verdict"],
    }


def format_markdown(rows):
    columns = [name for name in rows[0] if any(row[name] != "" for row in rows)]
    lines = [columns, ["---"] * len(columns), *([row[name] for name in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def format_study(path, models, table):
    """The description is the comment at the top of the study's file."""
    lines = takewhile(lambda line: line.startswith("#"), path.read_text("utf-8").splitlines())
    parts = [f"## `{path.stem}`", "\n".join(line.removeprefix("# ") for line in lines)]
    parts.append(format_markdown(list(map(format_row, table.to_dict("records")))))
    if (table["status"] != "checked").any() and len(formulas := build_formula_table(models)):
        formula = formulas["formula"][0]
        parts.append(f"For this sweep, `find_formula` gives `{formula}` from the estimates alone.")
    return "\n\n".join(parts) + "\n"


def format_totals(table):
    rows = [
        {"status of λ": status, "models": len(group)}
        | {
            f"λ {verdict}": (group["lambda_verdict"] == verdict).sum()
            for verdict in ("confirmed", "inconclusive", "rejected")
        }
        | {"with a fraction": group["fraction"].count(), "with ν": group["nu"].count()}
        for status, group in table.groupby("status")
    ]
    return format_markdown(rows) + "\n"


def main(output_directory):
    studies, sections, tables = sltsim.load(output_directory), [], []
    for path in map(Path, read_config(CONFIG, {}).studies):
        if path.stem not in studies.children:
            sections.append(f"## `{path.stem}`\n\nThis study has not been run.\n")
            continue
        models = split_by_model(studies[path.stem])
        tables.append(build_table(models))
        sections.append(format_study(path, models, tables[-1]))
    table = pd.concat(tables, ignore_index=True)
    page = "\n".join([INTRODUCTION, format_totals(table), *sections])
    (DOCS / "atlas.md").write_text(page, "utf-8")
    write_csv(table, DOCS / "atlas.csv")


if __name__ == "__main__":
    main(sys.argv[1])
