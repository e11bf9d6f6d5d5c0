"""K(w) given directly, or as residuals: K = |r(w)|²/2.

Residuals are the mean of an observation e with unit Gaussian noise, so f = |r|²/2 − e·r.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from sltsim.errors import ModelError
from sltsim.models.definitions.description import format_count, format_model
from sltsim.models.definitions.parameter_functions import ParameterFunction, validate_parameter_use
from sltsim.models.definitions.precision import MAX_SAMPLE_SIZE, set_largest_n
from sltsim.models.definitions.rounding import (
    estimate_resolved_n,
    limit_largest_n,
    validate_largest_n,
)
from sltsim.models.definitions.rules.normal_rules import build_error_rule
from sltsim.models.interfaces import Potential, StatisticalModel
from sltsim.models.measures.user_priors import build_prior
from sltsim.models.minimization import minimize_divergence, round_minima
from sltsim.numerics import Array

MAX_RESIDUAL_COUNT = 4096
_TEST_POINT_COUNT, _START_COUNT = 512, 6
# Relative to the median of K under the prior, or to 1 if that is smaller.
_MAX_ZERO_K, _MAX_TRUE_K = 1e-13, 1e-8
_MAX_ZERO_ENERGY = 1e-3  # n·K at the best zero that was found


class Loss(Potential):
    """A function K(w) ≥ 0 with a zero, given directly or by its residuals.

    Parameters
    ----------
    function : callable, optional
        `function(**parameters)` returns K. It must broadcast over a leading axis of particles, and
        a parameter's own axes come last. There are no data sets, so only λ and m are defined.
    residuals : callable, optional
        Instead of `function`: `residuals(**parameters)` returns r, an array of any shape or a list
        of them, and K = |r|²/2. The data are r plus unit Gaussian noise, so ν is defined too.
    prior : dict
        A `scipy.stats` distribution for each parameter.
    truth : dict, optional
        A zero of K, which also sets each parameter's shape. By default the shapes are those of
        the prior, and a zero is found by minimization.
    largest_n : float, optional
        The largest sample size. By default it is derived from the function's rounding error.

    Examples
    --------
    >>> import sltsim
    >>> from scipy import stats
    >>> sltsim.Loss(lambda a, b: (a * b) ** 2, prior={"a": stats.norm(), "b": stats.norm()})
    <Loss: a, b; dimension 2; largest_n 1e+30>
    """

    _zero_tolerance = math.inf  # until the scale of K is known

    def __new__(cls, *_: Any, **arguments: Any) -> "Loss":
        if cls is Loss:
            return object.__new__(ResidualLoss if arguments.get("residuals") else ScalarLoss)
        return object.__new__(cls)

    def __init__(
        self,
        function: Callable[..., Any] | None = None,
        *,
        residuals: Callable[..., Any] | None = None,
        prior: Mapping[str, Any],
        truth: Mapping[str, Any] | None = None,
        largest_n: float | None = None,
    ) -> None:
        if (function is not None and residuals is not None) or not callable(function or residuals):
            raise ModelError("give either function or residuals, as a function of the parameters")
        validate_largest_n(largest_n)
        self.prior, self.optimal_w = build_prior(prior, truth)
        self.function = ParameterFunction(
            function or residuals,
            "function" if function else "residuals",
            self.prior,
            self.optimal_w,
            joins_lists=not function,
        )
        validate_parameter_use(self.prior, self.function)
        self._initialize_outputs()
        zeros = self._find_zeros(has_truth=truth is not None, searches_others=not largest_n)
        self.optimal_w = zeros[:, :1]
        if largest_n:
            self.largest_n = largest_n
        else:
            self._set_largest_n(zeros)
            if (K := self.compute_divergence(self.optimal_w)[0][0]) > 0:
                limit_largest_n(self, 100.0 ** (math.log10(_MAX_ZERO_ENERGY / K) // 2))

    def compute_divergence(self, w: Array) -> tuple[Array, Array]:
        raise NotImplementedError  # `__new__` selects a subclass

    def _initialize_outputs(self) -> None:
        raise NotImplementedError

    def _set_largest_n(self, zeros: Array) -> None:
        self.largest_n = MAX_SAMPLE_SIZE
        limit_largest_n(self, estimate_resolved_n(self, zeros))

    def _find_zeros(self, *, has_truth: bool, searches_others: bool) -> Array:
        """Return the true parameter, and then the other zeros that minimization reaches."""
        prior = self.prior
        w = prior.draw_test_points(_TEST_POINT_COUNT)
        with np.errstate(all="ignore"):
            scale = min(float(np.nanmedian(np.abs(self._compute_signed_K(w)))), 1)
            self._zero_tolerance = _MAX_ZERO_K * scale
            K = self.compute_divergence(w)[0]
        if not K.any():
            raise ModelError("K is 0 throughout the prior, so it has no learning coefficient")
        starts, is_exact = self.optimal_w, False
        if has_truth:
            is_exact = self._compute_true_K(_MAX_TRUE_K * scale) < scale / MAX_SAMPLE_SIZE
        elif ((prior.low <= 0) & (prior.high >= 0)).all():  # often the most singular zero
            starts = np.hstack([np.zeros_like(starts), starts])
        if not (has_truth and (self.has_residuals or not searches_others)):
            starts = np.hstack([starts, w[:, np.argsort(K)[:_START_COUNT]]])
        with np.errstate(all="ignore"):
            minima = minimize_divergence(self, starts)
            rounded, K = round_minima(self, minima)
        best = 0 if has_truth else int(K.argmin())
        if not K[best] <= self._zero_tolerance:
            raise ModelError(
                f"K has no zero within the prior: the least value found is {K[best]:.6g}, at "
                f"{prior.format_particle(rounded[:, best])}; subtract the minimum, widen the "
                "prior, or give a zero as truth"
            )
        # Terms that cancel at a generic zero may vanish separately at a rounded one.
        others = minima[:, K <= self._zero_tolerance]
        return np.hstack([starts[:, :1] if is_exact else rounded[:, best, None], others])

    def _compute_true_K(self, max_K: float) -> float:
        """Raise if it exceeds `max_K`, which allows for a truth that was typed with few digits."""
        if not (K := self.compute_divergence(self.optimal_w)[0][0]) <= max_K:
            raise ModelError(
                f"K is {K:.6g} at the truth and must be 0; subtract the true value in "
                f"{self.function.name}"
            )
        return float(K)

    def _compute_signed_K(self, w: Array) -> Array:
        return self.compute_divergence(w)[0]


class ScalarLoss(Loss):
    """Its one residual is √(2K). The gradient kernel uses the Hessian of K instead."""

    has_residuals = False

    def __repr__(self) -> str:
        return format_model("Loss", self)

    def compute_residuals(self, w: Array) -> Array:
        return np.sqrt(2 * self._compute_clipped_K(w))[None]

    def compute_divergence(self, w: Array) -> tuple[Array, Array]:
        """Rotate the residual by log K, since the mixing diagnostic tracks only its direction."""
        K = self._compute_clipped_K(w)
        angle = np.log(np.clip(K, 1e-300, 1e300))
        return K, np.sqrt(2 * K) * np.stack([np.cos(angle), np.sin(angle)])

    def _compute_clipped_K(self, w: Array) -> Array:
        K = self._compute_signed_K(w)
        if isinstance(K, np.ndarray) and (is_negative := K < -self._zero_tolerance).any():
            is_negative &= ((w >= self.prior.low) & (w <= self.prior.high)).all(axis=0)
            if is_negative.any():
                index = np.where(is_negative, K, 0).argmin()
                raise ModelError(
                    f"K must not be negative, but it is {K[index]:.6g} at "
                    f"{self.prior.format_particle(w[:, index])}"
                )
        return np.where(K < 0, 0, K)

    def _compute_signed_K(self, w: Array) -> Array:
        return self.function(w).reshape(-1)

    def _initialize_outputs(self) -> None:
        if math.prod(self.function.shape) != 1:
            raise ModelError(
                f"function returns shape {self.function.shape} for each particle and must return "
                "one number; sum over the last axes, or give residuals"
            )


class ResidualLoss(Loss, StatisticalModel):
    def __repr__(self) -> str:
        return format_model("Loss", self, format_count(self.output_count, "residual"))

    def compute_residuals(self, w: Array) -> Array:
        return self.function(w).reshape(w.shape[1], -1).T.copy()

    def compute_divergence(self, w: Array) -> tuple[Array, Array]:
        r = self.compute_residuals(w)
        return np.einsum("mn,mn->n", r, r) / 2, r

    def compute_log_ratio(self, w: Array, x: Array) -> Array:
        K, r = self.compute_divergence(w)
        return K - x @ r

    def compute_divergence_and_log_ratio(self, w: Array) -> tuple[Array, Array, Array]:
        K, r = self.compute_divergence(w)
        return K, r, K - self.quadrature.nodes @ r

    def compute_optimal_log_density(self, x: Array) -> Array:
        return -(self.output_count * math.log(2 * math.pi) + (x**2).sum(axis=1)) / 2

    def draw_observations(self, rng: np.random.Generator, n: int) -> Array:
        return rng.standard_normal((n, self.output_count))

    def _initialize_outputs(self) -> None:
        self.output_count = count = math.prod(self.function.shape)
        if not 0 < count <= MAX_RESIDUAL_COUNT:
            raise ModelError(
                f"residuals returns {count:,} values and must return 1 to {MAX_RESIDUAL_COUNT:,}"
            )
        self.quadrature, self.has_asymptotic_quadrature = build_error_rule(count, 1)
        self.entropy = count * math.log(2 * math.pi * math.e) / 2

    def _set_largest_n(self, zeros: Array) -> None:
        set_largest_n(self, math.inf, None, is_realizable=True)
        limit_largest_n(self, estimate_resolved_n(self, zeros))
