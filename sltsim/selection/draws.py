"""Conversion of any sampler's pointwise log-likelihoods to shape (draws, observations)."""

import sys
from contextlib import suppress
from typing import Any

import numpy as np

from sltsim.errors import InputError
from sltsim.numerics import Array
from sltsim.numerics.validation import convert_to_finite_array, validate_elements

_CHAIN_NAMES = ("chain", "chains")
_DRAW_NAMES = ("draw", "draws", "iteration", "iterations", "__sample__", "sample", "samples")


def parse_draws(loglik: Any, weights: Any) -> tuple[Array, Array]:
    """Return the draws of positive weight, chain by chain, and their weights, which sum to 1."""
    if xarray := sys.modules.get("xarray"):  # otherwise `loglik` cannot be one of its objects
        if isinstance(loglik, xarray.DataTree | xarray.Dataset):
            loglik = _select_variable(loglik)
        if isinstance(loglik, xarray.DataArray):
            loglik, weights = _order_dimensions(loglik, weights)

    # −∞ is valid in a draw of weight 0, so the draws are validated after the weights.
    is_impossible = np.array(False)
    with suppress(TypeError, ValueError):  # the conversion below names these errors
        is_impossible = np.ma.filled(np.isneginf(np.asanyarray(loglik)), False)
    if is_impossible.any():
        loglik = np.ma.where(is_impossible, 0, loglik)
    loglik = convert_to_finite_array(loglik, "loglik")
    if loglik.ndim < 2:
        raise InputError(
            f"loglik has shape {loglik.shape}, but must have shape (draws, observations): "
            "do not sum it over the observations"
        )
    weights = _normalize_weights(weights, loglik.shape[:-1])
    validate_elements(
        ~(is_impossible & (weights > 0)[..., None]),
        np.broadcast_to(-np.inf, loglik.shape),
        "loglik",
        "it must be finite in a draw of positive weight",
    )
    return loglik[weights > 0], weights[weights > 0]


def _select_variable(container: Any) -> Any:
    container = getattr(container, "children", {}).get("log_likelihood", container)
    if "log_likelihood" in container.data_vars:
        return container["log_likelihood"]
    if getattr(container, "children", None):
        raise InputError(
            f"loglik has the groups {list(container.children)}, but none is log_likelihood; "
            "have the sampler store the pointwise log-likelihood"
        )
    if len(names := list(container.data_vars)) != 1:
        raise InputError(f"loglik has the variables {names}; pass one, or concatenate them")
    return container[names[0]]


def _order_dimensions(array: Any, weights: Any) -> tuple[Any, Any]:
    """Put the draws' dimensions first and flatten the others. Unknown names keep their order."""
    names = {str(dimension).lower(): dimension for dimension in array.dims}
    names |= {str(k): v.dims[0] for k, v in array.coords.items() if v.ndim == 1 and k == "draw"}
    chains = [names[name] for name in _CHAIN_NAMES if name in names]
    draws = [names[name] for name in _DRAW_NAMES if name in names][:1]
    if not draws:
        if chains and (array.ndim != 3 or array.dims[0] != chains[0]):
            raise InputError(f"loglik has the dimensions {array.dims}; name one of them 'draw'")
        return array.to_numpy(), weights
    draw_dimensions = chains + draws
    if array.ndim == len(draw_dimensions):
        raise InputError(
            f"loglik has only the dimensions {array.dims}, but needs one for the observations: "
            "do not sum it over them"
        )
    if set(getattr(weights, "dims", ())) == set(draw_dimensions):
        weights = weights.transpose(*draw_dimensions)
    elif weights is not None:  # unnamed axes follow the order of those of `loglik`
        draw_dimensions.sort(key=array.dims.index)
    values = array.transpose(*draw_dimensions, ...).to_numpy()
    return values.reshape(*values.shape[: len(draw_dimensions)], -1), weights


def _normalize_weights(weights: Any, shape: tuple[int, ...]) -> Array:
    weights = np.ones(shape) if weights is None else convert_to_finite_array(weights, "weights")
    if weights.shape != shape:
        raise InputError(f"weights has shape {weights.shape}, but the draws have shape {shape}")
    validate_elements(weights >= 0, weights, "weights", "none may be negative")
    if not weights.any():
        raise InputError("weights are all zero")
    weights = weights / weights.max()
    return weights / weights.sum()
