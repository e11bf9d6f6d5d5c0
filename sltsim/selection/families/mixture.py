"""Finite mixtures with Dirichlet(α) weights aₖ, for any exponential family of components.

Row k of the statistics is (Nₖ, Σᵢ yᵢₖ·T(xᵢ)) for the responsibilities yᵢₖ, and row k of the moments
is aₖ·(1, mₖ), where mₖ is the component's mean of T.
"""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from scipy.special import digamma, expit, gammaln

from sltsim.numerics import Array
from sltsim.numerics.chunking import split_points
from sltsim.numerics.stable import clip_below
from sltsim.selection.families.base import Family, ParameterRow, Sample, prepend_feature
from sltsim.theory.closed_forms import compute_mixture_rlct

MIN_POSITIVE = 1e-100
_MIN_LOG_TERM = -80  # below this, exp is slow and the term is negligible
_BLOCK_POINT_COUNT = 4096
_SIGNS = np.array([[1], [-1]])
_INITIAL_OVERLAP = 1e-3  # keeps a start off the boundary, which EM cannot leave
_SEED_TRIAL_COUNT, _LLOYD_ITERATION_COUNT = 3, 4


class Mixture(Family):
    """A subclass defines the components. Its methods omit the weights."""

    alpha: float
    component_dimension: int
    shared_dimension = 0  # parameters that all components have in common
    has_known_multiplicity = True

    @abstractmethod
    def compute_component_coefficients(self, statistics: Array) -> Array: ...

    @abstractmethod
    def compute_expected_component_coefficients(self, statistics: Array) -> Array: ...

    @abstractmethod
    def compute_mean_component_moments(self, statistics: Array) -> Array: ...

    @abstractmethod
    def draw_component_moments(self, rng: np.random.Generator, statistics: Array) -> Array: ...

    @abstractmethod
    def compute_component_log_normalizer(self, statistics: Array) -> Array: ...

    @abstractmethod
    def compute_component_log_prior(self, moments: Array) -> Array:
        """Return the log density of all mₖ, up to a constant. NaN outside the support."""

    @abstractmethod
    def list_component_parameters(
        self, statistics: Array, column_names: list[str]
    ) -> list[tuple[str, str, Array]]:
        """Return each parameter's name, its column and its value in every component."""

    def compute_rlct(self, size: int, true_size: int) -> tuple[float, int]:
        lam, m = compute_mixture_rlct(size, true_size, self.component_dimension, self.alpha)
        return float(lam) + self.shared_dimension / 2, m if self.has_known_multiplicity else 1

    def draw_initial_statistics(
        self, rng: np.random.Generator, sample: Sample, size: int, start_count: int
    ) -> Array:
        """Partition the points by k-means. Every fourth start is left at its k-means++ seeds."""
        partitions = (
            _partition_points(rng, sample, size, is_refined=start % 4 < 3)
            for start in range(start_count)
        )
        return _add_overlap(np.array([memberships @ sample.features for memberships in partitions]))

    def extend_fit(
        self, rng: np.random.Generator, sample: Sample, statistics: Array, start_count: int
    ) -> Array:
        """Duplicate a component, or give a new one most of a random neighborhood."""
        coefficients = self.compute_coefficients(statistics)
        memberships = self.compute_probabilities(sample.features, coefficients).T * sample.counts
        duplicated = np.vstack([statistics[0, :1] / 2, statistics[0, :1] / 2, statistics[0, 1:]])
        starts = []
        for _ in range(start_count):
            distances = _draw_seed_distances(rng, sample, 1 / np.sqrt(1 + sample.counts))
            fraction = 0.9 * (distances <= np.quantile(distances, 0.03 ** rng.uniform(0.2, 1)))
            parts = memberships * (1 - fraction), sample.counts * fraction
            starts.append(np.vstack(parts) @ sample.features)
        return np.concatenate([duplicated[None], _add_overlap(np.array(starts))])

    def compute_coefficients(self, statistics: Array) -> Array:
        statistics = statistics + MIN_POSITIVE * np.eye(1, statistics.shape[2])
        coefficients = self.compute_component_coefficients(statistics)
        coefficients[..., 0] += np.log(_normalize_rows(statistics[..., 0]))
        return coefficients

    def compute_expected_statistics(
        self, sample: Sample, coefficients: Array
    ) -> tuple[Array, Array]:
        loglik, statistics = np.zeros(len(coefficients)), np.zeros_like(coefficients)
        for first in range(0, len(sample.counts), _BLOCK_POINT_COUNT):
            block = slice(first, first + _BLOCK_POINT_COUNT)
            features, counts = sample.features[block], sample.counts[block]
            value_count = len(counts) * coefficients.shape[1]
            for batch in split_points(np.arange(len(coefficients)), value_count):
                terms, total, log_densities = _compute_terms(
                    features, coefficients[batch], sample.dtype
                )
                loglik[batch] += log_densities @ counts
                terms *= counts / total
                sums = terms.reshape(-1, len(counts)) @ features
                statistics[batch] += sums.reshape(-1, len(batch), sums.shape[1]).swapaxes(0, 1)
        return loglik, statistics

    def bind_log_densities(self, coefficients: Array) -> Callable[[Array], Array]:
        return lambda features: np.ascontiguousarray(_compute_terms(features, coefficients)[2].T)

    def compute_probabilities(self, features: Array, coefficients: Array) -> Array:
        """Return the responsibilities of a batch of one fit, of shape (points, components)."""
        terms, total, _ = _compute_terms(features, coefficients)
        return (terms / total)[:, 0].T

    def compute_expected_coefficients(self, statistics: Array) -> Array:
        alpha = self.alpha + statistics[..., 0]
        coefficients = self.compute_expected_component_coefficients(statistics)
        coefficients[..., 0] += digamma(alpha) - digamma(alpha.sum(axis=1, keepdims=True))
        return coefficients

    def compute_mean_moments(self, statistics: Array) -> Array:
        weights = _normalize_rows(self.alpha + statistics[..., 0])
        return _build_moments(weights, self.compute_mean_component_moments(statistics))

    def draw_moments(self, rng: np.random.Generator, statistics: Array) -> Array:
        weights = _normalize_rows(draw_gamma(rng, self.alpha + statistics[..., 0]))
        return _build_moments(weights, self.draw_component_moments(rng, statistics))

    def compute_log_normalizer(self, statistics: Array) -> Array:
        counts, total_alpha = statistics[..., 0], statistics.shape[1] * self.alpha
        weights_term = (gammaln(self.alpha + counts) - gammaln(self.alpha)).sum(axis=1)
        weights_term += gammaln(total_alpha) - gammaln(total_alpha + counts.sum(axis=1))
        return weights_term + self.compute_component_log_normalizer(statistics)

    def propose_singular_step(
        self, rng: np.random.Generator, moments: Array, t: float
    ) -> tuple[Array, Array]:
        """Change a random pair's m₁ − m₂ and weight ratio, with their summed moments fixed."""
        batch_size, size, _ = moments.shape
        if size == 1:
            return moments, np.zeros(batch_size)
        pair = np.arange(batch_size)[:, None], rng.random((batch_size, size)).argsort()[:, :2]
        weights, sums = split_statistics(moments[pair])
        total = weights.sum(axis=1, keepdims=True)
        pooled, fractions = sums.sum(axis=1, keepdims=True) / total, weights / total
        difference = -np.diff(sums / weights, axis=1)

        if self.shared_dimension or rng.random() < 0.5:
            fractions, scale, log_ratio = self._rescale_pair(rng, fractions)
            difference *= scale
        else:  # two posterior draws differ symmetrically, and on the natural scale of each feature
            count = 1 + t * total * fractions.prod(axis=1, keepdims=True)
            count = 8 * count ** rng.uniform(0.3, 1, count.shape)
            statistics = (count * prepend_feature(1, pooled)).repeat(2, axis=1)
            difference += np.diff(self.draw_component_moments(rng, statistics), axis=1)
            log_ratio = np.zeros(batch_size)

        proposed, means = moments.copy(), pooled + fractions[:, ::-1] * _SIGNS * difference
        proposed[pair] = total * fractions * prepend_feature(1, means)
        log_ratio += self.compute_component_log_prior(proposed)
        return proposed, log_ratio - self.compute_component_log_prior(moments)

    def _rescale_pair(
        self, rng: np.random.Generator, fractions: Array
    ) -> tuple[Array, Array, Array]:
        """Return new fractions (u, 1 − u), a factor for m₁ − m₂, and the log Hastings ratio."""
        shape = 2, len(fractions), 1, 1
        shift, noise = rng.standard_normal(shape) * 0.05 ** rng.random(shape)
        proposed = expit(np.log(fractions / fractions[:, ::-1]) + 3 * shift * _SIGNS)
        log_change = np.log(proposed / fractions).sum(axis=1, keepdims=True)  # of u(1 − u)
        # The exponent 0 suits a vanishing component, and ½ keeps the pair's variance.
        exponent = rng.choice([0, 0.5], shape[1:])
        log_scale = noise / self.component_dimension**0.5 - exponent * log_change
        log_ratio = self.alpha * log_change + self.component_dimension * log_scale
        return proposed, np.exp(log_scale), log_ratio.ravel()

    def list_parameters(self, statistics: Array, column_names: list[str]) -> list[ParameterRow]:
        entries = [("weight", "", _normalize_rows(statistics[..., 0])[0])]
        entries += self.list_component_parameters(statistics, column_names)
        return [
            (k + 1, name, column, float(values[k]))
            for k in range(statistics.shape[1])
            for name, column, values in entries
        ]


