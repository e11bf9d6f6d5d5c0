"""Mixtures of an exponential family, with Dirichlet weights and a conjugate prior.

A component at location center + b has density h(x)·exp(x·η(b) − A(b)), where h is the component
at the center. Locations are stored as the offsets b, so for a truth of one component
p/q − 1 = Σ aₖ·expm1(x·ηₖ − Aₖ) has no cancellation.
"""

from abc import abstractmethod
from functools import partial
from typing import NamedTuple

import numpy as np

from sltsim.models.divergence import (
    compute_divergence_from_excess,
    compute_divergence_from_log_ratio,
)
from sltsim.models.interfaces import StatisticalModel
from sltsim.models.measures.distributions import Distribution
from sltsim.models.measures.prior import Parameter, Prior, build_dirichlet_parameter
from sltsim.models.mixtures.em import maximize_likelihood
from sltsim.models.optimum import MISSPECIFIED_LARGEST_N
from sltsim.models.structure import MixtureComponents
from sltsim.numerics import Array
from sltsim.numerics.quadrature import QuadratureRule, build_rule
from sltsim.numerics.stable import clip_below

_MIN_LOG_TERM = -80
_CHECK_SAMPLE_SIZE = 2048
_MIN_EXCESS = 1e-15 - 1


class Components(NamedTuple):
    """Weights of shape (components, ...) and offsets of shape (components, dimensions, ...)."""

    weights: Array
    offsets: Array


