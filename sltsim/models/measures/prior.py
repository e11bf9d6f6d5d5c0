"""A prior: independent coordinates, grouped into named parameters.

A Dirichlet parameter is stored as independent Gamma variables and normalized when it is unpacked,
so no kernel has to handle a simplex and the smallest weight keeps its relative precision.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sltsim.errors import ModelError
from sltsim.models.measures.distributions import Distribution, Gamma, convert_to_column
from sltsim.numerics import Array

MAX_COORDINATE_COUNT = 800


class Parameter(NamedTuple):
    """A scalar, vector or matrix parameter."""

    distribution: Distribution
    shape: tuple[int, ...]
    on_simplex: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def build_dirichlet_parameter(alpha: Array) -> Parameter:
    return Parameter(Gamma(alpha), alpha.shape, on_simplex=True)


def validate_coordinate_count(count: int) -> None:
    if count > MAX_COORDINATE_COUNT:
        raise ModelError(f"the model has {count:,} parameters; the limit is {MAX_COORDINATE_COUNT}")


class Prior:
    """The reference measure φ of the sampler. It holds no true value."""

    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        self.parameters = dict(parameters)
        self.rows: dict[str, slice] = {}
        self.coordinate_count = 0
        for name, parameter in parameters.items():
            self.rows[name] = slice(self.coordinate_count, self.coordinate_count + parameter.size)
            self.coordinate_count += parameter.size
        validate_coordinate_count(self.coordinate_count)
        self.dimension = self.coordinate_count - sum(p.on_simplex for p in parameters.values())
        self.mean, self.scale, self.low, self.high = (
            self.pack_values({name: getattr(p.distribution, key) for name, p in parameters.items()})
            for key in ("mean", "scale", "low", "high")
        )
        self.is_half_line = (np.isfinite(self.low) != np.isfinite(self.high))[:, 0]

    def draw_samples(self, rng: np.random.Generator, count: int) -> Array:
        parameters = self.parameters.values()
        return np.concatenate(
            [p.distribution.draw_samples(rng, (p.size, count)) for p in parameters]
        )

    def draw_test_points(self, count: int = 37) -> Array:
        """Return the same draws on every call, so that a model is built identically everywhere."""
        return self.draw_samples(np.random.default_rng(0), count)

    def compute_log_density(self, w: Array) -> Array:
        """Return log φ for each particle, up to a constant."""
        total = np.zeros(w.shape[1])
        for name, parameter in self.parameters.items():
            total += parameter.distribution.compute_log_density(w[self.rows[name]]).sum(axis=0)
        return total

    def compute_log_density_gradient(self, w: Array) -> Array:
        return np.concatenate(
            [
                parameter.distribution.compute_log_density_gradient(w[self.rows[name]])
                for name, parameter in self.parameters.items()
            ]
        )

    def pack_values(self, values: Mapping[str, ArrayLike]) -> Array:
        """Return one particle, of shape (coordinates, 1), from each parameter's value."""
        w = np.empty((self.coordinate_count, 1))
        for name, rows in self.rows.items():
            w[rows] = convert_to_column(values[name])
        return w

    def unpack_values(self, w: Array) -> dict[str, Array]:
        """Return each parameter's values, of shape (*its shape, particles)."""
        values = {}
        for name, parameter in self.parameters.items():
            value = w[self.rows[name]]
            if parameter.on_simplex:
                value = value / value.sum(axis=0)
            values[name] = value.reshape(*parameter.shape, -1)
        return values

    def format_particle(self, particle: Array) -> str:
        values = self.unpack_values(particle[:, None]).items()
        return ", ".join(f"{name}={value[..., 0].round(6).tolist()}" for name, value in values)
