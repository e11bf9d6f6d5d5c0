"""The interface of a family: a latent-variable model with a conjugate prior.

With its latent variable z, an observation has the density h(x)·exp(η(w)·T(x, z)). Three kinds of
array have the shape of T, (batch, components, features), whose first feature is the constant 1:

    coefficients   η(w), or its expectation under a distribution of w
    statistics     S = Σᵢ E[T(xᵢ, z)], which defines the conjugate posterior φ(w)·exp(η(w)·S)/Z(S)
    moments        E[T | w], the statistics of one typical observation, which represent w itself

A family holds the data and the prior. The size of a model is implied by the shape of its arrays.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sltsim.numerics import Array

type ParameterRow = tuple[int | None, str, str, float]  # component, parameter, column, value


@dataclass(frozen=True)
class Sample:
    """Distinct observations and their counts."""

    points: Array  # (points, coordinates), on a scale that suits Euclidean distances
    features: Array  # (points, features), the functions of x in which log p(x, z) is linear
    counts: Array  # (points,)
    dtype: type = float  # of exp and log, which are four times as fast in single precision

    @cached_property
    def n(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def squared_norms(self) -> Array:
        return np.vecdot(self.points, self.points)

    @cached_property
    def gram_matrix(self) -> Array:
        return self.features.T * self.counts @ self.features

    def take(self, index: Array, counts: Array) -> Self:
        return type(self)(self.points[index], self.features[index], counts)


class Family(ABC):
    """Nested models of one data set. Every log density omits log h, whose sum is `log_base`."""

    sample: Sample
    log_base: float
    min_size, max_size = 1, 12  # the average over label permutations costs 2ᴷ

    @abstractmethod
    def compute_rlct(self, size: int, true_size: int) -> tuple[float, int]:
        """Return λ and m for sBIC. With `true_size` = `size`, λ is half the dimension."""

    @abstractmethod
    def draw_initial_statistics(
        self, rng: np.random.Generator, sample: Sample, size: int, start_count: int
    ) -> Array:
        """Return random starting points for EM and variational Bayes."""

    @abstractmethod
    def extend_fit(
        self, rng: np.random.Generator, sample: Sample, statistics: Array, start_count: int
    ) -> Array:
        """Return starting points one size larger than a fit. The first has the same density."""

    @abstractmethod
    def compute_coefficients(self, statistics: Array) -> Array:
        """Return η at the maximum of η·S (the M step), or at `moments`. NaN if there is none."""

    @abstractmethod
    def compute_expected_statistics(
        self, sample: Sample, coefficients: Array
    ) -> tuple[Array, Array]:
        """Return the log-likelihood, of shape (batch,), and the statistics (the E step)."""

    @abstractmethod
    def bind_log_densities(self, coefficients: Array) -> Callable[[Array], Array]:
        """Return the function from points' features to log p(x|w), of shape (points, batch)."""

    @abstractmethod
    def compute_expected_coefficients(self, statistics: Array) -> Array:
        """Return E[η] under the conjugate posterior."""

    @abstractmethod
    def compute_mean_moments(self, statistics: Array) -> Array:
        """Return the moments at the mean of the conjugate posterior."""

    @abstractmethod
    def draw_moments(self, rng: np.random.Generator, statistics: Array) -> Array:
        """Return one draw from each conjugate posterior."""

    @abstractmethod
    def compute_log_normalizer(self, statistics: Array) -> Array:
        """Return log Z(S), of shape (batch,)."""

    @abstractmethod
    def propose_singular_step(
        self, rng: np.random.Generator, moments: Array, t: float
    ) -> tuple[Array, Array]:
        """Move along directions that t observations barely identify, where EM steps are short.

        Returns the moments, and the log of the Hastings ratio times the prior's ratio.
        """

    @abstractmethod
    def list_parameters(self, statistics: Array, column_names: list[str]) -> list[ParameterRow]:
        """Return the maximum likelihood estimate of a batch of one fit, in the data's units."""

    def compute_diagnostics(self, statistics: Array) -> dict[str, float]:
        """Return further columns of the table, for a batch of one maximum likelihood fit."""
        return {}

    def detect_collapse(self, sample: Sample, statistics: Array) -> Array:
        """Return whether each fit is a spurious maximum of an unbounded likelihood."""
        return np.zeros(len(statistics), bool)


def compute_inner_product(coefficients: Array, statistics: Array) -> Array:
    """Return η·S, of shape (batch,)."""
    return np.einsum("bkf,bkf->b", coefficients, statistics)


def prepend_feature(first: Array | float, others: Array) -> Array:
    """Return `others` with `first` inserted at index 0 of the last axis."""
    first = np.broadcast_to(first, others.shape[:-1])
    return np.concatenate([first[..., None], others], axis=-1)
