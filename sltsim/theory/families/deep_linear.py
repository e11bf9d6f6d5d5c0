"""Deep linear networks of any widths and true rank."""

from typing import Any

from sltsim.models.builtin.building.sequences import parse_sizes
from sltsim.models.builtin.networks.deep_linear import build_deep_linear
from sltsim.theory.closed_forms import compute_linear_network_rlct
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(widths: Any, r: int, scale: float) -> Invariants:
    sizes = parse_sizes(widths, "widths")
    rlct, m = compute_linear_network_rlct(sizes, r)  # recalled: m beyond two layers
    return Invariants(rlct, m, rlct if r == min(sizes) else None)  # the model is then regular


FAMILY = Family(
    build_deep_linear,
    compute_invariants,
    "Aoyagi (2024); Lehalleur and Rimányi (2024), Theorem 8.6",
)
