"""The verdict table, with one row for each model and estimator."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import xarray as xr

from sltsim.analysis.estimation.invariants import Estimate, estimate_invariants
from sltsim.analysis.estimation.model_results import ModelResults, read_study, split_by_model
from sltsim.analysis.study_trees import list_study_trees
from sltsim.analysis.verdicts.decision import (
    decide_tightness,
    decide_verdict,
    find_narrowest_fit,
    select_thresholds,
)
from sltsim.analysis.verdicts.hypotheses import Hypotheses
from sltsim.analysis.verdicts.notes import format_note
from sltsim.errors import InputError
from sltsim.numerics.fitting.curves import LimitFit

COLUMNS = (
    "study model arguments beta quantity source theory estimate se low high tolerance verdict note"
).split()


def verify(
    tree: xr.DataTree,
    conjecture: Mapping[str, Any] | None = None,
    tolerance: float | None = None,
    window: tuple[float, float] | None = None,
    degree: int | None = None,
) -> pd.DataFrame:
    """Estimate λ, ν and m, and test them against theoretical or conjectured values.

    Parameters
    ----------
    tree : xarray.DataTree
        One study from `sltsim.simulate`, or all studies from `sltsim.load`. A study with
        ``verdicts: false`` is skipped unless `conjecture` is given.
    conjecture : mapping, optional
        Numbers or formulas for ``lambda``, ``nu`` and ``m``, and for the bounds ``lambda_min`` and
        ``lambda_max``. They override the study's values.
    tolerance : float, optional
        The largest difference that counts as agreement. The default is the study's. If neither
        is set, no interval confirms a value that it clearly excludes. For m it is always ½.
    window : tuple of float, optional
        The smallest and largest n that a fit may use. The default is every n.
    degree : int, optional
        Fit a polynomial of this degree (0 to 5) in 1/log n instead of the default models.

    Returns
    -------
    pandas.DataFrame
        One row for each model and estimator, with the columns of verdicts.csv. `low` and `high`
        bound a 95% interval, and `verdict` is ``confirmed``, ``rejected``, ``inconclusive`` or
        ``measured``.

    Raises
    ------
    SltsimError
        If an argument is invalid.

    Examples
    --------
    A regular model with one parameter has λ = ½:

    >>> import sltsim
    >>> tree = sltsim.simulate("product", arguments={"d": 1}, n=[1e3, 1e4, 1e6, 1e8, 1e10])
    >>> table = sltsim.verify(tree, conjecture={"lambda": 1})
    >>> row = table.set_index(["quantity", "source"]).loc["lambda", "ladder"]
    >>> print(f"{row['estimate']:.1f}", row["verdict"])
    0.5 rejected
    """
    if tolerance is not None and not tolerance > 0:
        raise InputError("tolerance: it must be greater than 0")
    if window is not None and not (len(window) == 2 and 0 <= window[0] < window[1]):
        raise InputError("window: give the smallest and the largest n, as in (1e6, 1e30)")
    if degree is not None and degree not in range(6):
        raise InputError("degree: it must be an integer from 0 to 5")
    models = (
        model
        for study_tree in list_study_trees(tree)
        if read_study(study_tree)["verdicts"] or conjecture  # avoids loading a skipped cube
        for model in split_by_model(study_tree, window or (0, math.inf), degree)
    )
    return build_verdict_table(models, conjecture, tolerance)


def build_verdict_table(
    models: Iterable[ModelResults],
    conjecture: Mapping[str, Any] | None = None,
    tolerance: float | None = None,
) -> pd.DataFrame:
    """Return the table of `verify` for `models`, reusing their memoized fits."""
    rows = [row for model in models for row in build_verdict_rows(model, conjecture, tolerance)]
    return pd.DataFrame(rows, columns=COLUMNS)


def build_verdict_rows(
    model: ModelResults, conjecture: Mapping[str, Any] | None = None, tolerance: float | None = None
) -> list[dict[str, Any]]:
    """Return one model's rows. Those of a bound also have the key `tightness`."""
    if not (model.study["verdicts"] or conjecture):
        return []
    hypotheses, tolerance = Hypotheses(model, conjecture), tolerance or model.study["tolerance"]
    estimates = estimate_invariants(model, hypotheses.rlct)
    estimates += [
        replace(estimate, quantity=name)
        for name in hypotheses.bounds
        for estimate in estimates
        if estimate.quantity == "lambda"
    ]
    return [
        _build_row(
            model,
            estimate,
            hypotheses.get_expected_value(estimate),
            tolerance,
            find_narrowest_fit(estimates, estimate.quantity),
        )
        for estimate in filter(hypotheses.is_applicable, estimates)
    ]


def _build_row(
    model: ModelResults,
    estimate: Estimate,
    expected: float,
    tolerance: float | None,
    narrowest_fit: LimitFit | None,
) -> dict[str, Any]:
    thresholds = select_thresholds(estimate, expected, tolerance)
    verdict = decide_verdict(estimate, expected, tolerance, narrowest_fit)
    row: dict[str, Any] = {
        **model.label_columns,
        "beta": estimate.beta,
        "quantity": estimate.quantity,
        "source": estimate.source,
        "theory": expected,
        **{
            name: getattr(estimate.fit, name) if estimate.fit else math.nan
            for name in ("estimate", "se", "low", "high")
        },
        "tolerance": thresholds.tolerance,
        "verdict": verdict,
        "note": format_note(model, estimate, verdict, expected, thresholds, narrowest_fit),
    }
    if thresholds.forbidden_side:
        tightness = decide_tightness(estimate, expected, tolerance, narrowest_fit)
        prefix = "tightness undecided" if tightness == "undecided" else tightness
        row |= {"tightness": tightness, "note": f"{prefix}; {row['note']}"}
    return row
