"""Numerical building blocks that know nothing of models."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
