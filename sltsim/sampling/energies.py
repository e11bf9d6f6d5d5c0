"""Energy functions E. The sampler targets φ(w)·exp(−t·E(w)).

E is either K itself, or a data set's Kₙ, the mean of f over its observations, with t = nβ. A batch
holds one particle set for each data set. The sets have equal sizes and are adjacent along the
particle axis.
"""

from abc import ABC, abstractmethod

import numpy as np

from sltsim.models.data_sets import DataSets, MultinomialData
from sltsim.models.interfaces import Potential, StatisticalModel
from sltsim.numerics import Array
from sltsim.numerics.chunking import split_points

_MAX_SURROGATE_ERROR = 0.1  # the standard deviation of the error in t·E
MAX_SINGLE_PRECISION_N = 1e5  # n errors of 10⁻⁷ in f then sum to 0.01 at most
_DESCRIPTOR_POINT_COUNT = 24


class EnergyFunction(ABC):
    model: Potential
    batch_size = 1
    is_least_squares = True  # whether E ≈ |r + offset|²/2 in the model's residuals r

    @abstractmethod
    def compute_energy(self, w: Array) -> tuple[Array, Array]:
        """Return E, and rows that describe each particle's density regardless of its labels."""

    def compute_residual_offset(self, w: Array) -> Array | None:
        """Return the offset, of shape (residuals, batch), or None if it is zero."""
        return None

    def fit_surrogate(self, w: Array, energy: Array, t: float) -> "EnergyFunction | None":
        """Return a much cheaper function whose t·E is close to this one's at `w`, if any."""
        return None


class ExpectedEnergy(EnergyFunction):
    """E = K, with no data set."""

    def __init__(self, model: Potential, batch_size: int = 1) -> None:
        self.model, self.batch_size = model, batch_size

    def compute_energy(self, w: Array) -> tuple[Array, Array]:
        return self.model.compute_divergence(w)


class MultinomialEnergy(EnergyFunction):
    """Kₙ = K + δ·f/n, for data sets with counts nq + δ on the quadrature nodes."""

    model: StatisticalModel

    def __init__(self, model: StatisticalModel, data: MultinomialData) -> None:
        self.model, self.batch_size = model, len(data)
        self.tilt = data.centered_counts / data.n

    def compute_energy(self, w: Array) -> tuple[Array, Array]:
        K, residuals, f = self.model.compute_divergence_and_log_ratio(w)
        f = f.reshape(len(f), self.batch_size, -1).transpose(1, 0, 2)
        return K + (self.tilt[:, None] @ f).ravel(), residuals

    def compute_residual_offset(self, w: Array) -> Array:
        """Regress f on r over all particles, so that no model has to supply the linear map."""
        K, r, f = self.model.compute_divergence_and_log_ratio(w)
        gram = r @ r.T
        gram += (1e-9 * np.trace(gram) + 1e-300) * np.eye(len(r))
        linear_terms = (r @ f.T) @ self.tilt.T + (r @ (K - (r**2).sum(axis=0) / 2))[:, None]
        return np.linalg.solve(gram, linear_terms)


class EmpiricalEnergy(EnergyFunction):
    """Kₙ for data sets given as distinct points and their relative frequencies."""

    model: StatisticalModel
    is_least_squares = False

    def __init__(
        self,
        model: StatisticalModel,
        points: Array,
        frequencies: Array,
        *,
        is_approximate: bool = False,
    ) -> None:
        self.model, self.batch_size, self.is_approximate = model, len(points), is_approximate
        self.compute_f = model.approximate_log_ratio if is_approximate else model.compute_log_ratio
        self.points, self.frequencies = points, frequencies
        is_surrogate = frequencies.min() < 0
        self.row_scales = np.ones_like(frequencies) if is_surrogate else np.sqrt(frequencies)
        self.stride = -(-points.shape[1] // _DESCRIPTOR_POINT_COUNT)

    def compute_energy(self, w: Array) -> tuple[Array, Array]:
        parts = [
            self._evaluate_data_set(*pair) for pair in enumerate(np.hsplit(w, self.batch_size))
        ]
        energies, rows = zip(*parts, strict=True)
        return np.concatenate(energies), np.hstack(rows)

    def fit_surrogate(self, w: Array, energy: Array, t: float) -> EnergyFunction | None:
        """Regress E on f at a few of the points, which works because f is smooth in x."""
        point_count = min(8 * len(w), w.shape[1] // self.batch_size // 5)
        if self.points.shape[1] < 3 * point_count or not np.isfinite(energy).all():
            return None
        points = self.points[:, np.linspace(0, self.points.shape[1] - 1, point_count).astype(int)]
        coefficients, error = np.empty(points.shape[:2]), 0.0
        for i, part in enumerate(np.hsplit(np.vstack([w, energy]), self.batch_size)):
            f, E = self.compute_f(part[:-1], points[i]).T, part[-1]
            f, E = f - f.mean(axis=0), E - E.mean()
            coefficients[i] = np.linalg.lstsq(f, E, rcond=1e-7)[0]
            error = max(error, t * np.std(f @ coefficients[i] - E))
        if not error < _MAX_SURROGATE_ERROR:
            return None
        return EmpiricalEnergy(self.model, points, coefficients, is_approximate=self.is_approximate)

    def _evaluate_data_set(self, index: int, w: Array) -> tuple[Array, Array]:
        energy, rows, start = np.zeros(w.shape[1]), [], 0
        for x in split_points(self.points[index], w.shape[1]):
            f, chunk = self.compute_f(w, x), slice(start, start + len(x))
            energy += self.frequencies[index, chunk] @ f
            subset = slice(-start % self.stride, None, self.stride)
            rows.append(self.row_scales[index, chunk][subset, None] * f[subset])
            start += len(x)
        return energy, np.concatenate(rows)


def build_data_energy(model: StatisticalModel, data: DataSets) -> EnergyFunction:
    """Return Kₙ for a batch of data sets."""
    if isinstance(data, MultinomialData):
        return MultinomialEnergy(model, data)
    is_approximate = data.n <= MAX_SINGLE_PRECISION_N
    return EmpiricalEnergy(model, data.points, data.counts / data.n, is_approximate=is_approximate)
