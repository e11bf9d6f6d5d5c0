"""Hints on a model's structure, from which the sampler selects specialized kernels.

Every kernel passes a Metropolis–Hastings test, so an inaccurate hint costs speed and adds no bias.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sltsim.numerics import Array


class ProductBlocks(NamedTuple):
    """K depends mostly on the product of each block of coordinates, all uniform on ±scale."""

    blocks: Sequence[slice]
    scale: float


class MixtureComponents(NamedTuple):
    """The parameters are Dirichlet weights and one row of locations for each component."""

    has_distinct_true_components: bool


class MatrixFactors(NamedTuple):
    """K = |BA − true_product|²/2 for the parameters (A, B), which have standard normal priors."""

    true_product: Array
    weighted_inputs: Array  # the input nodes times the square roots of their weights


type Structure = ProductBlocks | MixtureComponents | MatrixFactors
