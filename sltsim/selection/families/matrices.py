"""Linear algebra on batches of small matrices, along the last two axes."""

import numpy as np

from sltsim.numerics import Array

_RESOLUTION = 2.0**27  # steps in one standard deviation


def invert_positive_definite(matrices: Array, min_pivot: float = 0) -> tuple[Array, Array]:
    """Return the inverses and the log determinants, by the sweep operator.

    A matrix with a pivot of at most `min_pivot` gives NaN, where `numpy.linalg.cholesky` would
    raise an error for the whole batch.
    """
    swept = np.moveaxis(matrices, (-2, -1), (0, 1)).copy()
    log_determinant = np.zeros(matrices.shape[:-2])
    for j in range(len(swept)):
        pivot = np.where(swept[j, j] > min_pivot, swept[j, j], np.nan)
        row = swept[j] / pivot
        swept -= swept[:, j, None] * row
        swept[j] = swept[:, j] = row
        swept[j, j] = -1 / pivot
        log_determinant += np.log(pivot)
    return -np.moveaxis(swept, (0, 1), (-2, -1)), log_determinant


def compute_outer_product(vectors: Array) -> Array:
    """Return vvᵀ for each vector along the last axis."""
    return vectors[..., :, None] * vectors[..., None, :]


def standardize_columns(x: Array, counts: Array) -> tuple[Array, Array, Array]:
    """Return `x` with columns of mean 0 and variance 1, the means and the standard deviations."""
    center = np.average(x, axis=0, weights=counts)
    extent = np.ptp(x, axis=0)  # squares of the raw values could overflow
    scale = extent * np.sqrt(np.average(((x - center) / extent) ** 2, axis=0, weights=counts))
    return rescale_columns(x, center, scale), center, scale


def rescale_columns(x: Array, center: Array, scale: Array) -> Array:
    """Round the result, so that a change of unit or origin gives the samplers the same bits."""
    return np.round((x - center) / scale * _RESOLUTION) / _RESOLUTION
