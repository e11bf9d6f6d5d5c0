"""The verdicts on a case's true λ and on the fractions near its estimates."""

import math
import pickle
from fractions import Fraction
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

import sltsim
from benchmarks.adversarial.case import Case
from sltsim.analysis.estimation.model_results import split_by_model
from sltsim.analysis.verdicts.table import build_verdict_table
from sltsim.studies.config.schema import Study
from sltsim.studies.planning import plan_study

_MAX_DENOMINATOR = 12
_MIN_DISTANCE = Fraction(3, 100)


def load_or_simulate(case: Case, method: str, cache_directory: Path) -> xr.DataTree:
    """Return the case's tree. The cache key covers the model and the code that simulates it."""
    study = Study(model=case.name, method=method)
    fingerprint = plan_study(case.name, study, case.build_model, Path.cwd()).fingerprint
    path = cache_directory / f"{case.name} {fingerprint}.pickle"
    if not path.exists():
        tree = sltsim.simulate(case.build_model, method=method)
        cache_directory.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".new").write_bytes(pickle.dumps(tree))
        path.with_suffix(".new").rename(path)
    return pickle.loads(path.read_bytes())


def list_false_fractions(rlct: Fraction, rows: pd.DataFrame) -> list[Fraction]:
    """Return the fractions at least 0.03 from `rlct` that are within tolerance of any estimate."""
    fractions = {
        Fraction(numerator, denominator)
        for row in rows.dropna(subset="estimate").itertuples()
        for denominator in range(1, _MAX_DENOMINATOR + 1)
        for numerator in range(
            max(math.floor((row.estimate - row.tolerance) * denominator), 0),
            math.ceil((row.estimate + row.tolerance) * denominator) + 1,
        )
    }
    return sorted(each for each in fractions if abs(each - rlct) >= _MIN_DISTANCE)


def score_case(case: Case, method: str, cache_directory: Path) -> dict[str, Any]:
    """Return the row of the source `ladder`, and counts over all sources. Refusals count too."""
    score = {"model": case.name, "category": case.category, "λ": str(case.rlct)}
    counts = {"rows": 0, "confirmed": 0, "rejected": 0, "false": 0}
    try:
        tree = load_or_simulate(case, method, cache_directory)
    except sltsim.SltsimError as error:
        return score | {"verdict": "refused"} | counts | {"note": str(error)}
    models = split_by_model(tree)  # unlike `sltsim.verify`, this reuses the fits for each claim

    def verify_claim(claim: Fraction) -> pd.DataFrame:
        return build_verdict_table(models, {"lambda": float(claim)}).query("quantity == 'lambda'")

    rows = verify_claim(case.rlct)
    ladder = rows.set_index("source").loc["ladder"]
    counts["rows"] = len(rows)
    for verdict in ("confirmed", "rejected"):
        counts[verdict] = int((rows["verdict"] == verdict).sum())
    for fraction in list_false_fractions(case.rlct, rows):
        counts["false"] += int((verify_claim(fraction)["verdict"] == "confirmed").sum())
    return score | dict(ladder[["low", "high", "verdict"]]) | counts | {"note": ladder["note"]}


def summarize_scores(scores: pd.DataFrame) -> dict[str, Any]:
    """Return the figures of one set, from the rows of `score_case`."""
    confirmed_count = int((scores["verdict"] == "confirmed").sum())
    return {
        "models": len(scores),
        "true values rejected": scores["rejected"].sum(),
        "false fractions confirmed": scores["false"].sum(),
        "confirmed by ladder": _format_share(confirmed_count, len(scores)),
        "λ rows confirmed": _format_share(scores["confirmed"].sum(), scores["rows"].sum()),
    }


def _format_share(count: int, total: int) -> str:
    return f"{count}/{total} ({count / max(total, 1):.0%})"
