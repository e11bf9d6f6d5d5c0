"""Factor analysis: x ~ N(0, LLᵀ + diag ψ)."""

import numpy as np

from sltsim.models.builtin.argument_types import NonNegativeInt, PositiveFloat, PositiveInt
from sltsim.models.builtin.building.truths import (
    LARGEST_N,
    Candidates,
    map_to_signed,
    select_true_values,
    validate_true_rank,
)
from sltsim.models.definitions.gaussian import Gaussian
from sltsim.models.measures.distributions import Gamma, Normal
from sltsim.models.measures.prior import validate_coordinate_count
from sltsim.numerics import Array


def build_factor_analysis(
    p: PositiveInt = 4, k: NonNegativeInt = 1, r: NonNegativeInt = 0, scale: PositiveFloat = 1.0
) -> Gaussian:
    """p variables and k factors. The truth has r generic factors, and ψ = 1."""
    validate_true_rank(r, k=k, **{"p − 1": p - 1})
    validate_coordinate_count(p * (k + 1))

    def compute_covariance(psi: Array, L: Array | None = None) -> Array:
        return psi[..., None] * np.eye(p) + (0 if L is None else L @ L.mT)

    loadings = np.zeros((p, k))
    if r:
        candidates = {"L": Candidates(map_to_signed, (p, r)), "psi": Candidates(np.ones_like, (p,))}
        loadings[:, :r] = select_true_values(compute_covariance, candidates)["L"]
    truth = ({"L": loadings} if k else {}) | {"psi": np.ones(p)}
    prior = {"L": Normal(0, scale), "psi": Gamma(4, 4 / scale)}
    return Gaussian(
        covariance=compute_covariance,
        prior={name: prior[name] for name in truth},
        truth=truth,
        largest_n=LARGEST_N,
    )
