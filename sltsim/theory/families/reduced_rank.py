"""Reduced-rank regression with M inputs, N outputs, rank H and true rank r."""

from sltsim.models.builtin.reduced_rank import build_reduced_rank
from sltsim.theory.closed_forms import compute_reduced_rank_rlct
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(M: int, N: int, H: int, r: int) -> Invariants:
    rlct, m = compute_reduced_rank_rlct(M, N, H, r)
    return Invariants(rlct, m, rlct if r == H else None)


FAMILY = Family(build_reduced_rank, compute_invariants, "Aoyagi and Watanabe (2005)")
