"""Selection of the number of components or factors, by every criterion."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from sltsim.errors import InputError
from sltsim.selection.arguments import parse_positive_number, parse_seed
from sltsim.selection.families.base import Family
from sltsim.selection.fits import iterate_fits
from sltsim.selection.inference.bayesian import (
    SAMPLED_CRITERIA,
    VARIATIONAL_CRITERIA,
    Posterior,
)
from sltsim.selection.inference.compression import Compressions
from sltsim.selection.inference.losses import compute_standard_error
from sltsim.selection.inference.optimization import Optima
from sltsim.selection.observations import parse_observations, parse_sizes
from sltsim.selection.pointwise import FREE_ENERGY_SCALE, LOSS_SCALE
from sltsim.selection.winners import CRITERIA, EVIDENCE_CRITERIA, PREDICTIVE_CRITERIA, mark_winners
from sltsim.theory.sbic import compute_penalized_losses

SCALES = (
    {"max_loglik": "log-likelihood of the whole sample; higher is better"}
    | dict.fromkeys(PREDICTIVE_CRITERIA, LOSS_SCALE)
    | dict.fromkeys(EVIDENCE_CRITERIA, FREE_ENERGY_SCALE)
)
_DIAGNOSTIC_COLUMNS = {
    "waic_vb": ("ess", "pareto_k"),
    "waic": ("loo_pareto_k", "r_hat"),
    "loo": ("loo_pareto_k", "r_hat"),
    "free_energy": ("r_hat", "vb_free_energy"),
    "wbic": ("r_hat",),
    "sbic": ("count_per_parameter",),
}
_BAR_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


def select(
    data: Any,
    family: str,
    components: Any = 4,
    *,
    covariance: str | None = None,
    sigma: Any = None,
    trials: Any = None,
    counts: Any = None,
    criteria: Any = CRITERIA,
    alpha: float = 1.0,
    effort: float = 1.0,
    seed: Any = 0,
) -> pd.DataFrame:
    """Compare models with different numbers of components K on observed data.

    Parameters
    ----------
    data : array or pandas.DataFrame of shape (n,) or (n, columns)
        The observations. They are numbers, except for `latent_class`.
    family : {"gaussian", "poisson", "binomial", "latent_class", "factor_analysis"}
        The model. For factor analysis, K is the number of factors.
    components : int or iterable of int, default 4
        The values of K to compare. A single number K means 1…K, or 0…K factors.
    covariance : {"full", "diagonal", "tied", "spherical"}, default "full"
        The structure of the Gaussian components' covariances, which are learned.
    sigma : float or array of shape (columns,), optional
        A fixed standard deviation for every Gaussian component, in the units of `data`.
    trials : int, or array of shape (n,) or (n, columns)
        The number of trials, for `binomial`.
    counts : array of shape (n,), optional
        The number of times that each row was observed.
    criteria : str or iterable of str, default all eight
        The criteria to compute. `bic` and `sbic` need no sampler, and are much faster.
    alpha : float, default 1
        The concentration of the Dirichlet prior on the weights.
    effort : float, default 1
        A multiplier on the number of draws.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the samplers.

    Returns
    -------
    pandas.DataFrame
        One row of criteria for each K. `attrs["scale"]` describes each criterion's scale, and
        `attrs["notes"]` lists the reasons for doubt, which are also issued as a warning.

    Examples
    --------
    >>> import sltsim
    >>> counts = [0, 1, 2, 1] * 5 + [12, 9, 11, 14] * 5
    >>> table = sltsim.select(counts, "poisson", components=3, criteria=["bic", "sbic"])
    >>> table["best"].to_dict()
    {1: '', 2: 'sbic, bic', 3: ''}
    """
    model = parse_observations(
        data, family, counts, alpha, covariance=covariance, sigma=sigma, trials=trials
    ).family
    table, _ = compare_models(model, components, criteria, effort, seed)
    if table.attrs["notes"]:
        warnings.warn("\n".join(table.attrs["notes"]), stacklevel=2)
    return table


def compare_models(
    family: Family, components: Any, criteria: Any, effort: Any, seed: Any
) -> tuple[pd.DataFrame, dict[int, Optima]]:
    """Return the table of `select`, and the maximum likelihood fit of each size."""
    sizes, names = parse_sizes(components, family), _parse_criteria(criteria)
    effort, seed = parse_positive_number(effort, "effort"), parse_seed(seed)

    all_sizes = range(family.min_size, sizes[-1] + 1)  # sBIC needs every smaller model too
    compressions = Compressions(family)
    with _create_progress_bar(
        "EM", len(all_sizes), iterate_fits(compressions, sizes[-1])
    ) as results:
        fits = dict(zip(all_sizes, results, strict=True))
    loglik = np.concatenate([fit.objectives for fit in fits.values()]) + family.log_base
    bic, sbic = compute_penalized_losses(loglik, family.sample.n, all_sizes, family.compute_rlct)
    rows = [family.compute_diagnostics(fit.statistics) for fit in fits.values()]
    table = pd.DataFrame(rows, all_sizes).assign(max_loglik=loglik, sbic=sbic, bic=bic).loc[sizes]
    if not set(names).isdisjoint(VARIATIONAL_CRITERIA + SAMPLED_CRITERIA):
        requested_fits = {size: fits[size] for size in sizes}
        table = table.join(
            _estimate_bayesian_criteria(compressions, requested_fits, names, effort, seed)
        )

    errors = [f"{name}_{suffix}" for suffix in ("mc_se", "diff_se") for name in names]
    diagnostics = [column for name in names for column in _DIAGNOSTIC_COLUMNS.get(name, ())]
    columns = list(dict.fromkeys(["max_loglik", *names, *errors, *diagnostics]))
    table = table.filter(columns).rename_axis("K")
    table.attrs["scale"] = {name: scale for name, scale in SCALES.items() if name in table}
    mark_winners(table, family.max_size)
    return table, fits


def _estimate_bayesian_criteria(
    compressions: Compressions, fits: dict[int, Optima], names: list[str], effort: float, seed: int
) -> pd.DataFrame:
    posteriors = {size: Posterior(compressions, size, effort, seed) for size in fits}
    with _create_progress_bar("posteriors", sum(size + 1 for size in fits)) as bar:

        def report_progress(size: int, fraction: float) -> None:
            bar.update(sum(k + 1 for k in fits if k < size) + fraction * (size + 1) - bar.n)

        for size, posterior in posteriors.items():
            posterior.draw_samples(fits[size], names, partial(report_progress, size))
            report_progress(size, 1)

    sample = compressions.samples[-1]  # the finest that any model needed, so that losses are paired
    with _create_progress_bar("losses", len(fits), posteriors.items()) as items:
        losses = {size: posterior.estimate_predictive_losses(sample) for size, posterior in items}
    table = pd.DataFrame([posterior.row for posterior in posteriors.values()], list(fits))
    for name in table.columns.intersection(PREDICTIVE_CRITERIA):
        differences = (losses[size][name] - losses[table[name].idxmin()][name] for size in fits)
        table[f"{name}_diff_se"] = [compute_standard_error(d, sample.counts) for d in differences]
    return table


def _create_progress_bar(description: str, total: int, iterable: Any = None) -> tqdm:
    """Return a bar that appears after a second, and only on a terminal."""
    return tqdm(
        iterable, description, total, leave=False, disable=None, delay=1, bar_format=_BAR_FORMAT
    )


def _parse_criteria(criteria: Any) -> list[str]:
    is_list = np.iterable(criteria) and not isinstance(criteria, str)
    names = [str(name).lower() for name in (criteria if is_list else [criteria])]
    if not names or not set(names) <= set(CRITERIA):
        raise InputError(f"criteria is {criteria!r}, but must list some of {', '.join(CRITERIA)}")
    return [name for name in CRITERIA if name in names]
