"""A potential restricted to a box about one local minimum, whose λ and m are the local ones.

The box must exclude every more singular point. Along a ray from the minimum, each singular value
of the residuals' Jacobian is a power of the distance until the ray passes such a point. So the box
ends where one of those powers changes. `methods.zero_search` then checks it by sampling.
"""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from sltsim.errors import InputError, ModelError
from sltsim.models.interfaces import Neighborhood, Potential
from sltsim.models.measures.localized import DEFAULT_RADIUS, localize_prior
from sltsim.models.measures.prior import Prior
from sltsim.models.measures.user_priors import replace_distributions
from sltsim.models.optimum import estimate_jacobian, minimize_residuals
from sltsim.models.zeros import localize_model
from sltsim.numerics import Array

# In prior scales.
MAX_POLISH_DISTANCE = 0.05
_RESOLUTION = 1e-6  # closer points count as one

_RADIUS_RATIO = 4.0
_MAX_POWER_CHANGE = 0.25
_MAX_ZERO_FRACTION = 1e-20  # of K under the prior
_RELATIVE_ROUNDING_ERROR = 1e-13


class ShiftedPotential(Potential):
    """K − K(`center`), which has a zero at the local minimum `center`."""

    has_residuals = False

    def __init__(self, model: Potential, center: Array) -> None:
        self.model, self.prior, self.optimal_w = model, model.prior, center
        self.minimum, self.largest_n = float(model.compute_divergence(center)[0][0]), 1e12

    def compute_divergence(self, w: Array) -> tuple[Array, Array]:
        K = self.model.compute_divergence(w)[0] - self.minimum
        return K, np.sqrt(2 * np.abs(K))[None]


def pack_point(prior: Prior, at: Mapping[str, Any]) -> Array:
    """Return `at` as a particle, of shape (coordinates, 1)."""
    if not isinstance(at, Mapping) or set(at) != set(prior.parameters):
        raise InputError(f"at: give a value for each of {', '.join(prior.parameters)}, by name")
    values = {}
    for name, parameter in prior.parameters.items():
        try:
            value = values[name] = np.asarray(at[name], dtype=float)
        except (TypeError, ValueError):
            raise InputError(f"at: {name} must be a number or an array of numbers") from None
        if value.squeeze().shape != tuple(size for size in parameter.shape if size != 1):
            raise InputError(f"at: {name} has shape {value.shape}; expected {parameter.shape}")
        if not np.isfinite(value).all():
            raise InputError(f"at: {name} must be finite")
        if parameter.on_simplex and abs(value.sum() - 1) > 1e-6:
            raise InputError(f"at: the weights {name} must sum to 1")
    return prior.pack_values(values)


def replace_prior(model: Potential, distributions: Mapping[str, Any]) -> Potential:
    """Return a copy of `model` with other `distributions`, which must cover its optimum."""
    for name in model.origins.keys() & set(distributions):
        raise ModelError(f"the prior of {name} cannot be replaced; use the family's arguments")
    model = copy.copy(model)
    model.prior, model.structure = replace_distributions(model.prior, distributions), None
    vars(model).pop("scaling_centers", None)
    if ((model.optimal_w < model.prior.low) | (model.optimal_w > model.prior.high)).any():
        raise ModelError("the truth is outside the new prior; widen the prior")
    return model


def localize_at_point(model: Potential, at: Mapping[str, Any]) -> Potential:
    """Return K − K(w) on a box about the local minimum w, which is `at` or close to it."""
    prior, start = model.prior, pack_point(model.prior, at)
    for name, origin in model.origins.items():
        start[prior.rows[name]] -= origin
    if ((start < prior.low) | (start > prior.high)).any():
        raise InputError("at: the point is outside the support of the prior; widen the prior")
    with np.errstate(all="ignore"):
        typical_K = np.nanmedian(np.abs(model.compute_divergence(prior.draw_test_points())[0]))
        center = _polish_point(model, start, _MAX_ZERO_FRACTION * typical_K)
        minimum = float(model.compute_divergence(center)[0][0])
        if abs(minimum) <= _MAX_ZERO_FRACTION * typical_K:
            model, minimum = copy.copy(model), 0.0
            model.optimal_w = center
            vars(model).pop("scaling_centers", None)
        else:
            model = ShiftedPotential(model, center)
        distance = float(np.abs((center - start) / prior.scale).max())
        # A point that is closer than the error of `at` cannot be told from the intended one.
        radius = _select_radius(model, max(_RESOLUTION, 3 * distance))
        local = localize_model(model, center, radius)
        local.wider_model = None  # finite differences must suit this box
        _validate_minimum(local, _RELATIVE_ROUNDING_ERROR * max(abs(minimum), typical_K))
    local.neighborhood = Neighborhood(radius, float(np.linalg.norm(center - start)), minimum)
    return local


