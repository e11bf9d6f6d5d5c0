"""Distributions of one parameter's coordinates. Every array has one row for each coordinate."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from sltsim.errors import ModelError
from sltsim.numerics import Array

_TINY = 1e-300


class Distribution(Protocol):
    mean: Array
    scale: Array
    low: Array  # the bounds of the support, which may be infinite
    high: Array

    def draw_samples(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array: ...

    def compute_log_density(self, w: Array) -> Array:
        """Return rows that sum to it, up to a constant, with −∞ outside the support."""

    def compute_log_density_gradient(self, w: Array) -> Array: ...


def convert_to_column(values: ArrayLike) -> Array:
    return np.asarray(values, dtype=float).reshape(-1, 1)


class Uniform:
    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        self.low, self.high = convert_to_column(low), convert_to_column(high)
        self.mean = (self.low + self.high) / 2
        self.scale = (self.high - self.low) / math.sqrt(12)

    def draw_samples(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        return rng.uniform(self.low, self.high, shape)

    def compute_log_density(self, w: Array) -> Array:
        return np.where((w >= self.low) & (w <= self.high), 0.0, -np.inf)

    def compute_log_density_gradient(self, w: Array) -> Array:
        return np.zeros_like(w)


class Normal:
    def __init__(self, mean: ArrayLike, scale: ArrayLike) -> None:
        self.mean, self.scale = convert_to_column(mean), convert_to_column(scale)
        self.low, self.high = convert_to_column(-np.inf), convert_to_column(np.inf)

    def draw_samples(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        return rng.normal(self.mean, self.scale, shape)

    def compute_log_density(self, w: Array) -> Array:
        return -0.5 * ((w - self.mean) / self.scale) ** 2

    def compute_log_density_gradient(self, w: Array) -> Array:
        return (self.mean - w) / self.scale**2


class MultivariateNormal:
    """`row_count` independent vectors with the covariance factor·factorᵀ."""

    def __init__(self, mean: Array, factor: Array, row_count: int) -> None:
        self.factor = np.kron(np.eye(row_count), factor)
        self.inverse_factor = np.linalg.inv(self.factor)
        self.mean = convert_to_column(np.tile(mean, row_count))
        self.scale = convert_to_column(np.linalg.norm(self.factor, axis=1))
        self.low, self.high = convert_to_column(-np.inf), convert_to_column(np.inf)

    def draw_samples(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        return self.mean + self.factor @ rng.standard_normal(shape)

    def compute_log_density(self, w: Array) -> Array:
        return -0.5 * (self.inverse_factor @ (w - self.mean)) ** 2

    def compute_log_density_gradient(self, w: Array) -> Array:
        return self.inverse_factor.T @ (self.inverse_factor @ (self.mean - w))


def factorize_covariance(covariance: Array, subject: str) -> Array:
    """Return the Cholesky factor. `subject` names the distribution in an error."""
    deviations = np.sqrt(np.diag(covariance))
    if not (
        deviations.all()
        and np.linalg.eigvalsh(covariance / np.outer(deviations, deviations))[0] > 1e-12
    ):
        raise ModelError(f"{subject} has a singular covariance, and so no density")
    return np.linalg.cholesky(covariance)


class Gamma:
    """The distribution of low + Gamma(shape, rate)."""

    def __init__(self, shape: ArrayLike, rate: ArrayLike = 1, low: ArrayLike = 0) -> None:
        self.shape, self.rate, self.low = map(convert_to_column, (shape, rate, low))
        self.mean = self.low + self.shape / self.rate
        self.scale = np.sqrt(self.shape) / self.rate
        self.high = convert_to_column(np.inf)

    def draw_samples(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        draws = self.low + rng.gamma(self.shape, 1 / self.rate, shape)
        return np.maximum(draws, np.nextafter(self.low + _TINY, np.inf))

    def compute_log_density(self, w: Array) -> Array:
        x = w - self.low
        log_density = -self.rate * x
        if (self.shape != 1).any():
            log_density += (self.shape - 1) * np.log(np.maximum(x, _TINY))
        return np.where(x >= _TINY, log_density, -np.inf)

    def compute_log_density_gradient(self, w: Array) -> Array:
        return (self.shape - 1) / np.maximum(w - self.low, _TINY) - self.rate
