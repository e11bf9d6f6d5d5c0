"""The values under test: a cube's theoretical values, overridden by any conjecture."""

import math
from collections.abc import Mapping
from typing import Any

from sltsim.analysis import BOUND_RELATIONS, QUANTITY_NAMES
from sltsim.analysis.estimation.invariants import Estimate
from sltsim.analysis.estimation.model_results import ModelResults
from sltsim.errors import InputError
from sltsim.theory.expressions import evaluate_expression, uses_variable


class Hypotheses:
    """The hypothesized λ, m and ν of one model, each NaN if there is none.

    Parameters
    ----------
    results : ModelResults
        The model, with its theoretical values and its study's conjecture.
    conjecture : mapping, optional
        Numbers or formulas for `lambda`, `lambda_min`, `lambda_max`, `nu` and `m`, which
        override both.

    Attributes
    ----------
    rlct, multiplicity : float
        λ and m.
    bounds : dict
        Those of `lambda_min` and `lambda_max` that are hypothesized.
    nu : dict
        ν at each β of the cube.
    is_nu_constant : bool
        Whether ν is hypothesized to be independent of β.
    """

    def __init__(self, results: ModelResults, conjecture: Mapping[str, Any] | None = None) -> None:
        conjecture = results.study["conjecture"] | dict(conjecture or {})
        for key in conjecture.keys() - QUANTITY_NAMES.keys():
            raise InputError(f"conjecture: unknown key {key}; use {', '.join(QUANTITY_NAMES)}")
        formulas = {key: formula for key, formula in conjecture.items() if formula is not None}

        def resolve_value(quantity: str, default: Any, **variables: float) -> float:
            if quantity not in formulas:
                return float(default)
            return evaluate_expression(formulas[quantity], results.arguments | variables)

        cube = results.cube
        self.rlct = resolve_value("lambda", cube["theory_lambda"])
        self.multiplicity = resolve_value("m", cube["theory_m"])
        self.bounds = {  # a cube of release 0.1.0 stores none
            name: bound
            for name in BOUND_RELATIONS
            if not math.isnan(bound := resolve_value(name, cube.get(f"theory_{name}", math.nan)))
        }
        self.nu = {
            beta: resolve_value("nu", default, beta=beta)
            for beta, default in zip(results.betas, cube["theory_nu"].values, strict=True)
        }
        self.is_nu_constant = (
            not uses_variable(formulas["nu"], "beta")
            if "nu" in formulas
            else bool(cube["theory_nu_is_constant"])
        )

    def is_applicable(self, estimate: Estimate) -> bool:
        """Return False if `estimate` assumes a constant ν and the hypothesis does not."""
        return self.is_nu_constant or (estimate.quantity, estimate.source) != ("nu", "excess_G")

    def get_expected_value(self, estimate: Estimate) -> float:
        """Return the hypothesized value of an applicable `estimate`."""
        match estimate.quantity:
            case "lambda":
                return self.rlct
            case "lambda_min" | "lambda_max":
                return self.bounds[estimate.quantity]
            case "m":
                return self.multiplicity
            case "nu" if estimate.beta in self.nu:
                return self.nu[estimate.beta]
            case "nu":  # constant in β
                return next(iter(self.nu.values()))
            case _:  # WAIC and LOO are asymptotically unbiased for G
                return 0.0

    def compute_limit(self, variable: str, beta: float) -> float:
        """Return the limit of `excess_G`, `excess_T`, `E_betaV` or `nu_n` at a β of the cube."""
        nu = self.nu[beta]
        if variable in ("nu_n", "E_betaV"):
            return nu if variable == "nu_n" else 2 * nu
        if variable == "excess_G" and beta == 1:
            return self.rlct  # defined even if ν is unknown
        return (self.rlct - nu) / beta + (nu if variable == "excess_G" else -nu)
