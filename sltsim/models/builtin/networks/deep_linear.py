"""Deep linear networks: K = |W_L⋯W₁ − C|²/2, as for standard normal inputs and noise."""

from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from sltsim.models.builtin.argument_types import NonNegativeInt, PositiveFloat
from sltsim.models.builtin.building.sequences import parse_sizes
from sltsim.models.builtin.building.truths import LARGEST_N, validate_true_rank
from sltsim.models.definitions.loss import Loss
from sltsim.models.measures.distributions import Normal
from sltsim.models.measures.prior import validate_coordinate_count
from sltsim.numerics import Array


def build_deep_linear(
    widths: Any = "2-2-2-2", r: NonNegativeInt = 0, scale: PositiveFloat = 1.0
) -> Loss:
    """`widths` runs from the input to the output. C has r singular values of 1."""
    sizes = parse_sizes(widths, "widths", min_count=2)
    validate_true_rank(r, **{"the least width": min(sizes)})
    validate_coordinate_count(sum(a * b for a, b in pairwise(sizes)))
    truth = {f"W{i}": np.eye(b, r) @ np.eye(r, a) for i, (a, b) in enumerate(pairwise(sizes), 1)}
    true_product = np.eye(sizes[-1], r) @ np.eye(r, sizes[0])

    def compute_residuals(**layers: Array) -> Array:
        return reduce(lambda product, layer: layer @ product, layers.values()) - true_product

    prior = dict.fromkeys(truth, Normal(0, scale))
    return Loss(residuals=compute_residuals, prior=prior, truth=truth, largest_n=LARGEST_N)
