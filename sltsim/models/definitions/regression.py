"""y = mean(x, w) + Gaussian noise.

With Δ = (mean(x, w) − mean(x, w₀))/σ and the standardized error e = (y − mean(x, w₀))/σ,

    f = |Δ|²/2 − e·Δ,    K = E_x[|Δ|²/2 − E[e|x]·Δ].

An observation is stored as (x, e), since forming y would round away the digits of Δ.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from sltsim.errors import ModelError
from sltsim.models.definitions.description import format_count, format_model
from sltsim.models.definitions.precision import set_largest_n
from sltsim.models.definitions.rules.inputs import InputDistribution
from sltsim.models.definitions.rules.normal_rules import build_error_rule
from sltsim.models.definitions.rules.rule_selection import InputRules, RuleSelector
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
from sltsim.numerics.quadrature import (
    QuadratureRule,
    build_product_rule,
    build_rule,
)


class Regression(StatisticalModel):
    """A regression model with Gaussian noise, defined by its mean function.

    Parameters
    ----------
    mean : callable
        `mean(x, **parameters)`. It must broadcast over leading axes of shape (points, particles).
        A parameter's own axes come last, and so do the axes of several inputs or outputs.
    prior : dict
        A `scipy.stats` distribution for each parameter.
    truth : dict or callable
        Each parameter's true value, which also sets its shape; or the true mean as a function of
        x, if the model cannot realize it.
    inputs : distribution, list of distributions or array of shape (points, dimensions), optional
        The distribution of x, or equally likely points. Uniform on [−1, 1] by default.
    noise : float, default 1
        The standard deviation of the noise in the model.
    true_noise : float, optional
        The standard deviation of the true noise. Equal to `noise` by default.
    nodes : int, optional
        The number of quadrature nodes for each input. Selected automatically by default. If `mean`
        has kinks or jumps in a single input, more are added near them and near the ends.
    largest_n : float, optional
        The largest sample size. By default it is derived from the rounding error of `mean`, and
        from the resolution of the quadrature rule.

    Examples
    --------
    >>> import numpy as np, sltsim
    >>> from scipy import stats
    >>> model = sltsim.Regression(
    ...     lambda x, a, b: a * np.tanh(b * x),
    ...     prior={"a": stats.norm(), "b": stats.norm()},
    ...     truth={"a": 0, "b": 0},
    ... )
    >>> model.largest_n
    1e+30
    """

    def __init__(
        self,
        mean: Callable[..., Any],
        prior: Mapping[str, Any],
        truth: Mapping[str, Any] | Callable[[Array], Any],
        inputs: Any = None,
        noise: float = 1.0,
        true_noise: float | None = None,
        nodes: int | None = None,
        largest_n: float | None = None,
    ) -> None:
        true_noise = noise if true_noise is None else true_noise
        if not (0 < noise < math.inf and 0 < true_noise < math.inf):
            raise ModelError("noise and true_noise must be positive numbers")
        self.mean, self.noise, self.error_scale = mean, noise, true_noise / noise
        self.true_mean = truth if callable(truth) else None
        self.prior, self.optimal_w = build_prior(prior, None if callable(truth) else truth)
        self.inputs = InputDistribution(inputs)
        test_inputs = self.inputs.draw_samples(np.random.default_rng(0), 23)
        self.mean = mean = allow_in_place_updates(mean, self.prior, test_inputs)
        self.output_shape = infer_output_shape(mean, "mean", self, test_inputs, is_density=False)
        self.output_count = math.prod(self.output_shape)

        selector = RuleSelector(
            self.inputs, self.prior, self._predict_mean, self._predict_true_mean
        )
        rules = self._select_rules(selector, nodes)
        self.input_rule = x, weights = rules.rule
        self.check_rules = rules.check_rule and (rules.rule, rules.check_rule)
        self.has_moving_jump = rules.has_moving_jump
        self.converges_to_bounds = rules.largest_n < math.inf  # a breakpoint may leave the domain
        if self.true_mean:
            self.optimal_w = find_optimal_parameter(self.prior, self._compute_loss)
        self._compute_residuals = self._bind_residuals(self.input_rule)
        self.weighted_bias = np.sqrt(weights)[:, None] * self._compute_bias(x)
        error_rule, is_simplex = build_error_rule(self.output_count, len(weights))
        points, q = build_product_rule([self.input_rule, error_rule])
        observations = self._join_observations(*np.hsplit(points, [-self.output_count]))
        self.quadrature = QuadratureRule(observations, q)
        self.has_asymptotic_quadrature = is_simplex or rules.is_simplex
        self.entropy = -float(q @ self.compute_optimal_log_density(observations))
        if largest_n:
            self.largest_n = largest_n
        else:
            test_rule = build_rule(test_inputs, np.ones(len(test_inputs)))
            residuals = self._bind_residuals(test_rule) if self.has_moving_jump else None
            set_largest_n(self, rules.largest_n, residuals, is_realizable=not self.true_mean)

    def __repr__(self) -> str:
        atoms = format_count(len(self.quadrature.weights), "atom")
        return format_model("Regression", self, format_count(self.output_count, "output"), atoms)

    def compute_log_ratio(self, w: Array, x: Array) -> Array:
        inputs, errors = np.hsplit(x, [-self.output_count])
        if x is self.quadrature.nodes:  # many nodes share each input
            delta = self._compute_delta(self.input_rule.nodes, w)
            linear = errors.reshape(len(delta), -1, self.output_count) @ delta
        else:
            delta = self._compute_delta(inputs, w)
            linear = np.einsum("jk,jkn->jn", errors, delta)[:, None]
        return (0.5 * np.einsum("jkn,jkn->jn", delta, delta)[:, None] - linear).reshape(len(x), -1)

    def compute_divergence(self, w: Array) -> tuple[Array, Array]:
        r = self._compute_residuals(w)
        K = 0.5 * np.einsum("mn,mn->n", r, r)
        return (K - self.weighted_bias.ravel() @ r if self.true_mean else K), r

    def compute_residuals(self, w: Array) -> Array:
        return self._compute_residuals(w)

    def integrate_divergence(self, w: Array, rule: QuadratureRule) -> Array:
        r = self._bind_residuals(rule)(w)
        return 0.5 * np.einsum("mn,mn->n", r, r)

    def compute_optimal_log_density(self, x: Array) -> Array:
        """Return it for y given x. The density of x would add one constant to every loss."""
        constant = self.output_count * math.log(2 * math.pi * self.noise**2) / 2
        return -constant - (x[:, -self.output_count :] ** 2).sum(axis=1) / 2

    def draw_observations(self, rng: np.random.Generator, n: int) -> Array:
        inputs = self.inputs.draw_samples(rng, n)
        return self._join_observations(inputs, rng.standard_normal((n, self.output_count)))

    def _select_rules(self, selector: RuleSelector, node_count: int | None) -> InputRules:
        return selector.select_rules(node_count)

    def _join_observations(self, inputs: Array, standard_noise: Array) -> Array:
        return np.hstack([inputs, self._compute_bias(inputs) + self.error_scale * standard_noise])

    def _predict_mean(self, x: Array, w: Array) -> Array:
        """Return shape (points, outputs, particles)."""
        shape = (len(x), w.shape[1])
        values = call_function(self.mean, self.prior, x, w)
        if values.shape != shape + self.output_shape:
            values = np.broadcast_to(values, shape + self.output_shape)
        return values.reshape(*shape, self.output_count).transpose(0, 2, 1)

    def _predict_true_mean(self, x: Array) -> Array:
        """Return shape (points, outputs, 1)."""
        if self.true_mean is None:
            return self._predict_mean(x, self.optimal_w)
        values = self.true_mean(add_particle_axis(x))
        return np.broadcast_to(values, (len(x), 1, *self.output_shape)).reshape(len(x), -1, 1)

    def _compute_delta(self, x: Array, w: Array) -> Array:
        return (self._predict_mean(x, w) - self._predict_mean(x, self.optimal_w)) / self.noise

    def _bind_residuals(self, rule: QuadratureRule) -> Callable[[Array], Array]:
        optimal_mean = self._predict_mean(rule.nodes, self.optimal_w)
        scale = np.sqrt(rule.weights)[:, None, None] / self.noise

        def compute_residuals(w: Array) -> Array:
            difference = self._predict_mean(rule.nodes, w) - optimal_mean
            return (difference * scale).reshape(-1, w.shape[1])

        return compute_residuals

    def _compute_bias(self, x: Array) -> Array:
        """Return E[e|x], which is zero if the model can realize the true mean."""
        if self.true_mean is None:
            return np.zeros((len(x), self.output_count))
        bias = self._predict_true_mean(x) - self._predict_mean(x, self.optimal_w)
        return bias[..., 0] / self.noise

    def _compute_loss(self, w: Array) -> Array:
        x, weights = self.input_rule
        errors = self._compute_delta(x, w) - self._compute_bias(x)[..., None]
        return weights @ (errors**2).sum(axis=1) / 2
