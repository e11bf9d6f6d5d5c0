"""The posterior of a user's own density on observed data, by the general SMC sampler."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sltsim.errors import InputError, ModelError
from sltsim.estimators.criteria import compute_wbic_beta
from sltsim.models.data_sets import ObservedData
from sltsim.models.definitions.density import Density
from sltsim.models.definitions.user_functions import (
    allow_in_place_updates,
    call_function,
    infer_output_shape,
)
from sltsim.models.interfaces import StatisticalModel
from sltsim.models.measures.user_priors import build_prior
from sltsim.numerics import Array
from sltsim.numerics.validation import convert_to_finite_array
from sltsim.sampling.energies import build_data_energy
from sltsim.sampling.smc.posterior_run import sample_posteriors
from sltsim.sampling.smc.tempering import scale_particle_count
from sltsim.selection.arguments import parse_positive_number, parse_seed
from sltsim.selection.inference.losses import estimate_free_energy, estimate_losses
from sltsim.selection.pointwise import FREE_ENERGY_SCALE, build_criteria_table, estimate_wbic_rows
from sltsim.selection.winners import MAX_FREE_ENERGY_ERROR

_RUN_COUNT, _PARTICLE_COUNT = 8, 512
_MIN_ESS = 50


class DensityFit(NamedTuple):
    """The result of `fit_density`."""

    criteria: pd.DataFrame
    draws: dict[str, Array]


class _ObservedDensity(StatisticalModel):
    """A model whose truth is unknown, so that f is −log p and there is no K."""

    def __init__(self, log_density: Any, prior: Mapping[str, Any] | None, x: Array) -> None:
        if isinstance(log_density, Density) == (prior is not None):
            raise ModelError("give either a Density, or a log density and its prior")
        if isinstance(log_density, Density):
            if log_density.is_ratio:
                raise ModelError("a Density with log_ratio cannot be fitted; give its log_density")
            self.prior, self.optimal_w = log_density.prior, log_density.prior.mean
            log_density = log_density.function
        else:
            self.prior, self.optimal_w = build_prior(prior or {}, None)
        self.function = allow_in_place_updates(log_density, self.prior, x[:2])
        infer_output_shape(self.function, "log_density", self, x, is_density=True)

    def compute_log_ratio(self, w: Array, x: Array) -> Array:
        return -call_function(self.function, self.prior, x, w)

    def _refuse_call(self, *arguments: Any, **options: Any) -> Any:
        raise TypeError("the true distribution of observed data is unknown")

    compute_divergence = compute_optimal_log_density = draw_observations = _refuse_call


def fit_density(
    model: Density | Callable[..., Any],
    data: Any,
    *,
    prior: Mapping[str, Any] | None = None,
    effort: float = 1.0,
    seed: Any = 0,
) -> DensityFit:
    """Sample a model's posterior on observed data, and compute its criteria and free energy.

    Parameters
    ----------
    model : Density or callable
        A `Density`, whose truth is ignored, or a normalized `log_density` as `Density` takes it.
    data : array of shape (n,) or (n, columns)
        The observations.
    prior : dict, optional
        With a `log_density`, a `scipy.stats` distribution for each parameter, of its shape.
    effort : float, default 1
        A multiplier on the number of draws and MCMC steps.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the sampler.

    Returns
    -------
    criteria : pandas.DataFrame
        The table of `sltsim.criteria`, with the further rows `WBIC`, `lambda` and `free_energy`.
    draws : dict of arrays of shape (runs, draws, ...)
        Each parameter's posterior draws.

    Examples
    --------
    >>> import sltsim
    >>> from scipy import stats
    >>> fit = sltsim.fit_density(
    ...     lambda x, p: stats.bernoulli.logpmf(x, p), [0, 1, 1, 1], prior={"p": stats.uniform()}
    ... )
    >>> round(float(fit.criteria.loc["free_energy", "value"]), 1)  # log 20
    3.0
    """
    effort, rng = parse_positive_number(effort, "effort"), np.random.default_rng(parse_seed(seed))
    x = convert_to_finite_array(data, "data")
    if x.ndim not in (1, 2) or (n := len(x)) < 2:
        raise InputError(f"data has shape {x.shape}, but must be (n,) or (n, columns), with n ≥ 2")
    x, wbic_beta = x.reshape(n, -1), compute_wbic_beta(n)
    density = _ObservedDensity(model, prior, x)
    runs = ObservedData.from_samples([x])[np.zeros(_RUN_COUNT, int)]
    particle_count = scale_particle_count(_PARTICLE_COUNT, effort)
    with np.errstate(all="ignore"):  # f is infinite where the data has density zero
        energy_function = build_data_energy(density, runs)
        states = sample_posteriors(rng, energy_function, [n, n * wbic_beta], particle_count, effort)

    w = states[n].particles.w
    weights = np.full(w.shape[1], 1 / w.shape[1])
    losses = estimate_losses(
        lambda rows: -density.compute_log_ratio(w, rows), x, np.ones(n), weights, _RUN_COUNT
    )
    total_loss = n * states[n * wbic_beta].particles.energy
    rows = estimate_wbic_rows(total_loss, weights, wbic_beta, n, _RUN_COUNT)
    value, mc_se = estimate_free_energy(states[n].log_Z)
    rows["free_energy"] = {"value": value, "mc_se": mc_se, "scale": FREE_ENERGY_SCALE}
    table = build_criteria_table(losses, rows)
    ess = min(state.ess.min() for state in states.values())
    if not (ess >= _MIN_ESS and mc_se <= MAX_FREE_ENERGY_ERROR):
        table["note"] = (
            f"unreliable: a run has an effective sample size of {ess:.0f}, and the free energy has "
            f"a Monte Carlo error of {mc_se:.2g}; raise effort"
        )
    draws = {
        name: np.moveaxis(values, -1, 0).reshape(_RUN_COUNT, particle_count, *values.shape[:-1])
        for name, values in density.prior.unpack_values(w).items()
    }
    return DensityFit(table, draws)
