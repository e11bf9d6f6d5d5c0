"""The limits that quadrature, rounding and jumps put on an estimate, and their descriptions."""

import math
import re

import xarray as xr

from sltsim.numerics.fitting.curves import FitError

_ADVICE_TO_INCREASE_N = re.compile(r"increase n, (or )?|, or increase n")
_JUMP_MESSAGE = "this estimator does not apply to a jump in x that moves with the parameters"
_MIN_FLOAT64_LIMIT = 1e16  # a higher rounding limit is ordinary, and matters only if a fit fails
_N_RATIO = 100  # between successive default values of n


def get_limit(cube: xr.Dataset, name: str) -> float:
    """Return `quadrature_limit` or `rounding_limit`; ∞ if the cube predates the variable."""
    return float(cube[name]) if name in cube else math.inf


def validate_estimator(cube: xr.Dataset, quantity: str, source: str) -> None:
    """Raise `FitError` if the estimator expands in f, which stays of order 1 next to a jump."""
    uses_expansion = quantity in ("nu", "waic_gap") or (quantity, source) == ("lambda", "paired")
    if uses_expansion and cube.get("moving_jump", False):
        raise FitError(_JUMP_MESSAGE)


def describe_limit(cube: xr.Dataset, *, is_fitted: bool) -> str:
    """Return why the curve of one model ends, or "" if a larger n is possible or irrelevant."""
    largest_n = float(cube["n"].values[(cube["replicates"].values >= 0)[0]].max())
    quadrature, rounding = (get_limit(cube, f"{c}_limit") for c in ("quadrature", "rounding"))
    if quadrature < largest_n or (
        not is_fitted and quadrature < min(rounding, _N_RATIO * largest_n)
    ):
        extent = f"beyond n = {quadrature:.0e}" if quadrature else "at any n"
        return (
            f"the quadrature rule does not resolve K {extent}: the model is not smooth in x, "
            "or needs more nodes"
        )
    if rounding < _N_RATIO * largest_n and (not is_fitted or rounding < _MIN_FLOAT64_LIMIT):
        return (
            f"rounding error in the model's function limits n to {rounding:.0e}: "
            "compute it in float64, without cancellation"
        )
    return ""


def explain_fit_failure(cube: xr.Dataset, message: str) -> str:
    """Return `message` with the limit on n, if there is one, instead of advice to increase n."""
    if message == _JUMP_MESSAGE or not (cause := describe_limit(cube, is_fitted=False)):
        return message
    return f"{_ADVICE_TO_INCREASE_N.sub('', message)}; {cause}"
