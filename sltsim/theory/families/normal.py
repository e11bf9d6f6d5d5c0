"""N(a, σ²), which is regular."""

from sltsim.models.builtin.normal import build_normal
from sltsim.theory.closed_forms import compute_quasi_regular_invariants
from sltsim.theory.invariants import Family

FAMILY = Family(
    build_normal,
    lambda: compute_quasi_regular_invariants(d=2, g=2),
    "Yamada (2013), Theorems 3 and 4",
)
