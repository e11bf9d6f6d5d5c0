"""The one implementation of G, T, V, WAIC, LOO and WBIC.

All follow from the posterior cumulants of f. With c(s) = log E_w[e^(sf)] − s·E_w[f] at each point,
and L = E_w[Σ f(xᵢ)],

    n(Tₙ − Sₙ) = L − Σ c(−1)              Vₙ = Σ Var_w[f]
    n(LOO − Sₙ) = L + Σ c(β) − c(β−1)      n(Gₙ − S) = n·(E_w[K] − E_q[c(−1)])

and WBIC − nSₙ is L at β = 1/log n. Every term is O(1) at any n, so nothing cancels.
"""

import math
from functools import cached_property
from typing import Protocol

import numpy as np

from sltsim.numerics import Array
from sltsim.numerics.stable import compute_exp_remainder, log_sum_exp

type Values = dict[str, Array]  # one number for each data set, by the name of the cube's variable


class Cumulants(Protocol):
    """Cumulants of f under each posterior, of shape (data sets, points)."""

    @property
    def variance(self) -> Array: ...

    def compute_cgf(self, s: float) -> Array:
        """Return c(s), the cumulant generating function of f − E_w[f]."""


class SampleCumulants:
    """From f of shape (data sets, points, draws) and weights of shape (data sets, draws)."""

    def __init__(self, f: Array, weights: Array) -> None:
        self.weights = weights[..., None]
        self.mean = self._average_draws(f)
        self.centered = f - self.mean[..., None]

    @cached_property
    def variance(self) -> Array:
        return self._average_draws(self.centered**2)

    def compute_cgf(self, s: float) -> Array:
        if s == 0:
            return np.zeros_like(self.mean)
        x = s * self.centered
        maximum = x.max()
        if maximum > 500:
            with np.errstate(divide="ignore"):
                return log_sum_exp(x + np.log(self.weights.swapaxes(1, 2)))
        terms = compute_exp_remainder(-x) if maximum < 1e-5 else np.expm1(x, out=x)
        return np.log1p(self._average_draws(terms))

    def _average_draws(self, values: Array) -> Array:
        return (values @ self.weights)[..., 0]


def compute_wbic_beta(n: float) -> float:
    return 1 / math.log(n)


def list_cgf_arguments(beta: float) -> list[float]:
    """Return every s at which the criteria evaluate c(s)."""
    return sorted({-1.0, beta, beta - 1} - {0.0})


def compute_pointwise_terms(cumulants: Cumulants, beta: float) -> Values:
    """Return what each observation adds to each criterion, beyond its E_w[f]."""
    return {
        "T": -cumulants.compute_cgf(-1.0),
        "betaV": beta * cumulants.variance,
        "LOO": cumulants.compute_cgf(beta) - cumulants.compute_cgf(beta - 1),
    }


def compute_terms_from_draws(f: Array, weights: Array, beta: float) -> Values:
    """Return the pointwise terms and E_w[f] of one posterior, from f of shape (points, draws)."""
    cumulants = SampleCumulants(f[None], weights[None])
    terms = compute_pointwise_terms(cumulants, beta) | {"f": cumulants.mean}
    return {name: values[0] for name, values in terms.items()}


def compute_pointwise_losses(terms: Values) -> Values:
    """Return each observation's loss minus the truth's, from `compute_terms_from_draws`."""
    T = terms["f"] + terms["T"]
    return {"T": T, "WAIC": T + terms["betaV"], "LOO": terms["f"] + terms["LOO"]}


def sum_training_criteria(terms: Values, counts: Array, L: Array) -> Values:
    """Sum the pointwise terms over each data set."""
    T, betaV, LOO = (np.vecdot(counts, terms[name]) for name in ("T", "betaV", "LOO"))
    return {
        "excess_T": L + T,
        "E_betaV": betaV,
        "excess_WAIC": L + T + betaV,
        "excess_LOO": L + LOO,
    }


def compute_generalization_error(at_nodes: Cumulants, q: Array, mean_K: Array, n: float) -> Array:
    """Return n(Gₙ − S)."""
    return n * (mean_K - at_nodes.compute_cgf(-1.0) @ q)


def compute_paired_invariants(values: Values, beta: float) -> Values:
    """Return λ̂ and ν̂ of each data set. The sampling noise of G and T cancels in λ̂."""
    total = beta * (values["excess_G"] + values["excess_T"]) + values["E_betaV"]
    return {"lambda_n": total / 2, "nu_n": values["E_betaV"] / 2}


def concatenate_values(parts: list[Values]) -> Values:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def stack_rows(rows: list[dict[str, float]]) -> Values:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
