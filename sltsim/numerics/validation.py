"""Validation of users' arrays. Each error names the offending element."""

from typing import Any

import numpy as np

from sltsim.errors import InputError
from sltsim.numerics import Array


def convert_to_finite_array(values: Any, name: str) -> Array:
    """Return `values` as finite floats. A masked element counts as missing."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        array = np.ma.filled(np.asanyarray(values, dtype=float), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be real numbers in rows of one length ({error})") from None
    if not array.size:
        raise InputError(f"{name} is empty")
    validate_elements(np.isfinite(array), array, name, "every value must be finite")
    return np.asarray(array)


def validate_elements(is_valid: Array, values: Array, name: str, requirement: str) -> None:
    if not is_valid.all():
        index = np.unravel_index(is_valid.argmin(), is_valid.shape)
        subscript = f"[{', '.join(map(str, index))}]" if index else ""
        raise InputError(f"{name}{subscript} is {values[index]}, but {requirement}")
