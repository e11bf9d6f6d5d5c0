"""tanh networks whose true function is 0: the Vandermonde-type singularity with Q = 2."""

from sltsim.models.builtin.networks.tanh_network import build_tanh_network
from sltsim.theory.closed_forms import compute_vandermonde_invariants
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(H: int, M: int, N: int, scale: float) -> Invariants:
    return compute_vandermonde_invariants(M, N, H, Q=2)


FAMILY = Family(
    build_tanh_network, compute_invariants, "Aoyagi and Watanabe (2005, IEICE); Aoyagi (2019)"
)
