"""A user's function of the parameters alone: a loss, residuals, a mean or a covariance."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from sltsim.errors import ModelError, format_error
from sltsim.models.definitions.user_functions import call_function
from sltsim.models.measures.prior import Prior
from sltsim.numerics import Array

_ADVICE = (
    "it must broadcast over a leading axis, with a parameter's own axes last, as in w[..., 0], "
    "A.mT or .sum(axis=(-2, -1))"
)
_NO_INPUT = np.zeros((1, 1))


class ParameterFunction:
    """A validated function, or a constant, whose value for one particle has the shape `shape`.

    It receives the parameters that its signature names. If `joins_lists`, the elements of a list
    that it returns are flattened and concatenated.
    """

    def __init__(
        self, function: Any, name: str, prior: Prior, center: Array, *, joins_lists: bool = False
    ) -> None:
        self.function, self.name, self.prior, self.joins_lists = function, name, prior, joins_lists
        self.argument_names = _list_argument_names(function, prior)
        self.constant: Array | None = None
        w = prior.draw_test_points()
        w[:, :1] = center
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings():
                warnings.simplefilter("error", np.exceptions.ComplexWarning)
                values, single_value = self(w), self(w[:, 7:8])
        except Exception as error:
            raise ModelError(f"{name} raised {format_error(error)}; {_ADVICE}") from error
        if np.array_equal(values, single_value, equal_nan=True):
            self.constant, values = values, np.broadcast_to(values, (w.shape[1], *values.shape))
        elif (
            values.shape[:1] != w.shape[1:]
            or single_value.size != values[7].size
            or not np.allclose(single_value.ravel(), values[7].ravel(), 1e-6, 1e-9, equal_nan=True)
        ):
            raise ModelError(
                f"{name} returned shape {values.shape} for {w.shape[1]} particles, and must return "
                f"a separate value for each along its first axis; {_ADVICE}"
            )
        if not np.isfinite(values).all():
            location = prior.format_particle(w[:, np.argwhere(~np.isfinite(values))[0, 0]])
            raise ModelError(f"{name} returns NaN or infinity at {location}")
        self.shape = values.shape[1:]

    def __call__(self, w: Array) -> Array:
        """Return shape (particles, *shape)."""
        if self.constant is not None:
            return np.broadcast_to(self.constant, (w.shape[1], *self.shape))
        return call_function(self._call_without_input, self.prior, _NO_INPUT, w)

    def _call_without_input(self, _: Array, /, **values: Any) -> Any:
        if not callable(self.function):
            return self.function
        result = self.function(**{name: values[name] for name in self.argument_names})
        if self.joins_lists and isinstance(result, list | tuple):
            return np.concatenate([np.reshape(part, (len(part), -1)) for part in result], axis=1)
        return result


def _list_argument_names(function: Callable[..., Any], prior: Prior) -> list[str]:
    try:
        arguments = inspect.signature(function).parameters
    except (TypeError, ValueError):  # a constant, or a compiled function
        return list(prior.parameters)
    takes_all = any(argument.kind is argument.VAR_KEYWORD for argument in arguments.values())
    return [name for name in prior.parameters if takes_all or name in arguments]


def validate_parameter_use(prior: Prior, *functions: ParameterFunction) -> None:
    """Raise if the prior names a parameter that no function takes."""
    used = {name for each in functions if callable(each.function) for name in each.argument_names}
    if unused := [name for name in prior.parameters if name not in used]:
        subjects = " or ".join(each.name for each in functions)
        raise ModelError(f"prior names {unused[0]}, which is not an argument of {subjects}")
