"""The Gaussian ∝ exp(−|Ax + b|²/2), for every particle at once.

The condition number of A reaches 10¹⁵, so A is factorized as QR (modified Gram–Schmidt) and AᵀA is
never formed. Particles lie along the last axis, which is faster than LAPACK on tiny matrices.
"""

import numpy as np

from sltsim.numerics import Array


def factorize_qr(columns: Array) -> tuple[Array, Array]:
    """Return Q and R, overwriting `columns` of shape (unknowns, rows, particles) with Q."""
    unknown_count = len(columns)
    R = np.zeros((unknown_count, unknown_count, columns.shape[-1]))
    for i, column in enumerate(columns):
        R[i, i] = np.sqrt(np.einsum("mn,mn->n", column, column))
        column /= R[i, i]
        for j in range(i + 1, unknown_count):
            R[i, j] = np.einsum("mn,mn->n", column, columns[j])
            columns[j] -= R[i, j] * column
    return columns, R


def project_onto_columns(Q: Array, b: Array) -> Array:
    """Return Qᵀb of shape (unknowns, ..., particles), for b of shape (rows, ..., particles)."""
    coefficients = []
    for column in Q:  # sequentially, since rounding leaves the columns slightly non-orthogonal
        coefficients.append(np.einsum("mn,m...n->...n", column, b))
        b = b - np.einsum("mn,...n->m...n", column, coefficients[-1])
    return np.array(coefficients)


def solve_triangular(R: Array, y: Array) -> Array:
    """Return x with Rx = y, for upper triangular R."""
    x = np.empty_like(y)
    for i in reversed(range(len(R))):
        x[i] = (y[i] - np.einsum("jn,j...n->...n", R[i, i + 1 :], x[i + 1 :])) / R[i, i]
    return x


def compute_log_determinant(R: Array) -> Array:
    return np.log(np.einsum("iin->in", R)).sum(axis=0)


def compute_gaussian_log_density(R: Array, whitened: Array) -> Array:
    """Return the log density, up to a constant, at the offset R⁻¹·whitened from the mean."""
    return compute_log_determinant(R) - (whitened**2).sum(axis=0) / 2
