"""p(y|x, w) = softmax(logits(x, w)).

With p₀ the optimal probabilities, and Δ the change of the logits less its mean under p₀,

    f = A − Δ_y,    A = log(1 + Σ p₀·(exp(Δ) − 1)),    K = E_x[A] ≈ E_x[Σ p₀Δ²]/2.

An observation is stored as (x, y).
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax

from sltsim.errors import ModelError, format_error
from sltsim.models.definitions.description import format_count, format_model
from sltsim.models.definitions.precision import set_largest_n
from sltsim.models.definitions.rounding import (
    estimate_resolved_n,
    limit_largest_n,
    validate_largest_n,
)
from sltsim.models.definitions.rules.inputs import InputDistribution
from sltsim.models.definitions.rules.rule_selection import RuleSelector
from sltsim.models.definitions.user_functions import (
    add_particle_axis,
    allow_in_place_updates,
    call_function,
    infer_output_shape,
)
from sltsim.models.interfaces import StatisticalModel
from sltsim.models.measures.user_priors import build_prior
from sltsim.models.optimum import find_optimal_parameter
from sltsim.numerics import Array
from sltsim.numerics.quadrature import QuadratureRule, build_product_rule, build_rule

_QUADRATIC_THRESHOLD = 1e-16  # here both expressions for K are accurate to eight digits
_MAX_EXPONENT = 700.0
_MAX_QUADRATURE_ERROR = 0.01  # of K under the prior, for the rule to serve at every n


class Classification(StatisticalModel):
    """A classifier with a softmax likelihood, defined by its logits.

    Parameters
    ----------
    logits : callable
        `logits(x, **parameters)`. It must broadcast over leading axes of shape (points, particles).
        A parameter's own axes come last, and so do the axes of several inputs and of the classes.
        A single logit is the log odds of two classes.
    prior : dict
        A `scipy.stats` distribution for each parameter.
    truth : dict or callable
        Each parameter's true value, which also sets its shape; or the true logits as a function of
        x, if the model cannot realize them.
    inputs : distribution, list of distributions or array of shape (points, dimensions), optional
        The distribution of x, or equally likely points. Uniform on [−1, 1] by default.
    nodes : int, optional
        The number of quadrature nodes for each input. Selected automatically by default.
    largest_n : float, optional
        The largest sample size. By default it is derived from the rounding error of `logits`, and
        from the resolution of the quadrature rule.

    Examples
    --------
    >>> import numpy as np, sltsim
    >>> from scipy import stats
    >>> model = sltsim.Classification(
    ...     lambda x, a, b: a * np.tanh(b * x)[..., None],
    ...     prior={"a": stats.norm(), "b": stats.norm()},
    ...     truth={"a": np.zeros(3), "b": 0},
    ... )
    >>> round(model.entropy, 4)
    1.0986
    """

    def __init__(
        self,
        logits: Callable[..., Any],
        prior: Mapping[str, Any],
        truth: Mapping[str, Any] | Callable[[Array], Any],
        inputs: Any = None,
        nodes: int | None = None,
        largest_n: float | None = None,
    ) -> None:
        validate_largest_n(largest_n)
        self.true_logits = truth if callable(truth) else None
        self.prior, self.optimal_w = build_prior(prior, None if callable(truth) else truth)
        self.inputs = InputDistribution(inputs)
        test_inputs = self.inputs.draw_samples(np.random.default_rng(0), 23)
        self.logits = allow_in_place_updates(logits, self.prior, test_inputs)
        self.output_shape = infer_output_shape(
            self.logits, "logits", self, test_inputs, is_density=False
        )
        self.class_count = max(math.prod(self.output_shape), 2)
        self._validate_true_logits(test_inputs)

        rules = RuleSelector(
            self.inputs,
            self.prior,
            lambda x, w: self._weight_logits(x, self._predict_logits(x, w)),
            lambda x: self._weight_logits(x, self._predict_true_logits(x)),
        ).select_rules(nodes)
        self.input_rule = x, weights = rules.rule
        self.check_rules = rules.check_rule and (rules.rule, rules.check_rule)
        self.has_moving_jump = rules.has_moving_jump
        self.converges_to_bounds = rules.largest_n < math.inf  # as in `Regression`
        if self.true_logits:
            self.optimal_w = find_optimal_parameter(self.prior, self._compute_loss)
        self._optimum_at_nodes = self._compute_optimum(x)
        classes = build_rule(np.arange(self.class_count), np.ones(self.class_count))
        q = (weights[:, None] * self._compute_true_probabilities(x)[..., 0]).ravel()
        self.quadrature = QuadratureRule(build_product_rule([rules.rule, classes]).nodes, q)
        self.entropy = -float(q @ self.compute_optimal_log_density(self.quadrature.nodes))
        self.has_asymptotic_quadrature = self._has_quadrature_error()
        if largest_n:
            self.largest_n = largest_n
            return
        test_rule = build_rule(test_inputs, np.ones(len(test_inputs)))
        residuals = (lambda w: self._integrate(w, test_rule)[1]) if self.has_moving_jump else None
        set_largest_n(self, rules.largest_n, residuals, is_realizable=not self.true_logits)
        if not (self.true_logits or self.converges_to_bounds):
            limit_largest_n(self, estimate_resolved_n(self, self.optimal_w))

    def __repr__(self) -> str:
        atoms = format_count(len(self.quadrature.weights), "atom")
        return format_model("Classification", self, f"{self.class_count} classes", atoms)

    def compute_residuals(self, w: Array) -> Array:
        return _scale_residuals(*self._compute_delta(self.input_rule.nodes, w), self.input_rule)

    def compute_divergence(self, w: Array) -> tuple[Array, Array]:
        if self.true_logits:
            return self.compute_divergence_and_log_ratio(w)[:2]
        return self._integrate(w, self.input_rule)[:2]

    def compute_divergence_and_log_ratio(self, w: Array) -> tuple[Array, Array, Array]:
        K, r, delta, normalizer = self._integrate(w, self.input_rule)
        f = (normalizer[:, None] - delta).reshape(-1, w.shape[1])
        return (self.quadrature.weights @ f if self.true_logits else K), r, f

    def compute_log_ratio(self, w: Array, x: Array) -> Array:
        if x is self.quadrature.nodes:  # the classes share each input
            return self.compute_divergence_and_log_ratio(w)[2]
        delta, p = self._compute_delta(x[:, :-1], w)
        return _compute_normalizer(delta, p) - delta[np.arange(len(x)), x[:, -1].astype(int)]

    def integrate_divergence(self, w: Array, rule: QuadratureRule) -> Array:
        return self._integrate(w, rule)[0]

    def compute_optimal_log_density(self, x: Array) -> Array:
        """Return it for y given x. The density of x would add one constant to every loss."""
        log_p = log_softmax(self._predict_logits(x[:, :-1], self.optimal_w)[..., 0], axis=1)
        return log_p[np.arange(len(x)), x[:, -1].astype(int)]

    def draw_observations(self, rng: np.random.Generator, n: int) -> Array:
        x = self.inputs.draw_samples(rng, n)
        cumulative = self._compute_true_probabilities(x)[:, :-1, 0].cumsum(axis=1)
        return np.column_stack([x, (rng.random((n, 1)) >= cumulative).sum(axis=1)])

    def _integrate(self, w: Array, rule: QuadratureRule) -> tuple[Array, Array, Array, Array]:
        """Return E_x[A], the residuals, Δ and A."""
        delta, p = self._compute_delta(rule.nodes, w)
        r, normalizer = _scale_residuals(delta, p, rule), _compute_normalizer(delta, p)
        quadratic = np.einsum("mn,mn->n", r, r) / 2
        # A large shift of all the logits leaves a rounding error in the mean of Δ.
        K = rule.weights @ (normalizer - (p * delta).sum(axis=1))
        return np.where(quadratic < _QUADRATIC_THRESHOLD, quadratic, K), r, delta, normalizer

    def _compute_delta(self, x: Array, w: Array) -> tuple[Array, Array]:
        """Return Δ of shape (points, classes, particles), and p₀."""
        is_at_nodes = x is self.input_rule.nodes
        optimal_logits, p = self._optimum_at_nodes if is_at_nodes else self._compute_optimum(x)
        delta = self._predict_logits(x, w) - optimal_logits
        return delta - (p * delta).sum(axis=1, keepdims=True), p

    def _compute_optimum(self, x: Array) -> tuple[Array, Array]:
        logits = self._predict_logits(x, self.optimal_w)
        return logits, softmax(logits, axis=1)

    def _predict_logits(self, x: Array, w: Array) -> Array:
        return self._arrange_classes(call_function(self.logits, self.prior, x, w), x, w.shape[1])

    def _predict_true_logits(self, x: Array) -> Array:
        if self.true_logits is None:
            return self._predict_logits(x, self.optimal_w)
        return self._arrange_classes(self.true_logits(add_particle_axis(x)), x, 1)

    def _arrange_classes(self, logits: Array, x: Array, particle_count: int) -> Array:
        """Return shape (points, classes, particles)."""
        shape = len(x), particle_count
        logits = np.broadcast_to(logits, shape + self.output_shape).reshape(*shape, -1)
        logits = logits.transpose(0, 2, 1).copy()
        return logits * np.array([[0.0], [1.0]]) if logits.shape[1] == 1 else logits

    def _compute_true_probabilities(self, x: Array) -> Array:
        return softmax(self._predict_true_logits(x), axis=1)

    def _weight_logits(self, x: Array, logits: Array) -> Array:
        """Return coordinates in which the Fisher metric at the truth is Euclidean."""
        q = self._compute_true_probabilities(x)
        return np.sqrt(q) * (logits - (q * logits).sum(axis=1, keepdims=True))

    def _compute_loss(self, w: Array) -> Array:
        x, weights = self.input_rule
        log_p = log_softmax(self._predict_logits(x, w), axis=1)
        return -weights @ (self._compute_true_probabilities(x) * log_p).sum(axis=1)

    def _has_quadrature_error(self) -> bool:
        """The rule is selected for the quadratic part of K, which governs large n."""
        if not self.check_rules:
            return False
        w = self.prior.draw_test_points()
        K, finer_K = (self.integrate_divergence(w, rule) for rule in self.check_rules)
        return bool(np.median(np.abs(K - finer_K) - _MAX_QUADRATURE_ERROR * finer_K) > 0)

    def _validate_true_logits(self, x: Array) -> None:
        try:
            is_finite = np.isfinite(self._predict_true_logits(x)).all()
        except Exception as error:
            raise ModelError(
                f"truth raised {format_error(error)}; it must return logits of shape "
                f"{self.output_shape} for each point"
            ) from error
        if not is_finite:
            raise ModelError("truth returns NaN or infinity")


def _scale_residuals(delta: Array, p: Array, rule: QuadratureRule) -> Array:
    return (np.sqrt(rule.weights[:, None, None] * p) * delta).reshape(-1, delta.shape[2])


def _compute_normalizer(delta: Array, p: Array) -> Array:
    """Return A. A logit's excess over the largest exponent is added outside the logarithm."""
    clipped = np.minimum(delta, _MAX_EXPONENT)
    normalizer = np.log1p((p * np.expm1(clipped)).sum(axis=1))
    return normalizer + (delta - clipped).max(axis=1)
