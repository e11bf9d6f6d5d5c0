"""The posteriors of many data sets at once, by multiple importance sampling from one SMC run.

The proposal consists of the states around t = nβ/(1 + β). By the balance heuristic, its density
relative to the prior is the mean of exp(−tK)/Z(t) over those states, so a data set with counts
nq + δ gives a particle the log weight

    −β(δ·f + nK) − log(that mean).

That is one matrix product for all data sets, and a second gives the posterior means that the
criteria need. Both use single precision, on f·√n, in chunks that fit the CPU cache.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from sltsim.estimators import criteria
from sltsim.estimators.criteria import Values
from sltsim.numerics import Array
from sltsim.numerics.stable import (
    clip_below,
    compute_exp_remainder,
    compute_log_remainder,
    log_sum_exp,
)
from sltsim.sampling.smc.tempering import SMCState

_LOWER_T_RATIO, _UPPER_T_RATIO = 12, 3
_CHUNK_WEIGHT_COUNT = 160_000
_CHUNK_SUM_COUNT = 2_000_000
_QUADRATIC_THRESHOLD = 1e-3  # if every |s·f| is smaller, c(s) is s²·Var[f]/2
_MIN_LOG_WEIGHT = -60  # smaller weights would be subnormal, and slow


def compute_max_proposal_t(n: float, beta: float) -> float:
    return _UPPER_T_RATIO * n * beta / (1 + beta)


class ImportanceSampler:
    """For one n and β. `get_log_ratio(i)` returns f at the quadrature nodes for state i."""

    def __init__(
        self,
        q: Array,
        states: Sequence[SMCState],
        particle_weights: Sequence[Array],
        get_log_ratio: Callable[[int], Array],
        n: float,
        beta: float,
    ) -> None:
        self.q, self.n, self.beta = q, n, beta
        max_t = compute_max_proposal_t(n, beta)
        min_t = max_t / (_UPPER_T_RATIO * _LOWER_T_RATIO)
        if len(states) < 2 or min_t < states[1].t:
            min_t = 0  # include the draws from the prior
        indices = [i for i, state in enumerate(states) if min_t <= state.t <= max_t]
        self.states = [states[i] for i in indices]

        K = _concatenate_halves([state.particles.energy for state in self.states])
        is_finite = np.isfinite(K)
        self.K = np.where(is_finite, K, 0)
        self.f = _concatenate_halves([get_log_ratio(i) for i in indices])
        self.f[:, ~is_finite] = 0
        t, log_Z = np.array([(state.t, state.log_Z[0]) for state in self.states]).T[..., None]
        log_proposal = log_sum_exp(-t * self.K - log_Z, axis=0) - np.log(len(indices))
        log_weights = np.log(_concatenate_halves([particle_weights[i] for i in indices]))
        self.log_prior_weights = np.where(is_finite, log_weights - log_proposal, -1e30)

    def compute_average_log_weights(self) -> Array:
        """Return the log weights of the posterior averaged over data sets."""
        t = compute_max_proposal_t(self.n, self.beta) / _UPPER_T_RATIO
        return self.log_prior_weights - t * self.K

    def estimate_criteria(self, delta: Array) -> Values:
        """Return every criterion except WBIC, for δ of shape (data sets, nodes)."""
        arguments = criteria.list_cgf_arguments(self.beta)
        if np.abs(self.f).max() * max(1, self.beta) < _QUADRATIC_THRESHOLD:
            arguments = []
        rows = [self._scaled_f**2]
        rows += [np.minimum(self.n * compute_exp_remainder(-s * self.f), 1e15) for s in arguments]

        def evaluate_means(means: Array, delta: Array) -> Values:
            cumulants = _MomentCumulants(means[..., 1:], self.n, arguments)
            terms = criteria.compute_pointwise_terms(cumulants, self.beta)
            counts, L = self.n * self.q + delta, self._compute_mean_loss(means, delta)
            mean_K = means[..., 0] / self.n
            G = criteria.compute_generalization_error(cumulants, self.q, mean_K, self.n)
            return criteria.sum_training_criteria(terms, counts, L) | {"excess_G": G}

        return self._estimate_means(rows, evaluate_means, delta)

    def estimate_wbic(self, delta: Array) -> Values:
        return self._estimate_means(
            [], lambda means, delta: {"excess_WBIC": self._compute_mean_loss(means, delta)}, delta
        )

    @cached_property
    def _scaled_f(self) -> Array:
        return np.clip(self.f * np.float32(np.sqrt(self.n)), -1e7, 1e7)

    def _compute_mean_loss(self, means: Array, delta: Array) -> Array:
        mean_f = means[..., 1 : 1 + len(self.q)]
        return means[..., 0] + np.einsum("...rj,rj->...r", mean_f, delta) / np.sqrt(self.n)

    def _estimate_means(
        self, rows: list[Array], evaluate_means: Callable[[Array, Array], Values], delta: Array
    ) -> Values:
        """Apply `evaluate_means` to the posterior means of nK, f·√n and `rows`; add F and the ESS.

        A ratio of sums has a bias of order 1/ESS. The two halves of the particles have few common
        ancestors, so a half-sample jackknife removes it.
        """
        offset = self.log_prior_weights - self.n * self.beta * self.K
        shift = offset.max()
        design = np.vstack([self._scaled_f, np.maximum(offset - shift, -1e30)], dtype=np.float32)
        nK = np.minimum(self.n * self.K, 1e15)
        table = np.vstack([np.ones_like(nK), nK, self._scaled_f, *rows], dtype=np.float32)
        parts = []
        for chunk in np.array_split(delta, -(-len(delta) * len(table) // _CHUNK_SUM_COUNT)):
            tilt = np.column_stack([-self.beta / np.sqrt(self.n) * chunk, np.ones(len(chunk))])
            halves, maximum, squares = compute_weighted_sums(tilt.astype(np.float32), design, table)
            sums = np.concatenate([halves.sum(axis=0, keepdims=True), halves])
            values = evaluate_means(sums[..., 1:] / sums[..., :1], chunk)
            sizes = len(nK) * np.array([[1], [0.5], [0.5]])
            values["excess_F"] = -(np.log(sums[..., 0] / sizes) + maximum + shift)
            part = {name: 2 * v[0] - (v[1] + v[2]) / 2 for name, v in values.items()}
            if "E_betaV" in part:
                for name in ("excess_G", "E_betaV"):  # the correction must not change their sign
                    part[name] = np.maximum(part[name], np.minimum(values[name][0], 0))
                part["correction"] = part["E_betaV"] - values["E_betaV"][0]
            parts.append(part | {"ess": sums[0, :, 0] ** 2 / squares})
        return criteria.concatenate_values(parts)


def compute_weighted_sums(tilt: Array, design: Array, table: Array) -> tuple[Array, Array, Array]:
    """For weights exp(tilt·design − maximum), return each half's sums, the maximum and Σw²."""
    count, size = len(tilt), design.shape[1]
    sums = np.empty((2, count, len(table)), dtype=np.float32)
    maximum, squares = np.empty((2, count))
    chunk_size = max(32, _CHUNK_WEIGHT_COUNT // size, len(table) // 2)
    for start in range(0, count, chunk_size):
        rows = slice(start, start + chunk_size)
        weights = tilt[rows] @ design
        maximum[rows] = chunk_maximum = weights.max(axis=1)
        weights -= chunk_maximum[:, None]
        np.exp(clip_below(weights, _MIN_LOG_WEIGHT), out=weights)
        squares[rows] = np.vecdot(weights, weights)
        for half, columns in zip(sums, (slice(size // 2), slice(size // 2, None)), strict=True):
            np.matmul(weights[:, columns], table[:, columns].T, out=half[rows])
    return sums.astype(float), maximum, squares


class _MomentCumulants:
    """From the posterior means of f·√n, n·f², and n·F(−sf) for each s in `arguments`."""

    def __init__(self, means: Array, n: float, arguments: list[float]) -> None:
        first, second, *remainders = np.split(means, 2 + len(arguments), axis=-1)
        self.variance = np.maximum(second - first**2, 0) / n
        self.mean, self.n = first / np.sqrt(n), n
        self.remainders = dict(zip(arguments, remainders, strict=True))
        self._cgf_cache: dict[float, Array] = {}

    def compute_cgf(self, s: float) -> Array:
        if s not in self.remainders:
            return s * s / 2 * self.variance
        if s not in self._cgf_cache:
            remainder = self.remainders[s] / self.n
            u = np.maximum(s * self.mean + remainder, 1e-7 - 1)
            self._cgf_cache[s] = remainder - compute_log_remainder(u)
        return self._cgf_cache[s]


def _concatenate_halves(arrays: list[Array]) -> Array:
    """Concatenate every array's first half, and then every array's second half."""
    half = arrays[0].shape[-1] // 2
    return np.concatenate(
        [a[..., :half] for a in arrays] + [a[..., half:] for a in arrays], axis=-1
    )
