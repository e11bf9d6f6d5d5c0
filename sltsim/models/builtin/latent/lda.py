"""Latent Dirichlet allocation: p(word|document) = Σₕ p(word|topic h)·p(topic h|document)."""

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


def build_lda(
    M: PositiveInt = 3,
    N: PositiveInt = 2,
    H: PositiveInt = 2,
    r: PositiveInt = 1,
    scale: PositiveFloat = 1.0,
) -> TableDensity:
    """M words, N equally likely documents, H topics and r true ones. Priors are Dirichlet(1)."""
    if M < 2:
        raise NoSuchModel("lda needs M ≥ 2 words")
    validate_true_rank(r, M=M, N=N, H=H)
    validate_coordinate_count(H * (M - 1) + N * (H - 1))

    def compute_table(topics: Array, proportions: Array | None = None) -> Array:
        words = map_to_simplex(topics, scale) / N
        if proportions is None:
            return words.repeat(N, axis=1)
        return map_to_simplex(proportions, scale) @ words

    true = select_true_values(
        lambda A, B: B @ A,
        {
            "A": Candidates(map_to_probabilities, (r, M)),
            "B": Candidates(map_to_probabilities, (N, r)),
        },
    )
    indices, fractions = assign_components(H, r)
    truth = {"topics": map_from_simplex(true["A"][indices], scale)}
    if H > 1:
        truth["proportions"] = map_from_simplex(true["B"][:, indices] * fractions, scale)
    return TableDensity(compute_table, dict.fromkeys(truth, UNIT_INTERVAL), truth)
