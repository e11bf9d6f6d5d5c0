"""Hidden Markov models. An observation is one whole sequence of symbols."""

import numpy as np

from sltsim.errors import NoSuchModel
from sltsim.models.builtin.argument_types import PositiveFloat, PositiveInt
from sltsim.models.builtin.building.simplex import UNIT_INTERVAL, map_from_simplex, map_to_simplex
from sltsim.models.builtin.building.table import TableDensity
from sltsim.models.builtin.building.truths import (
    Candidates,
    assign_components,
    map_to_probabilities,
    select_true_values,
    validate_true_rank,
)
from sltsim.models.measures.prior import validate_coordinate_count
from sltsim.numerics import Array
from sltsim.numerics.quadrature import validate_node_count


def build_hidden_markov(
    H: PositiveInt = 2,
    symbols: PositiveInt = 2,
    length: PositiveInt = 3,
    r: PositiveInt = 1,
    scale: PositiveFloat = 1.0,
) -> TableDensity:
    """H states and r true ones. Initial, transition and emission priors are Dirichlet(1)."""
    if symbols < 2:
        raise NoSuchModel("hidden_markov needs 2 or more symbols")
    validate_true_rank(r, H=H)
    validate_node_count(symbols**length)
    validate_coordinate_count(H * (H + symbols - 1) - 1)

    def sum_paths(emission: Array, initial: Array, transition: Array) -> Array:
        """Run the forward recursion for all sequences, with the particles along the last axis."""
        emission, transition = emission.T.copy(), transition.T.copy()
        forward = initial.T * emission
        for _ in range(length - 1):
            predicted = np.einsum("xip,jip->xjp", forward, transition)
            forward = (predicted[:, None] * emission).reshape(-1, *emission.shape[1:])
        return forward.sum(axis=1).T

    def compute_table(**coordinates: Array) -> Array:
        ones = np.ones((len(coordinates["emission"]), 1))
        single_state = {"initial": ones, "transition": ones[..., None]}
        values = {name: map_to_simplex(u, scale) for name, u in coordinates.items()}
        return sum_paths(**single_state | values)

    shapes = {"emission": (r, symbols), "initial": (r,), "transition": (r, r)}
    true = select_true_values(
        sum_paths, {name: Candidates(map_to_probabilities, shape) for name, shape in shapes.items()}
    )
    indices, fractions = assign_components(H, r)
    values = {"emission": true["emission"][indices]}
    if H > 1:
        values["initial"] = true["initial"][indices] * fractions
        values["transition"] = true["transition"][indices][:, indices] * fractions
    truth = {name: map_from_simplex(p, scale) for name, p in values.items()}
    return TableDensity(compute_table, dict.fromkeys(truth, UNIT_INTERVAL), truth)