def draw_gamma(rng: np.random.Generator, shape: Array) -> Array:
    """Return Gamma(`shape`, 1) draws that do not underflow to zero."""
    return np.maximum(rng.standard_gamma(shape), MIN_POSITIVE)


def split_statistics(statistics: Array) -> tuple[Array, Array]:
    """Return the counts, with a last axis of length 1, and the sums."""
    return statistics[..., :1], statistics[..., 1:]


def _normalize_rows(values: Array) -> Array:
    return values / values.sum(axis=1, keepdims=True)


def _build_moments(weights: Array, means: Array) -> Array:
    return weights[..., None] * prepend_feature(1, means)


def _compute_terms(
    features: Array, coefficients: Array, dtype: type = float
) -> tuple[Array, Array, Array]:
    """Return scaled joint densities of shape (components, batch, points), their sum, and log p."""
    batch_size, size, feature_count = coefficients.shape
    terms = coefficients.swapaxes(0, 1).reshape(-1, feature_count) @ features.T
    terms = terms.reshape(size, batch_size, -1)
    maximum = terms.max(axis=0)
    terms -= maximum
    total: Array = np.exp(clip_below(terms, _MIN_LOG_TERM), out=terms, dtype=dtype).sum(axis=0)
    return terms, total, np.log(total, dtype=dtype) + maximum


