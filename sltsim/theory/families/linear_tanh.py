"""ax + b·tanh(cx): one regular direction, and one with prior density ∝ |u|^(−2/3)."""

from fractions import Fraction

from sltsim.models.builtin.thesis_examples import build_linear_tanh
from sltsim.theory.closed_forms import compute_singular_fluctuation
from sltsim.theory.invariants import Family, Invariants


def compute_nu(beta: float) -> float:
    return 0.5 + compute_singular_fluctuation(beta, 1 / 3, is_one_sided=False)


FAMILY = Family(
    build_linear_tanh,
    lambda: Invariants(Fraction(2, 3), 1, compute_nu),
    "Yamada (2013), Example 3; ν is derived for this project",
)
