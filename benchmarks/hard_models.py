"""Hard models written as a user would write them, with no structure hints for the sampler."""

import numpy as np
from scipy import stats

import sltsim

UNIFORM = stats.uniform(-1, 2)


def build_zero_regression(mean, names):
    return sltsim.Regression(mean, dict.fromkeys(names, UNIFORM), dict.fromkeys(names, 0))


def build_tanh():
    return build_zero_regression(lambda x, a, b: a * np.tanh(b * x), "ab")


def build_linear_tanh():
    return build_zero_regression(lambda x, a, b, c: a * x + b * np.tanh(c * x), "abc")


def build_cusp():
    return build_zero_regression(lambda x, a, b: (a**2 - b * b * b) * x, "ab")


def build_determinant():
    return build_zero_regression(lambda x, a, b, c, d: (a * b - c * d) * x, "abcd")


def build_circle():
    return sltsim.Regression(
        lambda x, a, b: (a**2 + b**2 - 0.25) * x, {"a": UNIFORM, "b": UNIFORM}, {"a": 0.5, "b": 0}
    )


def build_network(H, true_unit_count=0):
    truth = 1.0 * (np.arange(H) < true_unit_count)
    return sltsim.Regression(
        lambda x, a, b: (a * np.tanh(b * x[..., None])).sum(axis=-1),
        prior={"a": stats.norm(), "b": stats.norm()},
        truth={"a": truth, "b": truth},
    )


def build_reduced_rank(M, N, H, r):
    return sltsim.Regression(
        lambda x, A, B: np.einsum("...nm,...m->...n", B @ A, x, optimize=True),
        prior={"A": stats.norm(), "B": stats.norm()},
        truth={"A": np.eye(H, r) @ np.eye(r, M), "B": np.eye(N, r) @ np.eye(r, H)},
        inputs=[stats.norm()] * M,
    )


def build_poisson(H):
    return sltsim.Density(
        lambda x, weight, rate: np.log((weight * stats.poisson.pmf(x[..., None], rate)).sum(-1)),
        support=range(40),
        prior={"weight": stats.dirichlet(np.ones(H)), "rate": stats.gamma(3)},
        truth={"weight": np.ones(H) / H, "rate": np.full(H, 3)},
    )


def build_poisson_by_scalars():
    def compute_log_density(x, a, b, c):
        return np.log(a * stats.poisson.pmf(x, b) + (1 - a) * stats.poisson.pmf(x, c))

    return sltsim.Density(
        compute_log_density,
        support=range(40),
        prior={"a": stats.uniform(), "b": stats.gamma(3), "c": stats.gamma(3)},
        truth={"a": 0.5, "b": 3, "c": 3},
    )


def build_two_normals():
    def compute_log_density(x, a, b, c):
        density = a * np.exp(-((x - b) ** 2) / 2) + (1 - a) * np.exp(-((x - c) ** 2) / 2)
        return np.log(density / np.sqrt(2 * np.pi))

    return sltsim.Density(
        compute_log_density,
        prior={"a": stats.uniform(), "b": stats.norm(), "c": stats.norm()},
        truth={"a": 0.5, "b": 0, "c": 0},
    )


def build_inner_product(size):
    truth = dict.fromkeys("ab", np.zeros(size))
    return sltsim.Regression(
        lambda x, a, b: (a * b).sum(axis=-1) * x, dict.fromkeys("ab", stats.norm()), truth
    )


def build_deep_linear():
    return sltsim.Regression(
        lambda x, A, B, C: (C @ B @ A @ x[..., None])[..., 0],
        prior=dict.fromkeys("ABC", stats.norm()),
        truth=dict.fromkeys("ABC", np.zeros((2, 2))),
        inputs=[stats.norm()] * 2,
    )
