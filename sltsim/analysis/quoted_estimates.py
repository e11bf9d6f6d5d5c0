"""The one estimate of λ and of ν to quote for a model. Neither reads a theoretical value."""

import math

from sltsim.analysis.estimation.identification import RlctIdentification, identify_rlct
from sltsim.analysis.estimation.invariants import Estimate, estimate_invariants
from sltsim.analysis.estimation.limits import explain_fit_failure
from sltsim.analysis.estimation.model_results import ModelResults


def select_quoted_beta(results: ModelResults) -> float:
    """Return the inverse temperature that is closest to 1, by ratio."""
    return min(results.betas, key=lambda beta: abs(math.log(beta)))


def select_quoted_rlct(results: ModelResults) -> RlctIdentification:
    """Return λ from the tempering traces, or from the source `paired` if the method has none."""
    if results.has_tempering_trace or not (paired := select_paired_estimate(results, "lambda")):
        return identify_rlct(results)
    if (fit := paired.fit) is None:
        return RlctIdentification(note=explain_fit_failure(results.cube, paired.note))
    note = "the fraction and m require the method ladder or rlct"
    return RlctIdentification(fit.estimate, fit.se, fit.low, fit.high, note=note)


def select_paired_estimate(results: ModelResults, quantity: str) -> Estimate | None:
    """Return `quantity` from the source `paired` at the quoted β, or None without data sets."""
    if not results.has_data_sets:
        return None
    key = quantity, "paired", select_quoted_beta(results)
    estimates = estimate_invariants(results)
    return next(each for each in estimates if (each.quantity, each.source, each.beta) == key)
