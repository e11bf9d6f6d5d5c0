"""Batches of data sets: counts on the quadrature nodes at any n, or raw observations."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sltsim.models.interfaces import StatisticalModel
from sltsim.numerics import Array

MAX_MULTINOMIAL_N = 1e15


@dataclass(frozen=True)
class MultinomialData:
    """Counts nq + δ on a model's quadrature nodes, with δ of shape (data sets, nodes)."""

    n: float
    centered_counts: Array

    @classmethod
    def draw_batch(
        cls, model: StatisticalModel, n: float, batch_size: int, rng: np.random.Generator
    ) -> Self:
        """Draw from the multinomial, or from its Gaussian limit beyond `MAX_MULTINOMIAL_N`."""
        q = model.quadrature.weights
        if n > MAX_MULTINOMIAL_N:
            z = rng.standard_normal((batch_size, len(q))) * np.sqrt(q)
            return cls(n, np.sqrt(n) * (z - z.sum(axis=1, keepdims=True) * q))
        order = np.argsort(q, kind="stable")  # the last category absorbs the rounding error
        return cls(n, rng.multinomial(int(n), q[order], batch_size)[:, np.argsort(order)] - n * q)

    def __len__(self) -> int:
        return len(self.centered_counts)

    def __getitem__(self, index: Array | slice) -> Self:
        return type(self)(self.n, self.centered_counts[index])

    def get_frequency_table(self, model: StatisticalModel, index: int) -> tuple[Array, Array]:
        """Return the points of data set `index` and their counts."""
        nodes, q = model.quadrature
        return nodes, self.n * q + self.centered_counts[index]

    def compute_empirical_entropy(self, model: StatisticalModel) -> Array:
        log_q = model.compute_optimal_log_density(model.quadrature.nodes)
        return model.entropy - self.centered_counts @ log_q / self.n


@dataclass(frozen=True)
class ObservedData:
    """Distinct observations and their counts, padded to one length with counts of zero."""

    n: float
    points: Array  # (data sets, points, dimensions)
    counts: Array  # (data sets, points)

    @classmethod
    def draw_batch(
        cls, model: StatisticalModel, n: float, batch_size: int, rng: np.random.Generator
    ) -> Self:
        return cls.from_samples([model.draw_observations(rng, int(n)) for _ in range(batch_size)])

    @classmethod
    def from_samples(cls, samples: list[Array]) -> Self:
        tables = [_count_distinct_rows(sample) for sample in samples]
        width = max(len(counts) for _, counts in tables)
        points = [np.resize(x, (width, x.shape[1])) for x, _ in tables]
        counts = [np.pad(counts, (0, width - len(counts))) for _, counts in tables]
        return cls(float(len(samples[0])), np.array(points), np.array(counts, dtype=float))

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, index: Array | slice) -> Self:
        return type(self)(self.n, self.points[index], self.counts[index])

    def get_frequency_table(self, model: StatisticalModel, index: int) -> tuple[Array, Array]:
        """Return the points of data set `index` and their counts."""
        return self.points[index], self.counts[index]

    def compute_empirical_entropy(self, model: StatisticalModel) -> Array:
        tables = zip(self.points, self.counts, strict=True)
        return np.array([-c @ model.compute_optimal_log_density(x) / self.n for x, c in tables])


type DataSets = MultinomialData | ObservedData


def _count_distinct_rows(sample: Array) -> tuple[Array, Array]:
    if sample.shape[1] > 1:
        return np.unique(sample, axis=0, return_counts=True)
    values, counts = np.unique(sample, return_counts=True)  # much faster than with `axis`
    return values[:, None], counts
