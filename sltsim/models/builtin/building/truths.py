"""Generic true values: of a fixed set of candidates, the best conditioned.

A small singular value σ of the Jacobian at the truth would delay the curve's limit to t ≫ 1/σ².
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sltsim.errors import NoSuchModel
from sltsim.numerics import Array

LARGEST_N = 1e24  # where terms of order 1 cancel, rounding error allows about 10²⁶
_MAX_CANDIDATE_COUNT = 256
_JACOBIAN_VALUE_COUNT = 1_000_000  # over all candidates


class Candidates(NamedTuple):
    """`transform` maps uniform draws from [0, 1] to values of the given shape."""

    transform: Callable[[Array], Array]
    shape: tuple[int, ...]


def map_to_signed(u: Array) -> Array:
    """Return magnitudes from 0.5 to 1, of either sign."""
    return np.where(u < 0.5, -0.5 - u, u)


def map_to_positive(u: Array) -> Array:
    """Return values from 0.3 to 1.8, most of them near an end."""
    return 0.3 + 1.5 * np.sin(np.pi / 2 * u) ** 2


def map_to_probabilities(u: Array) -> Array:
    """Return distributions along the last axis, whose probabilities differ by 6 times at most."""
    weights = map_to_positive(u)
    return weights / weights.sum(axis=-1, keepdims=True)


def select_true_values(
    function: Callable[..., Array], candidates: Mapping[str, Candidates]
) -> dict[str, Array]:
    """Return the candidate at which the least nonzero singular value of the Jacobian is largest.

    `function` takes the values by name, with one leading axis, and is analytic in them.
    """
    sizes = [math.prod(each.shape) for each in candidates.values()]

    def compute_values(w: Array) -> Array:
        parts = zip(candidates.items(), np.hsplit(w, np.cumsum(sizes)[:-1]), strict=True)
        values = {name: part.reshape(len(w), *each.shape) for (name, each), part in parts}
        return function(**values).reshape(len(w), -1)

    rng, d = np.random.default_rng(0), sum(sizes)
    draws = {
        name: transform(rng.random((_MAX_CANDIDATE_COUNT, *shape)))
        for name, (transform, shape) in candidates.items()
    }
    w = np.hstack([values.reshape(_MAX_CANDIDATE_COUNT, -1) for values in draws.values()])
    w = w[: _JACOBIAN_VALUE_COUNT // (d * compute_values(w[:1]).size)]
    index = 0
    if len(w) > 1:
        # A complex step gives the derivative without cancellation, so the rank is unambiguous.
        points = (w[:, None] + 1e-20j * np.eye(d)).reshape(-1, d)
        s = np.linalg.svdvals(1e20 * compute_values(points).imag.reshape(len(w), d, -1))
        rank = (s > 1e-10 * s[:, :1]).sum(axis=1).max()
        index = int(s[:, rank - 1].round(9).argmax())
    return {name: values[index] for name, values in draws.items()}


def assign_components(H: int, r: int) -> tuple[Array, Array]:
    """Return the true component that each of H duplicates, and its fraction of the weight."""
    indices = np.arange(H) % r
    return indices, 1 / np.bincount(indices)[indices]


def validate_true_rank(r: int, **limits: int) -> None:
    """Raise `NoSuchModel` if r exceeds one of the named `limits`."""
    for name, limit in limits.items():
        if r > limit:
            raise NoSuchModel(f"the true rank r={r} exceeds {name}={limit}")


def validate_tensor_rank(r: int, shape: Sequence[int]) -> None:
    """Raise `NoSuchModel` if fewer than r rank-one terms have as many parameters as the tensor."""
    size, term_dimension = math.prod(shape), sum(shape) - len(shape) + 1
    if r > size // max(shape) or (r - 1) * term_dimension >= size:
        raise NoSuchModel(f"a generic truth of shape {list(shape)} has a rank below r={r}")
