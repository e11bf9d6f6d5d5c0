"""Gaussian mixtures, with learned covariances or with a fixed standard deviation."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from sltsim.numerics import Array
from sltsim.selection.families.base import Sample, prepend_feature
from sltsim.selection.families.matrices import (
    compute_outer_product,
    invert_positive_definite,
    rescale_columns,
    standardize_columns,
)
from sltsim.selection.families.mixture import Mixture, split_statistics

# Whether the covariance is a matrix, and the axes of (batch, components, blocks) that share it.
COVARIANCE_TYPES = {
    "full": (True, ()),
    "diagonal": (False, ()),
    "tied": (True, (1,)),
    "spherical": (False, (2,)),
}
MIN_VARIANCE = 1e-10  # relative to the column's variance; rounding error dominates below this
_MIN_RELATIVE_SCATTER, _SMALL_COUNT_FACTOR, _MIN_MEAN_RESPONSIBILITY = 1e-4, 10, 0.45
_KAPPA = 0.05


class _Posterior(NamedTuple):
    """Σ ~ inverse Wishart(scatter, dof), and μ ~ N(mean, Σ/kappa), for each block of columns."""

    mean: Array  # (batch, components, blocks, block size)
    kappa: Array  # (batch, components, 1)
    scatter: Array  # with length 1 along the shared axes
    dof: Array


class GaussianMixture(Mixture):
    """Standardized columns, in independent blocks: one block of all, or one for each column.

    A block of b of the d columns has the prior Σ ~ inverse Wishart(16^(−1/d)·R, b + 2) and
    μ ~ N(0, Σ/κ), where R is its correlation matrix in the data.
    """

    has_known_multiplicity = False

    def __init__(self, x: Array, counts: Array, alpha: float, covariance: str) -> None:
        is_matrix, self.shared_axes = COVARIANCE_TYPES[covariance]
        d, self.alpha = x.shape[1], alpha
        b = self.block_size = d if is_matrix else 1
        z, self.center, self.scale = standardize_columns(x, counts)
        self.upper = np.triu_indices(b)
        self.upper_index = np.zeros((b, b), int)
        self.upper_index[self.upper] = self.upper_index.T[self.upper] = range(len(self.upper[0]))
        blocks = z.reshape(len(z), -1, b)
        products = blocks[..., self.upper[0]] * blocks[..., self.upper[1]]
        features = prepend_feature(1, np.hstack([z, products.reshape(len(z), -1)]))
        self.sample = Sample(z, features, counts)
        self.log_base = -self.sample.n * np.log(math.sqrt(2 * math.pi) * self.scale).sum()

        correlation = np.average(products, axis=0, weights=counts)[:, self.upper_index]
        self.prior_scatter = 16 ** (-1 / d) * correlation[: 1 if self.shared_axes else None]
        self.prior_dof = b + 2
        self.prior_log_normalizer = self._integrate_wishart(self.prior_scatter, np.array(b + 2))
        covariance_dimension = 1 if covariance == "spherical" else products[0].size
        self.shared_dimension = covariance_dimension if covariance == "tied" else 0
        self.component_dimension = d + covariance_dimension - self.shared_dimension

    def compute_component_coefficients(self, statistics: Array) -> Array:
        mean, covariance = self._estimate_parameters(statistics)
        precision, log_determinant = invert_positive_definite(covariance, MIN_VARIANCE)
        return self._build_coefficients(mean, precision, -log_determinant)

    def compute_expected_component_coefficients(self, statistics: Array) -> Array:
        mean, kappa, scatter, dof = self._compute_posterior(statistics)
        inverse, log_determinant = invert_positive_definite(scatter / 2)
        constant = digamma(self._list_gamma_shapes(dof)).sum(axis=-1) - log_determinant
        precision = dof[..., None, None] * inverse / 2
        return self._build_coefficients(mean, precision, constant - self.block_size / kappa)

    def compute_mean_component_moments(self, statistics: Array) -> Array:
        mean, _, scatter, dof = self._compute_posterior(statistics)
        covariance = scatter / (dof - self.block_size - 1)[..., None, None]
        return self._pack_features(mean, covariance + compute_outer_product(mean))

    def draw_component_moments(self, rng: np.random.Generator, statistics: Array) -> Array:
        """Use Bartlett's decomposition of the Wishart distribution."""
        mean, kappa, scatter, dof = self._compute_posterior(statistics)
        diagonal = np.sqrt(2 * rng.standard_gamma(self._list_gamma_shapes(dof)))
        factor = np.tril(rng.standard_normal(scatter.shape), -1)
        factor += diagonal[..., None] * np.eye(self.block_size)
        root = np.linalg.solve(factor, np.linalg.cholesky(scatter).mT).mT
        mean = mean + np.matvec(root, rng.standard_normal(mean.shape)) / np.sqrt(kappa)[..., None]
        return self._pack_features(mean, root @ root.mT + compute_outer_product(mean))

    def compute_component_log_normalizer(self, statistics: Array) -> Array:
        _, kappa, scatter, dof = self._compute_posterior(statistics)
        mean_term = len(self.center) / 2 * np.log(_KAPPA / kappa).sum(axis=(1, 2))
        covariance_terms = self._integrate_wishart(scatter, dof) - self.prior_log_normalizer
        return mean_term + covariance_terms.sum(axis=(1, 2))

    def compute_component_log_prior(self, moments: Array) -> Array:
        mean, covariance = self._estimate_parameters(moments)
        precision, log_determinant = invert_positive_definite(covariance)
        mean_terms = log_determinant + _KAPPA * np.vecdot(mean, np.matvec(precision, mean))
        terms = (self.prior_dof + self.block_size + 1) * log_determinant
        terms += (precision * self.prior_scatter).sum(axis=(3, 4))
        return -(mean_terms.sum(axis=(1, 2)) + terms.sum(axis=(1, 2))) / 2

    def compute_diagnostics(self, statistics: Array) -> dict[str, float]:
        if self.shared_dimension:
            return {}
        return {"count_per_parameter": statistics[..., 0].min() / self.component_dimension}

    def detect_collapse(self, sample: Sample, statistics: Array) -> Array:
        """Detect a component that is nearly singular, or that fits a chance cluster in another.

        A chance cluster has few points and a smaller sum of squares than the prior's. Under the
        prior it widens, and then the other components explain most of its points.
        """
        if self.shared_dimension:  # a tied covariance bounds the likelihood
            return super().detect_collapse(sample, statistics)
        counts = statistics[..., 0, None, None, None]
        scatter = counts * self._estimate_parameters(statistics)[1]

        def is_narrower(limit: Array) -> Array:
            return np.isnan(invert_positive_definite(scatter - limit)[1]).any(axis=2)

        pooled = scatter.sum(axis=1, keepdims=True) / sample.n
        has_collapsed = is_narrower(_MIN_RELATIVE_SCATTER * pooled).any(axis=1)
        is_small = statistics[..., 0] < _SMALL_COUNT_FACTOR * (len(self.center) + 1)
        is_suspect = is_small & is_narrower(self.prior_scatter)
        for i in np.flatnonzero(is_suspect.any(axis=1) & ~has_collapsed):
            coefficients = self.compute_expected_coefficients(statistics[i, None])
            y = self.compute_probabilities(sample.features, coefficients)[:, is_suspect[i]]
            has_collapsed[i] = (sample.counts @ (y * (y - _MIN_MEAN_RESPONSIBILITY)) < 0).any()
        return has_collapsed

    def list_component_parameters(
        self, statistics: Array, column_names: list[str]
    ) -> list[tuple[str, str, Array]]:
        (mean,), (covariance,) = self._estimate_parameters(statistics)
        covariance = np.broadcast_to(covariance, (*mean.shape, self.block_size))
        sd = np.sqrt(np.linalg.diagonal(covariance)).reshape(len(mean), -1)
        entries = _list_means(mean.reshape(sd.shape), sd, self, column_names)
        for i, j in combinations(range(self.block_size), 2):
            correlation = covariance[:, 0, i, j] / (sd[:, i] * sd[:, j])
            entries.append((f"correlation with {column_names[j]}", column_names[i], correlation))
        return entries

    def _compute_posterior(self, statistics: Array) -> _Posterior:
        mean, kappa, scatter, count = self._summarize_statistics(statistics, _KAPPA)
        return _Posterior(mean, kappa, self.prior_scatter + scatter, self.prior_dof + count)

    def _estimate_parameters(self, statistics: Array) -> tuple[Array, Array]:
        mean, _, scatter, count = self._summarize_statistics(statistics, 0)
        return mean, scatter / count[..., None, None]

    def _summarize_statistics(self, statistics: Array, prior_kappa: float) -> _Posterior:
        """Return the posterior under a prior whose scatter and degrees of freedom are zero."""
        counts, sums = split_statistics(statistics)
        d, kappa = len(self.center), prior_kappa + counts
        shape = *statistics.shape[:2], d // self.block_size, -1
        mean = (sums[..., :d] / kappa).reshape(shape)
        scatter = sums[..., d:].reshape(shape)[..., self.upper_index]
        scatter -= kappa[..., None, None] * compute_outer_product(mean)
        counts = np.broadcast_to(counts, shape[:3])
        scatter, counts = (a.sum(axis=self.shared_axes, keepdims=True) for a in (scatter, counts))
        return _Posterior(mean, kappa, scatter, counts)

    def _integrate_wishart(self, scatter: Array, dof: Array) -> Array:
        log_gamma = gammaln(self._list_gamma_shapes(dof)).sum(axis=-1)
        return log_gamma - dof / 2 * invert_positive_definite(scatter / 2)[1]

    def _list_gamma_shapes(self, dof: Array) -> Array:
        return (dof[..., None] - np.arange(self.block_size)) / 2

    def _pack_features(self, vectors: Array, matrices: Array) -> Array:
        upper = np.broadcast_to(matrices, (*vectors.shape, self.block_size))[..., *self.upper]
        return np.concatenate([a.reshape(*a.shape[:2], -1) for a in (vectors, upper)], axis=2)

    def _build_coefficients(self, mean: Array, precision: Array, constant: Array) -> Array:
        """Expand ½·constant − ½(x − mean)ᵀ·precision·(x − mean)."""
        linear = np.matvec(precision, mean)
        quadratic = precision * (np.eye(self.block_size) / 2 - 1)
        intercept = (constant - np.vecdot(linear, mean)).sum(axis=2) / 2
        return prepend_feature(intercept, self._pack_features(linear, quadratic))


