"""Sums of rank-one tensors."""

from collections.abc import Iterable

import numpy as np

from sltsim.numerics import Array


def sum_outer_products(factors: Iterable[Array]) -> Array:
    """Return Σₕ ⊗ₖ factorₖ[h], flattened, from factors of shape (particles, terms, sizeₖ)."""
    product, *middle, last = (factor.transpose(1, 2, 0).copy() for factor in factors)
    term_count, _, particle_count = product.shape
    for factor in middle:
        product = (product[:, :, None] * factor[:, None]).reshape(term_count, -1, particle_count)
    return np.einsum("hin,hjn->ijn", product, last).reshape(-1, particle_count).T
