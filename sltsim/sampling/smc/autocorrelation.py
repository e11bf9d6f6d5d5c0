"""The convergence diagnostic: the correlation of particles before and after mutation.

It is the largest correlation over features that are invariant to label switching:

- the energy;
- the residual sketch, along its principal axes;
- the sorted log distances of the coordinates from their scaling centers. Only those far below the
  prior's smallest count: the others parametrize the zero set of K, and no estimate depends on them.

Where m > 1 a log distance ranges over log t, which a random walk cannot cross in one stage.
Crossing it is worth some budget, but convergence fails only if particles cannot move an e-fold.
"""

import numpy as np

from sltsim.models.interfaces import Potential
from sltsim.numerics import Array
from sltsim.sampling.particles import Particles

_AXIS_COUNT = 5
_MIN_AXIS_VARIANCE = 0.03
_MIN_VARIANCE = 1e-12
_MAX_SORTING_NETWORK_SIZE = 10
_MIN_LOG_SHRINKAGE = 1.5
_SUFFICIENT_SQUARED_JUMP = 3.0  # in log distance


def compute_log_distances(model: Potential, w: Array) -> Array:
    """Return each particle's sorted log distances from the scaling centers, in prior scales."""
    centers = model.scaling_centers
    distance = np.abs(w - centers[:, :1])
    for center in centers.T[1:]:
        np.minimum(distance, np.abs(w - center[:, None]), out=distance)
    distance = (distance * (1 / model.prior.scale)).astype(np.float32)
    distance += np.float32(1e-37)
    np.log(distance, out=distance)
    if len(distance) > _MAX_SORTING_NETWORK_SIZE:
        return np.sort(distance, axis=0)
    rows = list(distance)  # an insertion sort of whole rows, which is faster on short columns
    for end in range(1, len(rows)):
        for i in range(end, 0, -1):
            low, high = rows[i - 1], rows[i]
            rows[i - 1], rows[i] = np.minimum(low, high), np.maximum(low, high, out=high)
    return np.array(rows)


class AutocorrelationTracker:
    """Tracks one mutation step. Features have shape (features, batch, particles)."""

    def __init__(
        self, model: Potential, prior_log_distance: float, particles: Particles, batch_size: int
    ) -> None:
        self.model, self.batch_size = model, batch_size
        self.distance_rows = slice(-model.prior.coordinate_count, None)
        sketch = self._split_sketch(particles)
        sketch = sketch - sketch.mean(axis=2, keepdims=True)
        variances, axes = np.linalg.eigh(sketch @ sketch.transpose(0, 2, 1))
        self.axes = axes[..., -_AXIS_COUNT:].transpose(0, 2, 1)
        is_major_axis = variances[:, -_AXIS_COUNT:].T / sketch.shape[2] > _MIN_AXIS_VARIANCE

        energy = particles.energy.reshape(batch_size, -1)
        self.energy_mean = energy.mean(axis=1, keepdims=True)
        self.energy_scale = energy.std(axis=1, keepdims=True) + 1e-300
        features = self._compute_features(particles)
        self.mean = features.mean(axis=2, keepdims=True)
        self.initial = features - self.mean
        self.variance = np.maximum((self.initial**2).mean(axis=2), _MIN_VARIANCE)
        is_shrunk = self.mean[self.distance_rows, :, 0] < prior_log_distance - _MIN_LOG_SHRINKAGE
        self.is_tracked = np.vstack([np.ones(batch_size), is_major_axis, is_shrunk])
        self.jump_scale = (0.5 / self.variance)[..., None]
        self.max_jump = np.zeros_like(features)
        self.by_feature = self.is_tracked.copy()

    def get_strict_autocorrelation(self) -> Array:
        """Return it for each particle set: 1 initially, and 0 after complete decorrelation."""
        return self.by_feature.max(axis=0)

    def compute_autocorrelation(self) -> Array:
        """Return it with a discount for log distances that range over many e-folds."""
        correlations = self.by_feature.copy()
        exponent = np.maximum(2 * self.variance[self.distance_rows] / _SUFFICIENT_SQUARED_JUMP, 1)
        correlations[self.distance_rows] **= exponent
        return correlations.max(axis=0)

    def record_particles(self, particles: Particles) -> Array:
        """Update the correlations, and return the growth of each feature's largest squared jump."""
        features = self._compute_features(particles)
        features -= self.mean
        jump = (features - self.initial) ** 2
        jump *= self.jump_scale
        np.maximum(np.minimum(jump, 2, out=jump), self.max_jump, out=jump)
        growth, self.max_jump = jump - self.max_jump, jump

        count = features.shape[2]
        variance = np.vecdot(features, features) / count - (features.sum(axis=2) / count) ** 2
        variance = np.maximum(variance, _MIN_VARIANCE)
        covariance = np.vecdot(features, self.initial) / count
        # A feature that is equal in all particles has collapsed, and must not count as mixed.
        correlation = (covariance + _MIN_VARIANCE) / np.sqrt(variance * self.variance)
        self.by_feature = self.is_tracked * np.minimum(np.maximum(correlation, 0), 1)
        return growth

    def _split_sketch(self, particles: Particles) -> Array:
        sketch = particles.residual_sketch
        return sketch.reshape(len(sketch), self.batch_size, -1).transpose(1, 0, 2)

    def _compute_features(self, particles: Particles) -> Array:
        projections = self.axes @ self._split_sketch(particles)
        distances = compute_log_distances(self.model, particles.w)
        energy = particles.energy.reshape(self.batch_size, -1) - self.energy_mean
        return np.concatenate(
            [
                [energy / np.maximum(self.energy_scale, 1e-6 * np.abs(energy))],
                projections.transpose(1, 0, 2),
                distances.reshape(len(distances), self.batch_size, -1),
            ],
            dtype=np.float32,
        )
