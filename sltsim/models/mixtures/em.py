"""Maximum likelihood of a mixture, by EM from many starts of which only the best are continued.

EM converges slowly in an overfitted mixture, so it is accelerated by SQUAREM (Varadhan and Roland
2008).
"""

from collections.abc import Callable

import numpy as np

from sltsim.numerics import Array

_START_COUNT, _CONTINUED_START_COUNT = 24, 3
_TRIAL_CYCLE_COUNT, _MAX_CYCLE_COUNT = 15, 300


def maximize_likelihood(
    compute_exponents: Callable[[Array], Array],
    component_count: int,
    x: Array,
    counts: Array,
    center: Array,
) -> tuple[Array, Array]:
    """Return the weights and offsets of components whose means are center + offset.

    The fits are one array of shape (components, 1 + dimensions, starts), with the weights first.
    """

    def apply_em_step(fit: Array) -> tuple[Array, Array]:
        """Return the updated fit, and the log-likelihood of `fit`."""
        terms = compute_exponents(fit[:, 1:]) + np.log(np.maximum(fit[:, :1], 1e-300))
        maximum = terms.max(axis=0)
        responsibilities = np.exp(terms - maximum, out=terms)
        total = responsibilities.sum(axis=0)
        responsibilities *= counts[:, None] / total
        sizes = responsibilities.sum(axis=1, keepdims=True) + 1e-300
        parts = sizes / counts.sum(), (x - center).T @ responsibilities / sizes
        return np.concatenate(parts, axis=1), counts @ (np.log(total) + maximum)

    rng = np.random.default_rng(0)
    seeds = rng.choice(x - center, (component_count, _START_COUNT), p=counts / counts.sum())
    offsets = seeds.transpose(0, 2, 1) * rng.uniform(0.7, 1, (component_count, 1, _START_COUNT))
    fit = np.insert(offsets, 0, 1 / component_count, axis=1)
    max_step, previous_loglik = np.ones(_START_COUNT), np.full(_START_COUNT, -np.inf)
    for cycle in range(_MAX_CYCLE_COUNT):
        first, loglik = apply_em_step(fit)
        if cycle == _TRIAL_CYCLE_COUNT:
            best = np.argsort(-loglik)[:_CONTINUED_START_COUNT]
            fit, first, loglik, max_step = (a[..., best] for a in (fit, first, loglik, max_step))
        elif (loglik - previous_loglik).max() < 1e-11 * counts.sum():
            break
        (second, first_loglik), previous_loglik = apply_em_step(first), loglik
        slope, curvature = first - fit, second - 2 * first + fit
        ratio = (slope**2).sum(axis=(0, 1)) / ((curvature**2).sum(axis=(0, 1)) + 1e-300)
        step = np.clip(np.sqrt(ratio), 1, max_step)
        extrapolated = apply_em_step(fit + 2 * step * slope + step**2 * curvature)[0]
        stabilized, extrapolated_loglik = apply_em_step(extrapolated)
        is_accepted = extrapolated_loglik >= first_loglik
        fit = np.where(is_accepted, stabilized, second)
        max_step = np.where(is_accepted, 4 * step, np.maximum(step / 4, 1))
    best_fit = fit[..., apply_em_step(fit)[1].argmax()]
    return best_fit[:, 0], best_fit[:, 1:]
