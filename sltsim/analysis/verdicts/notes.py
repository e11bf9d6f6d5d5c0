"""The `note` column of the verdict table."""

from sltsim.analysis.estimation.invariants import Estimate
from sltsim.analysis.estimation.limits import describe_limit, explain_fit_failure
from sltsim.analysis.estimation.model_results import ModelResults
from sltsim.analysis.estimation.simple_fractions import find_simple_fractions
from sltsim.analysis.verdicts.decision import Thresholds, Verdict
from sltsim.numerics.fitting.curves import LimitFit

_MAX_FRACTION_COUNT = 6


def format_note(
    results: ModelResults,
    estimate: Estimate,
    verdict: Verdict,
    expected: float,
    thresholds: Thresholds,
    narrowest_fit: LimitFit | None,
) -> str:
    """Describe the fit window, any caveat, and how to resolve an inconclusive `verdict`."""
    is_simulated = results.cube["replicates"].values >= 0  # NaN beyond the model's largest n
    largest_n = min(results.cube["n"].values[is_simulated[0]].max(), results.window[1])
    if (fit := estimate.fit) is None:
        return f"{explain_fit_failure(results.cube, estimate.note)}; largest n seen {largest_n:.0e}"
    parts = []
    if verdict == "inconclusive":
        parts.append(_explain_inconclusive(fit, narrowest_fit or fit, expected, thresholds))
    elif verdict == "confirmed" and (distance := thresholds.measure_distances(fit, expected)[0]):
        parts.append(
            f"the interval excludes the theoretical value by {distance:.1g}, within tolerance"
        )
    parts.append(f"fitted from n = {fit.n[0]:.0e} to the largest n seen, {fit.n[-1]:.0e}")
    has_failed = not (
        results.cube["mixed"].values[is_simulated]
        if results.has_data_sets
        else results.runs["level_mixed"]
    ).all()
    if has_failed and fit.n[-1] < largest_n / 50:  # at λ = 0 the fit does not stop
        parts.append("the fit stops where mixing failed")
    if limit := describe_limit(results.cube, is_fitted=True):
        parts.append(limit)
    if estimate.note:
        parts.append(estimate.note)
    if estimate.quantity == "lambda":
        if location := results.zero_search.get("final_location"):
            parts.append(f"the particles ended far from truth, the nearest at {location}")
        fractions = [str(fraction) for fraction in find_simple_fractions(fit.low, fit.high)]
        if len(fractions) > _MAX_FRACTION_COUNT:
            fractions[_MAX_FRACTION_COUNT:] = ["…"]
        parts.append(f"allows {', '.join(fractions) or 'no simple fraction'}")
    return "; ".join(parts)


def _explain_inconclusive(
    fit: LimitFit, narrowest_fit: LimitFit, expected: float, thresholds: Thresholds
) -> str:
    nearest, farthest = thresholds.measure_distances(fit, expected)
    if not thresholds.is_consistent(fit, expected):
        return (
            f"the interval excludes the theoretical value by {nearest:.2g}, "
            f"and rejection requires {thresholds.rejection_margin:.2g}"
        )
    if farthest > thresholds.tolerance:
        return _suggest_precision(fit, expected, thresholds.tolerance, thresholds.forbidden_side)
    if not thresholds.is_consistent(narrowest_fit, expected):
        return "a more precise source excludes the theoretical value"
    return _suggest_precision(
        narrowest_fit, expected, thresholds.resolution, thresholds.forbidden_side
    )


def _suggest_precision(fit: LimitFit, expected: float, tolerance: float, side: int) -> str:
    difference = fit.estimate - expected
    boundary_distance = abs(tolerance - (side * difference if side else abs(difference)))
    factor = 1.3 * max(fit.half_width / max(boundary_distance, 1e-9), 1)
    if factor > 10:
        return "a verdict requires errors over 10 times smaller; set a finer precision"
    return f"a verdict requires errors about {factor:.1f} times smaller; set a finer precision"
