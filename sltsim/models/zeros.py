"""The zeros of K away from the particles: where they are, and how singular each one is.

Near a zero where the Jacobian of the residuals has rank k, K is a sum of k squared coordinates and
a non-negative remainder. So the local λ is at least k/2. It is also at least 1/p if K vanishes to
order p. If it equals either bound, m = 1.
"""

import copy

import numpy as np

from sltsim.models.definitions.precision import estimate_largest_n
from sltsim.models.interfaces import Potential
from sltsim.models.measures.localized import DEFAULT_RADIUS, localize_prior
from sltsim.models.optimum import estimate_jacobian, minimize_residuals
from sltsim.numerics import Array

SHRINK_FACTOR = 1 / 8
_MAX_WIDENING = 12.0  # the largest factor on the prior's scale
_MAX_START_COUNT = 48
_START_COORDINATE_COUNT = 800  # over all starts, which bounds the cost in a large model
_MAX_SMOOTHED_COORDINATE_COUNT = 24
_MAX_ZERO_COST = 1e-20
_PERTURBATION = 1e-2  # in prior scales


def localize_model[Model: Potential](
    model: Model, center: Array, radius: float = DEFAULT_RADIUS
) -> Model:
    """Return a copy of `model` whose prior is a box about `center`, which is a zero of K.

    The copy serves tempering on K only. Its `largest_n` allows for rounding error in the box.
    """
    local = copy.copy(model)
    local.prior, local.structure = localize_prior(model.prior, center, radius), None
    local.wider_model = model.widest_model
    local.scaling_centers = np.hstack([center, model.scaling_centers])
    local.largest_n = estimate_largest_n(local, max_n=model.largest_n)
    return local


def shrink_box(model: Potential) -> Potential:
    """Return a local model in a box that is `SHRINK_FACTOR` times as wide."""
    return localize_model(model, model.optimal_w, SHRINK_FACTOR * np.sqrt(3))


def search_zeros(rng: np.random.Generator, model: Potential) -> Array:
    """Return the optimal parameter, and the zeros that are reached from a widened prior."""
    prior = model.prior
    count = int(np.clip(_START_COORDINATE_COUNT // prior.coordinate_count, 2, _MAX_START_COUNT))
    draws = prior.draw_samples(rng, count)
    starts = prior.mean + np.geomspace(1, _MAX_WIDENING, 2 * count + 1)[1::2] * (draws - prior.mean)
    starts = np.where((starts > prior.low) & (starts < prior.high), starts, draws)
    with np.errstate(all="ignore"):
        # A narrow prior makes K small everywhere, so a zero must also be small relative to it.
        typical_cost = np.nanmedian((model.compute_residuals(draws) ** 2).sum(axis=0))
    max_cost = max(_MAX_ZERO_COST, 1e-3 / model.largest_n) * min(typical_cost, 1)
    if prior.coordinate_count <= _MAX_SMOOTHED_COORDINATE_COUNT:
        starts = np.hstack([starts, _approach_singular_points(rng, model, starts[:, ::3])])
    w, cost = minimize_residuals(model.compute_residuals, prior, starts, 1e-4 * max_cost)
    return np.hstack([model.optimal_w, w[:, cost <= max_cost]])


def _approach_singular_points(rng: np.random.Generator, model: Potential, starts: Array) -> Array:
    """Minimize the mean of K over nearby points, which favors the zeros where K is flattest."""
    prior = model.prior
    offsets = [_draw_offset(rng, model, _PERTURBATION / 3) for _ in range(2)]

    def compute_residuals(w: Array) -> Array:
        points = np.hstack([w + sign * offset for offset in offsets for sign in (1, -1)])
        return model.compute_residuals(points).reshape(-1, w.shape[1])

    return minimize_residuals(compute_residuals, prior, starts, 0)[0]


def estimate_local_ranks(rng: np.random.Generator, model: Potential, zeros: Array) -> Array:
    """Return a lower bound on the Jacobian's rank at each zero.

    A singular value counts if it is above rounding error and stays the same at a nearby point. That
    test does not depend on the scale of K, nor on how precisely the zero was located.
    """
    s, nearby_s = (
        np.linalg.svdvals(estimate_jacobian(model.compute_residuals, model.prior, w))
        for w in (zeros, _perturb_points(rng, model, zeros, _PERTURBATION))
    )
    noise = np.maximum(1e-8 * nearby_s[:, :1], 1e3 / np.sqrt(model.largest_n))
    return np.cumprod((s > noise) & (np.abs(s - nearby_s) < s / 3), axis=1).sum(axis=1)


def estimate_vanishing_orders(rng: np.random.Generator, model: Potential, zeros: Array) -> Array:
    """Return the exponent k of K ∝ εᵏ along a random direction from each zero."""
    nearby = _perturb_points(rng, model, zeros, _PERTURBATION)
    points = nearby, (zeros + nearby) / 2, 2 * zeros - nearby, (3 * zeros - nearby) / 2
    with np.errstate(all="ignore"):
        K = [model.compute_divergence(w)[0] for w in points]
        orders = np.maximum(np.log2(K[0] / K[1]), np.log2(K[2] / K[3]))  # a kink has two sides
    return np.nan_to_num(orders, nan=np.inf, posinf=np.inf)


def is_saturated(rng: np.random.Generator, model: Potential, zero: Array) -> bool:
    """Return whether some coordinate's effect decays exponentially on the way to `zero`.

    A saturated tanh or sigmoid is constant to rounding error, so its local λ is spuriously small.
    A dead ReLU unit differs in that its effect ends abruptly, and a multiple root in that the
    effect returns beyond it.
    """
    prior, fractions = model.prior, np.linspace(0, 1.5, 25)
    ray = prior.mean + fractions * (zero - prior.mean) + _draw_offset(rng, model, DEFAULT_RADIUS)
    points = np.hstack([np.clip(ray, prior.low, prior.high), prior.draw_test_points(5)])
    norms = np.array(
        [
            np.linalg.norm(estimate_jacobian(model.compute_residuals, prior, w[:, None])[0], axis=0)
            for w in points.T
        ]
    )
    ratios = norms[: len(fractions)] / (np.median(norms[len(fractions) :], axis=0) + 1e-300)
    is_weak = ratios < 1e-4
    is_gradual = (is_weak & (ratios > 0)).any(axis=0) & ~is_weak[0]
    is_outside_bulk = (np.abs(zero - prior.mean) > 2 * prior.scale).any()
    return bool(is_outside_bulk and (is_weak[fractions >= 1].all(axis=0) & is_gradual).any())


def _draw_offset(rng: np.random.Generator, model: Potential, distance: float) -> Array:
    scale = model.prior.scale
    return distance * scale * rng.choice([-1, 1], scale.shape) * rng.uniform(0.5, 1, scale.shape)


def _perturb_points(rng: np.random.Generator, model: Potential, w: Array, distance: float) -> Array:
    offset, prior = _draw_offset(rng, model, distance), model.prior
    return np.where((w + offset > prior.low) & (w + offset < prior.high), w + offset, w - offset)
