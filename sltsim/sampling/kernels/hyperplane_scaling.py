"""Rescaling of the distances from hyperplanes on which a polynomial vanishes.

Where two of them cross, the particles range over log t e-folds of each distance. The other kernels
cross that range only if the hyperplanes are those of the coordinates.
"""

import numpy as np

from sltsim.models.interfaces import DifferentiablePotential
from sltsim.numerics import Array
from sltsim.sampling.kernels.base import MetropolisKernel, Proposal
from sltsim.sampling.target import TemperedTarget


class HyperplaneScaling(MetropolisKernel):
    """Moves toward one hyperplane and away from another, so that K stays about the same."""

    def __init__(self, model: DifferentiablePotential) -> None:
        self.planes, self.orders = model.hyperplanes, model.hyperplane_orders

    def draw_proposal(self, rng: np.random.Generator, w: Array, target: TemperedTarget) -> Proposal:
        basis: list[int] = []  # the distances from all but two of these stay fixed
        for index in map(int, rng.permutation(len(self.planes))):
            if np.linalg.matrix_rank(self.planes[[*basis, index], :-1]) > len(basis):
                basis.append(index)
        normals, count = self.planes[basis, :-1], w.shape[1]
        distances = normals @ w + self.planes[basis, -1:]
        ranks = rng.random(distances.shape).argsort(axis=0)
        z = rng.standard_normal(count) * (1 + np.log1p(target.t) / 2) * rng.random(count) ** 2
        log_factors = z * ((ranks == 0) * 1.0 - (ranks == 1)) / self.orders[basis, None]
        step = np.linalg.pinv(normals) @ (distances * np.expm1(log_factors))
        return Proposal(w + step, log_factors.sum(axis=0))
