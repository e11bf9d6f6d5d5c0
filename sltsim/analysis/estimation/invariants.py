"""Every estimator of λ, ν and m, and of the limits of WAIC − G and LOO − G."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from sltsim.analysis.estimation.diagnostics import (
    has_lost_zero,
    select_traces,
    validate_asymptotics,
    validate_sampler,
)
from sltsim.analysis.estimation.limits import validate_estimator
from sltsim.analysis.estimation.model_results import ModelResults
from sltsim.analysis.estimation.simple_fractions import find_simple_fractions
from sltsim.numerics.fitting.curves import FitError, LimitFit
from sltsim.numerics.fitting.uncertainty import compute_critical_value, compute_standard_error


@dataclass(frozen=True)
class Estimate:
    """The result of one estimator.

    Attributes
    ----------
    quantity, source : str
        The columns of the same names in verdicts.csv.
    beta : float
        The inverse temperature, or NaN if the estimator has no single one.
    fit : LimitFit or None
        The value, its standard error and its interval; None if the fit failed.
    note : str
        The cause of the failure, or an assumption of the fit.
    """

    quantity: str
    source: str
    beta: float
    fit: LimitFit | None
    note: str = ""


class _Estimator(NamedTuple):
    quantity: str
    source: str
    beta: float
    compute_fit: Callable[[], LimitFit]


def estimate_invariants(
    results: ModelResults, fixed_rlct: Fraction | float | None = None
) -> list[Estimate]:
    """Apply every estimator that the variables in `results` support.

    Parameters
    ----------
    results : ModelResults
        One model and method.
    fixed_rlct : Fraction or float, optional
        The λ to fix when fitting m; it affects no other estimate. If it is None or inconsistent
        with the estimated λ, the simplest consistent fraction is used.

    Returns
    -------
    list of Estimate
        Including failed fits. The estimate of ν from source `excess_G` is valid only if ν does
        not depend on β.
    """
    estimates = []
    is_zero_lost = has_lost_zero(results)
    for estimator in _iterate_estimators(results):
        if estimator.source == "ladder":
            rlct = estimate_trace_rlct(results)
            estimates += [rlct, _estimate_multiplicity(select_traces(results), rlct, fixed_rlct)]
        elif is_zero_lost and estimator.quantity in ("lambda", "nu"):
            note = f"{_describe_lost_zero(results)}; use the method and source ladder"
            estimates.append(Estimate(*estimator[:3], None, note))
        else:
            estimates.append(_apply_estimator(results, estimator))
    return estimates


def estimate_trace_rlct(results: ModelResults) -> Estimate:
    """Estimate λ from t·E[K], at a more singular zero if the particles lost one."""
    traces = select_traces(results)
    estimator = _Estimator("lambda", "ladder", math.nan, traces.fit_tempering_trace)
    rlct = _apply_estimator(traces, estimator)
    return replace(rlct, note=_add_localization_note(traces, rlct.note))


def fit_multiplicity(results: ModelResults, rlct: float) -> LimitFit:
    """Fit t·E[K] = λ − (m − 1)/log t with λ fixed; a free λ would multiply the noise by five."""
    b = results.fit_tempering_trace(rlct)
    b = b.widen_interval(results.estimate_trace_bias() * float(np.log(b.n).mean()))
    high = 1 - b.low
    if results.uses_gradient_kernel:
        high = max(high, _estimate_early_multiplicity(results, rlct))
    return replace(b, run_estimates=1 - b.run_estimates, low=1 - b.high, high=high)


def _estimate_early_multiplicity(results: ModelResults, rlct: float) -> float:
    """Return a low estimate of m from the middle of the range of log t.

    The log t in Z comes from the few particles near a crossing of strata. Where the kernel cannot
    return particles to it, they are lost by chance, and the end of the curve has too small an m.
    """
    curve = results.build_tempering_curve()
    L = np.log(curve.n)
    is_middle = np.abs(L / L[-1] - 1 / 2) <= 1 / 8
    if not is_middle.any():
        return 1.0
    values = 1 + ((rlct - curve.values) * L)[:, is_middle].mean(axis=1)
    return float(values.mean() - compute_standard_error(values))


def _add_localization_note(traces: ModelResults, note: str) -> str:
    if traces.run_group == "ladders":
        return note
    cause = f"{_describe_lost_zero(traces)}, so this is from a prior localized there"
    return f"{note}; {cause}" if note else cause


def _describe_lost_zero(results: ModelResults) -> str:
    label = results.zero_search["competing_zero"]["label"]
    return f"the particles lost a more singular zero of K, at {label}"


def _iterate_estimators(results: ModelResults) -> Iterator[_Estimator]:
    fit_variable, betas = results.fit_variable, results.betas if results.has_data_sets else []
    if 1 in betas:
        yield _Estimator("lambda", "excess_G", 1.0, partial(fit_variable, "excess_G", 1.0))
    if len(betas) > 1:
        yield _Estimator("nu", "excess_G", math.nan, partial(_fit_nu_intercept, results))
    for beta in betas:
        yield _Estimator("lambda", "paired", beta, partial(fit_variable, "lambda_n", beta))
        yield _Estimator("nu", "paired", beta, partial(fit_variable, "nu_n", beta))
    if results.has_tempering_trace:
        yield _Estimator("lambda", "ladder", math.nan, results.fit_tempering_trace)
    for beta in betas:
        yield _Estimator("lambda", "free_energy", beta, partial(results.fit_free_energy, beta))
    if results.has_variable("excess_WBIC"):
        yield _Estimator("lambda", "wbic", math.nan, results.fit_wbic)
    for criterion in ("WAIC", "LOO"):
        for beta in betas:
            fit_gap = partial(fit_variable, f"excess_{criterion}", beta, "excess_G")
            yield _Estimator(f"{criterion.lower()}_gap", "paired", beta, fit_gap)


def _apply_estimator(results: ModelResults, estimator: _Estimator) -> Estimate:
    quantity, source, beta, compute_fit = estimator
    try:
        validate_sampler(results)
        validate_estimator(results.cube, quantity, source)
        fit = compute_fit()
        if quantity in ("lambda", "nu"):
            validate_asymptotics(results)
            estimate_bias = (
                results.estimate_trace_bias if source == "ladder" else results.estimate_smc_bias
            )
            fit = fit.widen_interval(estimate_bias())
    except FitError as error:
        return Estimate(quantity, source, beta, None, str(error))
    return Estimate(quantity, source, beta, fit)


def _fit_nu_intercept(results: ModelResults) -> LimitFit:
    """Fit ν as the intercept of lim n(E[Gₙ] − S) = (λ − ν)/β + ν against 1/β."""
    fits = [results.fit_variable("excess_G", beta) for beta in results.betas]
    weights = np.linalg.pinv(np.vander(1 / np.array(results.betas), 2))[1]
    critical_value = compute_critical_value(results.run_count)
    intercept = replace(fits[-1], run_estimates=weights @ [fit.run_estimates for fit in fits])
    systematic_errors = [max(0, fit.half_width - critical_value * fit.se) for fit in fits]
    margin = critical_value * intercept.se + float(np.linalg.norm(weights * systematic_errors))
    return replace(intercept, low=intercept.estimate - margin, high=intercept.estimate + margin)


def _estimate_multiplicity(
    results: ModelResults, rlct: Estimate, fixed_rlct: Fraction | float | None
) -> Estimate:
    if rlct.fit is None:
        return replace(rlct, quantity="m")
    try:
        fixed_limit = _select_fixed_rlct(rlct.fit, fixed_rlct)
        m, note = fit_multiplicity(results, fixed_limit), f"with λ fixed at {fixed_limit:.4g}"
    except FitError as error:
        m, note = None, str(error)
    return replace(rlct, quantity="m", fit=m, note=_add_localization_note(results, note))


def _select_fixed_rlct(fit: LimitFit, requested: Fraction | float | None) -> float:
    plausible = fit.widen_interval(fit.half_width)
    if requested is not None and plausible.low <= requested <= plausible.high:
        return float(requested)
    # An error of 0.01 in λ changes m by ½, so one fraction must be clearly the simplest.
    fractions = find_simple_fractions(plausible.low, plausible.high)
    if not fractions or any(f.denominator <= 1.5 * fractions[0].denominator for f in fractions[1:]):
        raise FitError(
            "the interval of λ does not identify one simple fraction; "
            "set conjecture.lambda, or a finer precision"
        )
    return float(fractions[0])
