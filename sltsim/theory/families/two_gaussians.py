"""Gaussian mixtures fitted to two unit Gaussians at distance k."""

from sltsim.models.builtin.gaussian_mixture import build_two_gaussians
from sltsim.theory.families.gaussian_mixture import compute_invariants
from sltsim.theory.invariants import Family

FAMILY = Family(
    build_two_gaussians,
    lambda K, k: compute_invariants(K, 1, None, [0.0, k]),
    "Yamada (2013), chapter 4",
)
