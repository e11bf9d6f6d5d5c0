"""Kernels for a product BA of two matrix parameters.

BA is singular in the part of B that is orthogonal to the true product's columns, along directions
that are not coordinate axes. So one singular value of that part is rescaled, and then the other
factor is drawn conditionally. In singular values σ the volume element of an N×H matrix is
∏|σᵢ² − σⱼ²|·∏σᵢ^|N−H|, which gives the Jacobian.
"""

from itertools import permutations

import numpy as np

from sltsim.models.interfaces import Potential
from sltsim.models.structure import MatrixFactors
from sltsim.numerics import Array
from sltsim.numerics.least_squares import (
    compute_log_determinant,
    factorize_qr,
    project_onto_columns,
    solve_triangular,
)
from sltsim.sampling.kernels.base import Kernel, MetropolisKernel, Proposal
from sltsim.sampling.kernels.conditional_laplace import resample_block
from sltsim.sampling.target import TemperedTarget


class SingularValueScaling(MetropolisKernel):
    """For any model. The other factor is drawn from its conditional Laplace approximation."""

    def __init__(self, left_name: str, right_name: str, *, is_transposed: bool) -> None:
        self.left_name, self.right_name, self.is_transposed = left_name, right_name, is_transposed

    def draw_proposal(self, rng: np.random.Generator, w: Array, target: TemperedTarget) -> Proposal:
        proposed_w, prior = w.copy(), target.prior
        values, optimum = map(prior.unpack_values, (proposed_w, target.model.optimal_w))
        product = optimum[self.left_name][..., 0] @ optimum[self.right_name][..., 0]
        scaled, drawn_rows = values[self.left_name], prior.rows[self.right_name]
        if self.is_transposed:
            scaled, product = values[self.right_name].transpose(1, 0, 2), product.T
            drawn_rows = prior.rows[self.left_name]
        log_jacobian = _scale_singular_value(scaled, product, target.t, rng)

        def invert_proposal(moved_w: Array) -> Array:
            start = w.copy()
            start[drawn_rows] = moved_w[drawn_rows]
            return start

        block = np.arange(prior.coordinate_count)[drawn_rows, None].repeat(w.shape[1], axis=1)
        proposal = Proposal(proposed_w, log_jacobian)
        return resample_block(rng, w, proposal, invert_proposal, block, target)


class BlockedGibbs(MetropolisKernel):
    """For `MatrixFactors`. It alternates between the factors, each Gaussian given the other."""

    def __init__(self, structure: MatrixFactors, *, scales_singular_value: bool) -> None:
        self.true_product, self.weighted_inputs = structure
        self.scales_singular_value, self.draws_A = scales_singular_value, False

    def draw_proposal(self, rng: np.random.Generator, w: Array, target: TemperedTarget) -> Proposal:
        product = self.true_product
        response = np.broadcast_to(product[..., None], (*product.shape, w.shape[1]))
        if target.residual_offset is not None:
            offset = target.residual_offset.reshape(len(self.weighted_inputs), len(product), -1)
            offset = np.einsum("jm,jnb->nmb", self.weighted_inputs, offset)
            response = response - offset.repeat(target.particle_count, axis=2)
        proposed_w = w.copy()
        A, B = target.prior.unpack_values(proposed_w).values()
        self.draws_A = not self.draws_A
        drawn, given = A, B.transpose(1, 0, 2)
        if not self.draws_A:
            drawn, given, response, product = given, drawn, response.transpose(1, 0, 2), product.T

        R, scaled_mean = _fit_conditional(given, response, target.t)
        log_ratio = _compute_log_density(R, np.einsum("ijn,jkn->ikn", R, drawn) - scaled_mean)
        if self.scales_singular_value:
            log_ratio += _scale_singular_value(given.transpose(1, 0, 2), product, target.t, rng)
            R, scaled_mean = _fit_conditional(given, response, target.t)
        noise = rng.standard_normal(drawn.shape)
        drawn[:] = solve_triangular(R, scaled_mean + noise)
        cost = 30 if self.scales_singular_value else 10
        return Proposal(proposed_w, log_ratio - _compute_log_density(R, noise), cost)


def build_singular_value_kernels(model: Potential) -> list[Kernel]:
    """Return kernels for every two matrix parameters whose shapes can be multiplied."""
    shapes = {name: p.shape for name, p in model.prior.parameters.items() if len(p.shape) == 2}
    pairs = [(B, A) for B, A in permutations(shapes, 2) if shapes[B][1] == shapes[A][0]]
    return [SingularValueScaling(*p, is_transposed=flag) for p in pairs for flag in (False, True)]


def _scale_singular_value(
    B: Array, true_product: Array, t: float, rng: np.random.Generator
) -> Array:
    """Update B, of shape (N, H, particles), in place, and return the log Jacobian."""
    complement = np.linalg.svd(true_product)[0][:, np.linalg.matrix_rank(true_product) :]
    part = np.einsum("no,nhp->poh", complement, B)
    count, N, H = part.shape
    if N == 0:
        return np.zeros(count)
    left, sigma, right = np.linalg.svd(part, full_matrices=False)
    index, selected = np.arange(count), (min(N, H) * rng.random(count) ** 2).astype(int)
    z = rng.standard_normal((count, 1)) * (1 + np.log1p(t) / 6)

    old_sigma = sigma[index, selected, None]
    change = np.expm1(z) * old_sigma * left[index, :, selected] @ complement.T
    B += change.T[:, None] * right[index, selected].T
    gap_ratios = ((old_sigma * np.exp(z)) ** 2 - sigma**2) / (old_sigma**2 - sigma**2)
    gap_ratios[index, selected] = 1
    # A change in the order of the singular values has no reverse move, so it is rejected.
    return np.log(np.maximum(gap_ratios, 0)).sum(axis=1) + (abs(N - H) + 1) * z[:, 0]


def _fit_conditional(given: Array, response: Array, t: float) -> tuple[Array, Array]:
    """Return R, and R times the mean, of X under exp(−(t·|givenᵀX − response|² + |X|²)/2)."""
    H, _, count = given.shape
    identity = np.broadcast_to(np.eye(H)[..., None], (H, H, count))
    Q, R = factorize_qr(np.concatenate([np.sqrt(t) * given, identity], axis=1))
    padded = np.concatenate([np.sqrt(t) * response, np.zeros((H, *response.shape[1:]))])
    return R, project_onto_columns(Q, padded)


def _compute_log_density(R: Array, whitened: Array) -> Array:
    """Return it for X, whose columns are independent and share R."""
    squared_norm = np.einsum("ikn,ikn->n", whitened, whitened)
    return whitened.shape[1] * compute_log_determinant(R) - squared_norm / 2