class FixedVarianceMixture(Mixture):
    """Columns in units of `sigma`. The means' prior has the data's variance, or 1 if larger."""

    def __init__(self, x: Array, counts: Array, alpha: float, sigma: Array) -> None:
        self.alpha, self.component_dimension = alpha, x.shape[1]
        self.center, self.scale = np.average(x, axis=0, weights=counts), sigma
        z = rescale_columns(x, self.center, sigma)
        self.sample = Sample(z, prepend_feature(1, z), counts)
        variances = np.average(z**2, axis=0, weights=counts)
        self.kappa = 1 / max(variances.mean(), 1)
        log_base = -variances / 2 - np.log(math.sqrt(2 * math.pi) * sigma)
        self.log_base = self.sample.n * log_base.sum()

    def compute_component_coefficients(self, statistics: Array) -> Array:
        counts, sums = split_statistics(statistics)
        return self._build_coefficients(sums / counts, 0)

    def compute_expected_component_coefficients(self, statistics: Array) -> Array:
        return self._build_coefficients(*self._compute_posterior(statistics))

    def compute_mean_component_moments(self, statistics: Array) -> Array:
        return self._compute_posterior(statistics)[0]

    def draw_component_moments(self, rng: np.random.Generator, statistics: Array) -> Array:
        mean, variance = self._compute_posterior(statistics)
        return mean + np.sqrt(variance) * rng.standard_normal(mean.shape)

    def compute_component_log_normalizer(self, statistics: Array) -> Array:
        mean, variance = self._compute_posterior(statistics)
        return (np.log(self.kappa * variance) + mean**2 / variance).sum(axis=(1, 2)) / 2

    def compute_component_log_prior(self, moments: Array) -> Array:
        weights, sums = split_statistics(moments)
        return -self.kappa / 2 * ((sums / weights) ** 2).sum(axis=(1, 2))

    def list_component_parameters(
        self, statistics: Array, column_names: list[str]
    ) -> list[tuple[str, str, Array]]:
        mean = statistics[0, :, 1:] / statistics[0, :, :1]
        return _list_means(mean, np.ones_like(mean), self, column_names)

    def _compute_posterior(self, statistics: Array) -> tuple[Array, Array]:
        counts, sums = split_statistics(statistics)
        return sums / (self.kappa + counts), 1 / (self.kappa + counts)

    def _build_coefficients(self, mean: Array, variance: Array | float) -> Array:
        return prepend_feature(-(mean**2 + variance).sum(axis=2) / 2, mean)


def _list_means(
    mean: Array, sd: Array, family: GaussianMixture | FixedVarianceMixture, column_names: list[str]
) -> list[tuple[str, str, Array]]:
    """Return the means and the standard deviations in the data's units."""
    values = {"mean": family.center + family.scale * mean, "sd": family.scale * sd}
    return [(key, name, values[key][:, j]) for key in values for j, name in enumerate(column_names)]
