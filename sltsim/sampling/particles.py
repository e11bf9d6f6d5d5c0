"""Particles: their evaluation, resampling and Metropolis–Hastings acceptance."""

from functools import cache
from typing import NamedTuple

import numpy as np

from sltsim.errors import ModelError
from sltsim.numerics import Array
from sltsim.sampling.energies import EnergyFunction

_SKETCH_ROW_COUNT = 8


class Particles(NamedTuple):
    """Every field has the particles along its last axis."""

    w: Array
    log_prior: Array
    energy: Array
    residual_sketch: Array  # a normalized random projection of the residuals

    def take(self, index: Array) -> "Particles":
        return Particles(*(field.take(index, axis=-1) for field in self))


@cache
def _build_sketch_matrix(row_count: int) -> Array:
    if row_count <= _SKETCH_ROW_COUNT:
        return np.eye(row_count)
    matrix = np.random.default_rng(0).standard_normal((row_count, _SKETCH_ROW_COUNT))
    return np.linalg.qr(matrix)[0].T


def evaluate_particles(
    energy_function: EnergyFunction, w: Array, log_prior: Array | None = None
) -> Particles:
    prior = energy_function.model.prior
    energy, rows = energy_function.compute_energy(w)
    if not (energy > -np.inf).all():
        location = prior.format_particle(w[:, np.argmin(energy > -np.inf)])
        raise ModelError(f"the model returns NaN at {location}, which the prior allows")
    log_prior = prior.compute_log_density(w) if log_prior is None else log_prior
    sketch = _build_sketch_matrix(len(rows)) @ rows
    sketch /= np.sqrt(np.einsum("kn,kn->n", sketch, sketch)) + 1e-300
    return Particles(w, log_prior, energy, sketch.astype(np.float32))


def resample_systematic(weights: Array, count: int, rng: np.random.Generator) -> Array:
    """Return `count` sorted indices into each row of `weights`."""
    row_count, size = weights.shape
    rows = np.arange(row_count)[:, None]
    edges = np.cumsum(weights, axis=1)
    edges = edges / edges[:, -1:] + rows
    positions = np.arange(row_count * count).reshape(row_count, count) + rng.random((row_count, 1))
    return np.clip(np.searchsorted(edges.ravel(), positions / count) - size * rows, 0, size - 1)


def select_accepted(
    particles: Particles, proposed: Particles, log_ratio: Array, rng: np.random.Generator
) -> Particles:
    is_accepted = log_ratio > -rng.standard_exponential(len(log_ratio))
    # One gather is faster than `where`, whose branch prediction fails on a random mask.
    index = np.arange(len(is_accepted)) + len(is_accepted) * is_accepted
    pairs = zip(particles, proposed, strict=True)
    return Particles(*(np.concatenate(pair, axis=-1) for pair in pairs)).take(index)
