"""Latent class models, or naive Bayes with a hidden class: p(x) = Σₕ πₕ·Πᵢ p(xᵢ|h)."""

import math
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from scipy import stats

from sltsim.errors import NoSuchModel
from sltsim.models.builtin.argument_types import PositiveFloat, PositiveInt
from sltsim.models.builtin.building.sequences import parse_sizes
from sltsim.models.builtin.building.simplex import UNIT_INTERVAL, map_from_simplex, map_to_simplex
from sltsim.models.builtin.building.table import TableDensity
from sltsim.models.builtin.building.tensors import sum_outer_products
from sltsim.models.builtin.building.truths import (
    Candidates,
    assign_components,
    map_to_probabilities,
    select_true_values,
    validate_tensor_rank,
    validate_true_rank,
)
from sltsim.models.measures.prior import validate_coordinate_count
from sltsim.numerics import Array
from sltsim.numerics.quadrature import validate_node_count


def list_state_counts(features: int | None, states: Any) -> list[int]:
    """One number of states serves all the features, of which there are then 3 by default."""
    counts = parse_sizes(states, "states", min_size=2)
    if len(counts) == 1:
        return counts * (features or 3)
    if features not in (None, len(counts)):
        raise NoSuchModel(f"states has {len(counts)} entries, but features={features}")
    return counts


def build_latent_class(
    features: PositiveInt | None = None,
    states: Any = 2,
    H: PositiveInt = 2,
    r: PositiveInt = 1,
    dependent: PositiveInt | None = None,
    alpha: PositiveFloat = 1.0,
    scale: PositiveFloat = 1.0,
) -> TableDensity:
    """The r true classes are equally likely, and differ in the first `dependent` features (all)."""
    counts = list_state_counts(features, states)
    dependent = dependent or len(counts)
    if dependent > len(counts):
        raise NoSuchModel(f"dependent={dependent} exceeds features={len(counts)}")
    validate_true_rank(r, H=H)
    validate_tensor_rank(r, counts[:dependent])
    validate_node_count(math.prod(counts))
    bounds = list(accumulate((count - 1 for count in counts), initial=0))
    validate_coordinate_count(H * (bounds[-1] + 1))

    def compute_table(weights: Array, classes: Array) -> Array:
        factors = (map_to_simplex(classes[..., a:b], scale) for a, b in pairwise(bounds))
        return sum_outer_products([weights[..., None], *factors])

    def sum_true_classes(**factors: Array) -> Array:
        rows = [p.repeat(r // p.shape[1], axis=1) for p in factors.values()]
        return sum_outer_products([np.ones_like(rows[0][..., :1]), *rows])

    true = select_true_values(
        sum_true_classes,
        {
            str(i): Candidates(map_to_probabilities, (r if i < dependent else 1, count))
            for i, count in enumerate(counts)
        },
    )
    indices, fractions = assign_components(H, r)
    classes = np.hstack([map_from_simplex(p[indices % len(p)], scale) for p in true.values()])
    return TableDensity(
        compute_table,
        prior={"weights": stats.dirichlet(np.full(H, alpha)), "classes": UNIT_INTERVAL},
        truth={"weights": fractions / r, "classes": classes},
    )
