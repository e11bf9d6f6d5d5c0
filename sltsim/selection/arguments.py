"""Validation of the arguments that the selection functions share."""

from typing import Any

import numpy as np

from sltsim.errors import InputError
from sltsim.numerics import Array
from sltsim.numerics.validation import convert_to_finite_array, validate_elements


def parse_positive_number(value: Any, name: str) -> float:
    number = convert_to_finite_array(value, name)
    if number.ndim or not number > 0:
        raise InputError(f"{name} is {value}, but must be one positive number")
    return float(number)


def parse_integers(values: Any, name: str, low: float, high: float) -> Array:
    """Return `values` as floats, after checking that each is an integer from `low` to `high`."""
    array = convert_to_finite_array(values, name)
    is_valid = (array == np.floor(array)) & (array >= low) & (array <= high)
    validate_elements(is_valid, array, name, f"must be an integer from {low:g} to {high:g}")
    return array


def parse_seed(seed: Any) -> int:
    """Return an integer seed, drawn from `seed` if that is a generator or None."""
    try:
        rng = np.random.default_rng(seed)
    except TypeError, ValueError:
        raise InputError(
            f"seed is {seed!r}, but must be a non-negative integer, a NumPy generator or None"
        ) from None
    return int(rng.integers(2**63))
