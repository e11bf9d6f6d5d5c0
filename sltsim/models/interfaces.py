"""What the sampler and the estimators require of a model.

The true distribution q is represented by quadrature nodes xⱼ with weights qⱼ. For a parameter w,

    f(x, w) = log q(x) − log p(x|w),    K(w) = E_q[f(x, w)] ≈ |r(w)|²/2,

where the optimal density replaces q if the model cannot realize the truth. Particles are the
columns of an array w of shape (coordinates, particles).
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from sltsim.models.divergence import compute_divergence_from_excess
from sltsim.models.measures.prior import Prior
from sltsim.models.structure import Structure
from sltsim.numerics import Array
from sltsim.numerics.quadrature import QuadratureRule

_MAX_SHARED_CENTER_COUNT = 3


class Neighborhood(NamedTuple):
    """The box about a local minimum to which a potential's prior was restricted."""

    radius: float  # in scales of the original prior
    polish_distance: float  # from the point that was requested
    minimum: float  # of the original K, which was subtracted


class Potential(ABC):
    """A function K(w) ≥ 0 and a prior φ: all that is needed to sample φ(w)·exp(−tK(w))."""

    prior: Prior
    optimal_w: Array  # a zero of K, of shape (coordinates, 1)
    largest_n: float  # beyond this, rounding error in f would bias the estimates
    rounding_limit = math.inf  # `largest_n`, if rounding error lowered it
    structure: Structure | None = None
    neighborhood: Neighborhood | None = None
    wider_model: "Potential | None" = None  # with the same K, if the prior was localized
    origins: Mapping[str, float] = MappingProxyType({})  # of parameters stored as offsets
    has_residuals = True  # whether they are smooth, and so give a Gauss–Newton metric
    is_data_free = False  # whether only t·E[K] is needed from its runs
    converges_to_bounds = False  # whether K may vanish at the bounds of the prior's support

    @abstractmethod
    def compute_divergence(self, w: Array) -> tuple[Array, Array]:
        """Return K of shape (particles,) and the residuals r of shape (residuals, particles)."""

    def compute_residuals(self, w: Array) -> Array:
        return self.compute_divergence(w)[1]

    @property
    def residual_count(self) -> int:
        return len(self.compute_residuals(self.optimal_w))

    @property
    def widest_model(self) -> "Potential":
        """The model with the same K whose prior was not localized."""
        return self.wider_model or self

    @cached_property
    def scaling_centers(self) -> Array:
        """Values to which each coordinate may converge, of shape (coordinates, candidates).

        They are zero, its optimal value and, since labels can switch, those of its parameter;
        and its finite bounds, if `converges_to_bounds`.
        """
        candidates, bounds = [], np.hstack([self.prior.low, self.prior.high])
        for name, parameter in self.prior.parameters.items():
            values = self.optimal_w[self.prior.rows[name], 0]
            shared = set(values) if len(set(values)) <= _MAX_SHARED_CENTER_COUNT else set()
            for value, ends in zip(values, bounds[self.prior.rows[name]], strict=True):
                centers = {value, 0.0, *shared, *ends[np.isfinite(ends) & self.converges_to_bounds]}
                candidates.append([0.0] if parameter.on_simplex else sorted(centers))
        width = max(map(len, candidates))
        return np.array([np.resize(row, width) for row in candidates], dtype=float)


class DifferentiablePotential(Potential):
    """A potential whose gradient is accurate to rounding error, as control variates require."""

    hyperplanes: Array  # rows (n, c) with |n| = 1, such that n·w + c divides K or a residual
    hyperplane_orders: Array  # the largest power of each in a term of K

    @abstractmethod
    def compute_gradient(self, w: Array) -> Array:
        """Return ∇K, of the shape of `w`."""


class StatisticalModel(Potential):
    """A potential that is the KL divergence of a likelihood, so that data sets can be drawn."""

    quadrature: QuadratureRule  # of the true distribution; the manual calls its nodes atoms
    entropy: float  # S
    has_asymptotic_quadrature = False  # whether it matches only the true mean and covariance
    # The rule that defines K and a finer one, for `integrate_divergence`; None if K is exact.
    check_rules: tuple[QuadratureRule, QuadratureRule] | None = None
    quadrature_limit = math.inf  # `largest_n`, if the quadrature rule lowered it
    has_moving_jump = False  # whether f has a jump in x whose position depends on w

    @abstractmethod
    def compute_log_ratio(self, w: Array, x: Array) -> Array:
        """Return f of shape (points, particles), for x of shape (points, dimensions)."""

    @abstractmethod
    def compute_optimal_log_density(self, x: Array) -> Array:
        """Return log q at each point: the term of the log-likelihood that f omits."""

    @abstractmethod
    def draw_observations(self, rng: np.random.Generator, n: int) -> Array:
        """Return n observations from the true distribution, of shape (n, dimensions)."""

    def approximate_log_ratio(self, w: Array, x: Array) -> Array:
        """Return f to about 10⁻⁷, in single precision where that is faster."""
        return self.compute_log_ratio(w, x)

    def integrate_divergence(self, w: Array, rule: QuadratureRule) -> Array:
        """Return K under one of `check_rules`, without the linear term of a misspecified model.

        That term would measure only the distance between the two rules' optimal parameters.
        """
        f = self.compute_log_ratio(w, rule.nodes)
        return compute_divergence_from_excess(np.expm1(-f), rule.weights, f)[0]

    def compute_divergence_and_log_ratio(self, w: Array) -> tuple[Array, Array, Array]:
        """Return K, r and f at the quadrature nodes. A subclass may share their evaluation."""
        return *self.compute_divergence(w), self.compute_log_ratio(w, self.quadrature.nodes)
