"""A sum of four scaled sines, which is quasi-regular."""

from sltsim.models.builtin.thesis_examples import build_sines
from sltsim.theory.closed_forms import compute_quasi_regular_invariants
from sltsim.theory.invariants import Family

FAMILY = Family(
    build_sines, lambda: compute_quasi_regular_invariants(d=8, g=4), "Yamada (2013), Example 5"
)
