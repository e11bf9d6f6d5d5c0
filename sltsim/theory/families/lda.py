"""Latent Dirichlet allocation: reduced-rank regression, less one constraint for each document."""

from fractions import Fraction

from sltsim.models.builtin.latent.lda import build_lda
from sltsim.theory.closed_forms import (
    compute_reduced_rank_rlct,
)
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(M: int, N: int, H: int, r: int, scale: float) -> Invariants:
    rlct, m = compute_reduced_rank_rlct(M, N, H, r)  # recalled: m
    rlct -= Fraction(N, 2)
    return Invariants(rlct, m, rlct if r == H else None)


FAMILY = Family(build_lda, compute_invariants, "Hayashi (2021)")