def _polish_point(model: Potential, start: Array, max_zero_K: float) -> Array:
    """Return a nearby zero of K, or else a nearby local minimum."""
    from scipy.optimize import minimize  # slow to import, and seldom needed

    def compute_K(w: Array) -> float:
        return float(model.compute_divergence(w)[0][0])

    if not np.isfinite(compute_K(start)):
        raise ModelError("at: K is not finite at the point")
    if abs(compute_K(start)) <= 1e-10 * max_zero_K:
        return start
    box = localize_prior(model.prior, start, 2 * MAX_POLISH_DISTANCE)
    w = minimize_residuals(model.compute_residuals, box, start, 0)[0]
    if not abs(compute_K(w)) <= max_zero_K:
        bounds = np.hstack([box.low - start, box.high - start]) / box.scale
        step = minimize(
            lambda z: compute_K(start + box.scale * z[:, None]) / abs(compute_K(start)),
            np.zeros(len(start)),
            jac="3-point",
            bounds=bounds,
            options={"ftol": 0, "gtol": 1e-11},
        ).x
        w = start + box.scale * step[:, None]
    if np.abs((w - start) / model.prior.scale).max() > MAX_POLISH_DISTANCE:
        raise _build_minimum_error(model.prior, w)
    return w


def _select_radius(model: Potential, resolution: float) -> float:
    count = int(np.log(DEFAULT_RADIUS / resolution) / np.log(_RADIUS_RATIO))
    radii = DEFAULT_RADIUS / _RADIUS_RATIO ** np.arange(-1, count + 1)
    noise = 1e3 / np.sqrt(min(model.largest_n, 1e26))
    log_values = []
    for radius in radii:
        box = localize_prior(model.prior, model.optimal_w, radius)
        jacobians = estimate_jacobian(model.compute_residuals, box, box.draw_test_points(8))
        values = np.exp(np.log(np.linalg.svdvals(jacobians) + 1e-300).mean(axis=0))
        # Without cancellation, as in a monomial, rounding error is relative.
        floor = max(1e-7 * values[0], noise * bool(model.optimal_w.any()), 1e-250)
        log_values.append(np.where(values > floor, np.log(values), np.nan))
    largest_index = 0
    for powers in -np.diff(log_values, axis=0).T / np.log(_RADIUS_RATIO):
        if (indices := np.flatnonzero(np.isfinite(powers))).size:
            is_changed = np.abs(powers[indices] - powers[indices[-1]]) > _MAX_POWER_CHANGE
            largest_index = max(largest_index, 1 + indices[is_changed].max(initial=-1))
    # A power changes gradually, so leave a margin.
    return float(radii[largest_index] / _RADIUS_RATIO)


def _validate_minimum(local: Potential, rounding_error: float) -> None:
    """Raise at a saddle point or a maximum, where polishing does not move."""
    from scipy.optimize import minimize

    prior, center = local.prior, local.optimal_w
    draws = prior.draw_test_points(256)
    w = np.hstack([center + fraction * (draws - center) for fraction in (1, 0.1, 0.01)])
    K = local.compute_divergence(w)[0]
    lowest = w[:, [K.argmin()]]
    if isinstance(local, ShiftedPotential) and K.min() > 0:  # descent may need a narrow direction
        lowest = minimize(
            lambda z: local.compute_divergence(z[:, None])[0][0] / K.min(),
            lowest[:, 0],
            bounds=np.hstack([prior.low, prior.high]),
        ).x[:, None]
    if local.compute_divergence(lowest)[0][0] < -rounding_error:
        raise _build_minimum_error(prior, lowest)


def _build_minimum_error(prior: Prior, lower_w: Array) -> ModelError:
    location = prior.format_particle(lower_w[:, 0])[:160]
    return ModelError(f"at: the point is not a local minimum of K, which is lower at {location}")
