"""Tuning parameters of the scale-shift kernel, and their adaptation.

One parameter set maps coordinate i to  cᵢ ± exp(z·powerᵢ)(wᵢ − cᵢ) + z·driftᵢ·sdᵢ,  where
z ~ N(0, step_size²). No coordinate has both a power and a drift, so −z inverts the map. No single
set suits every singularity, so the kernel keeps one set per particle, resamples them in proportion
to their squared jump distance, and perturbs them.
"""

from dataclasses import dataclass

import numpy as np

from sltsim.models.interfaces import Potential
from sltsim.numerics import Array

_CENTER, _POWER, _DRIFT, _REFLECTS = range(4)
_POWERS = np.array([1, 1, 1, 1, 1, 1, 2, 3, 1 / 2, 1 / 3])
_REPLACED_FRACTION = 0.12
_PERTURBED_FRACTION = 0.25


@dataclass
class ScaleShiftTuning:
    coefficients: Array  # (4, coordinates, sets)
    step_size: Array  # (sets,)
    block_indices: Array  # (block, sets): the coordinates that are drawn conditionally

    def __getitem__(self, index: Array) -> "ScaleShiftTuning":
        fields = self.coefficients, self.step_size, self.block_indices
        return ScaleShiftTuning(*(field.take(index, -1) for field in fields))

    def __setitem__(self, index: slice, other: "ScaleShiftTuning") -> None:
        self.coefficients[..., index], self.step_size[index] = other.coefficients, other.step_size
        self.block_indices[:, index] = other.block_indices


def draw_random_tuning(
    model: Potential, block_size: int, count: int, rng: np.random.Generator
) -> ScaleShiftTuning:
    """Most sets move one or two coordinates, and some move many by the same factor."""
    prior, centers = model.prior, model.scaling_centers
    shape = (prior.coordinate_count, count)
    rank = rng.random(shape).argsort(axis=0).argsort(axis=0)
    is_moved = rank < np.where(
        rng.random(count) < 0.8, rng.integers(1, 3, count), rng.integers(1, shape[0] + 1, count)
    )
    is_shifted = is_moved & (rng.random(count) < 0.3)
    is_scaled = is_moved & ~is_shifted
    is_uniform = rng.random(count) < 0.3
    signs = rng.choice([-1.0, 1.0], shape)
    center_indices = rng.integers(centers.shape[1], size=shape)
    coefficients = np.empty((4, *shape))
    coefficients[_CENTER] = is_scaled * np.take_along_axis(centers, center_indices, axis=1)
    coefficients[_POWER] = is_scaled * np.where(is_uniform, 1, signs * rng.choice(_POWERS, shape))
    magnitudes = np.where(is_uniform, 1, np.exp(-rng.exponential(2, count)))
    coefficients[_DRIFT] = is_shifted * signs * magnitudes
    coefficients[_REFLECTS] = is_scaled & (rng.random(shape) < 0.4)

    # The block prefers coordinates that were not moved, and often whole parameters.
    sizes = [parameter.size for parameter in prior.parameters.values()]
    parameter_indices = np.repeat(np.arange(len(sizes)), sizes)
    by_parameter = rng.random((len(sizes), count))[parameter_indices] * (rng.random(count) < 0.5)
    priority = is_moved + 0.9 * by_parameter + 0.01 * rng.random(shape)
    step_size = np.exp(rng.normal(0, 1, count))
    return ScaleShiftTuning(coefficients, step_size, priority.argsort(axis=0)[:block_size])


def adapt_tuning(
    tuning: ScaleShiftTuning,
    jump_distance: Array,
    candidates: ScaleShiftTuning,
    rng: np.random.Generator,
) -> ScaleShiftTuning:
    """Resample by `jump_distance`, then replace or perturb some sets from random `candidates`."""
    count = len(jump_distance)
    edges = np.cumsum(jump_distance + 1e-12)
    selected = np.searchsorted(edges, (np.arange(count) + rng.random()) * (edges[-1] / count))
    updated = tuning[rng.permutation(np.minimum(selected, count - 1))]
    updated.step_size = np.clip(updated.step_size * np.exp(rng.normal(0, 0.3, count)), 1e-16, 40)

    replaced_count = round(_REPLACED_FRACTION * count)
    perturbed_count = round(_PERTURBED_FRACTION * count)
    sources = rng.integers(len(candidates.step_size), size=replaced_count + perturbed_count)
    source = candidates[sources]
    updated[:replaced_count] = source[np.arange(replaced_count)]
    perturbed = np.arange(replaced_count, replaced_count + perturbed_count)
    coordinate = rng.integers(updated.coefficients.shape[1], size=perturbed_count)
    updated.coefficients[:, coordinate, perturbed] = source.coefficients[:, coordinate, perturbed]
    if len(updated.block_indices):
        perturbed = perturbed[::2]
        replacement = source.block_indices[0, perturbed]
        is_new = (updated.block_indices[:, perturbed] != replacement).all(axis=0)
        slot = rng.integers(len(updated.block_indices), size=len(perturbed))
        updated.block_indices[slot[is_new], perturbed[is_new]] = replacement[is_new]
    return updated
