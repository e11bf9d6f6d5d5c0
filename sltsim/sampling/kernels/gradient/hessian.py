"""Residuals for an energy E that has none, from the absolute value of its Hessian.

If E = |r|²/2, the Hessian is JᵀJ + Σ r·∇²r. At the anchor the second term would add a mass of
t^(3/4) along the zero set, where the proximal term has t^(1/2). So the Hessian is taken after
Newton steps from the anchor toward the zero set. It still depends on the anchor alone, so the
kernel stays exact.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

_NEWTON_STEP_COUNT = 5  # fewer leave heavy tails in the control variate, near singular points
_MIN_EIGENVALUE = 4.0  # relative to the proximal term; the leapfrog is stable without smaller ones


def build_hessian_residuals(
    compute_energy: Callable[[Any], Any], anchor: Any, scale: Any, t: Any
) -> tuple[Callable[[Any], Any], Any]:
    """Return a function r with Jᵀr = ∇E in the stiff directions, and J̃ = √t·J·diag(`scale`)."""

    def compute_gradient(z: Any) -> Any:
        return t * scale * jax.grad(compute_energy)(z)

    def apply_newton_step(_: Any, state: Any) -> Any:
        z = state[0]
        hessian, gradient = jax.jacfwd(lambda z: (compute_gradient(z),) * 2, has_aux=True)(z)
        values, vectors = jnp.linalg.eigh(jnp.nan_to_num(hessian * scale, posinf=0, neginf=0))
        values = jnp.abs(values)
        # The damping is as large as the second term, and bounds the step along the zero set.
        damping = 1 + jnp.linalg.norm(gradient) * (1 + t) ** -0.25
        return z - scale * (vectors @ (gradient @ vectors / (damping + values))), values, vectors

    initial = anchor, anchor, jnp.eye(len(anchor))
    _, values, vectors = jax.lax.fori_loop(0, _NEWTON_STEP_COUNT + 1, apply_newton_step, initial)
    roots = jnp.sqrt(jnp.maximum(values, _MIN_EIGENVALUE))[:, None]
    rows = jnp.where(values[:, None] > _MIN_EIGENVALUE, vectors.T, 0)
    return lambda z: (rows / roots) @ compute_gradient(z) / jnp.sqrt(t), roots * rows
