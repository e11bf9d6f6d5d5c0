"""Large models, written in NumPy as a user would, and their published λ and m."""

from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np
from scipy import stats

import sltsim


def build_deep_linear(widths, r):
    """Each layer is divided by the square root of its input width. The true product has rank r."""
    shapes = {f"W{i}": (rows, columns) for i, (columns, rows) in enumerate(pairwise(widths))}

    def compute_mean(x, **layers):
        product = np.eye(widths[0])
        for W in layers.values():
            product = W @ product / np.sqrt(W.shape[-1])
        return np.einsum("...ij,...j->...i", product, x)

    truth = {
        k: np.eye(rows, r) @ np.eye(r, cols) * np.sqrt(cols) for k, (rows, cols) in shapes.items()
    }
    prior = dict.fromkeys(shapes, stats.norm())
    return sltsim.Regression(compute_mean, prior, truth, inputs=[stats.norm()] * widths[0])


def compute_deep_linear_invariants(widths, r):
    """Return λ and m (Aoyagi 2024; Lehalleur and Rimányi 2024, Theorem 8.6)."""
    M, depth = sorted(width - r for width in widths), len(widths) - 1
    k = next((k for k in range(1, depth) if sum(M[: k + 1]) < k * M[k + 1]), depth)
    total = sum(M[: k + 1])
    a = total % k
    twice = r * (widths[0] + widths[-1] - r) + sum(i * j for i, j in combinations(M[: k + 1], 2))
    return Fraction(twice, 2) + Fraction(a * (k - a) - (k - 1) * total**2, 4 * k), a * (k - a) + 1


def build_tanh_network(H):
    return sltsim.Regression(
        lambda x, a, b: (a * np.tanh(b * x[..., None])).sum(axis=-1),
        prior=dict.fromkeys("ab", stats.norm()),
        truth=dict.fromkeys("ab", np.zeros(H)),
    )


def parse_network(text):
    """Parse widths and rank, as in `6-5-4-5-6:2`."""
    widths, _, r = text.partition(":")
    return [int(width) for width in widths.split("-")], int(r or 0)
