"""Mixtures of H multinomial distributions, fitted to a single one."""

import math
from itertools import combinations_with_replacement

import numpy as np
from scipy import stats

from sltsim.errors import ModelError, NoSuchModel
from sltsim.models.builtin.argument_types import PositiveFloat, PositiveInt
from sltsim.models.builtin.building.simplex import UNIT_INTERVAL, map_from_simplex, map_to_simplex
from sltsim.models.builtin.building.table import TableDensity
from sltsim.models.measures.prior import validate_coordinate_count
from sltsim.numerics import Array
from sltsim.numerics.quadrature import validate_node_count

MAX_TRIAL_COUNT = 30  # the rounding error of a probability grows with it


def build_multinomial_mixture(
    L: PositiveInt = 2,
    trials: PositiveInt = 4,
    H: PositiveInt = 2,
    alpha: PositiveFloat = 1.0,
    scale: PositiveFloat = 1.0,
) -> TableDensity:
    """An observation counts `trials` draws from L categories, with true probabilities ∝ 1 … 1.5."""
    if L < 2:
        raise NoSuchModel("multinomial_mixture needs L ≥ 2 categories")
    if trials > MAX_TRIAL_COUNT:
        raise ModelError(f"trials={trials} exceeds the limit of {MAX_TRIAL_COUNT}")
    validate_coordinate_count(H * L)
    validate_node_count(math.comb(trials + L - 1, trials))
    outcomes = combinations_with_replacement(range(L), trials)
    counts = np.array([np.bincount(outcome, minlength=L) for outcome in outcomes], dtype=float)
    coefficients = np.array(
        [math.factorial(trials) / math.prod(math.factorial(int(k)) for k in row) for row in counts]
    )

    def compute_table(weights: Array, components: Array) -> Array:
        log_p = np.log(np.maximum(map_to_simplex(components, scale), 1e-300))
        products = np.exp(np.tensordot(counts, log_p.T, 1))
        return np.einsum("jhp,hp->jp", products, weights.T).T * coefficients

    p = np.linspace(1, 1.5, L)
    components = np.tile(map_from_simplex(p / p.sum(), scale), (H, 1))
    return TableDensity(
        compute_table,
        prior={"weights": stats.dirichlet(np.full(H, alpha)), "components": UNIT_INTERVAL},
        truth={"weights": np.full(H, 1 / H), "components": components},
    )
