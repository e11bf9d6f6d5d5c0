"""Two binary features with a hidden class, which is quasi-regular."""

from sltsim.models.builtin.thesis_examples import build_naive_bayes
from sltsim.theory.closed_forms import compute_quasi_regular_invariants
from sltsim.theory.invariants import Family

FAMILY = Family(
    build_naive_bayes,
    lambda: compute_quasi_regular_invariants(d=2, g=1),
    "Yamada (2013), Example 4",
)
