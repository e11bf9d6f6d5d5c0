"""The singular BIC of Drton and Plummer (2017), for nested models.

With log Lᵢⱼ = ℓᵢ − λᵢⱼ log n + (mᵢⱼ − 1) log log n, each Lᵢ is the positive root of
pᵢL² + bL − c, where b = Σ_{j<i} pⱼLⱼ − pᵢLᵢᵢ and c = Σ_{j<i} pⱼLⱼLᵢⱼ.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sltsim.errors import InputError
from sltsim.numerics import Array
from sltsim.numerics.stable import log_sum_exp
from sltsim.numerics.validation import convert_to_finite_array, validate_elements
from sltsim.theory.closed_forms import compute_mixture_rlct


def sbic(
    loglik: ArrayLike, n: float, lam: ArrayLike, m: ArrayLike = 1, prior: ArrayLike = 1
) -> Array:
    """Compute the singular BIC of k nested models.

    Parameters
    ----------
    loglik : array of shape (k,)
        The maximized log-likelihoods, from the smallest model to the largest.
    n : float
        The sample size.
    lam : array of shape (k, k)
        `lam[i][j]` is λ of model i when the truth is in model j. Only j ≤ i is read, so
        row i may end there.
    m : int or array of shape (k, k), default 1
        The multiplicities, indexed as `lam`.
    prior : float or array of shape (k,), default 1
        The models' prior weights.

    Returns
    -------
    numpy.ndarray of shape (k,)
        Each model's log Lᵢ. It is on the scale of a log-likelihood, so higher is better.

    Examples
    --------
    >>> import sltsim
    >>> sltsim.sbic([-110.0, -104.0], n=50, lam=[[0.5, 0], [0.75, 1.5]]).round(2)
    array([-111.96, -109.16])
    """
    loglik = convert_to_finite_array(loglik, "loglik")
    size = loglik.size
    n_value = convert_to_finite_array(n, "n")
    if loglik.ndim != 1 or n_value.ndim or not n_value >= 2:
        raise InputError("sbic needs a list of k log-likelihoods, and one number n ≥ 2")
    n, lam = float(n_value), _parse_lower_triangle(lam, "lam", size)
    m = _parse_lower_triangle(m, "m", size) if np.iterable(m) else convert_to_finite_array(m, "m")
    prior = convert_to_finite_array(prior, "prior")
    if prior.shape not in ((), (1,), (size,)):
        raise InputError(f"prior has shape {prior.shape}, but loglik has {size} models")
    prior = np.broadcast_to(prior, size)
    validate_elements(prior > 0, prior, "prior", "weights must be positive")

    log_L = loglik[:, None] - lam * math.log(n) + (m - 1) * math.log(math.log(n))
    scores = log_L.diagonal().copy()
    for i in range(1, size):
        submodel_terms = np.log(prior[:i] / prior[i]) + scores[:i]
        log_c = float(log_sum_exp(submodel_terms + log_L[i, :i]))
        scores[i] = _solve_log_quadratic(float(log_sum_exp(submodel_terms)), log_L[i, i], log_c)
    return scores


def compute_penalized_losses(
    loglik: Array, n: float, sizes: range, compute_rlct: Callable[[int, int], tuple[Any, int]]
) -> tuple[Array, Array]:
    """Return BIC and sBIC as free energies. `compute_rlct(size, true_size)` returns λ and m."""
    table = [[compute_rlct(i, min(i, j)) for j in sizes] for i in sizes]
    lam, m = np.array(table, dtype=float).transpose(2, 0, 1)
    return lam.diagonal() * math.log(n) - loglik, -sbic(loglik, n, lam, m)


def compute_mixture_penalties(
    loglik: Array, n: float, dimension: int, alpha: float
) -> tuple[Array, Array]:
    """Return BIC and sBIC as free energies, for mixtures of 1, 2, … components."""
    compute_rlct = partial(compute_mixture_rlct, N=dimension, alpha=alpha)
    return compute_penalized_losses(loglik, n, range(1, len(loglik) + 1), compute_rlct)


def _parse_lower_triangle(rows: Any, name: str, size: int) -> Array:
    """Return a square array from rows that are either all complete or end at the diagonal."""
    try:
        is_valid = [len(row) for row in np.asarray(rows, dtype=object)] in (
            [size] * size,
            list(range(1, size + 1)),
        )
    except TypeError:
        is_valid = False
    if not is_valid:
        raise InputError(
            f"{name} must have shape ({size}, {size}) for {size} models, or be its lower triangle"
        )
    rows = np.asarray(rows, dtype=object)
    padded = [[*row[: i + 1], *[0] * (size - 1 - i)] for i, row in enumerate(rows)]
    return convert_to_finite_array(padded, name)


def _solve_log_quadratic(log_plus: float, log_minus: float, log_c: float) -> float:
    """Return the log of the positive root of L² + (plus − minus)·L − c, without cancellation."""
    log_scale = max(log_plus, log_minus, log_c / 2)
    b = math.exp(log_plus - log_scale) - math.exp(log_minus - log_scale)
    total = abs(b) + math.hypot(b, 2 * math.exp(log_c / 2 - log_scale))
    if total == 0:
        return log_c / 2
    return log_c - log_scale - math.log(total / 2) if b > 0 else log_scale + math.log(total / 2)
