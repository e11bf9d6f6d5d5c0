"""K and its residuals from a density's values at the quadrature nodes.

Since p and q both sum to 1, K is the mean of F(f) = f + e^(−f) − 1, which does not cancel as the
mean of f does. That requires a realizable truth; otherwise K is the plain mean of f.
"""

import numpy as np

from sltsim.numerics import Array

_QUADRATIC_THRESHOLD = 1e-14  # here χ²/2 and the mean of F(f) are both accurate to six digits


def compute_divergence_from_excess(
    excess: Array, q: Array, f: Array | None = None
) -> tuple[Array, Array]:
    """Return K and r = √q·excess from the excess p/q − 1, with as few logarithms as possible."""
    r = np.sqrt(q)[:, None] * excess
    K = np.einsum("jn,jn->n", r, r) / 2
    is_large = ~(K < _QUADRATIC_THRESHOLD)
    is_traced = not isinstance(K, np.ndarray)
    columns = slice(None) if is_traced or is_large.mean() > 0.7 else np.flatnonzero(is_large)
    mean_f = -q @ np.log1p(excess[:, columns]) if f is None else (q @ f)[columns]
    K[columns] = np.where(is_large[columns], (q @ excess)[columns] + mean_f, K[columns])
    return K, r


def compute_divergence_from_log_ratio(
    f: Array, q: Array, *, is_realizable: bool
) -> tuple[Array, Array, Array]:
    """Return K, r and f."""
    K, r = compute_divergence_from_excess(np.expm1(-f), q, f)
    return (K if is_realizable else q @ f), r, f
