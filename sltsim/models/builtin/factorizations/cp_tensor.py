"""The CP decomposition: a sum of H rank-one tensors, plus unit Gaussian noise."""

import math
from typing import Any

import numpy as np

from sltsim.errors import ModelError
from sltsim.models.builtin.argument_types import NonNegativeInt, PositiveFloat, PositiveInt
from sltsim.models.builtin.building.sequences import parse_sizes
from sltsim.models.builtin.building.tensors import sum_outer_products
from sltsim.models.builtin.building.truths import (
    LARGEST_N,
    Candidates,
    map_to_signed,
    select_true_values,
    validate_tensor_rank,
    validate_true_rank,
)
from sltsim.models.definitions.loss import MAX_RESIDUAL_COUNT, Loss
from sltsim.models.measures.distributions import Normal
from sltsim.models.measures.prior import validate_coordinate_count
from sltsim.numerics import Array


def build_cp_tensor(
    shape: Any = "2x2x2", H: PositiveInt = 2, r: NonNegativeInt = 1, scale: PositiveFloat = 1.0
) -> Loss:
    """The truth is a generic tensor of rank r. The factor Aₖ has one row for each term."""
    sizes = parse_sizes(shape, "shape", min_count=3)
    validate_true_rank(r, H=H)
    validate_tensor_rank(r, sizes)
    validate_coordinate_count(H * sum(sizes))
    if math.prod(sizes) > MAX_RESIDUAL_COUNT:
        raise ModelError(f"shape has more than {MAX_RESIDUAL_COUNT:,} entries")

    def compute_tensor(**factors: Array) -> Array:
        return sum_outer_products(factors.values())

    truth = {f"A{k}": np.zeros((H, size)) for k, size in enumerate(sizes, 1)}
    if r:
        candidates = {name: Candidates(map_to_signed, A[:r].shape) for name, A in truth.items()}
        for name, factor in select_true_values(compute_tensor, candidates).items():
            truth[name][:r] = factor
    true_tensor = sum_outer_products(factor[None] for factor in truth.values())
    return Loss(
        residuals=lambda **factors: compute_tensor(**factors) - true_tensor,
        prior=dict.fromkeys(truth, Normal(0, scale)),
        truth=truth,
        largest_n=LARGEST_N,
    )
