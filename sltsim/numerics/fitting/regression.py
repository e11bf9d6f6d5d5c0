"""Fit the candidate regression models to one window of a curve.

With L = log n, a curve approaches its limit a either as b/(L + s), when m > 1, or as a power law
b·exp(−γL). The shift s is unknown, because rescaling the prior rescales n. Each (s or γ) on a grid
is therefore a candidate, fitted to each run separately and accepted unless a t test detects lack
of fit. The interval is the convex hull of the accepted candidates' intervals, each of which
includes a bound on its truncation error.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sltsim.numerics import Array
from sltsim.numerics.fitting.curves import Curve, LimitFit
from sltsim.numerics.fitting.uncertainty import compute_critical_value, compute_standard_error

_POLE_COUNT = 48
_MIN_POLE_DISTANCE = 4.0  # L + s at the start of the window
_MAX_SHIFT_BEYOND_PRIOR, _MAX_HIGH_ORDER_SHIFT = 5.0, 30.0
_EXPONENT_GAPS = (1 / 4, 1 / 6, 1 / 12, 1 / 24, 1 / 40)
_DECAY_RATES = (1 / 2, 1 / 3, 1 / 4, 1 / 6, 1 / 8, 1 / 12)
_LOG_SCALE_VARIANCE = np.pi**2 / 2  # Var[log χ²₁], which is Var[log tK] in one direction
_CANDIDATE_SIGNIFICANCE_LEVEL = 0.03
_POINTWISE_SIGNIFICANCE_LEVEL = 0.005
_NEGLIGIBLE_RESIDUAL = 3e-4  # too small to affect a verdict, even if statistically significant


class _Candidates(NamedTuple):
    terms: Array  # (candidate_count, point_count, term_count), without the intercept
    omitted_terms: Array  # (candidate_count, point_count, 1), tested for lack of fit
    has_pole: Array  # (candidate_count,), true for the form b/(L + s)


def fit_window(curve: Curve, degree: int | None, fixed_limit: float | None) -> LimitFit | None:
    """Fit all points of `curve`, and return None if every candidate is rejected.

    The parameters are those of `extrapolate_limit`.
    """
    run_count, point_count = curve.values.shape
    y = curve.values.T - (fixed_limit or 0)
    candidates = _build_candidates(curve, degree, is_limit_fixed=fixed_limit is not None)
    design = candidates.terms
    if fixed_limit is None:
        design = np.concatenate([np.ones((len(design), point_count, 1)), design], axis=2)
    pseudoinverse = np.linalg.pinv(design)
    coefficients = pseudoinverse @ y
    residuals = y - design @ coefficients

    omitted_terms = candidates.omitted_terms - design @ (pseudoinverse @ candidates.omitted_terms)
    t_statistics = _test_lack_of_fit(residuals, omitted_terms)
    critical_value = compute_critical_value(run_count, _CANDIDATE_SIGNIFICANCE_LEVEL)
    pointwise_bound = compute_critical_value(run_count, _POINTWISE_SIGNIFICANCE_LEVEL / point_count)
    fits_each_point = _compute_t_statistic(residuals).max(axis=1) <= pointwise_bound
    is_accepted = (t_statistics <= critical_value) & fits_each_point
    if not is_accepted.any():
        return None

    run_estimates = coefficients[is_accepted, 0]
    deviances = t_statistics[is_accepted] ** 2 - t_statistics[is_accepted].min() ** 2
    margins = compute_critical_value(run_count) * compute_standard_error(run_estimates)
    margins *= np.sqrt(1 - deviances / critical_value**2)
    if fixed_limit is None and degree is None:
        b = coefficients[is_accepted, 1].mean(axis=1)
        truncation_errors = _bound_truncation_error(design[is_accepted, :, 1], b, y)
        margins += np.where(candidates.has_pole[is_accepted], truncation_errors, 0)
    weights = np.exp(-deviances / 2)
    weights /= weights.sum()
    fitted_values = weights @ (y - residuals)[is_accepted].mean(axis=2) + (fixed_limit or 0)
    centers = run_estimates.mean(axis=1)
    lows, highs, is_power_law = (
        centers - margins,
        centers + margins,
        ~candidates.has_pole[is_accepted],
    )
    fit = LimitFit(
        weights @ run_estimates, float(lows.min()), float(highs.max()), curve.n, fitted_values
    )
    transient = abs(fitted_values[0] - fit.estimate) / max(abs(fit.estimate), 1)
    if is_power_law.all() and transient > curve.max_transient:
        return None
    if not is_power_law.any():
        return fit
    return replace(fit, power_law_interval=(lows[is_power_law].min(), highs[is_power_law].max()))


def _build_candidates(curve: Curve, degree: int | None, *, is_limit_fixed: bool) -> _Candidates:
    L = np.log(curve.n)[:, None]
    if degree is not None:
        degree = max(degree, 1) if is_limit_fixed else degree
        terms = (1 / L) ** np.arange(1, degree + 1)
        return _Candidates(terms[None], (1 / L[None]) ** (degree + 1), np.array([False]))
    min_distance = _MIN_POLE_DISTANCE + max(L[0, 0] - np.log(curve.pole_free_from), 0)
    max_shift = _MAX_HIGH_ORDER_SHIFT if curve.has_high_orders else _MAX_SHIFT_BEYOND_PRIOR
    max_distance = L[0, 0] + max(np.log(curve.prior_K + 1e-300), 0) + max_shift
    distances = L - L[0] + np.geomspace(min_distance, max_distance, _POLE_COUNT)[:, None, None]
    terms = 1 / distances
    poles = _Candidates(terms, terms**2, np.full(len(terms), True))
    if is_limit_fixed or not curve.allows_power_law:
        return poles
    terms = np.exp(-np.reshape(_DECAY_RATES, (-1, 1, 1)) * (L - L[0]))
    power_laws = _Candidates(terms, terms * (L - L[0]), np.full(len(terms), False))
    families = [poles, power_laws]
    if curve.has_high_orders:  # Z = t^(−λ) − c·t^(−λ−γ), which lies between the other two forms
        terms = np.concatenate([1 / np.expm1(gap * distances[::3]) for gap in _EXPONENT_GAPS])
        families.append(_Candidates(terms, terms * (L - L[0]), np.full(len(terms), False)))
    return _Candidates(*map(np.concatenate, zip(*families, strict=True)))


def _test_lack_of_fit(residuals: Array, omitted_terms: Array) -> Array:
    """Return each candidate's larger t statistic: for its omitted term, or against the best fit."""
    omitted_directions = omitted_terms / np.linalg.norm(omitted_terms, axis=1, keepdims=True)
    mean_residuals = residuals.mean(axis=2)
    best_directions = mean_residuals - mean_residuals[(mean_residuals**2).sum(axis=1).argmin()]
    best_directions /= np.linalg.norm(best_directions, axis=1, keepdims=True) + 1e-300
    return np.maximum(
        _compute_t_statistic((omitted_directions * residuals).sum(axis=1)),
        _compute_t_statistic(np.einsum("cp,cpr->cr", best_directions, residuals)),
    )


