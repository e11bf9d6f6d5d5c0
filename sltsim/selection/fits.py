"""Maximum likelihood fits: their parameters, and each row's component probabilities."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sltsim.errors import InputError
from sltsim.selection.families.mixture import Mixture
from sltsim.selection.inference.compression import Compressions
from sltsim.selection.inference.optimization import Optima, maximize_likelihood
from sltsim.selection.observations import Observations, parse_observations, parse_sizes


class ComponentFit(NamedTuple):
    """The result of `fit_components`."""

    max_loglik: float
    parameters: pd.DataFrame
    probabilities: pd.DataFrame


def fit_components(
    data: Any,
    family: str,
    K: int,
    *,
    covariance: str | None = None,
    sigma: Any = None,
    trials: Any = None,
    counts: Any = None,
) -> ComponentFit:
    """Return the maximum likelihood fit behind row `K` of `select`.

    Parameters
    ----------
    data, family, covariance, sigma, trials, counts
        As in `select`.
    K : int
        The number of components, or of factors.

    Returns
    -------
    max_loglik : float
        The log-likelihood.
    parameters : pandas.DataFrame
        The columns `component`, `parameter`, `column` and `value`, in the units of `data`.
        Components are numbered from 1, by decreasing weight.
    probabilities : pandas.DataFrame of shape (n, K)
        Each row's probability of each component. It has no columns for factor analysis.

    Examples
    --------
    >>> import sltsim
    >>> fit = sltsim.fit_components([1, 2, 3, 50], "poisson", 2)
    >>> fit.parameters["value"].round(2).tolist()
    [0.75, 2.0, 0.25, 50.0]
    """
    observations = parse_observations(
        data, family, counts, covariance=covariance, sigma=sigma, trials=trials
    )
    if np.ndim(K):
        raise InputError(f"K is {K}, but must be one integer")
    (size,) = parse_sizes([K], observations.family)
    *_, fit = iterate_fits(Compressions(observations.family), size)
    return describe_fit(observations, fit)


def iterate_fits(compressions: Compressions, max_size: int) -> Iterator[Optima]:
    """Yield the maximum likelihood fit of each size, from the family's smallest."""
    family, search_sample, fit = compressions.family, compressions.build_search_sample(), None
    for size in range(family.min_size, max_size + 1):
        yield (fit := maximize_likelihood(family, search_sample, size, fit))


def describe_fit(observations: Observations, fit: Optima) -> ComponentFit:
    family, names, row_labels, point_indices = observations
    statistics = fit.statistics[:, np.argsort(-fit.statistics[0, :, 0], kind="stable")]
    rows = family.list_parameters(statistics, names)
    parameters = pd.DataFrame(rows, columns=["component", "parameter", "column", "value"])
    probabilities = pd.DataFrame(index=row_labels)
    if isinstance(family, Mixture):
        coefficients = family.compute_coefficients(statistics)
        values = family.compute_probabilities(family.sample.features, coefficients)[point_indices]
        probabilities = pd.DataFrame(values, row_labels, range(1, values.shape[1] + 1))
    loglik = float(fit.objectives[0] + family.log_base)
    return ComponentFit(loglik, parameters.astype({"component": "Int64"}), probabilities)
