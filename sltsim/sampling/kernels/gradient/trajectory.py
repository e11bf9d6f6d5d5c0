"""One trajectory of proximal Gauss–Newton HMC, in JAX.

Given an anchor u ~ N(z, diag τ²), the potential is U(z) = t·E(z) − log φ(z) + Σ(z − u)²/(2τ²), and
the mass matrix M = D + t·J(u)ᵀJ(u), with D = 1 + 1/τ² and J the Jacobian of the residuals, does not
depend on z. With J̃ = √t·J·D^(−1/2), a velocity is stored as (v, −J̃v), whose squared norm is vᵀMv in
scaled coordinates. Multiplying by M⁻¹ is then an orthogonal projection onto those vectors, which is
accurate at condition numbers where M cannot be factorized.

The same factorization gives a control variate for t·E. For the vector field
V(z) = ½·M⁻¹·t·J(u)ᵀr(z), Stein's identity says that div V − V·∇U has mean zero, and V·∇U is nearly
t·E wherever the zero set of E is smooth on the scale τ.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.linalg import solve_triangular

from sltsim.sampling.kernels.gradient.hessian import build_hessian_residuals

type Energy = Callable[[Any], tuple[Any, Any]]  # from z to E and r, which may be None

LEAPFROG_STEP_COUNT = 4
_SHIFT = 1e-15  # relative to the trace; it keeps a Cholesky factorization from failing
_MAX_ONE_PASS_CONDITION = 1e11


class TrajectoryInput(NamedTuple):
    """Every field has one row per particle. Random numbers come from NumPy, as in every kernel."""

    z: Any
    anchor: Any
    tau: Any
    prior_gradient: Any  # at the anchor, where it is linearized with unit curvature
    momentum: Any  # standard normal, of length coordinates + residuals
    probe: Any  # random signs, one for each residual
    step_size: Any
    tilt: Any


def simulate_trajectory(
    compute_energy: Energy, start: TrajectoryInput, t: Any
) -> tuple[Any, Any, Any, Any]:
    """Return the final z, the change in kinetic energy, the control variate and V, for one row."""
    d, scale = len(start.z), (1 + start.tau**-2) ** -0.5
    residual_count = len(start.probe)
    compute_residuals, jacobian = _linearize_residuals(compute_energy, start, scale, t)
    project = _build_projection(jacobian)
    padding = jnp.zeros(residual_count)

    def compute_force(z: Any) -> Any:
        offset = z - start.anchor
        gradient = t * jax.grad(lambda z: compute_energy(z)[0])(z) + offset / start.tau**2
        return gradient + start.prior_gradient + offset

    def apply_leapfrog(index: Any, state: Any) -> Any:
        """Kick, and drift except after the last kick. Each loop body compiles only once."""
        z, velocity, first_force = state
        force = compute_force(z)
        kick = jnp.where((index == 0) | (index == LEAPFROG_STEP_COUNT), 0.5, 1) * start.step_size
        # The second projection removes the rounding error that a large force leaves in the first.
        velocity = project(velocity - kick * project(jnp.concatenate([scale * force, padding])))
        z = z + (index < LEAPFROG_STEP_COUNT) * start.step_size * scale * velocity[:d]
        return z, velocity, jnp.where(index == 0, force, first_force)

    velocity = project(start.momentum)
    initial = start.z, velocity, start.z
    z, final_velocity, force = jax.lax.fori_loop(
        0, LEAPFROG_STEP_COUNT + 1, apply_leapfrog, initial
    )
    kinetic_energy_change = (final_velocity @ final_velocity - velocity @ velocity) / 2

    # div V is the trace at the anchor, which is known, plus a small term estimated by the probe.
    def apply_pseudo_inverse(rows: Any) -> Any:
        return -project(project(jnp.concatenate([jnp.zeros(d), rows])))[:d]

    probe_direction = apply_pseudo_inverse(start.probe)
    r, change = jax.jvp(compute_residuals, [start.z], [scale * probe_direction])
    correction = start.probe @ (jnp.sqrt(t) * change - jacobian @ probe_direction)
    field = scale * apply_pseudo_inverse(jnp.sqrt(t) * r) / 2
    force = force - start.prior_gradient - (start.z - start.anchor)
    control_variate = (project.effective_rank + correction) / 2 - field @ force
    return z, kinetic_energy_change, control_variate, field


def _linearize_residuals(
    compute_energy: Energy, start: TrajectoryInput, scale: Any, t: Any
) -> tuple[Callable[[Any], Any], Any]:
    """Return the function r and J̃ at the anchor."""
    if jax.eval_shape(compute_energy, start.z)[1] is None:
        return build_hessian_residuals(lambda z: compute_energy(z)[0], start.anchor, scale, t)

    def compute_residuals(z: Any) -> Any:
        return compute_energy(z)[1]

    differentiate = jax.jacrev if len(start.probe) < len(start.z) else jax.jacfwd
    return compute_residuals, differentiate(compute_residuals)(start.anchor) * (jnp.sqrt(t) * scale)


class _Projection(NamedTuple):
    """The orthogonal projection onto {(v, −J̃v)}, from a basis of it or of its complement."""

    basis: Any  # orthonormal rows
    is_complement: bool
    effective_rank: Any  # tr (I + J̃ᵀJ̃)⁻¹J̃ᵀJ̃

    def __call__(self, vector: Any) -> Any:
        image = (self.basis @ vector) @ self.basis
        return vector - image if self.is_complement else image


def _build_projection(jacobian: Any) -> _Projection:
    residual_count, d = jacobian.shape
    if residual_count < d:
        basis = _orthonormalize_rows(jnp.hstack([jacobian, jnp.eye(residual_count)]))
        return _Projection(basis, True, (basis[:, :d] ** 2).sum())
    basis = _orthonormalize_rows(jnp.hstack([jnp.eye(d), -jacobian.T]))
    return _Projection(basis, False, (basis[:, d:] ** 2).sum())


def _orthonormalize_rows(rows: Any) -> Any:
    """Shifted Cholesky QR, repeated while the rows are badly conditioned. It batches on a GPU."""
    identity = jnp.eye(len(rows))

    def apply_pass(state: Any) -> Any:
        rows, condition = state
        gram = rows @ rows.T
        shifted = gram + _SHIFT * jnp.trace(gram) * identity
        factor = jnp.linalg.cholesky(shifted, symmetrize_input=False)
        return solve_triangular(factor, rows, lower=True), condition * _SHIFT

    def needs_pass(state: Any) -> Any:
        return state[1] > _MAX_ONE_PASS_CONDITION * _SHIFT

    # A bound on the Gram matrix's condition number, which each pass multiplies by the shift.
    condition = jax.lax.pmax(jnp.nan_to_num((rows**2).sum(), posinf=0), "particles")
    return jax.lax.while_loop(needs_pass, apply_pass, (rows, jnp.clip(condition, 1, 1e40)))[0]