def _compute_t_statistic(values: Array) -> Array:
    se = np.hypot(compute_standard_error(values), _NEGLIGIBLE_RESIDUAL)
    return np.abs(values.mean(axis=-1)) / se


def _bound_truncation_error(x: Array, b: Array, y: Array) -> Array:
    """Bound the effect on the limit of the term after b·x, where x = 1/(L + s).

    Z is approximately E[(L + X)ᵇ] for a random log scale X, so that term is at most b²·Var[X]·x³.
    A change of s absorbs most of it, so the lack-of-fit tests cannot detect it. For a large b, the
    cubic coefficient of the curves `y` gives a tighter bound.
    """
    scale = x[:, :1]  # for a well-conditioned fit
    powers = (x / scale)[..., None] ** np.arange(4)
    cubic = np.linalg.pinv(powers)[:, 3] @ y / scale**3
    critical_value = compute_critical_value(y.shape[1], _POINTWISE_SIGNIFICANCE_LEVEL)
    measured_bound = np.abs(cubic.mean(axis=1)) + critical_value * compute_standard_error(cubic)
    effect = np.abs(np.vecdot(np.linalg.pinv(powers[..., :3])[:, 0], x**3))
    return np.minimum(b**2 * _LOG_SCALE_VARIANCE, measured_bound) * effect
