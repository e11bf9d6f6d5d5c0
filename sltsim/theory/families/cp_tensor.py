"""The CP decomposition of a tensor, for which only upper bounds on λ are known."""

import math
from fractions import Fraction
from typing import Any

from sltsim.models.builtin.building.sequences import parse_sizes
from sltsim.models.builtin.factorizations.cp_tensor import build_cp_tensor
from sltsim.theory.closed_forms import (
    compute_reduced_rank_rlct,
)
from sltsim.theory.invariants import Family, Invariants


def compute_published_bound(shape: list[int], H: int, r: int) -> Fraction:
    """Return Yoshida and Watanabe's bound, for three modes and r ≥ 1."""
    size = math.prod(shape)
    redundant_term = min(compute_reduced_rank_rlct(size // n, n, H - r, 0)[0] for n in shape)
    return Fraction(r * sum(shape) - 2, 2) + redundant_term


def compute_codimension_bound(shape: list[int], H: int, r: int) -> Fraction:
    """Each redundant term vanishes with its shortest factor."""
    codimension = r * (sum(shape) - len(shape) + 1) + (H - r) * min(shape)
    return Fraction(min(codimension, math.prod(shape)), 2)


def compute_invariants(shape: Any, H: int, r: int, scale: float) -> Invariants:
    sizes = parse_sizes(shape, "shape")
    bounds = [compute_codimension_bound(sizes, H, r)]  # derived
    if len(sizes) == 3 and r:
        bounds.append(compute_published_bound(sizes, H, r))  # recalled
    return Invariants(rlct_max=min(bounds))


FAMILY = Family(build_cp_tensor, compute_invariants, "Yoshida and Watanabe (2023)")
