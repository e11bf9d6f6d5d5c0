"""Exact values by quadrature, with no sampler and nothing from sltsim."""

import math
from functools import cache

import numpy as np
from scipy.special import logsumexp, softmax

NAMES = ("excess_G", "excess_T", "E_betaV", "excess_F")


def build_normal_rule(count):
    x, weights = np.polynomial.hermite_e.hermegauss(count)
    return x, weights / weights.sum()


def compute_product_values(d, g, n, beta):
    """Return the criteria of `product`. Its blocks are independent, so their values add."""
    sizes = [len(block) for block in np.array_split(range(d), g)]
    values = dict(zip(NAMES, sum(_compute_block_values(k, n, beta) for k in sizes), strict=True))
    total = beta * (values["excess_G"] + values["excess_T"]) + values["E_betaV"]
    return values | {"lambda_n": total / 2, "nu_n": values["E_betaV"] / 2}


@cache
def _compute_block_values(k, n, beta):
    """u is a product of k uniforms, and a data set's posterior depends on ξ = Σx/√n alone."""
    sqrt_n = math.sqrt(n)
    edges = np.linspace(0, 1, 61)
    max_u = min(1, (9 + 9 / math.sqrt(beta)) / sqrt_n)
    edges = max_u * np.concatenate([edges[1] * 0.25 ** np.arange(40, 0, -1), edges[1:]])
    nodes, weights = np.polynomial.legendre.leggauss(8)
    u = (edges[:-1, None] + np.diff(edges)[:, None] * (nodes + 1) / 2).ravel()
    mass = (np.diff(edges)[:, None] * weights / 4).ravel() * (-np.log(u)) ** (k - 1)
    u, mass = np.concatenate([u, -u]), np.tile(mass, 2) / math.factorial(k - 1)

    (xi, xi_weights), (z, z_weights) = build_normal_rule(64), build_normal_rule(16)
    log_posterior = np.log(mass) + beta * (xi[:, None] * sqrt_n * u - n * u**2 / 2)
    posterior = softmax(log_posterior, axis=1)
    mean, square = posterior @ u, posterior @ u**2
    variance = square - mean**2
    if n > 1e9:  # the omitted terms are O(1/n), and the full sums would cancel
        G = n * mean**2 / 2
        T = G - xi * sqrt_n * mean
        V = n * variance
    else:

        def compute_loss(x, w_weights):
            return -n * np.log1p(np.expm1(x[:, None] * u - u**2 / 2) @ w_weights) @ z_weights

        G = np.array([compute_loss(z, w_weights) for w_weights in posterior])
        conditional_x = xi[:, None] / sqrt_n + math.sqrt(1 - 1 / n) * z  # x given ξ
        T = np.array(
            [
                compute_loss(x, w_weights)
                for x, w_weights in zip(conditional_x, posterior, strict=True)
            ]
        )
        V = (n - 1 + xi**2) * variance - xi * sqrt_n * (posterior @ u**3 - mean * square)
        V += n * (posterior @ u**4 - square**2) / 4
    return np.array([G, T, beta * V, -logsumexp(log_posterior, axis=1)]) @ xi_weights
