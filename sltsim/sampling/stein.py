"""E[K] with zero-variance control variates (Mira, Solgi and Imparato 2013).

For a vector field V whose normal component vanishes on the boundary, Stein's identity says that
div V + V·∇log φ − t·V·∇K has mean zero under φ·exp(−tK). Near a singularity K is nearly homogeneous
under some affine field, so a regression on those fields removes almost all the variance of t·K.
"""

from collections.abc import Sequence

import numpy as np

from sltsim.models.interfaces import DifferentiablePotential
from sltsim.models.measures.prior import Prior
from sltsim.numerics import Array
from sltsim.sampling.particles import Particles

# A flatter boundary factor suits particles that are spread along the zero set.
_BOUNDARY_POWER, _FLAT_BOUNDARY_POWER = 4, 32
_VARIANCE_DECAY = 0.8  # per stage
_MAX_FULL_COORDINATE_COUNT = 6  # a larger model has only diagonal fields, to avoid overfitting


class SteinEstimator:
    """Estimates E[K] at each stage of a batch of runs.

    A field that crosses the zero set has a heavy-tailed covariate, which can add more variance than
    it removes. So one of several sets of fields is selected, by its variance at the earlier stages.
    The current stage would favor a set whose rare large values are missing, which biases the mean.
    """

    def __init__(self, model: DifferentiablePotential) -> None:
        self.model, self.variances = model, np.zeros(1)

    def estimate_mean_energy(self, particle_sets: Sequence[Particles], t: float) -> Array:
        values = np.array([self._adjust_energy(particles, t) for particles in particle_sets])
        means = values[:, self.variances.argmin()].mean(axis=1) / t
        self.variances = _VARIANCE_DECAY * self.variances + values.var(axis=2).mean(axis=0)
        return means

    def _adjust_energy(self, particles: Particles, t: float) -> list[Array]:
        energy, sets = t * particles.energy, _list_covariate_sets(self.model, particles.w, t)
        return [energy, *(_subtract_regression(energy, np.vstack(rows).T) for rows in sets)]


def _subtract_regression(energy: Array, covariates: Array) -> Array:
    """Each half of the particles uses the coefficients of the other half."""
    covariates = covariates / (np.abs(covariates).max(axis=0) + 1e-300)
    design = np.column_stack([np.ones(len(energy)), covariates])
    # Copies of one ancestor are adjacent, so contiguous halves are nearly independent.
    halves = np.split(np.arange(len(energy)), 2)
    adjusted = energy.copy()
    for fitted, held_out in (halves, halves[::-1]):
        coefficients = np.linalg.lstsq(design[fitted], energy[fitted], rcond=1e-14)[0]
        adjusted[held_out] -= covariates[held_out] @ coefficients[1:]
    return adjusted


def _list_covariate_sets(model: DifferentiablePotential, w: Array, t: float) -> list[list[Array]]:
    """Return Stein's operator on sets of affine fields, each multiplied by a boundary factor."""
    prior = model.prior
    is_covered = (model.optimal_w >= prior.low) & (model.optimal_w <= prior.high)
    center = np.where(is_covered, model.optimal_w, prior.mean)  # of a box about another zero
    offsets, is_interior = w - center, (center > prior.low) & (center < prior.high)
    score = prior.compute_log_density_gradient(w) - t * model.compute_gradient(w)
    B, B_score = _compute_boundary_factor(prior, center, offsets, _BOUNDARY_POWER)
    scalings = B * (1 + offsets * (score + B_score))  # (wᵢ − cᵢ)·eᵢ
    translations = B * is_interior * (score + B_score)  # eᵢ
    dilation = scalings.sum(axis=0, keepdims=True)
    covariate_sets = [[dilation], [scalings]]
    shifts = range(1, len(w) if len(w) <= _MAX_FULL_COORDINATE_COUNT else 0)
    shears = [np.roll(offsets, shift, axis=0) * translations for shift in shifts]  # (wⱼ − cⱼ)·eᵢ
    covariate_sets += [[scalings, *shears], [scalings, *shears, translations]]

    planes = model.hyperplanes[~model.hyperplanes[:, :-1][:, ~is_interior[:, 0]].any(axis=1)]
    normals, distances = planes[:, :-1], planes[:, :-1] @ w + planes[:, -1:]
    flat_B, flat_score = _compute_boundary_factor(prior, center, offsets, _FLAT_BOUNDARY_POWER)
    contractions = [  # toward each hyperplane
        factor * (1 + distances * (normals @ (score + factor_score)))
        for factor, factor_score in ((B, B_score), (flat_B, flat_score))
    ]
    return [*covariate_sets, [dilation, *contractions], contractions[1:]]


def _compute_boundary_factor(
    prior: Prior, center: Array, offsets: Array, power: int
) -> tuple[Array, Array]:
    """Return a factor B that vanishes at the prior's bounds, and ∇log B.

    All fields share B, so a combination that is tangent to the zero set stays so. If the zero c
    lies on a bound of coordinate i, then wᵢ − cᵢ takes the role of B at that bound.
    """
    B, log_gradient = np.ones(offsets.shape[1]), np.zeros_like(offsets)
    for bounds in (prior.low, prior.high):
        widths = np.where(bounds == center, np.inf, bounds - center)
        u = np.maximum(offsets / widths, 0) + 1e-5  # powers of a smaller u would underflow slowly
        powers = (u / (1 + 1e-5)) ** power
        factors = np.maximum(1 - powers, 1e-16)
        B *= factors.prod(axis=0)
        log_gradient -= (offsets / widths > 0) * power * powers / u / widths / factors
    return B, log_gradient
