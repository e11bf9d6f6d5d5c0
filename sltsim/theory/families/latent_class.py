"""Latent class models: exact values for two classes, and otherwise the bound of any mixture."""

from fractions import Fraction
from typing import Any

from sltsim.models.builtin.latent.latent_class import build_latent_class, list_state_counts
from sltsim.theory.closed_forms import (
    compute_mixture_rlct,
    compute_quasi_regular_invariants,
)
from sltsim.theory.invariants import Family, Invariants

_TERNARY_RLCTS = {1: Fraction(5, 2), 2: Fraction(7, 2)}  # of two features, by the true rank


def compute_invariants(
    features: int | None,
    states: Any,
    H: int,
    r: int,
    dependent: int | None,
    alpha: float,
    scale: float,
) -> Invariants:
    counts = list_state_counts(features, states)
    F, D = len(counts), sum(counts) - len(counts)
    if H == 1:
        return compute_quasi_regular_invariants(D, D)
    if (H, alpha) == (2, 1):
        if counts == [2, 2]:
            return Invariants(Fraction(3, 2), 3 if r == 1 else 1)
        if counts == [3, 3]:
            return Invariants(_TERNARY_RLCTS[r], 1)
        if F >= 3 and set(counts) == {2}:  # recalled
            twice_rlct = F + 1 if r == 1 else 2 * F + (-1 if dependent == 2 else 1)
            return Invariants(Fraction(twice_rlct, 2), 1)
    return Invariants(rlct_max=compute_mixture_rlct(H, r, D, alpha)[0])


FAMILY = Family(
    build_latent_class,
    compute_invariants,
    "Rusakov and Geiger (2005); Lin (2011); Drton and Plummer (2017)",
)
