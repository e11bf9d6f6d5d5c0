"""Poisson mixtures: Aoyagi's Theorem 12, extended to any Dirichlet(α) and true rank r."""

from sltsim.models.builtin.poisson_mixture import build_poisson_mixture
from sltsim.theory.closed_forms import compute_mixture_rlct, compute_singular_fluctuation
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(H: int, N: int, r: int, alpha: float, underfit: bool) -> Invariants:
    if r > H:
        return Invariants()
    rlct, m = compute_mixture_rlct(H, r, N, alpha)
    if r == H:
        return Invariants(rlct, m, rlct)

    def compute_nu(beta: float) -> float:
        return 0.5 + compute_singular_fluctuation(beta, (H - 1) / 2, is_one_sided=True)

    return Invariants(rlct, m, compute_nu if (N, r, alpha) == (1, 1, 1) else None)


FAMILY = Family(
    build_poisson_mixture,
    compute_invariants,
    "Aoyagi, Learning coefficients and information criteria, Theorem 12",
)
