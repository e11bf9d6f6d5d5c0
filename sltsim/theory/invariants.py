"""What theory states about a model. It goes into a cube's metadata, and never into a simulation."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from sltsim.models.interfaces import Potential


class Invariants(NamedTuple):
    """λ, m, ν and bounds on λ, each None if unknown.

    A number for ν claims that it does not depend on β.
    """

    rlct: Fraction | None = None
    multiplicity: int | None = None
    nu: Fraction | float | Callable[[float], float] | None = None
    rlct_min: Fraction | None = None
    rlct_max: Fraction | None = None


class Family(NamedTuple):
    """`compute_invariants` receives every argument of `build_model` by name."""

    build_model: Callable[..., Potential]
    compute_invariants: Callable[..., Invariants]
    citation: str
