"""Mixtures of Gaussians with a fixed variance σ², as in Yamada's thesis (§4.2)."""

import math

import numpy as np

from sltsim.models.measures.distributions import Normal
from sltsim.models.mixtures.base import Components, Mixture
from sltsim.numerics import Array
from sltsim.numerics.quadrature import QuadratureRule


class GaussianMixture(Mixture):
    """The means have the prior N(prior_mean, σ²/β₀). The truth is a mixture of unit Gaussians."""

    def __init__(
        self,
        K: int,
        alpha: float,
        sigma: float,
        beta0: float,
        prior_mean: Array,
        truth: Components,
        quadrature: QuadratureRule,
    ) -> None:
        weights, means = self.truth = truth
        self.sigma, self.beta0, self.center = sigma, beta0, weights @ means
        self.prior_offset = (prior_mean - self.center)[:, None]
        is_realizable = sigma == 1 and len(weights) <= K
        if is_realizable:
            optimum = Components(weights, means - self.center)
        else:
            optimum = self.fit_components(K, *quadrature)
        distribution = Normal(np.tile(self.prior_offset[:, 0], K), sigma / math.sqrt(beta0))
        super().__init__(K, alpha, distribution, optimum, quadrature, is_realizable=is_realizable)

    def compute_statistic(self, x: Array) -> Array:
        return x - self.center

    def compute_natural_parameters(self, offsets: Array) -> tuple[Array, Array]:
        return offsets / self.sigma**2, (offsets**2).sum(axis=1) / (2 * self.sigma**2)

    def compute_log_base_density(self, x: Array) -> Array:
        z = self.compute_statistic(x) / self.sigma
        return -(z**2 + math.log(2 * math.pi * self.sigma**2)).sum(axis=1) / 2

    def compute_expected_natural_parameters(
        self, counts: Array, sums: Array
    ) -> tuple[Array, Array]:
        eta, A = self.compute_natural_parameters(self.compute_mean_offsets(counts, sums))
        return eta, A + len(self.center) / (2 * (counts + self.beta0))

    def compute_log_evidence(self, counts: Array, sums: Array) -> Array:
        precision = counts + self.beta0
        posterior_term = precision * (self.compute_mean_offsets(counts, sums) ** 2).sum(axis=1)
        prior_term = self.beta0 * (self.prior_offset**2).sum()
        shrinkage = len(self.center) * np.log(self.beta0 / precision)
        return (shrinkage + (posterior_term - prior_term) / self.sigma**2) / 2

    def compute_mean_offsets(self, counts: Array, sums: Array) -> Array:
        return (sums + self.beta0 * self.prior_offset) / (counts + self.beta0)[:, None]

    def draw_offsets(self, counts: Array, sums: Array, rng: np.random.Generator) -> Array:
        scale = self.sigma / np.sqrt(counts + self.beta0)[:, None]
        return self.compute_mean_offsets(counts, sums) + scale * rng.standard_normal(sums.shape)

    def draw_observations(self, rng: np.random.Generator, n: int) -> Array:
        means = rng.choice(self.truth.offsets, n, p=self.truth.weights)
        return means + rng.standard_normal(means.shape)
