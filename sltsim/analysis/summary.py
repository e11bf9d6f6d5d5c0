"""The summary table, with one row for each model."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import xarray as xr

from sltsim.analysis.estimation.model_results import ModelResults
from sltsim.analysis.quoted_estimates import (
    select_paired_estimate,
    select_quoted_rlct,
)
from sltsim.analysis.study_trees import split_studies
from sltsim.analysis.verdicts.hypotheses import Hypotheses
from sltsim.analysis.verdicts.overall import combine_verdicts
from sltsim.analysis.verdicts.table import build_verdict_rows

LABEL_COLUMNS = ["study", "model", "arguments"]
COLUMNS = [
    *LABEL_COLUMNS,
    *"lambda lambda_se lambda_low lambda_high fraction m".split(),
    *"nu nu_se nu_low nu_high beta".split(),
    *"theory_lambda theory_m theory_nu verdict note".split(),
]


def summarize_results(
    tree: xr.DataTree, conjecture: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """Return one row for each model, with its λ, m and ν and an overall verdict.

    Parameters
    ----------
    tree : xarray.DataTree
        One study from `sltsim.simulate`, or all studies from `sltsim.load`.
    conjecture : mapping, optional
        As in `verify`. It affects no estimate.

    Returns
    -------
    pandas.DataFrame
        The first columns are the swept arguments; for several studies, `study`, `model` and
        `arguments` precede them. Then come `lambda` with `lambda_se` and the 95% interval from
        `lambda_low` to `lambda_high`; `fraction` and `m`, which are None unless the data single
        them out; `nu`, with the same suffixes, at `beta`; `theory_lambda`, `theory_m` and
        `theory_nu`; any bounds; `verdict`; and `note`. docs/notebooks.md defines each column.

    Raises
    ------
    SltsimError
        If `tree` or `conjecture` is invalid.

    Examples
    --------
    >>> import sltsim
    >>> tree = sltsim.simulate("product", sweep={"d": [1]}, method="rlct", n=1e14)
    >>> sltsim.summarize_results(tree)[["d", "fraction", "m", "verdict"]]
       d fraction  m    verdict
    0  1      1/2  1  confirmed
    """
    models = split_studies(tree)
    table = build_summary_table(models, conjecture)
    positions = pd.DataFrame([model.position for model in models], index=table.index)
    positions = positions.rename(columns=lambda name: f"{name}_argument" if name in table else name)
    labels = table[LABEL_COLUMNS if "study" not in tree.attrs else []]
    return pd.concat([labels, positions, table.drop(columns=LABEL_COLUMNS)], axis="columns")


def build_summary_table(
    models: Iterable[ModelResults], conjecture: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """Return the table of `summarize_results` without the swept arguments, reusing the fits."""
    rows = [_build_row(model, conjecture) for model in models]
    bound_columns = dict.fromkeys(name for row in rows for name in row if name not in COLUMNS)
    table = pd.DataFrame(rows, columns=[*COLUMNS[:-2], *bound_columns, *COLUMNS[-2:]])
    return table.assign(m=pd.Series([row["m"] for row in rows], dtype=object))


def _build_row(model: ModelResults, conjecture: Mapping[str, Any] | None) -> dict[str, Any]:
    rlct, hypotheses = select_quoted_rlct(model), Hypotheses(model, conjecture)
    row: dict[str, Any] = {
        **model.label_columns,
        "lambda": rlct.estimate,
        "lambda_se": rlct.se,
        "lambda_low": rlct.low,
        "lambda_high": rlct.high,
        "fraction": rlct.fraction,
        "m": rlct.multiplicity,
        "theory_lambda": hypotheses.rlct,
        "theory_m": hypotheses.multiplicity,
    }
    if nu := select_paired_estimate(model, "nu"):
        row |= {"beta": nu.beta, "theory_nu": hypotheses.nu[nu.beta]}
        if fit := nu.fit:
            row |= {"nu": fit.estimate, "nu_se": fit.se, "nu_low": fit.low, "nu_high": fit.high}
    overall = combine_verdicts(build_verdict_rows(model, conjecture), math.isfinite(rlct.estimate))
    for name, bound in hypotheses.bounds.items():
        row[f"theory_{name}"] = bound
        row[f"{name}_verdict"] = overall.verdict_by_quantity.get(name, "")
        row[f"{name}_tightness"] = overall.tightness_by_bound.get(name, "")
    note = "; ".join(dict.fromkeys(filter(None, [*overall.notes, rlct.note])))
    return row | {"verdict": overall.verdict, "note": note}
