"""Mixtures of Poisson distributions on rows of counts."""

import numpy as np
from scipy.special import digamma, gammaln

from sltsim.models.measures.distributions import Gamma
from sltsim.models.mixtures.base import Components, Mixture
from sltsim.numerics import Array
from sltsim.numerics.quadrature import QuadratureRule


class PoissonMixture(Mixture):
    """The rates have the prior Gamma(shape, rate). `truth` holds rates instead of offsets."""

    def __init__(
        self,
        H: int,
        alpha: float,
        shape: float,
        rate: Array,
        truth: Components,
        quadrature: QuadratureRule,
    ) -> None:
        weights, rates = self.truth = truth
        self.center, is_realizable = weights @ rates, len(weights) <= H
        self.shape, self.rate = shape, rate[:, None]
        if is_realizable:
            optimum = Components(weights, rates - self.center)
        else:
            optimum = self.fit_components(H, *quadrature)
        distribution = Gamma(shape, np.tile(rate, H), -np.tile(self.center, H))
        super().__init__(H, alpha, distribution, optimum, quadrature, is_realizable=is_realizable)

    def compute_natural_parameters(self, offsets: Array) -> tuple[Array, Array]:
        relative = np.maximum(offsets / self.center[:, None], 1e-16 - 1)
        return np.log1p(relative), offsets.sum(axis=1)

    def compute_log_base_density(self, x: Array) -> Array:
        return (x * np.log(self.center) - self.center - gammaln(x + 1)).sum(axis=1)

    def compute_expected_natural_parameters(
        self, counts: Array, sums: Array
    ) -> tuple[Array, Array]:
        shape, rate = self._compute_posterior(counts, sums)
        eta = digamma(shape) - np.log(rate * self.center[:, None])
        return eta, self.compute_mean_offsets(counts, sums).sum(axis=1)

    def compute_log_evidence(self, counts: Array, sums: Array) -> Array:
        shape, rate = self._compute_posterior(counts, sums)
        center = self.center[:, None]
        prior_term = self.shape * np.log(self.rate) - gammaln(self.shape)
        base_term = sums * np.log(center) - counts[:, None] * center
        return (prior_term + gammaln(shape) - shape * np.log(rate) - base_term).sum(axis=1)

    def compute_mean_offsets(self, counts: Array, sums: Array) -> Array:
        return np.divide(*self._compute_posterior(counts, sums)) - self.center[:, None]

    def draw_offsets(self, counts: Array, sums: Array, rng: np.random.Generator) -> Array:
        shape, rate = self._compute_posterior(counts, sums)
        return rng.standard_gamma(shape) / rate - self.center[:, None]

    def compute_excess_at_nodes(self, weights: Array, offsets: Array) -> Array:
        """Evaluate one column at a time: the nodes are a grid, and a component is a product."""
        N = len(self.center)
        if N == 1:
            return super().compute_excess_at_nodes(weights, offsets)
        axis_length = round(len(self.quadrature.weights) ** (1 / N))
        nodes = self.quadrature.nodes[:axis_length, -1, None]
        eta = self.compute_natural_parameters(offsets)[0]
        columns = np.expm1(nodes * eta[:, :, None] - offsets[:, :, None]).swapaxes(0, 1)
        first, *middle, last = columns
        for column in middle:  # (1 + a)(1 + b) − 1 = a(1 + b) + b
            product = first[:, :, None] * (1 + column[:, None]) + column[:, None]
            first = product.reshape(self.component_count, -1, weights.shape[1])
        excess = np.einsum("kin,kjn->ijn", first * weights[:, None], 1 + last)
        excess += np.einsum("kjn,kn->jn", last, weights)
        return excess.reshape(-1, weights.shape[1])

    def draw_observations(self, rng: np.random.Generator, n: int) -> Array:
        return rng.poisson(rng.choice(self.truth.offsets, n, p=self.truth.weights)).astype(float)

    def _compute_posterior(self, counts: Array, sums: Array) -> tuple[Array, Array]:
        return self.shape + sums, self.rate + counts[:, None]
