"""`estimate_rlct`: λ and m of one polynomial or model, sampled until they are identified."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import xarray as xr

from sltsim.analysis.estimation.identification import identify_rlct
from sltsim.analysis.estimation.model_results import ModelResults, split_by_model
from sltsim.errors import InputError
from sltsim.execution.simulate import Workers, iterate_study_rounds
from sltsim.sampling.smc.kernel_selection import MAX_COORDINATE_DIMENSION

_MAX_FAILED_RUN_COUNT = 16  # more runs seldom repair a failed diagnostic
_MAX_RUN_COUNT, _MAX_ENLARGED_RUN_COUNT, _MAX_POLYNOMIAL_RUN_COUNT = 32, 16, 256


@dataclass(frozen=True)
class RlctResult:
    """The learning coefficient λ and its multiplicity m, for Z(t) ∝ t^(−λ)·(log t)^(m−1).

    Attributes
    ----------
    estimate, se, low, high : float
        λ, its standard error and its 95% interval. NaN if a diagnostic failed.
    fraction : Fraction or None
        λ exactly, if the data single out one fraction.
    multiplicity : int or None
        m, if the data single out one integer.
    note : str
        The reason for each NaN or None, and for a local λ the neighborhood that was used.
    convention : str
        The function K to which λ belongs.
    tree : xarray.DataTree
        The curves and diagnostics, as `simulate` returns them.

    Examples
    --------
    >>> import sltsim
    >>> result = sltsim.estimate_rlct("x^2 * y^2")
    >>> result.fraction, result.multiplicity
    (Fraction(1, 2), 2)
    """

    estimate: float
    se: float
    low: float
    high: float
    fraction: Fraction | None
    multiplicity: int | None
    note: str
    convention: str
    tree: xr.DataTree = field(compare=False)

    def __repr__(self) -> str:
        fraction, multiplicity = (
            "undetermined" if value is None else value
            for value in (self.fraction, self.multiplicity)
        )
        lines = [f"λ = {fraction}, m = {multiplicity}"]
        if not math.isnan(self.estimate):
            lines.append(
                f"estimate: {self.estimate:.4f} ± {self.se:.4f}, "
                f"95% interval [{self.low:.4f}, {self.high:.4f}]"
            )
        lines.append(f"convention: {self.convention}")
        return "\n".join([*lines, f"note: {self.note}"] if self.note else lines)


def estimate_rlct(
    model: Any,
    at: Mapping[str, Any] | None = None,
    prior: Mapping[str, Any] | None = None,
    precision: float | None = None,
    seed: int = 0,
    client: Workers = None,
    device: str = "auto",
    *,
    arguments: Mapping[str, Any] | None = None,
    effort: float = 1,
) -> RlctResult:
    """Estimate the learning coefficient λ (the RLCT) and its multiplicity m.

    Runs are added until one fraction and one m are singled out, up to 32 runs (16 if their
    effort had to be raised), or 256 for a polynomial of at most 12 variables.

    Parameters
    ----------
    model : str, list of str, callable or model
        A polynomial K such as ``"x^2*y^2 + z^4"``; a list of generators, for which K is the sum of
        their squares; or any `model` of `simulate`.
    at : dict, optional
        A local minimum of K, by parameter name. The result is then the local λ and m there.
    prior : dict, optional
        `scipy.stats` distributions by parameter name, which replace the model's. A polynomial's
        variables are otherwise uniform on [−1, 1].
    precision : float, optional
        Add runs until the standard error of t·E[K] is at most ``precision * max(λ, 1)`` instead.
    seed : int, default 0
        The same seed gives the same result.
    client : distributed.Client or concurrent.futures.ProcessPoolExecutor, optional
        The workers that sample. By default, the calling process does.
    device : {"auto", "cpu", "gpu"}, default "auto"
        Where a large model is sampled.
    arguments : dict, optional
        The arguments of a family or a factory, or the values of a polynomial's constants.
    effort : float, default 1
        A factor on the work of each run.

    Returns
    -------
    RlctResult

    Raises
    ------
    SltsimError
        If K is negative somewhere, has no zero or is past a limit, or if `at` is not a minimum.

    Examples
    --------
    >>> import sltsim
    >>> sltsim.estimate_rlct("(x^2 - y^3)^2", at={"x": 1, "y": 1}).fraction
    Fraction(1, 2)
    """
    keys = {"at": at, "precision": precision, "seed": seed, "device": device, "effort": effort}
    keys |= {"arguments": arguments, "method": "rlct"}
    if _is_polynomial(model):
        keys["polynomial"], model = model, None
    for tree in iterate_study_rounds(model, client, keys, prior):
        (results,) = split_by_model(tree)
        identification = identify_rlct(results)
        if precision:
            if results.cube["precision_met"]:
                break
        elif (
            identification.multiplicity
            or results.run_count >= _select_max_run_count(results)
            or (math.isnan(identification.estimate) and results.run_count >= _MAX_FAILED_RUN_COUNT)
        ):
            break
    note = "; ".join(filter(None, [identification.note, _describe_neighborhood(results.cube)]))
    convention = _describe_convention(keys.get("polynomial"))
    return RlctResult(*identification._replace(note=note), convention, tree)


def _select_max_run_count(results: ModelResults) -> int:
    if results.study["polynomial"] and results.cube["parameters"] <= MAX_COORDINATE_DIMENSION:
        return _MAX_POLYNOMIAL_RUN_COUNT
    is_enlarged = results.cube["effort_used"] > results.study["effort"]
    return _MAX_ENLARGED_RUN_COUNT if is_enlarged else _MAX_RUN_COUNT


def _is_polynomial(model: Any) -> bool:
    """A name alone is not a valid K, so it is read as that of a family."""
    if isinstance(model, str):
        return not (model.strip().isidentifier() or ".py" in model)
    if isinstance(model, list | tuple) and not all(isinstance(each, str) for each in model):
        raise InputError("model: each generator must be a string, such as 'x*y'")
    return isinstance(model, list | tuple)


def _describe_convention(polynomial: Any) -> str:
    if polynomial is None:
        subject = "K is the model's KL divergence or loss"
    elif isinstance(polynomial, str):
        subject = "K is the polynomial itself; the ideal of its square roots has the RLCT 2λ"
    else:
        subject = "K is the sum of the generators' squares; their ideal has the RLCT 2λ"
    return f"∫ exp(−tK) ∝ t^(−λ)·(log t)^(m−1), where {subject}"


def _describe_neighborhood(cube: xr.Dataset) -> str:
    if "local_radius" not in cube:
        return ""
    parts = [f"local, within {float(cube['local_radius']):.2g} prior scales of the point"]
    if distance := float(cube["polish_distance"]):
        parts.append(f"which was moved by {distance:.2g} to a minimum")
    if minimum := float(cube["minimum_K"]):
        parts.append(f"with K = {minimum:.6g} there subtracted")
    return ", ".join(parts)
