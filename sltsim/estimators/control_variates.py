"""Control variates: polynomials of a data set whose expectations are known exactly.

A criterion depends on δ mostly through a few projections ξ = δ·v/√n, along the directions v in
which f varies. Their first three moments follow from the multinomial alone, so no learning theory
enters.
"""

import numpy as np

from sltsim.estimators.reweighting import ImportanceSampler
from sltsim.models.data_sets import MAX_MULTINOMIAL_N, MultinomialData
from sltsim.models.interfaces import StatisticalModel
from sltsim.models.optimum import estimate_jacobian
from sltsim.numerics import Array
from sltsim.numerics.stable import normalize_log_weights
from sltsim.sampling.smc.tempering import SMCState

_DIRECTION_COUNT = 10
_DATA_SETS_PER_VARIATE = 10
_THINNING = 5
_LAPLACE_PARTICLE_COUNT = 32
_JACOBIAN_ERROR = 1e-7  # relative, of finite differences


def compute_control_variates(sampler: ImportanceSampler, delta: Array) -> Array:
    """Return shape (data sets, variates). Each has mean zero, and the most useful come first."""
    q, n = sampler.q, sampler.n
    v, variances = _find_directions(sampler)
    # A huge entry at a rare node would make the variate noisier than the criterion.
    v = np.clip(v, -np.sqrt(n) / 2, np.sqrt(n) / 2)
    v = v - q @ v
    v = v / np.sqrt(q @ v**2 + 1e-300)
    xi = delta @ v / np.sqrt(n)
    covariance = (v.T * q) @ v
    third_moment = q @ v[:, 0] ** 3 / np.sqrt(n) if n <= MAX_MULTINOMIAL_N else 0

    def center_product(i: int, j: int) -> Array:
        return xi[:, i] * xi[:, j] - covariance[i, j]

    leading = range(1, min(v.shape[1], 5))
    squares = xi[:, 1:] ** 2 - np.diag(covariance)[1:]
    columns = [squares @ (variances / variances[0]), xi[:, 0], center_product(0, 0)]
    columns += [center_product(i, i) for i in leading[1:]] + [xi[:, i] for i in leading]
    columns += [(xi[:, 0] ** 3 - third_moment) / 3]
    columns += [center_product(i, j) for i in leading for j in leading if i < j]
    return np.column_stack(columns)[:, : len(delta) // _DATA_SETS_PER_VARIATE]


def compute_quadratic_variates(
    model: StatisticalModel, state: SMCState, data: MultinomialData
) -> Array:
    """Return ξᵀCξ − tr C for powers of C, the covariance of f in the Laplace approximation.

    These suit a large λ, where f varies in too many directions to treat each separately.
    """
    (nodes, q), w = model.quadrature, state.particles.w
    root_q = np.sqrt(q)[:, None]

    def compute_centered_f(w: Array) -> Array:
        f = model.compute_log_ratio(w, nodes)
        return root_q * (f - q @ f)

    factors = []
    for particle in np.hsplit(w, w.shape[1])[:: -(-w.shape[1] // _LAPLACE_PARTICLE_COUNT)]:
        jacobian = estimate_jacobian(compute_centered_f, model.prior, particle)[0]
        axes, s, _ = np.linalg.svd(np.sqrt(state.t) * jacobian, full_matrices=False)
        s = np.where(s > _JACOBIAN_ERROR * s[0], s, 0)
        factors.append(axes * s / np.hypot(1, s))
    axes, s, _ = np.linalg.svd(np.hstack(factors) / np.sqrt(len(factors)), full_matrices=False)
    squares = (data.centered_counts @ (axes / root_q)) ** 2 / data.n
    # The axes are orthogonal to √q wherever s > 0, so each square has mean 1.
    variates = (squares - 1) @ s[:, None] ** np.array([2, 4, 8])
    return variates[:, : max(1, len(data) // (2 * _DATA_SETS_PER_VARIATE))]


def _find_directions(sampler: ImportanceSampler) -> tuple[Array, Array]:
    """Return the mean of f and its principal axes, by subspace iteration; and their variances."""
    root_q = np.sqrt(sampler.q)[:, None]
    weights = normalize_log_weights(sampler.compute_average_log_weights()[::_THINNING])
    f = sampler.f[:, ::_THINNING] * np.sqrt(sampler.n)
    f = (f - sampler.q @ f) * root_q
    weighted_f = f * np.sqrt(weights)
    axes = np.random.default_rng(0).standard_normal((len(f), min(_DIRECTION_COUNT + 2, len(f))))
    for _ in range(2):
        axes = np.linalg.qr(weighted_f @ (weighted_f.T @ axes))[0]
    projections = axes.T @ weighted_f
    variances, rotation = np.linalg.eigh(projections @ projections.T)
    major = np.flatnonzero(variances >= 1e-3 * variances[-1])[::-1][:_DIRECTION_COUNT]
    v = np.column_stack([f @ weights, axes @ rotation[:, major]])
    v = v / (np.linalg.norm(v, axis=0) + 1e-300)
    return v / root_q, variances[major] + 1e-300
