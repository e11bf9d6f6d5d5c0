"""One data set for plotting: its observations, or its posterior if there are two parameters."""

from typing import Any

import numpy as np

from sltsim.models.interfaces import StatisticalModel
from sltsim.numerics import Array
from sltsim.sampling.energies import EmpiricalEnergy

_GRID_SIZE = 60
_MAX_POINT_COUNT = 1000


def take_snapshot(model: StatisticalModel, x: Array, counts: Array, beta: float) -> dict[str, Any]:
    prior = model.prior
    if prior.coordinate_count != 2 or len(prior.parameters) != 2:
        return {"observations": x[counts > 0][:_MAX_POINT_COUNT].tolist()}
    # ±√3 standard deviations cover a uniform prior exactly.
    offsets = (np.arange(_GRID_SIZE) + 0.5) * 2 / _GRID_SIZE - 1
    axes = prior.mean + prior.scale * np.sqrt(3) * offsets
    w = np.reshape(np.meshgrid(*axes, indexing="ij"), (2, -1))
    is_inside = np.isfinite(prior.compute_log_density(w))
    energy = EmpiricalEnergy(model, x[None], counts[None]).compute_energy(w[:, is_inside])[0]
    log_density = prior.compute_log_density(w[:, is_inside]) - beta * energy
    density = np.zeros(len(is_inside))
    density[is_inside] = np.exp(log_density - log_density.max())
    origins = np.array([[model.origins.get(name, 0)] for name in prior.parameters])
    return {
        "posterior": density.reshape(_GRID_SIZE, _GRID_SIZE).round(4).tolist(),
        "axes": dict(zip(prior.parameters, (axes + origins).tolist(), strict=True)),
        "truth": (model.optimal_w + origins).ravel().tolist(),
    }
