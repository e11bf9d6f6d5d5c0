"""One softmax attention head, whose true attention is uniform."""

import numpy as np

from sltsim.errors import NoSuchModel
from sltsim.models.builtin.argument_types import PositiveFloat, PositiveInt
from sltsim.models.builtin.building.truths import LARGEST_N
from sltsim.models.definitions.classification import Classification
from sltsim.models.measures.distributions import Normal
from sltsim.numerics import Array


def build_attention(
    tokens: PositiveInt = 3, embedding: PositiveInt = 1, scale: PositiveFloat = 1.0
) -> Classification:
    """p(y|x) ∝ exp(queryₓ·key_y), for a token x that is uniformly distributed."""
    if tokens < 2:
        raise NoSuchModel("attention needs 2 or more tokens")

    def compute_logits(x: Array, query: Array, key: Array) -> Array:
        scores = np.einsum("exp,eyp->xyp", query.T.copy(), key.T.copy())
        return scores[x[:, 0].astype(int)].transpose(0, 2, 1)

    truth = dict.fromkeys(("query", "key"), np.zeros((tokens, embedding)))
    prior = dict.fromkeys(truth, Normal(0, scale))
    return Classification(compute_logits, prior, truth, np.arange(tokens), largest_n=LARGEST_N)
