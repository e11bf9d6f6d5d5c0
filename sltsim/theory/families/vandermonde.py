"""Vandermonde-type singularities."""

from sltsim.models.builtin.networks.vandermonde import build_vandermonde
from sltsim.theory.closed_forms import compute_vandermonde_invariants
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(M: int, N: int, H: int, Q: int, scale: float) -> Invariants:
    return compute_vandermonde_invariants(M, N, H, Q)


FAMILY = Family(build_vandermonde, compute_invariants, "Aoyagi (2009); Aoyagi (2019), Theorem 6")
