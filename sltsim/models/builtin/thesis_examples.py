"""The five examples of Yamada's thesis (§3.2.2). The truth is 0 and the prior is uniform on ±1."""

import numpy as np

from sltsim.models.builtin.product import build_block_regression
from sltsim.models.definitions.density import Density
from sltsim.models.definitions.regression import Regression
from sltsim.models.measures.distributions import Uniform
from sltsim.numerics import Array

_UNIFORM = Uniform(-1, 1)


def build_tanh() -> Regression:
    """Example 1: a·tanh(bx)."""
    return build_block_regression(
        lambda x, a, b: a * np.tanh(b * x), dict.fromkeys("ab", ()), [slice(0, 2)], nodes=6
    )


def build_quadratic_tanh() -> Regression:
    """Example 2: ax² + b·tanh(cx)."""
    return build_block_regression(
        lambda x, a, b, c: a * x**2 + b * np.tanh(c * x),
        dict.fromkeys("abc", ()),
        [slice(0, 1), slice(1, 3)],
        nodes=6,
    )


def build_linear_tanh() -> Regression:
    """Example 3: ax + b·tanh(cx), which is not quasi-regular."""
    return Regression(
        lambda x, a, b, c: a * x + b * np.tanh(c * x),
        prior=dict.fromkeys("abc", _UNIFORM),
        truth=dict.fromkeys("abc", 0),
        nodes=8,
        largest_n=1e30,
    )


def build_naive_bayes() -> Density:
    """Example 4 with a hidden class: p(x₁, x₂) = (1 + x₁x₂·tanh a·tanh b)/4."""
    return Density(
        log_ratio=lambda x, a, b: np.log1p(x.prod(axis=-1) * np.tanh(a) * np.tanh(b)),
        support={(x1, x2): 1 / 4 for x1 in (-1, 1) for x2 in (-1, 1)},
        prior={"a": _UNIFORM, "b": _UNIFORM},
        truth={"a": 0, "b": 0},
        largest_n=1e30,
    )


def build_sines() -> Regression:
    """Example 5: a₁sin(b₁x) + a₂x·sin(b₂x) + a₃sin(b₃y) + a₄y·sin(b₄y)."""

    def compute_terms(x: Array, a: Array, b: Array) -> Array:
        # Sines are slow, and a grid repeats each coordinate.
        values, index = np.unique(x, return_inverse=True)
        v = values[:, None]
        return (a[:, 0] * np.sin(b[:, 0] * v) + a[:, 1] * v * np.sin(b[:, 1] * v))[index.ravel()]

    def compute_mean(x: Array, a: Array, b: Array) -> Array:
        first_terms = compute_terms(x[..., 0], a[:, :2], b[:, :2])
        return first_terms + compute_terms(x[..., 1], a[:, 2:], b[:, 2:])

    return build_block_regression(
        compute_mean,
        shapes={"a": 4, "b": 4},
        blocks=[slice(i, None, 4) for i in range(4)],
        inputs=[_UNIFORM, _UNIFORM],
        nodes=4,
    )
