"""Non-negative matrix factorization: UV plus unit Gaussian noise, with gamma priors."""

import numpy as np

from sltsim.models.builtin.argument_types import NonNegativeInt, PositiveFloat, PositiveInt
from sltsim.models.builtin.building.truths import (
    LARGEST_N,
    Candidates,
    assign_components,
    map_to_positive,
    select_true_values,
    validate_true_rank,
)
from sltsim.models.definitions.loss import Loss
from sltsim.models.measures.distributions import Gamma
from sltsim.models.measures.prior import validate_coordinate_count


def build_nmf(
    M: PositiveInt = 2,
    N: PositiveInt = 2,
    H: PositiveInt = 2,
    r: NonNegativeInt = 1,
    alpha_U: PositiveFloat = 1.0,
    alpha_V: PositiveFloat = 1.0,
    scale: PositiveFloat = 1.0,
) -> Loss:
    """U is M × H and V is H × N. The truth is a product of positive factors, and has rank r."""
    validate_true_rank(r, M=M, N=N, H=H)
    validate_coordinate_count(H * (M + N))
    truth = {"U": np.zeros((M, H)), "V": np.zeros((H, N))}
    if r:
        factors = select_true_values(
            lambda U, V: U @ V,
            {"U": Candidates(map_to_positive, (M, r)), "V": Candidates(map_to_positive, (r, N))},
        )
        indices, fractions = assign_components(H, r)
        truth = {"U": factors["U"][:, indices] * fractions, "V": factors["V"][indices]}
    true_product = truth["U"] @ truth["V"]
    return Loss(
        residuals=lambda U, V: U @ V - true_product,
        prior={"U": Gamma(alpha_U, 1 / scale), "V": Gamma(alpha_V, 1 / scale)},
        truth=truth,
        largest_n=LARGEST_N,
    )
