"""Mixtures of multinomial distributions, whose truth is a single one."""

from sltsim.models.builtin.latent.multinomial_mixture import build_multinomial_mixture
from sltsim.theory.closed_forms import compute_mixture_rlct, compute_quasi_regular_invariants
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(L: int, trials: int, H: int, alpha: float, scale: float) -> Invariants:
    if H == 1:
        return compute_quasi_regular_invariants(L - 1, L - 1)
    rlct, m = compute_mixture_rlct(H, 1, L - 1, alpha)
    if H == 2 and trials > 1:
        return Invariants(rlct, m)  # recalled, except for L = 2 and alpha = 1
    return Invariants(rlct_max=rlct)


FAMILY = Family(
    build_multinomial_mixture,
    compute_invariants,
    "T. Watanabe and S. Watanabe (2022); Drton and Plummer (2017)",
)
