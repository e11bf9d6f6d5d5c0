"""Normal mixtures with free variances, for which only the bound of any mixture is known."""

from sltsim.models.builtin.latent.normal_mixture import build_normal_mixture
from sltsim.theory.closed_forms import compute_mixture_rlct, compute_quasi_regular_invariants
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(H: int, r: int, alpha: float, scale: float) -> Invariants:
    if H == r:
        return compute_quasi_regular_invariants(3 * H - 1, 3 * H - 1)
    return Invariants(rlct_max=compute_mixture_rlct(H, r, 2, alpha)[0])


FAMILY = Family(build_normal_mixture, compute_invariants, "Drton and Plummer (2017), equation 6.19")
