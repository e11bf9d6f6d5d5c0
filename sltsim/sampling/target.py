"""The distribution that a mutation step leaves invariant."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from sltsim.numerics import Array
from sltsim.sampling.energies import EnergyFunction, ExpectedEnergy

_MIN_SET_SIZE = 64


class TemperedTarget:
    """φ(w)·exp(−t·E(w)), with statistics of the initial particles that stay fixed as they move."""

    def __init__(self, energy_function: EnergyFunction, t: float, initial_w: Array) -> None:
        self.energy_function, self.t, self.initial_w = energy_function, t, initial_w
        self.model, self.prior = energy_function.model, energy_function.model.prior
        self.particle_count = initial_w.shape[1] // energy_function.batch_size  # in each set
        # A proposal that is fitted to a small set depends on each particle too much to be valid.
        self.has_small_sets = energy_function.batch_size > 1 and self.particle_count < _MIN_SET_SIZE
        self._moments: dict[Callable[[Array], Array], Array] = {}

    @cached_property
    def standard_deviation(self) -> Array:
        if self.has_small_sets:
            return self.initial_w.std(axis=1, keepdims=True)
        return self.compute_moments(self.initial_w)[1]

    @cached_property
    def residual_offset(self) -> Array | None:
        return self.energy_function.compute_residual_offset(self.initial_w)

    def compute_moments(self, rows: Array) -> Array:
        """Return each row's mean and standard deviation over the other half of a particle's set.

        A proposal that is fitted to the particle itself has a bias of order rows/particles.
        """
        half = self.particle_count // 2
        rows = rows.reshape(len(rows), -1, 2, half)[:, :, ::-1].reshape(len(rows), -1, half)
        return np.repeat([rows.mean(axis=2), rows.std(axis=2)], half, axis=2)

    def draw_stratified_normals(self, rng: np.random.Generator, row_count: int) -> Array:
        """Return standard normal rows that have one draw from each quantile range per half set.

        An independence proposal then adds almost no noise to a mean over the particles.
        """
        shape = row_count, 2 * self.energy_function.batch_size, (half := self.particle_count // 2)
        if not isinstance(self.energy_function, ExpectedEnergy):  # it would bias a variance
            return rng.standard_normal(shape).reshape(row_count, -1)
        quantiles = (np.arange(half) + rng.random(shape)) / half
        return rng.permuted(ndtri(quantiles), axis=2).reshape(row_count, -1)

    def fit_statistic(self, compute_rows: Callable[[Array], Array]) -> Array:
        """Return `compute_moments` of a statistic of the initial particles, and memoize it."""
        if compute_rows not in self._moments:
            self._moments[compute_rows] = self.compute_moments(compute_rows(self.initial_w))
        return self._moments[compute_rows]

    @cached_property
    def max_initial_cost(self) -> float:
        """The largest least-squares cost |r|²/2 among the initial particles."""
        r = self.compute_scaled_residuals(self.initial_w, np.arange(self.initial_w.shape[1]))
        return float((r**2).sum(axis=0).max()) / 2

    def compute_scaled_residuals(self, w: Array, index: Array) -> Array:
        """Return r with t·E ≈ |r|²/2 + a constant, at trial values `w` of the particles `index`."""
        residuals = self.model.compute_residuals(w)
        if self.residual_offset is not None:
            residuals = residuals + self.residual_offset[:, index // self.particle_count]
        return np.sqrt(self.t) * residuals
