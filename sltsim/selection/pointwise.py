"""The criteria of any sampler's draws."""

import math
from typing import Any

import numpy as np
import pandas as pd

from sltsim.estimators.criteria import compute_wbic_beta
from sltsim.numerics import Array
from sltsim.selection.arguments import parse_positive_number
from sltsim.selection.draws import parse_draws
from sltsim.selection.inference.losses import (
    MAX_PARETO_K,
    Losses,
    compute_batch_error,
    compute_standard_error,
    estimate_losses,
)

LOSS_SCALE = "loss per observation, in nats; lower is better"
FREE_ENERGY_SCALE = "free energy of the whole sample, in nats; lower is better"
_BATCH_COUNT = 16
_WBIC_BETA_TOLERANCE = 0.01  # relative, for a rounded 1/log n


def criteria(loglik: Any, beta: float = 1.0, weights: Any = None) -> pd.DataFrame:
    """Compute the training loss T, the functional variance V, WAIC and LOO from posterior draws.

    Parameters
    ----------
    loglik : array of shape (..., draws, observations), or an xarray object
        log p(xᵢ|w). Leading axes, such as chains, are pooled with the draws. In a `DataArray` the
        dimensions `chain` and `draw`, or `sample`, index the draws, and all others index the
        observations. A `Dataset`, or a `DataTree`'s group `log_likelihood`, must have one variable.
    beta : float, default 1
        The inverse temperature of the posterior that was sampled. If it is 1/log n, to within 1%,
        the table also has WBIC and the variance estimate of λ.
    weights : array of shape (..., draws), optional
        The draws' weights, on any scale. Equal by default.

    Returns
    -------
    pandas.DataFrame
        One row for each criterion, with its `value`, its standard error `se` over observations, its
        Monte Carlo error `mc_se`, its `scale`, and a `note` if it is unreliable.
        `attrs["pareto_k"]` has each observation's k̂.

    Examples
    --------
    >>> import sltsim
    >>> table = sltsim.criteria([[-1.0, -2.0], [-2.0, -1.0]])
    >>> table["value"].round(3).to_dict()
    {'T': 1.38, 'V': 0.5, 'WAIC': 1.63, 'LOO': 1.62}
    """
    beta = parse_positive_number(beta, "beta")
    loglik, weights = parse_draws(loglik, weights)
    n = loglik.shape[1]
    losses = estimate_losses(np.asarray, loglik.T, np.ones(n), weights, _BATCH_COUNT, beta)
    extra_rows = {}
    if n > 1 and math.isclose(beta, compute_wbic_beta(n), rel_tol=_WBIC_BETA_TOLERANCE):
        extra_rows = estimate_wbic_rows(-loglik.sum(axis=1), weights, beta, n, _BATCH_COUNT)
    return build_criteria_table(losses, extra_rows)


@np.errstate(over="ignore", invalid="ignore")
def estimate_wbic_rows(
    loss: Array, weights: Array, beta: float, n: int, batch_count: int
) -> dict[str, dict[str, Any]]:
    """Return WBIC = E[loss] and λ = β²·Var[loss] (Imai 2019), from each draw's total `loss`."""
    centered = loss - weights @ loss
    terms = {
        "WBIC": (loss - (compute_wbic_beta(n) - beta) * centered**2, FREE_ENERGY_SCALE),
        "lambda": ((beta * centered) ** 2, "learning coefficient, estimated at this n"),
    }
    return {
        name: {
            "value": weights @ values,
            "mc_se": compute_batch_error(weights * (values - weights @ values), batch_count),
            "scale": scale,
        }
        for name, (values, scale) in terms.items()
    }


def build_criteria_table(losses: Losses, extra_rows: dict[str, dict[str, Any]]) -> pd.DataFrame:
    """Return the table of `criteria`, from losses with one entry for each observation."""
    n, rows = len(losses.pareto_k), dict[str, dict[str, Any]]()
    for name, values in losses.pointwise.items():
        estimates = values.mean(), compute_standard_error(values), losses.mc_se[name]
        value, se, mc_se = np.array(estimates) * (n if name == "V" else 1)
        rows[name] = {"value": value, "se": se, "scale": LOSS_SCALE, "mc_se": mc_se, "note": ""}
    rows["V"]["scale"] = "variance of log p(xᵢ|w), summed over observations"
    if failure_count := (losses.pareto_k > MAX_PARETO_K).sum():
        index = np.nanargmax(losses.pareto_k)
        rows["WAIC"]["note"] = rows["LOO"]["note"] = (
            f"unreliable: Pareto k̂ > {MAX_PARETO_K} for {failure_count} of {n} observations, "
            f"and is {losses.pareto_k[index]:.2f} at index {index}"
        )
    rows |= {name: {"note": ""} | row for name, row in extra_rows.items()}
    table = pd.DataFrame.from_dict(rows, orient="index")
    table.attrs["pareto_k"] = tuple(losses.pareto_k.tolist())  # `pandas.concat` compares attrs
    return table
