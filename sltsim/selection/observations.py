"""A user's observations: their validation, and the family that models them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sltsim.errors import InputError
from sltsim.numerics import Array
from sltsim.numerics.validation import convert_to_finite_array, validate_elements
from sltsim.selection.arguments import parse_integers, parse_positive_number
from sltsim.selection.families.base import Family
from sltsim.selection.families.discrete import MultinomialMixture, PoissonMixture
from sltsim.selection.families.factor_analysis import FactorAnalysis
from sltsim.selection.families.gaussian import (
    COVARIANCE_TYPES,
    MIN_VARIANCE,
    FixedVarianceMixture,
    GaussianMixture,
)
from sltsim.selection.families.matrices import standardize_columns

# The arguments that only one family accepts.
_FAMILY_OPTIONS = {
    "gaussian": {"sigma", "covariance"},
    "poisson": set(),
    "binomial": {"trials"},
    "latent_class": set(),
    "factor_analysis": set(),
}
_MAX_COLUMN_COUNT, _MAX_CATEGORY_COUNT, _MAX_DISTINCT_ROW_COUNT = 20, 20, 200_000
_MAX_COUNT = 1e9
_MAX_RANGE = 1e5  # in units of sigma; rounding error would bias the criteria beyond this


class Observations(NamedTuple):
    family: Family
    column_names: list[str]
    row_labels: pd.Index
    point_indices: Array  # of each row in `family.sample`


def parse_family_name(family: Any) -> str:
    name = str(family).lower().replace("-", "_").removesuffix("_mixture")
    if name not in _FAMILY_OPTIONS:
        raise InputError(f"family is {family!r}, but must be one of {', '.join(_FAMILY_OPTIONS)}")
    return name


def parse_observations(
    data: Any, family: Any, counts: Any = None, alpha: Any = 1.0, **options: Any
) -> Observations:
    """`options` are `sigma`, `covariance` and `trials`, each of which may be None."""
    name, alpha = parse_family_name(family), parse_positive_number(alpha, "alpha")
    options = {key: value for key, value in options.items() if value is not None}
    if unused := sorted(options.keys() - _FAMILY_OPTIONS[name]):
        raise InputError(f"{unused[0]} does not apply to the family {name}")
    if len(options) > 1:
        raise InputError("sigma fixes the variances and covariance learns them; give only one")
    data = data.to_frame() if isinstance(data, pd.Series) and data.name is not None else data
    x, categories = _encode_categories(data) if name == "latent_class" else (_convert(data), [])
    if name in ("poisson", "binomial"):
        is_count = (x == np.floor(x)) & (x >= 0) & (x <= _MAX_COUNT)
        _validate_values(is_count, x, data, f"must be an integer from 0 to {_MAX_COUNT:g}")
    if x.ndim not in (1, 2) or x[0].size > _MAX_COLUMN_COUNT:
        raise InputError(
            f"data has shape {x.shape}, but must have shape (n,) or (n, columns), "
            f"with at most {_MAX_COLUMN_COUNT} columns"
        )
    x = x.reshape(len(x), -1)
    names = [str(c) for c in getattr(data, "columns", [f"x{j + 1}" for j in range(x.shape[1])])]
    labels = data.index if isinstance(data, pd.DataFrame | pd.Series) else pd.RangeIndex(len(x))
    if name == "binomial":
        trials = _parse_trials(options.get("trials"), x)
        _validate_values(x <= trials, x, data, "must not exceed trials")
        x = np.hstack([x, trials])
    x, counts, point_indices = _count_distinct_rows(x, _parse_counts(counts, len(x)))

    model: Family
    if name == "poisson":
        model = PoissonMixture(x, counts, alpha)
    elif name == "binomial":
        successes, trials = np.hsplit(x, 2)
        model = MultinomialMixture.from_successes(successes, trials, counts, alpha)
    elif name == "latent_class":
        model = MultinomialMixture.from_categories(x, categories, counts, alpha)
    elif name == "factor_analysis":
        if len(names) < 3:
            raise InputError(f"data has {len(names)} columns, but factor analysis needs 3 or more")
        _validate_rank(x, counts, names, has_correlations=True)
        model = FactorAnalysis(x, counts)
    elif "sigma" in options:
        model = FixedVarianceMixture(x, counts, alpha, _parse_sigma(options["sigma"], x))
    else:
        if (covariance := str(options.get("covariance", "full"))) not in COVARIANCE_TYPES:
            choices = ", ".join(COVARIANCE_TYPES)
            raise InputError(f"covariance is {covariance!r}, but must be one of {choices}")
        _validate_rank(x, counts, names, has_correlations=COVARIANCE_TYPES[covariance][0])
        model = GaussianMixture(x, counts, alpha, covariance)
    return Observations(model, names, labels, point_indices)


def parse_sizes(components: Any, family: Family) -> list[int]:
    """A single number K means every size up to K, or up to the number of identifiable factors."""
    if np.iterable(components) and not isinstance(components, str):
        sizes = parse_integers(list(components), "components", family.min_size, family.max_size)
        return sorted(set(map(int, sizes.flat)))
    largest = int(parse_integers(components, "components", family.min_size, Family.max_size))
    return list(range(family.min_size, min(largest, family.max_size) + 1))


def _convert(data: Any) -> Array:
    """Return finite numbers. An error in a data frame names the column."""
    if isinstance(data, pd.DataFrame):
        for name, column in data.items():
            convert_to_finite_array(column, f"data[{name!r}]")
    return convert_to_finite_array(data, "data")


def _validate_values(is_valid: Array, x: Array, data: Any, requirement: str) -> None:
    """An error in a data frame names the labels of the row and the column."""
    if isinstance(data, pd.DataFrame) and not is_valid.all():
        i, j = np.argwhere(~is_valid)[0]
        location = f"{data.index.name or 'row'} {data.index[i]}, column {data.columns[j]!r}"
        raise InputError(f"{location} is {x[i, j]:g}, but {requirement}")
    validate_elements(is_valid, x, "data", requirement)


def _encode_categories(data: Any) -> tuple[Array, list[list[str]]]:
    """Return each value's index among the sorted values of its column, and those values."""
    try:
        table = pd.DataFrame(data)
    except ValueError as error:
        raise InputError(f"data must be a table of categories ({error})") from None
    if table.empty:
        raise InputError("data is empty")
    codes, categories = [], []
    for name, column in table.items():
        indices, values = pd.factorize(column, sort=True)
        validate_elements(indices >= 0, column.to_numpy(), f"data[{name!r}]", "none may be missing")
        if not 2 <= len(values) <= _MAX_CATEGORY_COUNT:
            raise InputError(
                f"column {name!r} has {len(values)} distinct values, "
                f"but a latent class model needs 2 to {_MAX_CATEGORY_COUNT} categories"
            )
        codes.append(indices)
        categories.append(list(map(str, values)))
    return np.column_stack(codes), categories


