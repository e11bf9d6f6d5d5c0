"""An array that lets JAX trace code written for NumPy, through NumPy's dispatch protocols."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy.special
import numpy as np

_METHOD_NAMES = (
    "astype clip copy cumprod cumsum diagonal dot flatten max mean min prod ravel repeat reshape "
    "squeeze std sum swapaxes take trace transpose var"
).split()


class TracedArray(np.lib.mixins.NDArrayOperatorsMixin):
    """Wraps a JAX array, and forwards NumPy's functions to `jax.numpy`.

    An in-place operation rebinds `value`, so it does not show through a view as it does in NumPy.
    Callers must therefore compare a traced function with the original.
    """

    def __init__(self, value: Any) -> None:
        self.value = jnp.asarray(unwrap_arrays(value))

    @staticmethod
    def trace_call(
        function: Callable[..., Any], x: Any, arguments: dict[str, Any]
    ) -> "TracedArray":
        """Call a user's function, which may be written for NumPy or for `jax.numpy`."""
        try:
            return TracedArray(function(x, **arguments))
        except TypeError:
            return TracedArray(function(x, **unwrap_arrays(arguments)))

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("a traced array cannot be converted to a NumPy array")

    def __bool__(self) -> bool:
        raise TypeError("a traced array cannot decide a Python branch")

    def __len__(self) -> int:
        return len(self.value)

    def __iter__(self) -> Any:
        return map(TracedArray, self.value)

    def __getitem__(self, index: Any) -> "TracedArray":
        return TracedArray(self.value[_convert_index(index)])

    def __setitem__(self, index: Any, value: Any) -> None:
        self.value = self.value.at[_convert_index(index)].set(unwrap_arrays(value))

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "ndim", "size", "dtype", "itemsize"):
            return getattr(self.value, name)
        if name in ("T", "mT"):
            return TracedArray(getattr(self.value, name))
        if name in _METHOD_NAMES:
            return lambda *args, **kwargs: _call_unwrapped(getattr(self.value, name), args, kwargs)
        raise AttributeError(name)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        function = getattr(jnp, ufunc.__name__, None) or getattr(jax.scipy.special, ufunc.__name__)
        return _call_unwrapped(getattr(function, method), args, kwargs)

    def __array_function__(self, function: Any, _: Any, args: Any, kwargs: Any) -> Any:
        module = jnp.linalg if "linalg" in function.__module__ else jnp
        return _call_unwrapped(getattr(module, function.__name__), args, kwargs)


def unwrap_arrays(values: Any) -> Any:
    """Replace each `TracedArray` in nested containers by its JAX array."""
    return jax.tree.map(lambda leaf: leaf.value if isinstance(leaf, TracedArray) else leaf, values)


def _convert_index(index: Any) -> Any:
    return np.asarray(index) if isinstance(index, list) else unwrap_arrays(index)


def _call_unwrapped(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    out = kwargs.pop("out", None)
    result = function(*unwrap_arrays(args), **unwrap_arrays(kwargs))
    out = out[0] if isinstance(out, tuple) else out
    if isinstance(out, TracedArray):
        out.value = result
        return out
    return jax.tree.map(lambda x: TracedArray(x) if isinstance(x, jax.Array) else x, result)
