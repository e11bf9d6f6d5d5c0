"""A model's K, r and f as a JAX function of one particle: traced, or by finite differences."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sltsim.models.derivatives.traced_array import TracedArray, unwrap_arrays
from sltsim.models.interfaces import Potential
from sltsim.models.measures.prior import Prior
from sltsim.numerics import Array

_RELATIVE_STEP = 1e-5

type ModelFunction = Callable[[Any], tuple[Any, ...]]


class JaxPotential(NamedTuple):
    """`evaluate` maps w of shape (coordinates,) to K, r and, if it was requested, f.

    r is None if K is given without residuals.
    """

    evaluate: ModelFunction
    is_traced: bool


@lru_cache(maxsize=8)
def build_jax_potential(model: Potential, *, includes_log_ratio: bool = False) -> JaxPotential:
    """Trace the model if that reproduces its values at test points."""
    if model.has_residuals:
        name = "compute_divergence_and_log_ratio" if includes_log_ratio else "compute_divergence"
        return _convert_to_jax(getattr(model, name), model.prior)
    evaluate, is_traced = _convert_to_jax(lambda w: model.compute_divergence(w)[:1], model.prior)
    return JaxPotential(lambda w: (*evaluate(w), None), is_traced)


def _convert_to_jax(evaluate_batch: ModelFunction, prior: Prior) -> JaxPotential:
    def evaluate_traced(w: jax.Array) -> tuple[Any, ...]:
        outputs = unwrap_arrays(evaluate_batch(TracedArray(w[:, None])))
        return tuple(output[..., 0] for output in outputs)

    test_w = prior.draw_test_points(4)
    with jax.enable_x64(), np.errstate(all="ignore"):
        expected = evaluate_batch(test_w)
        if _matches_outputs(evaluate_traced, test_w, expected):
            return JaxPotential(evaluate_traced, is_traced=True)
    shapes = [output.shape[:-1] for output in expected]
    step = _RELATIVE_STEP * prior.scale[:, 0]
    return JaxPotential(_differentiate_numerically(evaluate_batch, shapes, step), is_traced=False)


def _matches_outputs(evaluate: ModelFunction, w: Array, expected: tuple[Array, ...]) -> bool:
    try:
        jax.eval_shape(jax.jacrev(evaluate), w[:, 0])
        with jax.default_device(jax.devices("cpu")[0]):
            actual = jax.jit(jax.vmap(evaluate, 1, -1))(w)
    except Exception:  # a user's function can raise anything on a traced array
        return False
    return all(
        a.shape == b.shape and np.allclose(a, b, rtol=1e-6, atol=1e-9 * np.abs(b).max())
        for a, b in zip(actual, expected, strict=True)
    )


def _differentiate_numerically(
    evaluate_batch: ModelFunction, shapes: list[tuple[int, ...]], step: Array
) -> ModelFunction:
    """Call NumPy from JAX, with central differences as the derivative."""

    def compute_values(w: Array) -> list[Array]:
        w = np.asarray(w)
        with np.errstate(all="ignore"):
            outputs = evaluate_batch(w.reshape(-1, len(step)).T)
        pairs = zip(outputs, shapes, strict=True)
        return [np.asarray(v, float).T.reshape(w.shape[:-1] + shape) for v, shape in pairs]

    def compute_jacobians(w: Array) -> list[Array]:
        w, offsets = np.asarray(w), np.diag(step)
        pairs = zip(*(compute_values(w[..., None, :] + s * offsets) for s in (1, -1)), strict=True)
        with np.errstate(all="ignore"):
            return [np.moveaxis(a - b, w.ndim - 1, -1) / (2 * step) for a, b in pairs]

    def call_numpy(
        function: Callable[[Array], Any], trailing_shape: tuple[int, ...], w: Any
    ) -> Any:
        # A callback runs in a thread where JAX would round float64 arrays to single precision, so
        # both directions pass their bits as integers.
        def call_on_bits(bits: Any) -> list[Array]:
            results = function(np.ascontiguousarray(bits).view(float)[..., 0])
            return [np.ascontiguousarray(result[..., None]).view(np.uint32) for result in results]

        types = [jax.ShapeDtypeStruct((*s, *trailing_shape, 2), np.uint32) for s in shapes]
        bits = jax.lax.bitcast_convert_type(w, np.uint32)
        results = jax.pure_callback(call_on_bits, types, bits, vmap_method="expand_dims")
        return tuple(jax.lax.bitcast_convert_type(result, np.float64) for result in results)

    @jax.custom_jvp
    def evaluate(w: jax.Array) -> tuple[Any, ...]:
        return call_numpy(compute_values, (), w)

    @jax.custom_jvp
    def differentiate(w: jax.Array) -> tuple[Any, ...]:
        return call_numpy(compute_jacobians, step.shape, w)

    @evaluate.defjvp
    def push_forward(primals: Any, tangents: Any) -> tuple[Any, Any]:
        jacobians = differentiate(*primals)
        return evaluate(*primals), tuple(jacobian @ tangents[0] for jacobian in jacobians)

    @differentiate.defjvp
    def push_forward_jacobians(primals: Any, tangents: Any) -> tuple[Any, Any]:
        """Only a K without residuals needs this. It is not linear, so it is forward-mode only."""
        (w,), (tangent,) = primals, tangents
        length = jnp.linalg.norm(tangent / step) + 1e-300
        pairs = zip(*(differentiate(w + s * tangent / length) for s in (1, -1)), strict=True)
        return differentiate(w), tuple((a - b) * length / 2 for a, b in pairs)

    return evaluate
