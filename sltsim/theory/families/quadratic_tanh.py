"""ax² + b·tanh(cx), which is quasi-regular."""

from sltsim.models.builtin.thesis_examples import build_quadratic_tanh
from sltsim.theory.closed_forms import compute_quasi_regular_invariants
from sltsim.theory.invariants import Family

FAMILY = Family(
    build_quadratic_tanh,
    lambda: compute_quasi_regular_invariants(d=3, g=2),
    "Yamada (2013), Example 2",
)
