"""Reduced-rank regression: y = BAx + noise, with standard normal inputs, noise and priors."""

import numpy as np

from sltsim.errors import NoSuchModel
from sltsim.models.builtin.argument_types import NonNegativeInt, PositiveInt
from sltsim.models.definitions.regression import Regression
from sltsim.models.measures.distributions import Normal
from sltsim.models.structure import MatrixFactors
from sltsim.numerics import Array


def build_reduced_rank(
    M: PositiveInt = 3, N: PositiveInt = 3, H: PositiveInt = 2, r: NonNegativeInt = 1
) -> Regression:
    """M inputs, N outputs and rank H. The true product has r singular values of 1."""
    if r > min(M, N, H):
        raise NoSuchModel(f"the true rank r={r} exceeds M={M}, N={N} or H={H}")

    def compute_mean(x: Array, A: Array, B: Array) -> Array:
        product = np.einsum("pnh,phm->mnp", B, A)
        return np.tensordot(x.reshape(len(x), M), product, 1).transpose(0, 2, 1)

    truth = {"A": np.eye(H, r) @ np.eye(r, M), "B": np.eye(N, r) @ np.eye(r, H)}
    model = Regression(
        compute_mean,
        prior={"A": Normal(0, 1), "B": Normal(0, 1)},
        truth=truth,
        inputs=[Normal(0, 1)] * M,
        nodes=1,
        largest_n=1e24,
    )
    x, weights = model.input_rule
    model.structure = MatrixFactors(truth["B"] @ truth["A"], np.sqrt(weights)[:, None] * x)
    return model
