"""A Laplace approximation of a block of coordinates given the others, by Gauss–Newton.

The Jacobian is a finite difference, and the prior enters as a Gaussian with its mean and scale.
The result depends on the starting point alone, so it is a valid proposal even before convergence.
"""

from collections.abc import Callable

import numpy as np

from sltsim.numerics import Array
from sltsim.numerics.least_squares import (
    compute_gaussian_log_density,
    factorize_qr,
    project_onto_columns,
    solve_triangular,
)
from sltsim.sampling.kernels.base import Proposal
from sltsim.sampling.target import TemperedTarget

_MAX_ITERATION_COUNT = 6
_STEP_TOLERANCE = 1.0  # the squared length of the remaining step, in standard deviations
_MAX_EXCESS_COST = 200.0


def resample_block(
    rng: np.random.Generator,
    w: Array,
    proposal: Proposal,
    invert_proposal: Callable[[Array], Array],
    block_indices: Array,
    target: TemperedTarget,
) -> Proposal:
    """Complete `proposal` by drawing its coordinates `block_indices`, of shape (block, particles).

    `invert_proposal` returns the point from which the reverse move would start its optimization.
    """
    solver, index, proposed_w = _GaussNewtonSolver(target), np.arange(w.shape[1]), proposal.w
    mean, R, cost = solver.fit_conditional(proposed_w, block_indices, index)
    noise = rng.standard_normal(mean.shape)
    proposed_w[block_indices, index] = mean + solve_triangular(R, noise)

    # The reverse density costs as much again, so it is skipped where the target is negligible.
    is_feasible = cost < _MAX_EXCESS_COST + target.max_initial_cost
    is_feasible &= np.isfinite(target.prior.compute_log_density(proposed_w))
    log_ratio = np.where(is_feasible, -compute_gaussian_log_density(R, noise), -np.inf)
    if is_feasible.any():
        index, block = index[is_feasible], block_indices[:, is_feasible]
        mean, R, _ = solver.fit_conditional(invert_proposal(proposed_w)[:, index], block, index)
        whitened = np.einsum("ijn,jn->in", R, w[block, index] - mean)
        log_ratio[index] += compute_gaussian_log_density(R, whitened)
    return Proposal(proposed_w, proposal.log_hastings_ratio + log_ratio, solver.evaluation_count)


class _GaussNewtonSolver:
    def __init__(self, target: TemperedTarget) -> None:
        self.target, self.prior, self.evaluation_count = target, target.prior, 0.0

    def fit_conditional(self, w: Array, block: Array, index: Array) -> tuple[Array, Array, Array]:
        """Return the block's mean and triangular factor R, and the cost |r|²/2 at that mean."""
        mean, R = np.empty(block.shape), np.empty((len(block), *block.shape))
        cost = np.empty(len(index))
        active = np.arange(len(index))
        w = w.copy()
        r = self._compute_residuals(w, block, index)
        squared_step = np.full(len(index), np.inf)
        for _ in range(_MAX_ITERATION_COUNT):
            columns = np.arange(len(active))
            Q, factor = factorize_qr(self._estimate_jacobian(w, r, block, index))
            w[block, columns] -= solve_triangular(factor, project_onto_columns(Q, r))
            r = self._compute_residuals(w, block, index)
            step = project_onto_columns(Q, r)
            mean[:, active] = w[block, columns] - solve_triangular(factor, step)
            R[..., active] = factor
            previous, squared_step = squared_step, (step**2).sum(axis=0)
            cost[active] = (np.einsum("mn,mn->n", r, r) - squared_step) / 2
            is_active = (squared_step > _STEP_TOLERANCE) & (squared_step < previous / 4)
            is_active &= cost[active] < 1e4 * squared_step  # further steps could not remove more
            if not is_active.any():
                break
            w, r, block = w[:, is_active], r[:, is_active], block[:, is_active]
            index, active, squared_step = (a[is_active] for a in (index, active, squared_step))
        return mean, R, cost

    def _compute_residuals(self, w: Array, block: Array, index: Array) -> Array:
        self.evaluation_count += len(index) / self.target.initial_w.shape[1]
        values = w[block, np.arange(len(index))]
        prior_residuals = (values - self.prior.mean[block, 0]) / self.prior.scale[block, 0]
        return np.concatenate([self.target.compute_scaled_residuals(w, index), prior_residuals])

    def _estimate_jacobian(self, w: Array, r: Array, block: Array, index: Array) -> Array:
        columns = np.arange(len(index))
        min_step = np.sqrt(1e-4 / np.sqrt(self.target.model.largest_n))  # √(rounding error)
        jacobian = np.empty((len(block), *r.shape))
        for derivative, coordinate in zip(jacobian, block, strict=True):
            value = w[coordinate, columns]
            perturbed = value + 3e-8 * np.abs(value) + min_step * self.prior.scale[coordinate, 0]
            w[coordinate, columns] = perturbed
            derivative[:] = (self._compute_residuals(w, block, index) - r) / (perturbed - value)
            w[coordinate, columns] = value
        return jacobian
