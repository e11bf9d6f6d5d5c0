"""Calling a user's function on points and particles, and validating what it returns."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from sltsim.errors import ModelError, format_error
from sltsim.models.interfaces import Potential
from sltsim.models.measures.prior import Prior
from sltsim.numerics import Array

_ADVICE = "it must broadcast, with a vector's own axis last, as in w[..., 0] or .sum(axis=-1)"
_TEST_INPUT_COUNT = 23


def call_function(function: Callable[..., Any], prior: Prior, x: Array, w: Array) -> Array:
    """Return function(x, **parameters), whose leading axes broadcast to (points, particles)."""
    values = prior.unpack_values(w.copy()).items()  # the function may modify its arguments
    arguments = {name: value.transpose(-1, *range(value.ndim - 1)) for name, value in values}
    if not isinstance(w, np.ndarray):  # a `TracedArray`
        return w.trace_call(function, add_particle_axis(x), arguments)
    jax = sys.modules.get("jax")  # a function that uses `jax.numpy` needs double precision too
    with jax.enable_x64() if jax else nullcontext():
        return np.asarray(function(add_particle_axis(x), **arguments), dtype=float)


def add_particle_axis(x: Array) -> Array:
    """Return a copy, of shape (points, 1) for a scalar x and (points, 1, dimensions) otherwise."""
    return (x if x.shape[1] == 1 else x[:, None]).copy()


def allow_in_place_updates(
    function: Callable[..., Any], prior: Prior, x: Array
) -> Callable[..., Any]:
    """Return `function`, with its arguments expanded if it needs that, as `x -= b` does."""
    try:
        with np.errstate(all="ignore"):
            call_function(function, prior, x, prior.draw_test_points())
    except Exception as error:  # `infer_output_shape` reports any other error
        if "non-broadcastable output operand" in str(error):
            return partial(_call_with_expanded_arguments, function)
    return function


def _call_with_expanded_arguments(function: Callable[..., Any], x: Array, /, **values: Any) -> Any:
    zeros = np.zeros((len(x), next(iter(values.values())).shape[0]))

    def expand(value: Array, own_axis_count: int) -> Array:
        return value + zeros.reshape(zeros.shape + (1,) * own_axis_count)

    expanded = {name: expand(value, value.ndim - 1) for name, value in values.items()}
    return function(expand(x, x.ndim - 2), **expanded)


def infer_output_shape(
    function: Callable[..., Any], name: str, model: Potential, x: Array, *, is_density: bool
) -> tuple[int, ...]:
    """Return the shape of one value, after checking that the function broadcasts and is finite."""
    x = np.resize(x[:: max(1, len(x) // _TEST_INPUT_COUNT)], (_TEST_INPUT_COUNT, x.shape[1]))
    prior = model.prior
    w = prior.draw_test_points()
    w[:, :1] = model.optimal_w
    batch_shape = (len(x), w.shape[1])
    try:
        with np.errstate(all="ignore"):
            values = call_function(function, prior, x, w)
            single_value = call_function(function, prior, x[5:6], w[:, 7:8])
    except Exception as error:
        raise ModelError(f"{name} raised {format_error(error)}; {_ADVICE}") from error

    shape = values.shape
    if not is_density and shape[:1] != batch_shape[:1] and batch_shape[1] in shape[:2]:
        values = np.broadcast_to(values, (*batch_shape, *shape[shape.index(batch_shape[1]) + 1 :]))
    if (
        values.shape[:2] != batch_shape
        or values.ndim > (2 if is_density else 3)
        or single_value.size != values[5, 7].size
        or not np.allclose(single_value.ravel(), values[5, 7], rtol=1e-6, atol=1e-9, equal_nan=True)
    ):
        raise ModelError(
            f"{name} returned shape {shape} and must return a separate value for each "
            f"point and particle, shape {batch_shape}; {_ADVICE}"
        )
    is_invalid = np.isnan(values) | (values == np.inf) | ((values == -np.inf) & (not is_density))
    if is_invalid.any():
        point, particle = np.argwhere(is_invalid)[0][:2]
        location = f"x={x[point].squeeze().tolist()}, {prior.format_particle(w[:, particle])}"
        raise ModelError(f"{name} returns NaN or infinity at {location}")
    return values.shape[2:]
