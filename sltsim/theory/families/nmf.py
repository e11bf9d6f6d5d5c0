"""Non-negative matrix factorization with Gaussian noise and gamma priors."""

from fractions import Fraction

from sltsim.models.builtin.factorizations.nmf import build_nmf
from sltsim.theory.closed_forms import (
    compute_reduced_rank_rlct,
)
from sltsim.theory.invariants import Family, Invariants


def compute_invariants(
    M: int, N: int, H: int, r: int, alpha_U: float, alpha_V: float, scale: float
) -> Invariants:
    shapes = [Fraction(alpha).limit_denominator() for alpha in (alpha_U, alpha_V)]
    rlct_max = ((H - r) * min(M * shapes[0], N * shapes[1]) + r * (M + N - 1)) / 2
    if r == 0:
        return Invariants(rlct_max)
    if H == r == 1:
        return Invariants(rlct_max, 1, rlct_max)
    if shapes == [1, 1]:
        rlct_max = min(rlct_max, Fraction((H - r) * min(M, N) + r * (M + N - 2) + r % 2, 2))
    if min(shapes) < 1:  # the prior is unbounded, so the lower bound does not apply
        return Invariants(rlct_max=rlct_max)
    rlct_min, m = compute_reduced_rank_rlct(M, N, H, r)
    bounds = Invariants(rlct_min=rlct_min, rlct_max=rlct_max)
    if H == r == 2 and shapes == [1, 1]:
        return bounds._replace(rlct=rlct_max, multiplicity=1)
    # A duplicated component is an interior zero at which both factors have rank r.
    return bounds._replace(rlct=rlct_min, multiplicity=m)  # derived


FAMILY = Family(build_nmf, compute_invariants, "Hayashi and Watanabe (2017); Hayashi (2020)")
