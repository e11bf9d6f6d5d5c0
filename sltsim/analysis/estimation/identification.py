"""The exact λ and m of a model, where its tempering traces single them out.

λ is rational and m is a positive integer. A fraction is a candidate if it lies in the widened
interval of λ, and if the widened interval of m, with λ fixed at that fraction, contains such an
integer. The simplest candidate p/q is singled out if no other has a denominator of at most 4q.
"""

import math
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from sltsim.analysis.estimation.diagnostics import select_traces
from sltsim.analysis.estimation.invariants import estimate_trace_rlct, fit_multiplicity
from sltsim.analysis.estimation.limits import explain_fit_failure
from sltsim.analysis.estimation.model_results import ModelResults
from sltsim.analysis.estimation.simple_fractions import find_simple_fractions
from sltsim.numerics.fitting.curves import FitError, LimitFit

_WIDENING = 0.5  # of the half-width, on each side
_DENOMINATOR_RATIO = 4
_MAX_DENOMINATOR = 60
# The fits treat residuals of about this size as negligible.
_MIN_RLCT_MARGIN, _MIN_MULTIPLICITY_MARGIN = 5e-4, 0.02


class RlctIdentification(NamedTuple):
    """λ with its standard error and 95% interval, and the exact values that the data single out.

    The numbers are NaN if the fit or a diagnostic failed. `note` explains each NaN and None.
    """

    estimate: float = math.nan
    se: float = math.nan
    low: float = math.nan
    high: float = math.nan
    fraction: Fraction | None = None
    multiplicity: int | None = None
    note: str = ""


def identify_rlct(results: ModelResults) -> RlctIdentification:
    """Estimate λ from the tempering traces of one model, and identify its fraction and m."""
    if not results.has_tempering_trace:
        return RlctIdentification(note="the method records no tempering trace")
    rlct = estimate_trace_rlct(results)
    if (fit := rlct.fit) is None:
        return RlctIdentification(note=explain_fit_failure(results.cube, rlct.note))
    fraction, multiplicity, note = _select_exact_values(select_traces(results), fit)
    note = "; ".join(filter(None, [note, rlct.note]))
    return RlctIdentification(fit.estimate, fit.se, fit.low, fit.high, fraction, multiplicity, note)


def _select_exact_values(
    results: ModelResults, fit: LimitFit
) -> tuple[Fraction | None, int | None, str]:
    plausible = fit.widen_interval(max(_WIDENING * fit.half_width, _MIN_RLCT_MARGIN))
    fractions = find_simple_fractions(
        plausible.low, plausible.high, _DENOMINATOR_RATIO * _MAX_DENOMINATOR
    )
    simple_fractions = (each for each in fractions if each.denominator <= _MAX_DENOMINATOR)
    simplest = next(
        (each for each in simple_fractions if _list_multiplicities(results, each)), None
    )
    if simplest is None:
        return None, None, f"no fraction with a denominator of at most {_MAX_DENOMINATOR} fits"
    for other in fractions[fractions.index(simplest) + 1 :]:
        is_comparable = other.denominator <= _DENOMINATOR_RATIO * simplest.denominator
        if is_comparable and _list_multiplicities(results, other):
            return None, None, f"the data allow both λ = {simplest} and λ = {other}"
    values = _list_multiplicities(results, simplest)
    if len(values) > 1:
        return simplest, None, f"the data allow m from {values[0]} to {values[-1]}"
    return simplest, values[0], ""


def _list_multiplicities(results: ModelResults, rlct: Fraction) -> range:
    """Return the values of m that fit the curve if λ is `rlct`."""
    with suppress(FitError):
        fit = fit_multiplicity(results, float(rlct))
        fit = fit.widen_interval(max(_WIDENING * fit.half_width, _MIN_MULTIPLICITY_MARGIN))
        values = range(max(math.ceil(fit.low), 1), math.floor(fit.high) + 1)
        if values or fit.high > 1.5:
            return values
    # With m = 1, a slowly decaying power of t makes that fit fail, or give a little more than 1.
    low, high = results.fit_tempering_trace().power_law_interval or (math.inf, -math.inf)
    return range(1, 2 if low - _MIN_RLCT_MARGIN <= rlct <= high + _MIN_RLCT_MARGIN else 1)
