"""Mixtures for discrete data: Poisson, binomial and latent class models."""

from typing import Self

import numpy as np
from scipy.special import digamma, gammaln

from sltsim.numerics import Array
from sltsim.selection.families.base import Sample, prepend_feature
from sltsim.selection.families.mixture import MIN_POSITIVE, Mixture, draw_gamma, split_statistics


class PoissonMixture(Mixture):
    """Independent counts. Each rate has an exponential prior with its column's mean c.

    The base density h is Poisson(c), which keeps the terms small when the counts are large.
    """

    def __init__(self, x: Array, counts: Array, alpha: float) -> None:
        self.alpha, self.component_dimension = alpha, x.shape[1]
        self.sample = Sample(np.sqrt(x), prepend_feature(1, x), counts)
        self.center = np.maximum(counts @ x, 1) / self.sample.n
        log_base = x * np.log(self.center) - self.center - gammaln(x + 1)
        self.log_base = float(counts @ log_base.sum(axis=1))

    def compute_component_coefficients(self, statistics: Array) -> Array:
        rates = _compute_rates(statistics)
        return self._build_coefficients(rates, np.log(rates + MIN_POSITIVE))

    def compute_expected_component_coefficients(self, statistics: Array) -> Array:
        shape, rate = self._compute_posterior(statistics)
        return self._build_coefficients(shape / rate, digamma(shape) - np.log(rate))

    def compute_mean_component_moments(self, statistics: Array) -> Array:
        return np.divide(*self._compute_posterior(statistics))

    def draw_component_moments(self, rng: np.random.Generator, statistics: Array) -> Array:
        shape, rate = self._compute_posterior(statistics)
        return draw_gamma(rng, shape) / rate

    def compute_component_log_normalizer(self, statistics: Array) -> Array:
        shape, rate = self._compute_posterior(statistics)
        terms = gammaln(shape) - shape * np.log(rate * self.center)
        return (terms + statistics[..., :1] * self.center).sum(axis=(1, 2))

    def compute_component_log_prior(self, moments: Array) -> Array:
        rates = _compute_rates(moments)
        return np.where(rates > 0, -rates / self.center, np.nan).sum(axis=(1, 2))

    def list_component_parameters(
        self, statistics: Array, column_names: list[str]
    ) -> list[tuple[str, str, Array]]:
        rates = _compute_rates(statistics)[0]
        return [("rate", name, rates[:, j]) for j, name in enumerate(column_names)]

    def _compute_posterior(self, statistics: Array) -> tuple[Array, Array]:
        counts, sums = split_statistics(statistics)
        return 1 + sums, 1 / self.center + counts

    def _build_coefficients(self, rates: Array, log_rates: Array) -> Array:
        return prepend_feature((self.center - rates).sum(axis=2), log_rates - np.log(self.center))


class MultinomialMixture(Mixture):
    """Independent multinomial columns, whose probabilities have uniform priors.

    `tables` has one array of shape (points, categories) for each column, and `labels` names the
    categories, with None for one that is not reported.
    """

    def __init__(
        self, tables: list[Array], labels: list[list[str | None]], counts: Array, alpha: float
    ) -> None:
        x, self.alpha, self.labels = np.hstack(tables), alpha, labels
        self.column_indices = np.repeat(np.arange(len(tables)), [len(row) for row in labels])
        self.same_column = 1.0 * (self.column_indices[:, None] == self.column_indices)
        self.category_counts = self.same_column.sum(axis=0)
        self.component_dimension = x.shape[1] - len(tables)
        trials = x @ self.same_column
        self.sample = Sample(x / trials, prepend_feature(1, x), counts)
        self.mean_trials = counts @ trials / self.sample.n
        log_base = gammaln(trials + 1) / self.category_counts - gammaln(x + 1)
        self.log_base = float(counts @ log_base.sum(axis=1))

    @classmethod
    def from_successes(cls, x: Array, trials: Array, counts: Array, alpha: float) -> Self:
        """Return a binomial mixture."""
        tables = list(np.stack([x, trials - x], axis=2).swapaxes(0, 1))
        return cls(tables, [["probability", None]] * len(tables), counts, alpha)

    @classmethod
    def from_categories(
        cls, codes: Array, categories: list[list[str]], counts: Array, alpha: float
    ) -> Self:
        """Return a latent class model, for `codes` that index each column's `categories`."""
        tables = [np.eye(len(row))[codes[:, j].astype(int)] for j, row in enumerate(categories)]
        family = cls(tables, [[f"P({c})" for c in row] for row in categories], counts, alpha)
        family.has_known_multiplicity = False
        return family

    def compute_component_coefficients(self, statistics: Array) -> Array:
        return prepend_feature(0, np.log(self._normalize(statistics[..., 1:] + MIN_POSITIVE**2)))

    def compute_expected_component_coefficients(self, statistics: Array) -> Array:
        shape = 1 + statistics[..., 1:]
        return prepend_feature(0, digamma(shape) - digamma(shape @ self.same_column))

    def compute_mean_component_moments(self, statistics: Array) -> Array:
        return self.mean_trials * self._normalize(1 + statistics[..., 1:])

    def draw_component_moments(self, rng: np.random.Generator, statistics: Array) -> Array:
        return self.mean_trials * self._normalize(draw_gamma(rng, 1 + statistics[..., 1:]))

    def compute_component_log_normalizer(self, statistics: Array) -> Array:
        shape = 1 + statistics[..., 1:]
        column_terms = gammaln(self.category_counts) - gammaln(shape @ self.same_column)
        return (gammaln(shape) + column_terms / self.category_counts).sum(axis=(1, 2))

    def compute_component_log_prior(self, moments: Array) -> Array:
        return np.where((moments > 0).all(axis=(1, 2)), 0, np.nan)

    def list_component_parameters(
        self, statistics: Array, column_names: list[str]
    ) -> list[tuple[str, str, Array]]:
        probabilities = self._normalize(statistics[0, :, 1:] + MIN_POSITIVE**2).T
        labels = [label for row in self.labels for label in row]
        entries = zip(labels, self.column_indices, probabilities, strict=True)
        return [(label, column_names[j], values) for label, j, values in entries if label]

    def _normalize(self, values: Array) -> Array:
        return values / (values @ self.same_column)


def _compute_rates(statistics: Array) -> Array:
    counts, sums = split_statistics(statistics)
    return sums / counts