def _parse_counts(counts: Any, row_count: int) -> Array:
    counts = (
        np.ones(row_count) if counts is None else parse_integers(counts, "counts", 0, _MAX_COUNT)
    )
    if counts.shape != (row_count,):
        raise InputError(f"counts has shape {counts.shape}, but data has {row_count} rows")
    if not 2 <= counts.sum() <= _MAX_COUNT:
        raise InputError(f"data has n = {counts.sum():g}, but n must be from 2 to {_MAX_COUNT:g}")
    return counts


def _parse_trials(trials: Any, x: Array) -> Array:
    if trials is None:
        raise InputError("the family binomial needs trials, the number of trials in each row")
    trials = parse_integers(trials, "trials", 1, _MAX_COUNT)
    if trials.shape not in ((), x.shape, x.shape[:1]):
        raise InputError(
            f"trials has shape {trials.shape}, but must be one number, one for each of the "
            f"{len(x)} rows, or one for each value"
        )
    return np.broadcast_to(trials.T, x.shape[::-1]).T


def _parse_sigma(sigma: Any, x: Array) -> Array:
    sigma = convert_to_finite_array(sigma, "sigma")
    if sigma.shape not in ((), (1,), x.shape[1:]):
        raise InputError(f"sigma has shape {sigma.shape}, but data has {x.shape[1]} columns")
    validate_elements(sigma > 0, sigma, "sigma", "must be positive")
    if (np.ptp(x, axis=0) > _MAX_RANGE * sigma).any():
        raise InputError(f"data ranges over more than {_MAX_RANGE:g} sigma; raise sigma")
    return np.broadcast_to(sigma, x.shape[1])


def _count_distinct_rows(x: Array, counts: Array) -> tuple[Array, Array, Array]:
    """Return the distinct rows, their total counts, and each row's index among them."""
    order = np.lexsort(x.T)
    is_new = np.append(True, np.diff(x[order], axis=0).any(axis=1))
    if is_new.sum() > _MAX_DISTINCT_ROW_COUNT:
        raise InputError(
            f"data has {is_new.sum():,} distinct rows and the limit is "
            f"{_MAX_DISTINCT_ROW_COUNT:,}; round them"
        )
    indices = np.empty_like(order)
    indices[order] = is_new.cumsum() - 1
    return x[order[is_new]], np.bincount(indices, counts), indices


def _validate_rank(x: Array, counts: Array, names: list[str], *, has_correlations: bool) -> None:
    """Refuse data whose likelihood is unbounded even for one Gaussian."""
    x, counts = x[counts > 0], counts[counts > 0]
    if (is_constant := np.ptp(x, axis=0) == 0).any():
        name = names[is_constant.argmax()]
        raise InputError(f"column {name!r} is constant, so its variance cannot be learned")
    if not has_correlations:
        return
    if len(x) <= len(names):
        raise InputError(f"data has {len(x)} distinct rows, too few for {len(names)} columns")
    z = standardize_columns(x, counts)[0] * np.sqrt(counts / counts.sum())[:, None]
    if (is_dependent := np.linalg.qr(z, "r").diagonal() ** 2 < 10 * MIN_VARIANCE).any():
        name = names[is_dependent.argmax()]
        raise InputError(f"column {name!r} is a linear function of earlier columns; omit it")
