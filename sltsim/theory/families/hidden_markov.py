"""Hidden Markov models. One state is regular; no formula is built in for more."""

from sltsim.models.builtin.latent.hidden_markov import build_hidden_markov
from sltsim.theory.closed_forms import compute_quasi_regular_invariants
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(H: int, symbols: int, length: int, r: int, scale: float) -> Invariants:
    return compute_quasi_regular_invariants(symbols - 1, symbols - 1) if H == 1 else Invariants()


FAMILY = Family(build_hidden_markov, compute_invariants, "Yamazaki and Watanabe (2005)")
