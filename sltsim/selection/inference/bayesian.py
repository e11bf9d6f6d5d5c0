"""The criteria of one model that need its posterior."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
lazy from arviz_stats.base import array_stats

from sltsim.estimators.criteria import compute_wbic_beta
from sltsim.numerics import Array
from sltsim.selection.families.base import Sample
from sltsim.selection.inference.compression import Compressions
from sltsim.selection.inference.importance import compute_dic_losses, draw_weighted_sample
from sltsim.selection.inference.kernels import PosteriorKernels
from sltsim.selection.inference.losses import (
    Losses,
    compute_standard_error,
    estimate_free_energy,
    estimate_losses,
)
from sltsim.selection.inference.optimization import Optima, maximize_lower_bound
from sltsim.selection.inference.tempering import RUN_COUNT, sample_posteriors

VARIATIONAL_CRITERIA = ("waic_vb", "dic_vb")
SAMPLED_CRITERIA = ("waic", "loo", "free_energy", "wbic")
_MAX_MODE_COUNT, _TEST_DRAW_COUNT = 4, 16
_IMPORTANCE_BATCH_COUNT = 32
_DRAW_COUNT = 512  # of each run, for the pointwise losses
_MIN_SMOOTHED_RATIO = 10


class _Draws(NamedTuple):
    coefficients: Array
    weights: Array


class Posterior:
    """The posterior of the model of `size`. Its methods add columns of the table to `row`."""

    def __init__(self, compressions: Compressions, size: int, effort: float, seed: int) -> None:
        self.compressions, self.family = compressions, compressions.family
        self.size, self.effort = size, effort
        self.rngs = np.random.default_rng([seed, size]).spawn(3)
        self.row: dict[str, float] = {}
        self.importance_draws: _Draws | None = None
        self.smc_draws: _Draws | None = None

    def draw_samples(
        self,
        likelihood_fit: Optima,
        names: Collection[str],
        report_progress: Callable[[float], None],
    ) -> None:
        """Run the methods that `names` need. `report_progress` receives the fraction done."""
        family, (rng, importance_rng, smc_rng) = self.family, self.rngs
        for sample in self.compressions:
            optima = maximize_lower_bound(rng, family, sample, self.size, likelihood_fit)
            self.variational_fit = fit = optima.statistics[:1]
            test_draws = family.draw_moments(rng, fit.repeat(_TEST_DRAW_COUNT, axis=0))
            if self.compressions.is_accurate(sample, test_draws):
                break
        self.row["vb_free_energy"] = -optima.objectives[0] - family.log_base
        if not set(names).isdisjoint(VARIATIONAL_CRITERIA):
            coefficients, weights, pareto_k = draw_weighted_sample(
                importance_rng, family, sample, fit, self.effort
            )
            self.importance_draws = _Draws(coefficients[weights > 0], weights[weights > 0])
            self.row |= {"ess": 1 / (weights @ weights), "pareto_k": pareto_k}
        if not set(names).isdisjoint(SAMPLED_CRITERIA):
            modes = optima.statistics[:_MAX_MODE_COUNT]
            self._run_smc(PosteriorKernels(smc_rng, self.compressions, modes), report_progress)

    def estimate_predictive_losses(self, sample: Sample) -> dict[str, Array]:
        """Return each predictive criterion's loss at each point of `sample`."""
        family, pointwise = self.family, {}
        if self.importance_draws:
            losses = self._estimate_losses(
                sample, self.importance_draws, _IMPORTANCE_BATCH_COUNT, math.inf
            )
            pointwise["waic_vb"] = losses.pointwise["WAIC"]
            pointwise["dic_vb"] = compute_dic_losses(family, sample, self.variational_fit)
            self.row["waic_vb_mc_se"] = losses.mc_se["WAIC"]
        if self.smc_draws:
            losses = self._estimate_losses(sample, self.smc_draws, RUN_COUNT, _MIN_SMOOTHED_RATIO)
            for name in ("waic", "loo"):
                pointwise[name] = losses.pointwise[name.upper()]
                self.row[f"{name}_mc_se"] = losses.mc_se[name.upper()]
            pareto_k = losses.pareto_k[sample.counts > 0]
            self.row["loo_pareto_k"] = float(np.fmax.reduce(pareto_k, initial=0))
        for name, values in pointwise.items():
            self.row[name] = float(sample.counts @ values - family.log_base) / family.sample.n
        return pointwise

    def _run_smc(self, kernels: PosteriorKernels, report_progress: Callable[[float], None]) -> None:
        family, n = self.family, self.family.sample.n
        betas = 1.0, compute_wbic_beta(n)

        def report_beta(beta: float) -> None:
            report_progress(math.log1p(beta * n) / math.log1p(max(betas) * n))

        results = sample_posteriors(kernels, betas, self.effort, report_beta)
        posterior, tempered = (results[beta] for beta in betas)
        free_energy, free_energy_error = estimate_free_energy(posterior.log_Z)
        self.row |= {
            "free_energy": free_energy - family.log_base,
            "free_energy_mc_se": free_energy_error,
            "wbic": -tempered.loglik.mean() - family.log_base,
            "wbic_mc_se": compute_standard_error(tempered.loglik.mean(axis=1)),
            "r_hat": max(float(array_stats.rhat(draws.loglik)) for draws in results.values()),
        }
        order = kernels.rng.permutation(posterior.loglik.shape[1])
        moments = np.concatenate(
            posterior.moments[:, order[: math.ceil(self.effort * _DRAW_COUNT)]]
        )
        weights = np.full(len(moments), 1 / len(moments))
        self.smc_draws = _Draws(family.compute_coefficients(moments), weights)

    def _estimate_losses(
        self, sample: Sample, draws: _Draws, batch_count: int, min_smoothed_ratio: float
    ) -> Losses:
        compute_loglik = self.family.bind_log_densities(draws.coefficients)
        return estimate_losses(
            compute_loglik,
            sample.features,
            sample.counts,
            draws.weights,
            batch_count,
            1,
            min_smoothed_ratio,
        )
