"""Factor analysis: x = μ + Λz + e, with z ~ N(0, I) and e ~ N(0, diag ψ).

The statistic T is uuᵀ for u = (1, x, z), flattened into one row. Given z, each standardized column
is a regression on (1, z) with the prior ψⱼ ~ inverse gamma(a, b) and (μⱼ, Λⱼ) ~ N(0, ψⱼI/κ).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from sltsim.numerics import Array
from sltsim.selection.families.base import Family, ParameterRow, Sample, prepend_feature
from sltsim.selection.families.matrices import (
    compute_outer_product,
    invert_positive_definite,
    standardize_columns,
)
from sltsim.theory.families.factor_analysis import compute_invariants

_SHAPE, _RATE, _KAPPA = 1.5, 0.25, 0.5
_MIN_NOISE_VARIANCE = 1e-6  # the maximum can be on the boundary ψⱼ = 0 (a Heywood case)


class _Posterior(NamedTuple):
    """ψⱼ ~ inverse gamma(shape, rateⱼ), and row j of the slopes is N(slopesⱼ, ψⱼ·covariance)."""

    slopes: Array  # (batch, columns, 1 + factors)
    covariance: Array
    log_determinant: Array  # of the inverse of `covariance`
    shape: Array  # (batch, 1)
    rate: Array  # (batch, columns)


class FactorAnalysis(Family):
    """The size of a model is its number of factors."""

    min_size = 0

    def __init__(self, x: Array, counts: Array) -> None:
        p = self.column_count = x.shape[1]
        z, self.center, self.scale = standardize_columns(x, counts)
        self.sample = Sample(z, prepend_feature(1, z), counts)
        self.log_base = -self.sample.n * np.log(math.sqrt(2 * math.pi) * self.scale).sum()
        # Beyond Ledermann's bound a model has more parameters than the covariance matrix.
        self.max_size = max(k for k in range(min(p, Family.max_size + 1)) if (p - k) ** 2 >= p + k)
        self.observed, self.latent = slice(1 + p), slice(1 + p, None)
        self.columns = slice(1, 1 + p)

    def compute_rlct(self, size: int, true_size: int) -> tuple[float, int]:
        rlct = compute_invariants(self.column_count, size, true_size, scale=1).rlct
        assert rlct is not None  # it is known up to `max_size`
        return float(rlct) + self.column_count / 2, 1  # the means are unknown too

    def draw_initial_statistics(
        self, rng: np.random.Generator, sample: Sample, size: int, start_count: int
    ) -> Array:
        slopes = prepend_feature(0, rng.normal(0, 0.5, (start_count, self.column_count, size)))
        return sample.n * self._build_moments(slopes, rng.uniform(0.05, 1, slopes.shape[:2]))

    def extend_fit(
        self, rng: np.random.Generator, sample: Sample, statistics: Array, start_count: int
    ) -> Array:
        slopes, variances = self._estimate_parameters(statistics.repeat(1 + start_count, axis=0))
        loadings = rng.normal(0, 0.3, variances.shape)
        loadings[0] = 0
        slopes = np.concatenate([slopes, loadings[..., None]], axis=2)
        return sample.n * self._build_moments(slopes, variances + loadings**2)

    def compute_coefficients(self, statistics: Array) -> Array:
        slopes, variances = self._estimate_parameters(statistics)
        variances = np.maximum(variances, _MIN_NOISE_VARIANCE)
        return self._build_coefficients(slopes, 1 / variances, np.log(variances), 0)

    def compute_expected_statistics(
        self, sample: Sample, coefficients: Array
    ) -> tuple[Array, Array]:
        marginal, gain, covariance = self._integrate_factors(coefficients)
        identity = np.broadcast_to(np.eye(marginal.shape[1]), marginal.shape)
        expansion = np.concatenate([identity, gain], axis=1)  # E[u | x] = expansion·(1, x)
        statistics = expansion @ sample.gram_matrix @ expansion.mT
        statistics[:, self.latent, self.latent] += sample.n * covariance
        return (marginal * sample.gram_matrix).sum(axis=(1, 2)), _flatten(statistics)

    def bind_log_densities(self, coefficients: Array) -> Callable[[Array], Array]:
        marginal = _flatten(self._integrate_factors(coefficients)[0])[:, 0]
        return lambda features: _flatten(compute_outer_product(features))[:, 0] @ marginal.T

    def compute_expected_coefficients(self, statistics: Array) -> Array:
        slopes, covariance, _, shape, rate = self._compute_posterior(statistics)
        log_variances = np.log(rate) - digamma(shape)
        return self._build_coefficients(slopes, shape / rate, log_variances, covariance)

    def compute_mean_moments(self, statistics: Array) -> Array:
        posterior = self._compute_posterior(statistics)
        return self._build_moments(posterior.slopes, posterior.rate / (posterior.shape - 1))

    def draw_moments(self, rng: np.random.Generator, statistics: Array) -> Array:
        slopes, covariance, _, shape, rate = self._compute_posterior(statistics)
        variances = rate / rng.standard_gamma(shape, rate.shape)
        noise = rng.standard_normal(slopes.shape) @ np.linalg.cholesky(covariance).mT
        return self._build_moments(slopes + np.sqrt(variances)[..., None] * noise, variances)

    def compute_log_normalizer(self, statistics: Array) -> Array:
        slopes, _, log_determinant, shape, rate = self._compute_posterior(statistics)
        terms = gammaln(shape) - shape * np.log(rate) - gammaln(_SHAPE) + _SHAPE * math.log(_RATE)
        terms += (slopes.shape[2] * math.log(_KAPPA) - log_determinant[:, None]) / 2
        factor_term = np.linalg.trace(_unflatten(statistics)[:, self.latent, self.latent]) / 2
        return terms.sum(axis=1) - factor_term

    def propose_singular_step(
        self, rng: np.random.Generator, moments: Array, t: float
    ) -> tuple[Array, Array]:
        """Shift one column's loadings at a fixed variance, most where the others load least."""
        slopes, variances = self._estimate_parameters(moments)
        log_ratio = -_compute_log_prior(slopes, variances)
        j, loadings = rng.integers(self.column_count), slopes[..., 1:]
        others = np.delete(loadings / np.sqrt(variances)[..., None], j, axis=1)
        root = np.linalg.cholesky(4 * np.eye(others.shape[2]) + t * others.mT @ others)
        noise = rng.standard_normal((*root.shape[:2], 1))
        variances[:, j] += (loadings[:, j] ** 2).sum(axis=1)
        loadings[:, j] += np.linalg.solve(root.mT, noise)[..., 0]
        variances[:, j] -= (loadings[:, j] ** 2).sum(axis=1)
        log_ratio += _compute_log_prior(slopes, variances)
        return self._build_moments(slopes, variances), log_ratio

    def list_parameters(self, statistics: Array, column_names: list[str]) -> list[ParameterRow]:
        """Rotate the factors so that ΛᵀΨ⁻¹Λ is diagonal and decreasing, as R's `factanal` does."""
        (slopes,), (variances,) = self._estimate_parameters(statistics)
        noise_sd, loadings = np.sqrt(np.maximum(variances, _MIN_NOISE_VARIANCE)), slopes[:, 1:]
        loadings = loadings @ np.linalg.svd(loadings / noise_sd[:, None]).Vh.T
        loadings *= np.where(loadings.sum(axis=0) < 0, -1, 1) * self.scale[:, None]
        entries: list[tuple[int | None, str, Array]] = [
            (None, "mean", self.center + self.scale * slopes[:, 0]),
            (None, "noise sd", self.scale * noise_sd),
            *((k + 1, "loading", values) for k, values in enumerate(loadings.T)),
        ]
        return [
            (k, key, name, float(value))
            for k, key, values in entries
            for name, value in zip(column_names, values, strict=True)
        ]

    def _list_regressors(self, factor_count: int) -> Array:
        """Return the indices of (1, z) in u."""
        return np.r_[0, 1 + self.column_count + np.arange(factor_count)]

    def _regress_columns(self, statistics: Array, kappa: float) -> _Posterior:
        """Return the posterior under a prior whose shape and rate are zero."""
        matrix = _unflatten(statistics)
        index = self._list_regressors(matrix.shape[1] - 1 - self.column_count)
        gram = matrix[:, index[:, None], index] + kappa * np.eye(len(index))
        covariance, log_determinant = invert_positive_definite(gram)
        cross = matrix[:, self.columns][..., index]
        slopes = cross @ covariance
        squares = np.linalg.diagonal(matrix)[:, self.columns] - np.vecdot(slopes, cross)
        return _Posterior(slopes, covariance, log_determinant, matrix[:, 0, :1] / 2, squares / 2)

    def _compute_posterior(self, statistics: Array) -> _Posterior:
        fit = self._regress_columns(statistics, _KAPPA)
        return fit._replace(shape=_SHAPE + fit.shape, rate=_RATE + fit.rate)

    def _estimate_parameters(self, statistics: Array) -> tuple[Array, Array]:
        fit = self._regress_columns(statistics, 0)
        return fit.slopes, fit.rate / fit.shape

    def _build_moments(self, slopes: Array, variances: Array) -> Array:
        identity = np.tile(np.eye(slopes.shape[2]), (len(slopes), 1, 1))
        expansion = np.concatenate([identity[:, :1], slopes, identity[:, 1:]], axis=1)
        moments = expansion @ expansion.mT
        moments[:, self.columns, self.columns] += variances[..., None] * np.eye(self.column_count)
        return _flatten(moments)

    def _build_coefficients(
        self, slopes: Array, precisions: Array, log_variances: Array, covariance: Array | float
    ) -> Array:
        """Expand −½Σⱼ[log ψⱼ + (xⱼ − slopesⱼ·(1, z))²/ψⱼ] − ½|z|², for slopes with `covariance`."""
        p, k = self.column_count, slopes.shape[2] - 1
        identity = np.broadcast_to(np.eye(p), (len(slopes), p, p))
        residual = np.concatenate([-slopes[..., :1], identity, -slopes[..., 1:]], axis=2)
        matrix = residual.mT * precisions[:, None] @ residual
        index = self._list_regressors(k)
        matrix[:, index[:, None], index] += p * covariance + np.diag(np.arange(1 + k) > 0)
        matrix[:, 0, 0] += log_variances.sum(axis=1)
        return _flatten(-matrix / 2)

    def _integrate_factors(self, coefficients: Array) -> tuple[Array, Array, Array]:
        """Return log p(x) as a quadratic form in (1, x), and the gain and covariance of z | x."""
        matrix = -2 * _unflatten(coefficients)
        covariance, log_determinant = invert_positive_definite(matrix[:, self.latent, self.latent])
        cross = matrix[:, self.latent, self.observed]
        gain = -covariance @ cross
        marginal = matrix[:, self.observed, self.observed] + cross.mT @ gain
        marginal[:, 0, 0] += log_determinant
        return -marginal / 2, gain, covariance


def _compute_log_prior(slopes: Array, variances: Array) -> Array:
    terms = (_SHAPE + 1 + slopes.shape[2] / 2) * np.log(variances)
    return -(terms + (_RATE + _KAPPA / 2 * (slopes**2).sum(axis=2)) / variances).sum(axis=1)


def _flatten(matrices: Array) -> Array:
    return matrices.reshape(len(matrices), 1, -1)


def _unflatten(rows: Array) -> Array:
    return rows.reshape(len(rows), math.isqrt(rows.shape[2]), -1)
