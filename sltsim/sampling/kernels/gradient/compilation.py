"""Compiled trajectories of one model, run in chunks of a fixed size on the current device."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sltsim.models.derivatives.jax_potential import build_jax_potential
from sltsim.models.interfaces import Potential
from sltsim.numerics import Array
from sltsim.sampling.kernels.gradient.trajectory import TrajectoryInput, simulate_trajectory
from sltsim.sampling.kernels.gradient.unconstrained import ForwardMap, UnconstrainedMap

# Jacobian entries in a chunk. On a CPU they should fit the cache.
_CPU_CHUNK_VALUE_COUNT, _GPU_CHUNK_VALUE_COUNT = 200_000, 200_000_000
_MAX_CPU_CHUNK_SIZE = 64


class TrajectoryOutput(NamedTuple):
    z: Array
    kinetic_energy_change: Array
    control_variate: Array  # without the prior's term
    vector_field: Array


class CompiledTrajectories:
    def __init__(self, model: Potential, *, is_tilted: bool) -> None:
        self.coordinates = UnconstrainedMap(model.prior)
        self.residual_count = model.residual_count
        self._run_chunk = _compile_chunk(model.widest_model, is_tilted=is_tilted)

    def __call__(self, start: TrajectoryInput, t: float) -> TrajectoryOutput:
        count, d = start.z.shape
        value_count = min(d, self.residual_count) * (d + self.residual_count)
        (device,) = jnp.zeros(0).devices()
        if device.platform == "cpu":  # one size for all batches, so one compilation
            max_size = min(_CPU_CHUNK_VALUE_COUNT / value_count, _MAX_CPU_CHUNK_SIZE)
        else:
            max_size = min(_GPU_CHUNK_VALUE_COUNT / value_count, 2 * count - 1)
        size = 2 ** int(np.log2(max(max_size, 1)))
        chunks = np.resize(np.arange(count), (-(-count // size), size))  # the last one wraps around
        with jax.enable_x64():
            shared = jax.device_put((self.coordinates.constrain, np.float64(t)))
            outputs = [
                self._run_chunk(TrajectoryInput(*(field[rows] for field in start)), *shared)
                for rows in chunks
            ]
        return TrajectoryOutput(*(np.concatenate(f)[:count] for f in zip(*outputs, strict=True)))


@lru_cache(maxsize=4)
def _compile_chunk(model: Potential, *, is_tilted: bool) -> Callable[..., Any]:
    """The prior enters through an argument, so that all boxes of one model share the code."""
    evaluate = build_jax_potential(model, includes_log_ratio=is_tilted).evaluate

    def run_row(start: TrajectoryInput, constrain: ForwardMap, t: Any) -> Any:
        def compute_energy(z: Any) -> tuple[Any, Any]:
            K, r, *f = evaluate(constrain(z, jnp, jax.scipy.special))
            return (K + start.tilt @ f[0] if f else K), r

        return simulate_trajectory(compute_energy, start, t)

    return jax.jit(jax.vmap(run_row, (0, None, None), axis_name="particles"))
