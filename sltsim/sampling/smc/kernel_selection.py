"""Which kernels a model gets, and how steps are allocated among them."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from sltsim.models.interfaces import DifferentiablePotential, Potential
from sltsim.models.structure import MatrixFactors, MixtureComponents, ProductBlocks
from sltsim.numerics import Array
from sltsim.sampling.kernels.base import Kernel
from sltsim.sampling.kernels.collapsed import build_collapsed_kernels
from sltsim.sampling.kernels.differential_evolution import DifferentialEvolution
from sltsim.sampling.kernels.hyperplane_scaling import HyperplaneScaling
from sltsim.sampling.kernels.matrix_factors import BlockedGibbs, build_singular_value_kernels
from sltsim.sampling.kernels.mixture_components import build_mixture_kernels
from sltsim.sampling.kernels.product_blocks import ProductIndependence
from sltsim.sampling.kernels.scale_shift import ScaleShift

MAX_COORDINATE_DIMENSION, _MAX_DATA_FREE_DIMENSION = 12, 6
_MAX_SCALAR_LOSS_DIMENSION = 3
_HYPERPLANE_STEP_COUNT = 6
_MAX_BLOCK_SIZE = 10
_EXPLORATION_FRACTION = 0.12  # of the budget, divided equally among the kernels


def uses_gradient_kernel(model: Potential) -> bool:
    """Return whether the model is too large for the coordinate kernels alone."""
    if not model.has_residuals:  # the coordinate kernels cannot then solve for a block
        return model.prior.dimension > _MAX_SCALAR_LOSS_DIMENSION
    # The mixture kernels follow merging components to higher orders of vanishing than HMC does.
    is_mixture = any(parameter.on_simplex for parameter in model.prior.parameters.values())
    suits_hmc = not (is_mixture or getattr(model, "has_moving_jump", False))
    # Reweighting needs the coordinate kernels' many particles; t·E[K] needs a control variate.
    if model.is_data_free and suits_hmc and not isinstance(model, DifferentiablePotential):
        return model.structure is None and model.prior.dimension > _MAX_DATA_FREE_DIMENSION
    return model.structure is None and model.prior.dimension > MAX_COORDINATE_DIMENSION


def build_structured_kernels(model: Potential) -> list[Kernel]:
    """Return the kernels for the model's structure hint. They replace the general kernels."""
    match model.structure:
        case ProductBlocks() as blocks:
            return [ProductIndependence(blocks), ScaleShift(model)]
        case MixtureComponents(is_distinct):
            return build_mixture_kernels(model.prior, has_distinct_true_components=is_distinct)
        case MatrixFactors() as factors:
            return [BlockedGibbs(factors, scales_singular_value=flag) for flag in (False, True)]
    return []


def build_general_kernels(model: Potential) -> list[Kernel]:
    """Return the kernels that cost one evaluation a step."""
    return [ScaleShift(model), DifferentialEvolution(), *build_mixture_kernels(model.prior)]


def build_untracked_kernels(model: Potential) -> list[Kernel]:
    """Return the steps that every stage takes, since the diagnostic cannot see their effect."""
    if isinstance(model, DifferentiablePotential) and len(model.hyperplanes) > 1:
        return [HyperplaneScaling(model)] * _HYPERPLANE_STEP_COUNT
    return []


def build_conditional_kernels(model: Potential) -> list[Kernel]:
    """Return the kernels that solve a least-squares problem, at ten times the cost."""
    max_size = min(max(model.prior.coordinate_count - 1, 1), model.residual_count, _MAX_BLOCK_SIZE)
    block_kernels = [ScaleShift(model, size) for size in range(1, max_size + 1)]
    return [*block_kernels, *build_singular_value_kernels(model), *build_collapsed_kernels(model)]


@dataclass
class KernelStatistics:
    """A kernel, with running means of a step's cost and of its jump distance in each feature."""

    kernel: Kernel
    cost: float = 1.0
    jump_distance: Array | None = None
    step_count: int = 0

    def record_step(self, jump_distance: Array, cost: float) -> None:
        self.step_count += 1
        rate = max(0.2, 1 / self.step_count)
        mean = jump_distance if self.jump_distance is None else self.jump_distance
        self.jump_distance = mean + rate * (jump_distance - mean)
        self.cost += rate * (cost - self.cost)


def select_kernel(
    rng: np.random.Generator, candidates: list[KernelStatistics], feature_weights: Array
) -> KernelStatistics:
    """Allocate the budget at random, by the square of the jump distance per unit cost."""
    scores = []
    for candidate in candidates:
        if candidate.jump_distance is None:
            return candidate
        efficiency = float(feature_weights @ candidate.jump_distance) / candidate.cost
        scores.append((efficiency + 1e-12) ** 2)
    baseline = _EXPLORATION_FRACTION * sum(scores) / len(scores)
    pairs = zip(scores, candidates, strict=True)
    edges = list(accumulate((score + baseline) / candidate.cost for score, candidate in pairs))
    return candidates[bisect_left(edges, rng.random() * edges[-1])]
