"""Multiplicative random walks with a parameter integrated out, where r is affine in that parameter.

An output layer a is such a parameter: r = A(b)·a + c(b). With its prior replaced by a Gaussian, a
has a closed-form marginal likelihood. That is smooth in log b, although the joint distribution is
confined to a thin set. So the kernel takes several Metropolis–Hastings steps on b alone, and then
draws a. The acceptance step corrects for the Gaussian prior, and for E − |r|²/2.
"""

import numpy as np

from sltsim.models.interfaces import Potential
from sltsim.numerics import Array
from sltsim.sampling.kernels.base import MetropolisKernel, Proposal
from sltsim.sampling.target import TemperedTarget

_MAX_BLOCK_SIZE = 16
_INNER_STEP_COUNT = 6


class CollapsedScaling(MetropolisKernel):
    def __init__(self, model: Potential, block: slice) -> None:
        self.model, self.block = model, block
        self.acceptance_rate = 1.0  # of the last inner steps that moved a single coordinate
        self.others = np.delete(np.arange(model.prior.coordinate_count), block)
        self.mean, self.scale = model.prior.mean[block], model.prior.scale[block]

    def draw_proposal(self, rng: np.random.Generator, w: Array, target: TemperedTarget) -> Proposal:
        R, log_marginal = self._factorize(w, target)
        size, log_ratio = len(self.mean), -self._compute_log_surrogate(w, target)
        w, rates = w.copy(), []
        for _ in range(_INNER_STEP_COUNT):
            trial_w, log_jacobian = self._rescale_others(rng, w, target.t)
            trial_R, trial_log_marginal = self._factorize(trial_w, target)
            threshold = -rng.standard_exponential(len(R))
            is_accepted = trial_log_marginal - log_marginal + log_jacobian > threshold
            is_single = (trial_w != w).sum(axis=0) == 1
            rates.append((is_accepted & is_single).sum() / max(is_single.sum(), 1))
            w[:, is_accepted], R[is_accepted] = trial_w[:, is_accepted], trial_R[is_accepted]
            log_marginal[is_accepted] = trial_log_marginal[is_accepted]
        self.acceptance_rate = float(np.mean(rates))
        noise = rng.standard_normal((len(R), size, 1))
        a = np.linalg.solve(R[:, :size, :size], noise - R[:, :size, size:])[..., 0].T
        w[self.block] = self.mean + self.scale * a
        log_ratio += self._compute_log_surrogate(w, target)
        return Proposal(w, -log_ratio, (_INNER_STEP_COUNT + 1) * (size + 3))

    def _rescale_others(self, rng: np.random.Generator, w: Array, t: float) -> tuple[Array, Array]:
        """Rescale one coordinate by a factor of any size, or all by one factor near 1."""
        count, centers = w.shape[1], self.model.scaling_centers[self.others]
        moves_all = rng.random(count) < 0.25
        is_selected = rng.integers(len(centers), size=count) == np.arange(len(centers))[:, None]
        max_scale = np.where(moves_all, 1, 2 + np.log1p(t) / 8)
        z = rng.standard_normal(count) * max_scale * np.exp(-2 * rng.random(count))
        sign = np.where(moves_all | (rng.random(count) < 0.7), 1, -1)
        is_moved = is_selected | moves_all
        center = centers[:, rng.integers(centers.shape[1], size=count)]
        trial_w, values = w.copy(), w[self.others]
        trial_w[self.others] = np.where(
            is_moved, center + sign * np.exp(z) * (values - center), values
        )
        return trial_w, z * is_moved.sum(axis=0)

    def _factorize(self, w: Array, target: TemperedTarget) -> tuple[Array, Array]:
        """Return R of the least-squares problem [A c; I 0], and the log marginal density of b."""
        size, count = len(self.mean), w.shape[1]
        points = np.repeat(w[:, None], size + 1, axis=1)
        points[self.block] = (self.mean + self.scale * np.eye(size, size + 1))[..., None]
        log_prior = target.prior.compute_log_density(points[:, -1])
        index = np.tile(np.arange(count), size + 1)
        r = target.compute_scaled_residuals(points.reshape(len(w), -1), index)
        r = r.reshape(len(r), size + 1, count).transpose(2, 0, 1)
        r[..., :size] -= r[..., size:]
        identity = np.tile(np.diag([1] * size + [0]), (count, 1, 1))
        is_finite = np.isfinite(r).all(axis=(1, 2))
        R = np.linalg.qr(
            np.concatenate([np.where(is_finite[:, None, None], r, 0), identity], axis=1), "r"
        )
        diagonal = np.abs(np.einsum("nii->ni", R))
        log_marginal = (
            log_prior - np.log(diagonal[:, :size]).sum(axis=1) - diagonal[:, size] ** 2 / 2
        )
        return R, np.where(is_finite, log_marginal, -np.inf)

    def _compute_log_surrogate(self, w: Array, target: TemperedTarget) -> Array:
        """Return the log density of the distribution that the inner steps leave invariant."""
        r = target.compute_scaled_residuals(w, np.arange(w.shape[1]))
        a, at_mean = (w[self.block] - self.mean) / self.scale, w.copy()
        at_mean[self.block] = self.mean
        return (
            target.prior.compute_log_density(at_mean)
            - ((r**2).sum(axis=0) + (a**2).sum(axis=0)) / 2
        )


def build_collapsed_kernels(model: Potential) -> list[CollapsedScaling]:
    """Return one for each vector parameter in which the residuals are affine at test points."""
    prior, kernels = model.prior, list[CollapsedScaling]()
    w, other_w = np.hsplit(prior.draw_test_points(16), 2)
    for name, rows in prior.rows.items():
        if not 1 < prior.parameters[name].size <= min(_MAX_BLOCK_SIZE, prior.coordinate_count - 1):
            continue
        points = np.stack([w] * 3, axis=1)
        points[rows, 1], points[rows, 2] = other_w[rows], 0.3 * w[rows] + 0.7 * other_w[rows]
        with np.errstate(all="ignore"):
            start, end, between = np.hsplit(model.compute_residuals(points.reshape(len(w), -1)), 3)
        if np.abs(0.3 * start + 0.7 * end - between).max() < 1e-12 * np.abs(end - start).max():
            kernels.append(CollapsedScaling(model, rows))
    return kernels
