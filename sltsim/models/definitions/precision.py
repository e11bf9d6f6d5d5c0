"""What a model's floating-point values can resolve: its rank, and its largest sample size."""

import math
from collections.abc import Callable

import numpy as np

from sltsim.errors import ModelError
from sltsim.models.interfaces import Potential, StatisticalModel
from sltsim.models.measures.localized import localize_prior
from sltsim.models.measures.prior import Prior
from sltsim.models.optimum import MISSPECIFIED_LARGEST_N, estimate_jacobian, find_zeros
from sltsim.numerics import Array

MAX_SAMPLE_SIZE = 1e30
_MAX_SEARCHED_COORDINATE_COUNT = 100  # beyond this, the search for zeros takes many seconds
_UNSATURATED_RADII = (1e-2, 1e-4, 1e-6, 1e-8)  # in prior scales

type Residuals = Callable[[Array], Array]


def estimate_rank(compute_residuals: Residuals, prior: Prior, rtol: float = 1e-8) -> int:
    """Return the number of parameter combinations that the residuals distinguish."""
    jacobian = estimate_jacobian(compute_residuals, prior, prior.draw_test_points(8))
    return int(np.linalg.matrix_rank(jacobian, rtol=rtol).max())


def validate_rank(
    coarse: Residuals, fine: Residuals, prior: Prior, subject: str, advice: str
) -> None:
    """Raise if the residuals `fine` distinguish more parameter combinations than `coarse`."""
    rank = estimate_rank(coarse, prior)
    if rank == prior.dimension:
        return
    full_rank = _estimate_certain_rank(fine, prior)
    # Under a wide prior a unit such as tanh saturates at every test point, which hides its rank.
    origin = np.clip(0, prior.low, prior.high)
    for radius in _UNSATURATED_RADII:
        if rank < full_rank:
            rank = max(rank, _estimate_certain_rank(coarse, localize_prior(prior, origin, radius)))
    if rank < full_rank:
        raise ModelError(
            f"too few atoms to identify the parameters: {subject} resolve {rank} of {full_rank} "
            f"directions; {advice}"
        )


def _estimate_certain_rank(compute_residuals: Residuals, prior: Prior) -> int:
    """Omit any singular value that is near the default threshold, or that is rounding error."""
    w = prior.draw_test_points(8)
    with np.errstate(all="ignore"):
        r = compute_residuals(w)
        magnitude = np.linalg.norm(r - r.mean(axis=1, keepdims=True), axis=0) + 1e-300
        noise = _measure_noise(compute_residuals, w, 1e-5 * _draw_directions(w, prior), 6)
        relative_noise = float(np.nanmedian(noise / magnitude))
    return estimate_rank(compute_residuals, prior, max(1e-6, 1e6 * relative_noise))


def set_largest_n(
    model: StatisticalModel,
    quadrature_limit: float,
    compute_residuals: Residuals | None,
    *,
    is_realizable: bool,
) -> None:
    """Set `largest_n` and the limits behind it. See `estimate_largest_n` for the residuals."""
    rounding_limit = estimate_largest_n(model, compute_residuals)
    max_n = MAX_SAMPLE_SIZE if is_realizable else MISSPECIFIED_LARGEST_N
    model.quadrature_limit = quadrature_limit
    model.rounding_limit = rounding_limit if rounding_limit < max_n else math.inf
    model.largest_n = min(max_n, quadrature_limit, rounding_limit)


def estimate_largest_n(
    model: Potential, compute_residuals: Residuals | None = None, max_n: float = MAX_SAMPLE_SIZE
) -> float:
    """Return the even power of ten at which rounding error is 1/300 of the posterior's width.

    `compute_residuals` replaces the model's, if those have jumps close to the optimum.
    """
    compute_residuals, prior = compute_residuals or model.compute_residuals, model.prior
    with np.errstate(all="ignore"):
        # Terms may cancel away from the optimum.
        if prior.coordinate_count <= _MAX_SEARCHED_COORDINATE_COUNT:
            others = find_zeros(model)
        else:
            others = prior.draw_test_points()
            others = others[:, np.argsort(model.compute_divergence(others)[0])[:4]]
        w = np.hstack([model.optimal_w, others])
        step = np.random.default_rng(0).standard_normal(w.shape) * 1e-11 * (np.abs(w) + 1e-9)
        step[:, :1] += 1e-11 * prior.scale
        noise = np.nanmax(_measure_noise(compute_residuals, w, step, 4))
        noise = max(noise, _measure_quantization(compute_residuals, model))
    decades = -2 * np.log10(300 * noise + 1e-50)
    if not decades >= 4:
        raise ModelError(
            "the model's values are too noisy to simulate; it must be deterministic, in float64"
        )
    return min(float(f"1e{2 * int(decades // 2)}"), max_n)


def _measure_quantization(compute_residuals: Residuals, model: Potential) -> float:
    """Return the rounding error that only long steps reveal, such as that of float32, or 0.

    Test points are used, since at a zero of K a singularity in w would look the same.
    """
    test_points = model.prior.draw_test_points(15)
    directions = _draw_directions(test_points, model.prior)
    for fraction in (0.1, 1):
        w = model.optimal_w + fraction * (test_points - model.optimal_w)
        short, long = (
            _measure_noise(compute_residuals, w, h * directions, 6) for h in (1e-11, 1e-5)
        )
        floor = 1e-16 * np.linalg.norm(compute_residuals(w), axis=0)
        is_quantized = long > 1e3 * (short + floor)
        if is_quantized.mean() > 0.5:
            return float(np.median(long[is_quantized]))
    return 0.0


def _draw_directions(w: Array, prior: Prior) -> Array:
    return prior.scale * np.random.default_rng(1).standard_normal(w.shape)


def _measure_noise(compute_residuals: Residuals, w: Array, step: Array, order: int) -> Array:
    """A high-order difference along a short segment is amplified rounding error."""
    segment = np.array([compute_residuals(w + k * step) for k in range(order + 8)])
    squares = (np.diff(segment, order, axis=0) ** 2).sum(axis=1).mean(axis=0)
    return np.sqrt(squares / math.comb(2 * order, order))
