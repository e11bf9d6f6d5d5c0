"""Networks with one layer of tanh units, whose true function is 0."""

import numpy as np

from sltsim.models.builtin.argument_types import PositiveFloat, PositiveInt
from sltsim.models.builtin.building.truths import LARGEST_N
from sltsim.models.definitions.regression import Regression
from sltsim.models.measures.distributions import Normal, Uniform
from sltsim.numerics import Array


def build_tanh_network(
    H: PositiveInt = 2, M: PositiveInt = 1, N: PositiveInt = 1, scale: PositiveFloat = 1.0
) -> Regression:
    """y = Σₕ aₕ·tanh(bₕ·x) + noise, with M outputs, and N inputs that are uniform on ±1."""

    def compute_mean(x: Array, a: Array, b: Array) -> Array:
        units = np.tanh(np.tensordot(x.reshape(len(x), N), b.T.copy(), 1))
        return np.einsum("jhp,mhp->jmp", units, a.T.copy()).transpose(0, 2, 1)

    return Regression(
        compute_mean,
        prior=dict.fromkeys("ab", Normal(0, scale)),
        truth={"a": np.zeros((H, M)), "b": np.zeros((H, N))},
        # The mean is odd, so the inputs with x₁ ≥ 0 define the same model with half the nodes.
        inputs=[Uniform(0, 1)] + [Uniform(-1, 1)] * (N - 1),
        nodes=2 * H + 2 if N == 1 else H + 2,
        largest_n=LARGEST_N,
    )
