"""Conversion of a user's `scipy.stats` priors and true values."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from sltsim.errors import ModelError
from sltsim.models.measures.distributions import (
    Distribution,
    Gamma,
    MultivariateNormal,
    Normal,
    Uniform,
    convert_to_column,
    factorize_covariance,
)
from sltsim.models.measures.prior import Parameter, Prior, build_dirichlet_parameter
from sltsim.models.measures.scipy_interface import (
    convert_to_frozen,
    get_family_name,
    has_scipy_class,
    is_discrete,
)
from sltsim.numerics import Array


class ScipyDistribution:
    """Any frozen, continuous `scipy.stats` distribution."""

    def __init__(self, distribution: Any, shape: tuple[int, ...]) -> None:
        self.distribution, self.shape = distribution, shape
        low, median, high = (
            convert_to_column(np.broadcast_to(distribution.ppf(p), shape))
            for p in (0.16, 0.5, 0.84)
        )
        self.mean, self.scale = median, (high - low) / 2
        bounds = (np.broadcast_to(bound, shape) for bound in distribution.support())
        self.low, self.high = map(convert_to_column, bounds)

    def draw_samples(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        draws = self.distribution.rvs(size=(shape[1], *self.shape), random_state=rng)
        return draws.reshape(shape[::-1]).T

    def compute_log_density(self, w: Array) -> Array:
        return self.distribution.logpdf(w.T.reshape(-1, *self.shape)).reshape(w.shape[::-1]).T

    def compute_log_density_gradient(self, w: Array) -> Array:
        step = 1e-5 * np.minimum(self.scale, np.minimum(w - self.low, self.high - w))
        difference = self.compute_log_density(w + step) - self.compute_log_density(w - step)
        return difference / (2 * step)


def build_prior(
    distributions: Mapping[str, Any], truth: Mapping[str, Any] | None
) -> tuple[Prior, Array]:
    """Return the prior and the true parameter, which is the prior's center if `truth` is None."""
    if not isinstance(distributions, Mapping) or not distributions:
        raise ModelError("prior must be a dict from each parameter's name to its distribution")
    if not isinstance(truth, Mapping | None):
        raise ModelError("truth must be a dict from each parameter's name to its true value")
    if truth is not None and set(truth) != set(distributions):
        raise ModelError(f"truth names {sorted(truth)} but prior names {sorted(distributions)}")
    parameters, values = {}, {}
    for name, distribution in distributions.items():
        value = None if truth is None else truth[name]
        parameters[name], values[name] = _build_parameter(name, distribution, value)
    prior = Prior(parameters)
    return prior, prior.pack_values(values)


def replace_distributions(prior: Prior, distributions: Mapping[str, Any]) -> Prior:
    """Return `prior` with the parameters in `distributions` replaced, at the same shapes."""
    if not isinstance(distributions, Mapping) or distributions.keys() - prior.parameters.keys():
        raise ModelError(f"prior must be a dict whose keys are among {', '.join(prior.parameters)}")
    parameters = dict(prior.parameters)
    for name, distribution in distributions.items():
        old, new = parameters[name], _build_parameter(name, distribution, None)
        if new[0].shape != old.shape and not new[0].on_simplex:
            with suppress(ValueError):  # the shapes are compared below
                new = _build_parameter(name, distribution, np.broadcast_to(new[1], old.shape))
        parameters[name] = new[0]
        if (new[0].shape, new[0].on_simplex) != (old.shape, old.on_simplex):
            kind = "a Dirichlet distribution" if old.on_simplex else "no Dirichlet distribution"
            raise ModelError(f"the prior of {name} must have shape {old.shape}, and be {kind}")
    return Prior(parameters)


def _build_parameter(name: str, distribution: Any, value: Any) -> tuple[Parameter, Array]:
    if has_scipy_class(distribution, "dirichlet_frozen"):
        alpha = np.asarray(distribution.alpha, dtype=float)
        truth = np.asarray(alpha / alpha.sum() if value is None else value, dtype=float)
        if truth.shape != alpha.shape or not (truth.min() >= 0 and abs(truth.sum() - 1) < 1e-9):
            raise ModelError(
                f"the truth of {name} is outside its prior: "
                f"it must be {len(alpha)} weights that sum to 1"
            )
        return build_dirichlet_parameter(alpha), truth

    if isinstance(distribution, Uniform | Normal | Gamma):
        converted: Distribution = distribution
        truth = np.asarray(distribution.mean.squeeze() if value is None else value, dtype=float)
    elif has_scipy_class(distribution, "multivariate_normal_frozen"):
        truth = np.asarray(distribution.mean if value is None else value, dtype=float)
        converted = _convert_multivariate_normal(name, distribution, truth.shape)
    elif (frozen := convert_to_frozen(distribution)) and not is_discrete(frozen):
        truth = np.asarray(frozen.ppf(0.5) if value is None else value, dtype=float)
        converted = _convert_distribution(name, frozen, truth.shape)
    else:
        raise ModelError(
            f"the prior of {name} cannot be sampled: give a continuous, univariate scipy.stats "
            "distribution such as stats.uniform(-1, 2) or stats.Normal(), "
            "stats.multivariate_normal, or stats.dirichlet"
        )
    # The boundary of the support counts as inside it, even where the density vanishes there.
    neighbors = convert_to_column(truth) + converted.scale * np.array([-1e-9, 0, 1e-9])
    with np.errstate(all="ignore"):
        is_inside = (converted.compute_log_density(neighbors) > -np.inf).any(axis=1)
    if not is_inside.all():
        raise ModelError(f"the truth {name}={truth.tolist()} is outside its prior; widen the prior")
    return Parameter(converted, truth.shape), truth


def _convert_multivariate_normal(name: str, frozen: Any, shape: tuple[int, ...]) -> Distribution:
    length = len(frozen.mean)
    if (shape or (1,))[-1] != length:
        raise ModelError(
            f"the prior of {name} has {length} dimensions, but its truth has shape {shape}"
        )
    factor = factorize_covariance(frozen.cov, f"the prior of {name}")
    return MultivariateNormal(frozen.mean, factor, math.prod(shape[:-1]))


def _convert_distribution(name: str, distribution: Any, shape: tuple[int, ...]) -> Distribution:
    """Use a native class where there is one, since it is twenty times faster than SciPy's."""
    try:
        with np.errstate(all="ignore"):
            wrapped = ScipyDistribution(distribution, shape)
    except ValueError:
        raise ModelError(f"the prior of {name} does not have its truth's shape, {shape}") from None
    if not (np.isfinite(wrapped.scale) & (wrapped.scale > 0)).all():
        raise ModelError(f"the prior of {name} cannot be sampled: it is improper or has no width")
    family = get_family_name(distribution)
    if family not in ("uniform", "norm", "gamma", "expon"):
        return wrapped
    low, high, mean, variance = (
        np.broadcast_to(value, shape) for value in (*distribution.support(), *distribution.stats())
    )
    if family == "uniform":
        return Uniform(low, high)
    if family == "norm":
        return Normal(mean, np.sqrt(variance))
    return Gamma((mean - low) ** 2 / variance, (mean - low) / variance, low)
