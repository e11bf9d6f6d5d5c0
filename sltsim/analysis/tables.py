"""A study's tables other than its verdicts."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from sltsim.analysis.estimation.model_results import ModelResults, group_models
from sltsim.analysis.formulas.table import build_formula_table
from sltsim.analysis.model_choice import build_choice_rows
from sltsim.analysis.summary import build_summary_table
from sltsim.numerics.fitting.uncertainty import compute_standard_error

type Row = dict[str, Any]

_CRITERIA = ("G", "T", "V", "WAIC", "LOO", "DIC")
_COMPARED_VARIABLES = ("excess_G", "excess_T", "E_betaV", "excess_WAIC", "excess_F", "lambda_n")


def build_tables(models: list[ModelResults]) -> dict[str, pd.DataFrame]:
    """Build the tables that apply to one study.

    Parameters
    ----------
    models : list of ModelResults
        The study, from `split_by_model`.

    Returns
    -------
    dict of DataFrame
        `diagnostics`; with replicates, `criteria` and `choices`; with several methods,
        `methods`; with verdicts, `summary`, and `formulas` if some model has no hypothesized λ.
        Empty tables are omitted.
    """
    rows = {"diagnostics": [_build_diagnostic_row(model) for model in models]}
    if "replicate_values" in models[0].tree.children:
        rows["criteria"] = [row for model in models for row in _build_criterion_rows(model)]
        rows["choices"] = list(build_choice_rows(models))
    rows["methods"] = [
        row
        for reference, *others in group_models(
            [m for m in models if m.has_data_sets], "method"
        ).values()
        for model in others
        for row in _compare_methods(reference, model)
    ]
    tables = {name: pd.DataFrame(records) for name, records in rows.items()}
    if models[0].study["verdicts"]:
        tables["summary"] = build_summary_table(models)
        if tables["summary"]["theory_lambda"].isna().any():
            tables["formulas"] = build_formula_table(models)
    return {name: table for name, table in tables.items() if len(table)}


def _build_diagnostic_row(model: ModelResults) -> Row:
    cube = model.cube
    caveat = ", exact only as n → ∞" if cube["asymptotic_atoms"] else ""
    row = {
        "arguments": model.label,
        "independent runs": model.run_count,
        "precision met": bool(cube["precision_met"]),
        "atoms": f"{int(cube['atoms'])}{caveat}",
    }
    if np.isfinite(is_traced := cube.get("derivatives_traced", np.nan)):
        row["derivatives"] = "traced" if is_traced else "finite differences"
    if not model.has_data_sets:
        return row
    is_simulated = cube["replicates"].values > 0
    values = {
        name: variable.values[is_simulated]
        for name, variable in cube.items()
        if variable.shape == is_simulated.shape
    }
    return (
        row
        | {
            "min data sets": int(values["replicates"].min()),
            "min mean ess": values["ess"].min(),
            "grid points mixed": f"{values['mixed'].sum()} of {is_simulated.sum()}",
        }
        | {f"max {key}": values[key].max() for key in ("handed_over", "pareto_k") if key in values}
    )


def _build_criterion_rows(model: ModelResults) -> Iterator[Row]:
    """All but V are per observation. `z` is the standardized difference from a published mean."""
    replicates, published = model.load_group("replicate_values"), model.study["published"]
    published_values = published["values"].get(model.label, {}) if published else {}
    grid = product(enumerate(model.betas), enumerate(model.n), _CRITERIA)
    for (beta_index, beta), (n_index, n), name in grid:
        if name not in replicates:
            continue
        if np.isnan(values := replicates[name].values[beta_index, n_index]).any():
            continue
        # Data sets that reweight the same SMC run have correlated errors.
        run_means = np.array([values[k :: model.run_count].mean() for k in range(model.run_count)])
        se = compute_standard_error(run_means if model.has_tempering_trace else values)
        row: Row = {"arguments": model.label, "beta": beta, "n": n, "criterion": name}
        row |= {"mean": values.mean(), "se": se, "sd": values.std(ddof=1)}
        if name in published_values:
            mean, sd = published_values[name]
            z = (row["mean"] - mean) / np.hypot(se, sd / np.sqrt(published["replicates"]))
            row |= {"published mean": mean, "published sd": sd, "z": z}
        yield row


def _compare_methods(reference: ModelResults, model: ModelResults) -> Iterator[Row]:
    """Differences are paired by run, because two methods may use the same data sets."""
    run_count = min(reference.run_count, model.run_count)
    grid = product(_COMPARED_VARIABLES, enumerate(model.betas), enumerate(model.n))
    for name, (beta_index, beta), (n_index, n) in grid:
        values = model.runs[name].values[beta_index, n_index, :run_count]
        differences = values - reference.runs[name].values[beta_index, n_index, :run_count]
        difference, se = differences.mean(), compute_standard_error(differences)
        yield {
            "arguments": model.label,
            "reference method": reference.position["method"],
            "beta": beta,
            "n": n,
            "variable": name,
            "value": values.mean(),
            "se": compute_standard_error(values),
            "difference": difference,
            "difference se": se,
            "z": difference / se,
        }
