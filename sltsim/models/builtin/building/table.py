"""A discrete model given by its table of probabilities."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from sltsim.models.builtin.building.truths import LARGEST_N
from sltsim.models.definitions.density import Density
from sltsim.models.definitions.parameter_functions import ParameterFunction
from sltsim.models.definitions.rules.true_distribution import TrueDistribution
from sltsim.models.divergence import compute_divergence_from_excess
from sltsim.models.measures.user_priors import build_prior
from sltsim.numerics import Array
from sltsim.numerics.quadrature import build_rule


class TableDensity(Density):
    """An observation is the index of a cell. K is computed from p/q − 1."""

    def __init__(
        self,
        compute_table: Callable[..., Array],
        prior: Mapping[str, Any],
        truth: Mapping[str, Any],
    ) -> None:
        measure, optimal_w = build_prior(prior, truth)
        self.table = ParameterFunction(compute_table, "table", measure, optimal_w)
        self.true_table = q = self.table(optimal_w).ravel()
        rule = build_rule(np.arange(len(q)), q)

        def compute_log_ratio(x: Array, /, **values: Array) -> Array:
            return np.log(compute_table(**values).reshape(-1, len(q)) / q).T[x[:, 0].astype(int)]

        support = TrueDistribution(
            rule,
            rule,
            lambda x: np.log(q[x[:, 0].astype(int)]),
            lambda rng, n: rng.choice(rule.nodes, n, p=rule.weights),
            None,
            is_discrete=True,
        )
        super().__init__(
            log_ratio=compute_log_ratio,
            support=support,
            prior=prior,
            truth=truth,
            largest_n=LARGEST_N,
        )

    def compute_residuals(self, w: Array) -> Array:
        return np.sqrt(self.true_table)[:, None] * self._compute_excess(w)

    def compute_divergence(self, w: Array) -> tuple[Array, Array]:
        return compute_divergence_from_excess(self._compute_excess(w), self.true_table)

    def compute_divergence_and_log_ratio(self, w: Array) -> tuple[Array, Array, Array]:
        excess = self._compute_excess(w)
        f = -np.log1p(excess)
        return *compute_divergence_from_excess(excess, self.true_table, f), f

    def _compute_excess(self, w: Array) -> Array:
        """Return p/q − 1, above −1 so that f is finite."""
        q = self.true_table[:, None]
        return np.maximum((self.table(w).reshape(w.shape[1], -1).T.copy() - q) / q, 2**-53 - 1)
