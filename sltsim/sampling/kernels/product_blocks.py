"""An independence proposal for the product u of each block of coordinates, and for its factors.

For k coordinates uniform on ±scale, the numbers −log|wᵢ/scale| are uniform on the simplex whose sum
is s = −log|u/scaleᵏ|. So the proposal's density in w is that of u divided by s^(k−1). One step
crosses every scale, for which a random walk needs (log t)² steps.
"""

import numpy as np

from sltsim.models.structure import ProductBlocks
from sltsim.numerics import Array
from sltsim.sampling.kernels.base import MetropolisKernel, Proposal
from sltsim.sampling.target import TemperedTarget

_SCALE_INFLATION = 1.1
_PRIOR_PRECISION = 3.0  # of a uniform on ±1


class ProductIndependence(MetropolisKernel):
    def __init__(self, structure: ProductBlocks) -> None:
        self.blocks, self.scale = structure
        self.fitted: tuple[TemperedTarget, Array, Array] | None = None

    def draw_proposal(self, rng: np.random.Generator, w: Array, target: TemperedTarget) -> Proposal:
        old_products = self._compute_products(w)
        z = target.draw_stratified_normals(rng, len(old_products))
        if target.has_small_sets:
            mean, R = self._fit_gaussian(target)
            new_products, old_z = mean + np.linalg.solve(R, z), R @ (old_products - mean)
        else:
            mean, scale = self._fit_gaussian(target)
            new_products, old_z = mean + scale * z, (old_products - mean) / scale
        log_ratio = (z**2 - old_z**2).sum(axis=0) / 2

        exponents = rng.standard_exponential(w.shape)
        signs = np.copysign(1, rng.random(w.shape) - 0.5)
        for block, old, new in zip(self.blocks, old_products, new_products, strict=True):
            old_sum, new_sum = -np.log(np.abs([old, new]))
            exponents[block] *= new_sum / exponents[block].sum(axis=0)
            signs[block.start] *= np.sign(new * signs[block].prod(axis=0))
            log_ratio += (len(w[block]) - 1) * np.log(np.abs(new_sum / old_sum))
        return Proposal(self.scale * signs * np.exp(-exponents), log_ratio)

    def _compute_products(self, w: Array) -> Array:
        return np.array([(w[block] / self.scale).prod(axis=0) for block in self.blocks])

    def _fit_gaussian(self, target: TemperedTarget) -> tuple[Array, Array]:
        """Return the products' mean, and their scale or, in small sets, their inverse scale R."""
        if self.fitted is None or self.fitted[0] is not target:
            products = self._compute_products(target.initial_w)
            if target.has_small_sets:
                self.fitted = target, *_fit_laplace(products, target)
            else:
                mean, deviation = target.compute_moments(products)
                self.fitted = target, mean, _SCALE_INFLATION * deviation
        return self.fitted[1:]


def _fit_laplace(products: Array, target: TemperedTarget) -> tuple[Array, Array]:
    """Regress the residuals on the products over the whole batch, and solve for each set."""
    r = target.model.compute_residuals(target.initial_w)
    A = np.linalg.lstsq(products.T, r.T)[0].T
    precision = target.t * A.T @ A + _PRIOR_PRECISION * np.eye(len(products))
    mean = np.zeros((len(products), 1))
    if target.residual_offset is not None:
        mean = -np.linalg.solve(precision, target.t * A.T @ target.residual_offset)
        mean = mean.repeat(target.particle_count, axis=1)
    return mean, np.linalg.cholesky(precision).T
