"""Vandermonde-type singularities: the residuals are Σₕ aₕᵢ·bₕᴵ."""

import math
from itertools import combinations_with_replacement

import numpy as np

from sltsim.errors import ModelError
from sltsim.models.builtin.argument_types import PositiveFloat, PositiveInt
from sltsim.models.builtin.building.truths import LARGEST_N
from sltsim.models.definitions.loss import MAX_RESIDUAL_COUNT, Loss
from sltsim.models.measures.distributions import Uniform
from sltsim.numerics import Array


def build_vandermonde(
    M: PositiveInt = 1,
    N: PositiveInt = 1,
    H: PositiveInt = 2,
    Q: PositiveInt = 1,
    scale: PositiveFloat = 1.0,
) -> Loss:
    """aₕ has M entries and bₕ has N. The multi-indices I have degree 1, 1 + Q, …, 1 + (H − 1)Q."""
    degrees = range(1, 2 + (H - 1) * Q, Q)
    if M * sum(math.comb(degree + N - 1, degree) for degree in degrees) > MAX_RESIDUAL_COUNT:
        raise ModelError(f"the model has more than {MAX_RESIDUAL_COUNT:,} residuals")
    exponents = np.array(
        [
            np.bincount(variables, minlength=N)
            for degree in degrees
            for variables in combinations_with_replacement(range(N), degree)
        ]
    )

    def compute_residuals(a: Array, b: Array) -> Array:
        powers = [np.ones_like(b.T), b.T.copy()]
        while len(powers) <= degrees[-1]:
            powers.append(powers[-1] * powers[1])
        table = np.stack(powers)
        monomials = math.prod(table[exponents[:, j], j] for j in range(N))
        return np.einsum("ihp,mhp->imp", monomials, a.T.copy()).transpose(2, 0, 1)

    return Loss(
        residuals=compute_residuals,
        prior=dict.fromkeys("ab", Uniform(-scale, scale)),
        truth={"a": np.zeros((H, M)), "b": np.zeros((H, N))},
        largest_n=LARGEST_N,
    )
