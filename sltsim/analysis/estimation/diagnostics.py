"""Reasons why a model's curves may not lead to its λ, however well they are fitted."""

import numpy as np

from sltsim.analysis.estimation.model_results import ModelResults
from sltsim.numerics.fitting.curves import FitError
from sltsim.numerics.fitting.uncertainty import compute_critical_value, compute_standard_error
from sltsim.numerics.trace_bias import diagnose_bias

_MIN_LAMBDA_N = 0.02  # a curve that never reaches this has λ = 0, or is still at the prior
_MIN_PRIOR_ENERGY = 1e6  # t·K under the prior, beyond which the posterior is not the prior
_SIGNIFICANCE_LEVEL = 0.002


def validate_sampler(results: ModelResults) -> None:
    """Raise `FitError` if the tempering traces show sampler bias."""
    if results.has_tempering_trace and (cause := diagnose_bias(results.select_tempering_runs())):
        effort = float(results.cube.get("effort_used", results.study["effort"]))
        raise FitError(f"the sampler is biased at effort {effort:g}: {cause}; increase effort")


def validate_asymptotics(results: ModelResults) -> None:
    """Raise `FitError` if K varies too little, overall or in some parameters, to have acted."""
    if results.has_tempering_trace:
        t, t_E_K, _ = results.select_tempering_runs()
        prior_energy = t[-1] * float(results.runs["prior_K"].max())
        is_at_prior = t_E_K.mean(axis=0).max() < _MIN_LAMBDA_N and prior_energy < _MIN_PRIOR_ENERGY
    else:
        is_at_prior = np.nanmax(results.cube["lambda_n"].values) < _MIN_LAMBDA_N
    if is_at_prior:
        raise FitError("the posterior is still the prior; widen the prior, or increase n")
    if results.zero_search.get("depends_on_radius"):
        raise FitError("the result still depends on the size of the neighborhood; check at")
    if names := results.zero_search.get("weak_parameters"):
        raise FitError(
            f"the effect of {names} on K is too weak to have settled; "
            "widen the prior, rescale the parameters, or increase n"
        )


def select_traces(results: ModelResults) -> ModelResults:
    """Return the runs at a more singular zero that the particles lost, or else `results`."""
    return results.localized if results.localized and has_lost_zero(results) else results


def has_lost_zero(results: ModelResults) -> bool:
    """Return whether the runs at a competing zero have a smaller λ, or the same λ and a larger m.

    Either lowers t·E[K] at large t, where it is more precise than the fitted limits.
    """
    if (localized := results.localized) is None:
        return "competing_zero" in results.zero_search  # by a pilot run, for a method with no trace
    t, local_values, _ = localized.select_tempering_runs().select_late_stages()
    values = results.runs["t_E_K"].reindex(t=t).values
    is_shared = np.isfinite(values).all(axis=0)
    if not is_shared.any():
        return True
    count = min(len(values), len(local_values))
    # A narrower prior delays a weak direction by a few stages, which the median ignores.
    gaps = np.median((values[:count] - local_values[:count])[:, is_shared], axis=1)
    critical_value = compute_critical_value(count, _SIGNIFICANCE_LEVEL)
    if gaps.mean() <= critical_value * compute_standard_error(gaps):
        return False
    try:  # a much larger m can outweigh a slightly larger λ at finite t
        return localized.fit_tempering_trace().low <= results.fit_tempering_trace().high
    except FitError:
        return True
