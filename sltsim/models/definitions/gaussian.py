"""x ~ N(mean(w), covariance(w)).

An observation is stored as z, whitened by the optimal mean and covariance. In those coordinates the
model is N(δ, I + E). Gaussian elimination gives I + E = U⁻¹·diag(1 + e)·U⁻ᵀ with U unit triangular,
and U(z − δ) = z + N·(z, 1). Then, with sᵢ = Nᵢ·(z, 1) and uᵢ = 1/(1 + eᵢ) − 1,

    f = ½·Σᵢ [sᵢ(2zᵢ + sᵢ)/(1 + eᵢ) + uᵢzᵢ² + log(1 + eᵢ)],
    K = ½·Σᵢ [|Nᵢ|²/(1 + eᵢ) + uᵢ − log(1 + uᵢ)] ≈ |E|²/4 + |δ|²/2.

N and e are small where E and δ are, and every term of K is non-negative, so nothing cancels.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from sltsim.errors import ModelError
from sltsim.models.definitions.description import format_count, format_model
from sltsim.models.definitions.parameter_functions import ParameterFunction, validate_parameter_use
from sltsim.models.definitions.precision import set_largest_n
from sltsim.models.definitions.rounding import (
    estimate_resolved_n,
    limit_largest_n,
    validate_largest_n,
)
from sltsim.models.definitions.rules.normal_rules import build_fourth_moment_rule
from sltsim.models.divergence import compute_divergence_from_excess
from sltsim.models.interfaces import StatisticalModel
from sltsim.models.measures.distributions import factorize_covariance
from sltsim.models.measures.scipy_interface import has_scipy_class
from sltsim.models.measures.user_priors import build_prior
from sltsim.models.optimum import find_optimal_parameter
from sltsim.numerics import Array
from sltsim.numerics.quadrature import QuadratureRule

MAX_VARIABLE_COUNT = 64
_MAX_LOG_RATIO = 1e12  # at likelihood 0; it is finite, since centered counts have both signs


class Gaussian(StatisticalModel):
    """A multivariate normal model, defined by its mean and covariance. K has a closed form.

    Parameters
    ----------
    mean : callable or array of shape (p,), optional
        A function of the parameters that it names, or a constant. It must broadcast over a leading
        axis of particles, and a parameter's own axes come last. Zero by default.
    covariance : callable or array of shape (p, p), optional
        Likewise. The identity by default. A parameter at which it is not positive definite has
        likelihood 0.
    prior : dict
        A `scipy.stats` distribution for each parameter.
    truth : dict or frozen `scipy.stats.multivariate_normal`
        Each parameter's true value, which also sets its shape; or the true distribution, if the
        model cannot realize it.
    largest_n : float, optional
        The largest sample size. By default it is derived from the functions' rounding error.

    Examples
    --------
    >>> import numpy as np, sltsim
    >>> from scipy import stats
    >>> model = sltsim.Gaussian(
    ...     covariance=lambda L, psi: L @ L.mT + psi[..., None] * np.eye(3),
    ...     prior={"L": stats.norm(), "psi": stats.gamma(3)},
    ...     truth={"L": np.zeros((3, 1)), "psi": np.ones(3)},
    ... )
    >>> round(model.entropy, 4)
    4.2568
    """

    def __init__(
        self,
        mean: Any = None,
        covariance: Any = None,
        *,
        prior: Mapping[str, Any],
        truth: Any,
        largest_n: float | None = None,
    ) -> None:
        self.is_realizable = isinstance(truth, Mapping)
        if not (self.is_realizable or has_scipy_class(truth, "multivariate_normal_frozen")):
            raise ModelError("truth must be a dict of true values, or a stats.multivariate_normal")
        validate_largest_n(largest_n)
        self.prior, self.optimal_w = build_prior(prior, truth if self.is_realizable else None)
        self._bind_functions(mean, covariance)
        p = self.variable_count
        self._lower_indices = np.tril_indices(p, -1)
        rule, self.has_asymptotic_quadrature = build_fourth_moment_rule(p)
        self.true_mean, self.true_factor = np.zeros(p), np.eye(p)  # of z
        if self.is_realizable:
            self._set_reference(self.optimal_w)
        else:
            self._fit_true_distribution(truth)
        self.quadrature = QuadratureRule(self._map_to_truth(rule.nodes), rule.weights)
        log_q = self.compute_optimal_log_density(self.quadrature.nodes)
        self.entropy = -float(rule.weights @ log_q)
        if largest_n:
            self.largest_n = largest_n
        else:
            set_largest_n(self, math.inf, None, is_realizable=self.is_realizable)
            if self.is_realizable:
                limit_largest_n(self, estimate_resolved_n(self, self.optimal_w))

    def __repr__(self) -> str:
        return format_model("Gaussian", self, format_count(self.variable_count, "variable"))

    def compute_residuals(self, w: Array) -> Array:
        return self._join_residuals(*self._factorize(w))

    def compute_divergence(self, w: Array) -> tuple[Array, Array]:
        if not self.is_realizable:
            return self.compute_divergence_and_log_ratio(w)[:2]
        N, e = self._factorize(w)
        return _sum_divergence(N, e), self._join_residuals(N, e)

    def compute_log_ratio(self, w: Array, x: Array) -> Array:
        return _sum_log_ratio(*self._factorize(w), x)

    def compute_divergence_and_log_ratio(self, w: Array) -> tuple[Array, Array, Array]:
        (N, e), (nodes, q) = self._factorize(w), self.quadrature
        f = _sum_log_ratio(N, e, nodes)
        K = _sum_divergence(N, e) if self.is_realizable else q @ f
        return K, self._join_residuals(N, e), f

    def compute_optimal_log_density(self, x: Array) -> Array:
        constant = np.log(np.diag(self.whitening) / math.sqrt(2 * math.pi)).sum()
        return constant - (x**2).sum(axis=1) / 2

    def draw_observations(self, rng: np.random.Generator, n: int) -> Array:
        return self._map_to_truth(rng.standard_normal((n, self.variable_count)))

    def _map_to_truth(self, standard_points: Array) -> Array:
        return self.true_mean + standard_points @ self.true_factor.T

    def _bind_functions(self, mean: Any, covariance: Any) -> None:
        def bind(function: Any, name: str) -> ParameterFunction:
            return ParameterFunction(function, name, self.prior, self.optimal_w)

        self.mean = bind(0.0 if mean is None else mean, "mean")
        p = math.prod(self.mean.shape)
        self.covariance = bind(np.eye(p) if covariance is None else covariance, "covariance")
        validate_parameter_use(self.prior, self.mean, self.covariance)
        self.variable_count = p = (self.covariance.shape or (1,))[0]
        if (self.covariance.shape or (1, 1)) != (p, p) or self.mean.shape not in ((), (p,)):
            raise ModelError(
                f"mean has shape {self.mean.shape} and covariance has shape "
                f"{self.covariance.shape}, but they must have shapes (p,) and (p, p)"
            )
        if not 0 < p <= MAX_VARIABLE_COUNT:
            raise ModelError(f"the model has {p} variables and must have 1 to {MAX_VARIABLE_COUNT}")
        w = self.prior.draw_test_points()
        matrices = self._compute_moments(w)[1]
        deviations = np.sqrt(np.abs(np.einsum("nii->ni", matrices)))
        tolerance = 1e-6 * deviations[:, :, None] * deviations[:, None]
        if (is_asymmetric := (np.abs(matrices - matrices.mT) > tolerance).any(axis=(1, 2))).any():
            location = self.prior.format_particle(w[:, is_asymmetric.argmax()])
            raise ModelError(f"covariance is not symmetric at {location}")

    def _compute_moments(self, w: Array) -> tuple[Array, Array]:
        """Return shapes (particles, p) and (particles, p, p)."""
        count, p = w.shape[1], self.variable_count
        mean = np.broadcast_to(self.mean(w).reshape(count, -1), (count, p))
        return mean, self.covariance(w).reshape(count, p, p)

    def _set_reference(self, w: Array) -> None:
        mean, covariance = (moment[0] for moment in self._compute_moments(w))
        try:
            with np.errstate(all="ignore"):
                self._set_whitening(mean, covariance)
        except (ModelError, np.linalg.LinAlgError):
            raise ModelError(
                "covariance is not positive definite at the truth: its least eigenvalue is "
                f"{np.linalg.eigvalsh(covariance)[0]:.3g}"
            ) from None

    def _set_whitening(self, mean: Array, covariance: Array) -> None:
        self.whitening = np.linalg.inv(factorize_covariance(covariance, "truth"))
        self.reference_mean, self.reference_covariance = mean, covariance

    def _fit_true_distribution(self, truth: Any) -> None:
        if len(truth.mean) != self.variable_count:
            raise ModelError(
                f"truth has {len(truth.mean)} variables, but the model has {self.variable_count}"
            )
        self._set_whitening(truth.mean, truth.cov)
        self.optimal_w = find_optimal_parameter(
            self.prior, lambda w: _sum_divergence(*self._factorize(w))
        )
        self._set_reference(self.optimal_w)
        self.true_mean = self.whitening @ (truth.mean - self.reference_mean)
        self.true_factor = self.whitening @ np.linalg.cholesky(truth.cov)

    def _whiten_moments(self, w: Array) -> tuple[Array, Array]:
        """Return δ of shape (p, particles) and E of shape (p, p, particles)."""
        mean, covariance = self._compute_moments(w)
        difference = (covariance - self.reference_covariance).transpose(1, 2, 0)
        E = self.whitening @ np.tensordot(self.whitening, difference, 1)
        return self.whitening @ (mean - self.reference_mean).T, E

    def _factorize(self, w: Array) -> tuple[Array, Array]:
        return _eliminate_variables(*self._whiten_moments(w))

    def _join_residuals(self, N: Array, e: Array) -> Array:
        """Return the terms of K. Residuals linear in E would overstate the metric where E ≫ 1."""
        scaled, parts = N / np.sqrt(1 + e)[:, None], []
        if self.mean.constant is None:
            parts.append(scaled[:, -1])
        if self.covariance.constant is None or not parts:
            parts += [scaled[self._lower_indices], np.log1p(e) / math.sqrt(2)]
        r = np.concatenate(parts)
        return np.where(np.isnan(r), math.sqrt(_MAX_LOG_RATIO), r)


def _eliminate_variables(delta: Array, E: Array) -> tuple[Array, Array]:
    """Return N of shape (p, p + 1, particles), and e. It is NaN if I + E is indefinite."""
    p, count = delta.shape
    N = np.concatenate([np.zeros((p, p, count)), -delta[:, None]], axis=1)
    rows, excesses = [], []
    for unit_row in np.eye(p, p + 1)[..., None]:
        rows.append(N[0])
        excesses.append(np.where(E[0, 0] > -1, E[0, 0], np.nan))
        multipliers = (E[1:, 0] / (1 + excesses[-1]))[:, None]
        E, N = E[1:, 1:] - multipliers * E[0, 1:], N[1:] - multipliers * (N[0] + unit_row)
    return np.stack(rows), np.stack(excesses)


def _sum_divergence(N: Array, e: Array) -> Array:
    variance_terms = compute_divergence_from_excess(-e / (1 + e), np.ones(len(e)))[0]
    K = (((N * N).sum(axis=1) / (1 + e)).sum(axis=0) + variance_terms) / 2
    return np.where(np.isnan(K), np.inf, K)


def _sum_log_ratio(N: Array, e: Array, z: Array) -> Array:
    s, z = np.column_stack([z, np.ones(len(z))]) @ N, z.T[..., None]
    terms = (s * (2 * z + s) - e[:, None] * z**2) / (1 + e[:, None])
    f = (terms.sum(axis=0) + np.log1p(e).sum(axis=0)) / 2
    return np.where(np.isnan(f), _MAX_LOG_RATIO, f)
