"""Any statistical model, defined by its log density."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from sltsim.errors import ModelError
from sltsim.models.definitions.description import format_count, format_model
from sltsim.models.definitions.precision import Residuals, set_largest_n, validate_rank
from sltsim.models.definitions.rules.breakpoints import Domain, Nonsmoothness, detect_nonsmoothness
from sltsim.models.definitions.rules.true_distribution import (
    LogDensity,
    NonsmoothnessDetector,
    TrueDistribution,
    build_continuous_truth,
    build_discrete_truth,
    build_scipy_truth,
    validate_total_mass,
)
from sltsim.models.definitions.user_functions import (
    add_particle_axis,
    allow_in_place_updates,
    call_function,
    infer_output_shape,
)
from sltsim.models.divergence import compute_divergence_from_log_ratio
from sltsim.models.interfaces import StatisticalModel
from sltsim.models.measures.scipy_interface import convert_to_frozen
from sltsim.models.measures.user_priors import build_prior
from sltsim.models.optimum import find_optimal_parameter
from sltsim.numerics import Array
from sltsim.numerics.quadrature import QuadratureRule, build_rule
from sltsim.numerics.stable import clip_below

_MIN_LOG_RATIO = -300.0
_TEST_SAMPLE_SIZE = 23


class Density(StatisticalModel):
    """A model of a discrete or continuous density.

    Parameters
    ----------
    log_density : callable, optional
        `log_density(x, **parameters)`. It must broadcast over leading axes of shape (points,
        particles). A parameter's own axes come last, and so does the axis of a multivariate x.
    prior : dict
        A `scipy.stats` distribution for each parameter.
    truth : dict or callable
        Each parameter's true value, which also sets its shape; or the true log density as a
        function of x, if the model cannot realize it.
    support : array of shape (values,) or (values, dimensions), optional
        The values of a discrete x. With `log_ratio` it is the true distribution itself: a frozen
        `scipy.stats` distribution, or a dict from each value to its probability.
    interval : (low, high) or list of up to three such pairs, optional
        The range of a continuous x. The real line by default.
    log_ratio : callable, optional
        log p(x|w) − log q(x), instead of `log_density`. It can avoid cancellation.
    nodes : int, optional
        The number of quadrature nodes for each continuous dimension. Selected automatically by
        default.
    largest_n : float, optional
        The largest sample size. By default it is derived from the function's rounding error, and
        from the resolution of the quadrature rule.

    Examples
    --------
    >>> import sltsim
    >>> from scipy import stats
    >>> model = sltsim.Density(
    ...     lambda x, p: stats.bernoulli.logpmf(x, p),
    ...     support=[0, 1],
    ...     prior={"p": stats.uniform()},
    ...     truth={"p": 0.5},
    ... )
    >>> round(model.entropy, 4)
    0.6931
    """

    def __init__(
        self,
        log_density: Callable[..., Any] | None = None,
        *,
        prior: Mapping[str, Any],
        truth: Mapping[str, Any] | Callable[[Array], Any],
        support: Any = None,
        interval: Any = None,
        log_ratio: Callable[..., Any] | None = None,
        nodes: int | None = None,
        largest_n: float | None = None,
    ) -> None:
        function = log_density or log_ratio
        if function is None or (log_density and log_ratio):
            raise ModelError("give either log_density or log_ratio")
        if support is not None and interval is not None:
            raise ModelError("give support for a discrete x, or interval for a continuous one")
        self.function, self.is_ratio = function, log_ratio is not None
        self.is_realizable = not callable(truth)
        self.prior, self.optimal_w = build_prior(prior, None if callable(truth) else truth)
        with np.errstate(all="ignore"):
            self.truth = self._build_truth(truth, support, interval, nodes)
            self.quadrature = self.truth.quadrature
            if not self.is_realizable:
                self.optimal_w = find_optimal_parameter(self.prior, self._compute_loss)
            self._optimum_at_nodes = self._call_function(self.quadrature.nodes, self.optimal_w)
            points, weights = self.truth.fine_quadrature
            log_q = self.compute_optimal_log_density(points[weights > 0])
            self.entropy = -float(weights[weights > 0] @ log_q / weights.sum())
            self._validate_normalization()
            if self.truth.check_quadrature:
                self.check_rules = self.quadrature, self.truth.check_quadrature
            self.has_moving_jump = self.truth.has_moving_jump
            self.converges_to_bounds = self.truth.largest_n < np.inf  # as in `Regression`
            self._validate_rank()
        if largest_n:
            self.largest_n = largest_n
        else:
            residuals = None
            if self.has_moving_jump:
                sample = self.draw_observations(np.random.default_rng(0), _TEST_SAMPLE_SIZE)
                residuals = self._bind_residuals(build_rule(sample, np.ones(len(sample))))
            set_largest_n(self, self.truth.largest_n, residuals, is_realizable=self.is_realizable)

    def __repr__(self) -> str:
        return format_model("Density", self, format_count(len(self.quadrature.weights), "atom"))

    def compute_log_ratio(self, w: Array, x: Array) -> Array:
        is_at_nodes = x is self.quadrature.nodes
        optimum = self._optimum_at_nodes if is_at_nodes else self._call_function(x, self.optimal_w)
        return clip_below(optimum - self._call_function(x, w), _MIN_LOG_RATIO)

    def compute_divergence(self, w: Array) -> tuple[Array, Array]:
        return self.compute_divergence_and_log_ratio(w)[:2]

    def compute_divergence_and_log_ratio(self, w: Array) -> tuple[Array, Array, Array]:
        nodes, q = self.quadrature
        f = self.compute_log_ratio(w, nodes)
        return compute_divergence_from_log_ratio(f, q, is_realizable=self.is_realizable)

    def compute_optimal_log_density(self, x: Array) -> Array:
        optimum = self._call_function(x, self.optimal_w)[:, 0]
        return optimum + self.truth.compute_log_density(x) if self.is_ratio else optimum

    def draw_observations(self, rng: np.random.Generator, n: int) -> Array:
        return self.truth.draw_samples(rng, n)

    def _call_function(self, x: Array, w: Array) -> Array:
        return call_function(self.function, self.prior, x, w)

    def _compute_loss(self, w: Array) -> Array:
        return -self.quadrature.weights @ self._call_function(self.quadrature.nodes, w)

    def _validate_function(self, x: Array) -> None:
        name = "log_ratio" if self.is_ratio else "log_density"
        self.function = allow_in_place_updates(self.function, self.prior, x)
        infer_output_shape(self.function, name, self, x, is_density=True)

    def _detect_nonsmoothness(self, log_q: LogDensity, domain: Domain) -> Nonsmoothness | None:
        self._validate_function(domain.convert_to_x(np.linspace(-0.3, 0.3, 23))[:, None])
        return detect_nonsmoothness(log_q, self._call_function, self.prior, domain)

    def _build_truth(
        self, truth: Any, support: Any, interval: Any, node_count: int | None
    ) -> TrueDistribution:
        if isinstance(support, TrueDistribution | Mapping) or convert_to_frozen(support):
            distribution = _convert_support(support, self._detect_nonsmoothness)
            self._validate_function(distribution.quadrature.nodes)
            return distribution
        if self.is_ratio:
            raise ModelError(
                "log_ratio does not define the true distribution: give support as a frozen "
                "scipy.stats distribution, or as a dict from each value to its probability"
            )

        def compute_log_q(x: Array) -> Array:
            if callable(truth):
                return np.reshape(truth(add_particle_axis(x)), len(x))
            return np.reshape(self._call_function(x, self.optimal_w), len(x))

        if support is not None:
            values = _convert_to_points(support)
            self._validate_function(values)
            return build_discrete_truth(compute_log_q, values)
        intervals = np.atleast_2d((-np.inf, np.inf) if interval is None else interval)
        low, high = intervals.astype(float).T
        low = np.where(np.isfinite(low), low, np.minimum(high, 1) - 2)
        high = np.where(np.isfinite(high), high, low + 2)
        self._validate_function(np.linspace(low, high, 25)[1:-1])
        return build_continuous_truth(
            compute_log_q, intervals.tolist(), node_count, self._detect_nonsmoothness
        )

    def _validate_normalization(self) -> None:
        """Check it near the truth, where the truth's quadrature also integrates the model."""
        w = self.prior.draw_test_points(12)
        for _ in range(60):
            w = np.where(self.compute_divergence(w)[0] < 0.02, w, (w + self.optimal_w) / 2)
        points, weights = self.truth.fine_quadrature
        log_p = self._call_function(points, w)
        log_q = self.truth.compute_log_density(points)[:, None]
        if self.is_ratio:
            log_p = log_p + log_q
        is_outside = np.isneginf(log_q[:, 0]) & (log_p > -20).any(axis=1)
        if is_outside.any():
            raise ModelError(
                f"x={points[is_outside][0].squeeze().tolist()} has probability 0 under the truth "
                "but not under the model; the theory requires both to have the same support"
            )
        is_positive = weights > 0
        totals = weights[is_positive] @ np.exp(log_p[is_positive] - log_q[is_positive])
        worst = int(np.argmax(np.abs(np.nan_to_num(totals) - 1)))
        advice = "log_ratio must be log p(x|w) − log q(x)" if self.is_ratio else ""
        subject = f"the density at {self.prior.format_particle(w[:, worst])}"
        validate_total_mass(totals[worst], subject, advice)

    def _validate_rank(self) -> None:
        """A discrete rule is the truth itself. The particles test one with moving breakpoints."""
        if self.check_rules and not self.truth.is_discrete and self.truth.largest_n == np.inf:
            coarse, fine = map(self._bind_residuals, self.check_rules)
            subject = f"{len(self.quadrature.weights)} nodes"
            validate_rank(coarse, fine, self.prior, subject, "give more nodes")

    def _bind_residuals(self, rule: QuadratureRule) -> Residuals:
        scale = np.sqrt(rule.weights)[:, None]
        return lambda w: (
            scale
            * (self._call_function(rule.nodes, self.optimal_w) - self._call_function(rule.nodes, w))
        )


def _convert_to_points(values: Any) -> Array:
    try:
        points = np.asarray(list(values), dtype=float)
        return points.reshape(len(points), -1)
    except (TypeError, ValueError):
        raise ModelError("support must list numbers, or rows of numbers of one length") from None


def _convert_support(support: Any, detect: NonsmoothnessDetector) -> TrueDistribution:
    if isinstance(support, TrueDistribution):
        return support
    if not isinstance(support, Mapping):
        return build_scipy_truth(convert_to_frozen(support), detect)
    points = _convert_to_points(support)
    log_q = dict(zip(map(tuple, points), np.log(list(support.values())), strict=True))
    return build_discrete_truth(lambda x: np.array([log_q[tuple(row)] for row in x]), points)
