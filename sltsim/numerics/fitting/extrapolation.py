"""The limit of a noisy curve as n → ∞, estimated without theoretical values.

Every window ends at the largest n. The selected one starts just after the first point from which
a regression model is accepted. Its interval is widened by the change of the estimate in a later
window, less the standard error of that change.
"""

from dataclasses import replace

from sltsim.numerics.fitting.curves import Curve, FitError, LimitFit
from sltsim.numerics.fitting.regression import fit_window
from sltsim.numerics.fitting.uncertainty import compute_standard_error

MIN_POINT_COUNT = 4
MIN_LARGEST_N = 1e8  # no built-in singular model is asymptotic below this
MIN_N_RATIO = 1e4  # between the ends of a window
_WINDOW_SHIFT = 0.25  # as a fraction of the window's length in log n
_MAX_EXTRAPOLATED_FRACTION = 0.4  # of the limit, beyond the last fitted value


def extrapolate_limit(
    curve: Curve, degree: int | None = None, fixed_limit: float | None = None
) -> LimitFit:
    """Estimate the limit a of a curve a + b/(log n + s) or a + b·n^(−γ).

    Parameters
    ----------
    curve : Curve
        Values of shape (run_count, point_count).
    degree : int, optional
        Fit a polynomial of this degree in 1/log n instead.
    fixed_limit : float, optional
        Fix a at this value, and estimate the coefficient b of 1/(log n + s) instead.

    Returns
    -------
    LimitFit
        The estimate of a, or of b if `fixed_limit` is given.

    Raises
    ------
    FitError
        If the curve is too short, has not converged, or ends far from its limit.
    """
    min_count = max(MIN_POINT_COUNT, (degree or 0) + 2)
    if len(curve.n) < min_count or curve.n[-1] < MIN_LARGEST_N or not _has_sufficient_range(curve):
        raise FitError(
            f"a fit requires at least {min_count} values of n that span a factor of "
            f"{MIN_N_RATIO:g} and reach {MIN_LARGEST_N:g}"
        )
    starts = [i for i in range(len(curve.n) - min_count + 1) if _has_sufficient_range(curve[i:])]
    fits = {i: fit for i in starts if (fit := fit_window(curve[i:], degree, fixed_limit))}
    start = _select_start(starts, list(fits))

    def shift_start(index: int) -> int:
        n = curve.n[index] * (curve.n[-1] / curve.n[index]) ** _WINDOW_SHIFT
        return next((i for i in fits if curve.n[i] >= n), max(fits))

    if fixed_limit is not None:
        # b is about 40 times as sensitive as a to corrections at small n, so start later.
        # The skipped range has no pole, because a candidate was accepted there too.
        constrained = replace(curve, pole_free_from=curve.n[start])
        start = shift_start(start)
        for i in {start, shift_start(start)}:
            fits[i] = fit_window(constrained[i:], degree, fixed_limit) or fits[i]
    fit = fits[start]
    max_distance = _MAX_EXTRAPOLATED_FRACTION * max(abs(fit.estimate), 1 / 4)
    if fixed_limit is None and abs(fit.estimate - fit.fitted_values[-1]) > max_distance:
        raise FitError(
            "the curve is noisy or far from its limit; "
            "set a finer precision, increase n, or rescale the prior"
        )
    change = fits[shift_start(start)].run_estimates - fit.run_estimates
    return fit.widen_interval(max(0.0, float(abs(change.mean()) - compute_standard_error(change))))


def _has_sufficient_range(curve: Curve) -> bool:
    return bool(curve.n[-1] >= MIN_N_RATIO * curve.n[0] * 0.999)


def _select_start(starts: list[int], accepted_starts: list[int]) -> int:
    # Most later windows must be accepted too, because a long window can hide a late increase.
    for index, start in enumerate(accepted_starts):
        if 2 * len(accepted_starts[index:]) > sum(other >= start for other in starts):
            return accepted_starts[min(index + 1, len(accepted_starts) - 1)]
    raise FitError("the curve has not converged; increase n, or use more values of n")
