"""Which K each criterion selects, and the reasons to doubt it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sltsim.selection.inference.bayesian import SAMPLED_CRITERIA
from sltsim.selection.inference.losses import MAX_PARETO_K

PREDICTIVE_CRITERIA = ("waic_vb", "dic_vb", "waic", "loo")
EVIDENCE_CRITERIA = ("free_energy", "wbic", "sbic", "bic")
CRITERIA = PREDICTIVE_CRITERIA + EVIDENCE_CRITERIA
MAX_FREE_ENERGY_ERROR = 1.0  # beyond this the runs disagree, and the error itself is unreliable
_MIN_COUNT_PER_PARAMETER = 5
_TIE_TOLERANCE, _TIE_STANDARD_ERROR_COUNT = 1e-12, 2
# A column, the largest value that passes, and the criteria that depend on it.
_DIAGNOSTICS = (
    ("pareto_k", MAX_PARETO_K, ("waic_vb",)),
    ("loo_pareto_k", MAX_PARETO_K, ("waic", "loo")),
    ("r_hat", 1.1, SAMPLED_CRITERIA),
    ("free_energy_mc_se", MAX_FREE_ENERGY_ERROR, ("free_energy",)),
)


def mark_winners(table: pd.DataFrame, max_size: int) -> None:
    """Add the column `best`, `attrs["unreliable"]` and `attrs["notes"]` to `table`."""
    names = [name for name in CRITERIA if name in table]
    notes, unreliable = [], dict[str, list[int]]()
    for reason, has_failed, dependents in _evaluate_diagnostics(table):
        sizes, affected = table.index[has_failed].tolist(), [n for n in names if n in dependents]
        if sizes and affected:
            listing = ", ".join(map(str, sizes))
            notes.append(f"{', '.join(affected)}: unreliable, because {reason} at K = {listing}")
            unreliable |= {name: sorted({*unreliable.get(name, []), *sizes}) for name in affected}

    is_best = pd.DataFrame({name: _find_minima(table, name) for name in names})
    labels = []
    for name in names:
        flags = {"tie": is_best[name].sum() > 1, "unreliable": name in unreliable}
        labels.append(name + "".join(f" ({flag})" for flag, is_set in flags.items() if is_set))
    table["best"] = [", ".join(np.compress(row, labels)) for row in is_best.to_numpy()]

    largest = table.index[-1]
    at_largest = [name for name in names if table[name].idxmin() == largest]
    if at_largest and len(table) > 1:
        advice = "; try more components" if largest < max_size else ", and the largest possible"
        notes.append(f"{', '.join(at_largest)}: K = {largest} is the largest K tried{advice}")
    table.attrs |= {"unreliable": unreliable, "notes": notes}


def _find_minima(table: pd.DataFrame, name: str) -> pd.Series:
    """Return whether each row is the minimum, to within rounding and Monte Carlo error."""
    values, errors = table[name], table.get(f"{name}_mc_se", 0 * table[name])
    margin = _TIE_STANDARD_ERROR_COUNT * np.hypot(errors, errors[values.idxmin()])
    return values <= values.min() + margin + _TIE_TOLERANCE * abs(values.min())


def _evaluate_diagnostics(table: pd.DataFrame) -> Iterator[tuple[str, pd.Series, tuple[str, ...]]]:
    for column, limit, dependents in _DIAGNOSTICS:
        if column in table:
            yield f"{column} > {limit:g}", ~(table[column] <= limit), dependents
    if "count_per_parameter" in table:  # sBIC's penalty is too small for an unbounded likelihood
        is_small = table["count_per_parameter"] < _MIN_COUNT_PER_PARAMETER
        has_failed = is_small & (table.index == table["sbic"].idxmin())
        yield f"count_per_parameter < {_MIN_COUNT_PER_PARAMETER}", has_failed, ("sbic",)
    if "free_energy" in table:  # the sampler has lost a mode if it violates this upper bound
        excess = table["free_energy"] - table["vb_free_energy"]
        has_failed = excess > 0.1 + 5 * table["free_energy_mc_se"]
        yield "free_energy > vb_free_energy", has_failed, SAMPLED_CRITERIA
