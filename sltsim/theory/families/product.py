"""Products of blocks of parameters: the simplest quasi-regular model."""

from sltsim.models.builtin.product import build_product
from sltsim.theory.closed_forms import compute_quasi_regular_invariants
from sltsim.theory.invariants import Family

FAMILY = Family(
    build_product,
    lambda d, g, scale: compute_quasi_regular_invariants(d, g),
    "Yamada (2013), Theorem 14",
)