def _partition_points(
    rng: np.random.Generator, sample: Sample, size: int, *, is_refined: bool
) -> Array:
    """Return each point's count in its nearest cluster, of shape (clusters, points)."""
    x, distances = sample.points, [_draw_seed_distances(rng, sample, 1)]
    for _ in range(1, size):
        nearest = np.min(distances, axis=0)
        trials = [
            _draw_seed_distances(rng, sample, nearest)
            for _ in range(_SEED_TRIAL_COUNT if is_refined else 1)
        ]
        distances.append(trials[np.argmin(np.minimum(trials, nearest) @ sample.counts)])
    memberships = _assign_points(-np.array(distances), sample.counts)
    for _ in range(_LLOYD_ITERATION_COUNT * is_refined):
        centers = memberships @ x / (memberships.sum(axis=1, keepdims=True) + MIN_POSITIVE)
        scores = centers @ x.T - (centers**2).sum(axis=1, keepdims=True) / 2
        memberships = _assign_points(scores, sample.counts)
    return memberships


def _assign_points(scores: Array, counts: Array) -> Array:
    is_best = scores == scores.max(axis=0)
    return is_best * (counts / is_best.sum(axis=0))


def _draw_seed_distances(rng: np.random.Generator, sample: Sample, weights: Array | float) -> Array:
    """Return the squared distances from a point drawn with probability ∝ count × weight."""
    edges = np.cumsum(sample.counts * (weights + MIN_POSITIVE))
    index, norms = np.searchsorted(edges, rng.random() * edges[-1]), sample.squared_norms
    return np.abs(norms + norms[index] - 2 * (sample.points @ sample.points[index]))


def _add_overlap(statistics: Array) -> Array:
    total = statistics.sum(axis=1, keepdims=True)
    return statistics + _INITIAL_OVERLAP * total / total[..., :1]