class Mixture(StatisticalModel):
    """A subclass defines the family. Its sufficient statistics are counts and sums of x."""

    center: Array

    def __init__(
        self,
        component_count: int,
        alpha: float,
        offset_distribution: Distribution,
        optimum: Components,
        quadrature: QuadratureRule,
        *,
        is_realizable: bool,
    ) -> None:
        self.component_count, self.alpha = component_count, alpha
        self.quadrature, self.is_realizable = quadrature, is_realizable
        self.optimum = Components(optimum.weights[:, None], optimum.offsets[..., None])
        true_count = len(optimum.weights)
        self.has_one_true_component = (
            is_realizable and true_count == 1 and not optimum.offsets.any()
        )
        self.largest_n = 1e30 if self.has_one_true_component else 1e24
        if not is_realizable:
            self.largest_n = MISSPECIFIED_LARGEST_N
        elif component_count > 1:
            self.structure = MixtureComponents(not self.has_one_true_component)
        weights = np.append(optimum.weights, np.zeros(component_count - true_count))
        offsets = optimum.offsets[np.arange(component_count) % true_count]
        self.prior = Prior(
            {
                "weights": build_dirichlet_parameter(np.full(component_count, alpha)),
                "offsets": Parameter(offset_distribution, offsets.shape),
            }
        )
        self.optimal_w = self.prior.pack_values({"weights": weights, "offsets": offsets})

    @abstractmethod
    def compute_natural_parameters(self, offsets: Array) -> tuple[Array, Array]:
        """Return η, shaped as `offsets`, and A, without their axis of dimensions."""

    @abstractmethod
    def compute_log_base_density(self, x: Array) -> Array:
        """Return log h."""

    @abstractmethod
    def compute_expected_natural_parameters(
        self, counts: Array, sums: Array
    ) -> tuple[Array, Array]:
        """Return E[η] and E[A] under each location's posterior, given its statistics."""

    @abstractmethod
    def compute_log_evidence(self, counts: Array, sums: Array) -> Array:
        """Return log ∫ φ(b)·exp(sums·η − counts·A) db for each component."""

    @abstractmethod
    def compute_mean_offsets(self, counts: Array, sums: Array) -> Array:
        """Return the posterior mean of each b."""

    @abstractmethod
    def draw_offsets(self, counts: Array, sums: Array, rng: np.random.Generator) -> Array:
        """Return one posterior draw of each b."""

    def compute_statistic(self, x: Array) -> Array:
        """Return the sufficient statistic: x, or a shifted copy with less cancellation."""
        return x

    def compute_exponents(self, x: Array, offsets: Array) -> Array:
        """Return x·η − A, of shape (components, points, particles)."""
        eta, A = self.compute_natural_parameters(offsets)
        design = np.column_stack([self.compute_statistic(x), -np.ones(len(x))])
        return design @ np.concatenate([eta, A[:, None]], axis=1)

    def compute_log_ratio_to_base(
        self, x: Array, components: Components, dtype: type = float
    ) -> Array:
        """Return log p − log h, of shape (points, particles)."""
        terms = self.compute_exponents(x, components.offsets)
        terms += np.log(np.maximum(components.weights, 1e-300))[:, None]
        maximum = terms.max(axis=0)
        terms = np.subtract(terms, maximum, out=terms).astype(dtype, copy=False)
        return maximum + np.log(np.exp(clip_below(terms, _MIN_LOG_TERM), out=terms).sum(axis=0))

    def set_check_rule(self, rule: QuadratureRule | None) -> None:
        """Use random observations if `rule` is None, in a dimension too high for a finer grid."""
        if rule is None:
            sample = self.draw_observations(np.random.default_rng(0), _CHECK_SAMPLE_SIZE)
            rule = build_rule(sample, np.ones(len(sample)))
        self.check_rules = self.quadrature, rule

    def fit_components(self, component_count: int, x: Array, counts: Array) -> Components:
        """Return the maximum likelihood estimate."""
        compute_exponents = partial(self.compute_exponents, x)
        return Components(
            *maximize_likelihood(compute_exponents, component_count, x, counts, self.center)
        )

    def maximize_log_likelihood_ratio(self, x: Array, counts: Array) -> float:
        """Return the maximum log-likelihood minus the truth's log-likelihood."""
        weights, offsets = self.fit_components(self.component_count, x, counts)
        fit = Components(weights[:, None], offsets[..., None])
        return -float(counts @ self.compute_component_log_ratio(fit, x)[:, 0])

    def unpack_components(self, w: Array) -> Components:
        return Components(*self.prior.unpack_values(w).values())

    def compute_log_ratio(self, w: Array, x: Array) -> Array:
        if self.has_one_true_component and x is self.quadrature.nodes:
            return -np.log1p(self._compute_excess(w))
        return self.compute_component_log_ratio(self.unpack_components(w), x)

    def approximate_log_ratio(self, w: Array, x: Array) -> Array:
        return self.compute_component_log_ratio(self.unpack_components(w), x, np.float32)

    def compute_component_log_ratio(
        self, components: Components, x: Array, dtype: type = float
    ) -> Array:
        """Return f for unpacked components."""
        optimum = self.compute_log_ratio_to_base(x, self.optimum)
        return optimum - self.compute_log_ratio_to_base(x, components, dtype)

    def compute_divergence(self, w: Array) -> tuple[Array, Array]:
        if self.has_one_true_component:
            return compute_divergence_from_excess(self._compute_excess(w), self.quadrature.weights)
        return self.compute_divergence_and_log_ratio(w)[:2]

    def compute_divergence_and_log_ratio(self, w: Array) -> tuple[Array, Array, Array]:
        nodes, q = self.quadrature
        if not self.has_one_true_component:
            f = self.compute_log_ratio(w, nodes)
            return compute_divergence_from_log_ratio(f, q, is_realizable=self.is_realizable)
        excess = self._compute_excess(w)
        f = -np.log1p(excess)
        return *compute_divergence_from_excess(excess, q, f), f

    def integrate_divergence(self, w: Array, rule: QuadratureRule) -> Array:
        if not self.has_one_true_component:
            return super().integrate_divergence(w, rule)
        excess = self._compute_excess_at(rule.nodes, *self.unpack_components(w))
        return compute_divergence_from_excess(clip_below(excess, _MIN_EXCESS), rule.weights)[0]

    def compute_optimal_log_density(self, x: Array) -> Array:
        log_base = self.compute_log_base_density(x)
        return log_base + self.compute_log_ratio_to_base(x, self.optimum)[:, 0]

    def compute_excess_at_nodes(self, weights: Array, offsets: Array) -> Array:
        """Return p/q − 1, for a truth of one component."""
        return self._compute_excess_at(self.quadrature.nodes, weights, offsets)

    def _compute_excess_at(self, x: Array, weights: Array, offsets: Array) -> Array:
        terms = self.compute_exponents(x, offsets)
        return np.einsum("kjn,kn->jn", np.expm1(terms, out=terms), weights)

    def _compute_excess(self, w: Array) -> Array:
        return clip_below(self.compute_excess_at_nodes(*self.unpack_components(w)), _MIN_EXCESS)
