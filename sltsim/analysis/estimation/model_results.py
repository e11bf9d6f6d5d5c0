"""The results of one model in a cube, as curves in n with memoized fits."""

import itertools
import json
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import xarray as xr

from sltsim.analysis.estimation.limits import get_limit
from sltsim.errors import InputError
from sltsim.numerics import Array
from sltsim.numerics.fitting.curves import Curve, FitError, LimitFit
from sltsim.numerics.fitting.extrapolation import extrapolate_limit
from sltsim.numerics.trace_bias import TemperingRuns
from sltsim.results.store import format_arguments

_SKIPPED_FRACTION = 0.25  # of a polynomial's range of log t
# One power of t misfits a larger transient by more than the gradient kernel's noise at large t.
_MAX_TRANSIENT = 0.1
_NEGLIGIBLE_VALUE = 2e-3
_MAX_SLOW_VARIANCE = 0.1
_MIN_LOCAL_ENERGY = 1e3  # t·K under the prior
_MIN_MIXED_N = 1e10  # a mixing failure below this n invalidates the whole curve


def read_study(tree: xr.DataTree) -> dict[str, Any]:
    """Return the study keys stored in `tree`, or raise `InputError` if it is not a study's."""
    if not isinstance(tree, xr.DataTree) or "ladders" not in tree.children:
        raise InputError(
            "expected a study's tree, from sltsim.simulate, sltsim.load or xarray.open_datatree"
        )
    return json.loads(tree.attrs["study"])


@dataclass(eq=False)
class ModelResults:
    """The results of one model and method. Reuse an instance, because it memoizes its fits.

    Attributes
    ----------
    tree : DataTree
        The whole study.
    position : dict
        The model's coordinate on each swept dimension.
    window : tuple of float
        The smallest and largest n that a curve may include.
    degree : int or None
        Passed to `extrapolate_limit`.
    run_group : str
        The group of the tree that holds the independent runs.
    """

    tree: xr.DataTree
    position: dict[str, Any]
    window: tuple[float, float] = (0, np.inf)
    degree: int | None = None
    run_group: str = "ladders"
    _fits: dict[Hashable, LimitFit | FitError] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def study(self) -> dict[str, Any]:
        """The study's keys."""
        return read_study(self.tree)

    @cached_property
    def cube(self) -> xr.Dataset:
        """Means over runs, with dimensions (beta, n)."""
        return self.load_group("/")

    @cached_property
    def runs(self) -> xr.Dataset:
        """Values of each independent run, with dimensions (beta, n, ladder) or (ladder, t)."""
        return self.load_group(self.run_group).isel(ladder=slice(self.run_count))

    @cached_property
    def zero_search(self) -> dict[str, Any]:
        """The findings of the search for zeros of K. Empty if it found nothing or did not run."""
        for search in json.loads(self.tree.attrs.get("zero_searches", "[]")):
            if all(self.cube[name].item() == value for name, value in search["position"].items()):
                return search
        return {}

    @cached_property
    def localized(self) -> Self | None:
        """The tempering traces under a prior that is localized at a competing zero, if any."""
        if "competing_zero" not in self.zero_search or not self.has_tempering_trace:
            return None
        return replace(self, run_group="localized")

    @property
    def run_count(self) -> int:
        """The number of independent runs."""
        if self.run_group != "ladders":
            return self.tree.children[self.run_group].sizes["ladder"]
        return int(self.cube["ladder_count"])

    @property
    def label(self) -> str:
        """The arguments that the study sets, as in `H=2 N=1`."""
        return self.format_label()

    @property
    def label_columns(self) -> dict[str, str]:
        """The columns that identify the model in a table of several studies."""
        attributes = self.tree.attrs
        return {"study": attributes["name"], "model": attributes["model"], "arguments": self.label}

    @property
    def arguments(self) -> dict[str, Any]:
        """All arguments of the model, including defaults."""
        return json.loads(self.tree.attrs["arguments"]) | self.position

    @property
    def betas(self) -> list[float]:
        """The inverse temperatures."""
        return self.cube["beta"].values.tolist()

    @property
    def n(self) -> list[float]:
        """The sample sizes."""
        return self.cube["n"].values.tolist()

    @property
    def has_tempering_trace(self) -> bool:
        """Whether the method recorded t·E[K] and log Z at each SMC stage."""
        return self.has_variable("t_E_K")

    @property
    def uses_gradient_kernel(self) -> bool:
        """Whether the runs used it, and so had few particles."""
        return not np.isnan(self.cube.get("derivatives_traced", np.nan))

    @property
    def has_data_sets(self) -> bool:
        """Whether the method estimated criteria from data sets, as all but `rlct` do."""
        return self.has_variable("excess_G")

    def format_label(self, *excluded_names: str) -> str:
        """Return `label` without the arguments in `excluded_names`."""
        arguments = self.position | self.study["arguments"]
        return format_arguments(
            {name: value for name, value in arguments.items() if name not in excluded_names}
        )

    def has_variable(self, name: str) -> bool:
        """Return whether the variable `name` has a finite value in any run."""
        return name in self.runs and bool(np.isfinite(self.runs[name].values).any())

    def load_group(self, name: str) -> xr.Dataset:
        """Load this model's slice of the group `name`, or of the root for "/"."""
        node = self.tree if name == "/" else self.tree.children[name]
        return node.to_dataset().sel(self.position).load()

    def build_curve(self, name: str, beta: float, baseline: str | None = None) -> Curve:
        """Return the variable `name` at `beta`, minus the variable `baseline` if given."""
        beta_index = self.betas.index(beta)
        values = self.runs[name].values[beta_index]
        if baseline:
            values = values - self.runs[baseline].values[beta_index]
        mixed = self.cube["mixed"].values[beta_index]
        return self._select_valid_points(self.cube["n"].values, values.T, mixed)

    def build_free_energy_curve(self, beta: float) -> Curve:
        """Return the finite differences of the free energy in log n, which converge to λ."""
        F = self.build_curve("excess_F", beta)
        L = np.log(F.n)
        return Curve(np.exp((L[1:] + L[:-1]) / 2), np.diff(F.values) / np.diff(L), F.prior_K)

    def build_wbic_curve(self) -> Curve:
        """Return E[WBIC − nSₙ]/log n, which converges to λ."""
        wbic = self.build_curve("excess_WBIC", self.betas[0])
        # WBIC's constant term becomes a term in 1/log n for every m.
        return replace(wbic, values=wbic.values / np.log(wbic.n), allows_power_law=False)

    def build_tempering_curve(self) -> Curve:
        """Return t·E[K] as a function of t, which converges to λ."""
        t, mixed = self.runs["t"].values, self.runs["level_mixed"].values
        stages = self._select_valid_points(t, self.runs["t_E_K"].values, mixed)
        if self.study.get("polynomial"):
            # High orders of vanishing give transients that decay slowly, which a fit would absorb.
            curve = stages.average_stages(stages.n.max(initial=1) ** _SKIPPED_FRACTION)
            curve = replace(curve, has_high_orders=True)
        else:
            curve = stages.average_stages()
        return replace(curve, max_transient=_MAX_TRANSIENT) if self.uses_gradient_kernel else curve

    def select_tempering_runs(self) -> TemperingRuns:
        """Return the stages up to the end of `window`, or to a mixing failure that ends a fit."""
        t, t_E_K, log_Z = (self.runs[name].values for name in TemperingRuns._fields)
        try:
            stages = self._select_valid_points(t, t_E_K, self.runs["level_mixed"].values)
            is_included = t <= stages.n.max(initial=t[0])
        except FitError:  # the other sources have their own mixing diagnostic
            is_included = np.isfinite(t_E_K).all(axis=0) & (t <= self.window[1])
        return TemperingRuns(*(values[..., is_included] for values in (t, t_E_K, log_Z)))

    def fit_variable(self, name: str, beta: float, baseline: str | None = None) -> LimitFit:
        """Extrapolate `build_curve`, allowing for the bias of importance sampling."""
        self._validate_annealing(beta)
        fit = self._fit_once((name, beta, baseline), lambda: self.build_curve(name, beta, baseline))
        return fit.widen_interval(self._estimate_importance_bias(beta))

    def fit_free_energy(self, beta: float) -> LimitFit:
        """Extrapolate `build_free_energy_curve`."""
        return self._fit_once(("free_energy", beta), lambda: self.build_free_energy_curve(beta))

    def fit_wbic(self) -> LimitFit:
        """Extrapolate `build_wbic_curve`."""
        return self._fit_once("wbic", self.build_wbic_curve)

    def fit_tempering_trace(self, fixed_limit: float | None = None) -> LimitFit:
        """Extrapolate `build_tempering_curve`; `fixed_limit` is as in `extrapolate_limit`."""
        return self._fit_once("tempering", self.build_tempering_curve, fixed_limit)

    def estimate_smc_bias(self) -> float:
        """Estimate the bias of λ̂: log Z is biased low by half its variance, as is its slope."""
        if not self.has_tempering_trace:
            return 0.0
        log_Z = self.runs["log_Z"].values
        stages = np.flatnonzero(np.isfinite(log_Z[0]) & self.runs["level_mixed"].values)
        if len(stages) < 2:
            return 0.0
        increments = log_Z[:, stages[-1]] - log_Z[:, stages[0]]
        return float(increments.var(ddof=1) / 2 / np.ptp(np.log(self.runs["t"].values[stages])))

    def estimate_trace_bias(self) -> float:
        """Estimate the bias of t·E[K] that is due to the finite number of particles.

        Ẑ times an SMC estimate is unbiased, so that bias is the estimate's covariance with log Ẑ.
        For a plain mean of K it equals `estimate_smc_bias`, but a control variate removes most.
        """
        if not (self.uses_gradient_kernel or self.study.get("polynomial")):
            return self.estimate_smc_bias()
        _, t_E_K, log_Z = self.select_tempering_runs().select_late_stages()
        products = (t_E_K - t_E_K.mean(axis=0)) * (log_Z - log_Z.mean(axis=0))
        return float(abs(products.mean())) * self.run_count / (self.run_count - 1)

    def _validate_annealing(self, beta: float) -> None:
        """Modes that the chains do not cross can bias V by more than their measured part of it."""
        if not self.has_variable("handed_over"):
            return
        slow_variances = self.cube["correction"].values * (self.cube["handed_over"].values > 0.5)
        if np.nanmedian(slow_variances[self.betas.index(beta)]) > _MAX_SLOW_VARIANCE:
            raise FitError("the data sets' chains have not mixed; increase effort, or lower beta")

    def _estimate_importance_bias(self, beta: float) -> float:
        """With heavy-tailed weights, the residual bias of ν̂ is as large as its correction."""
        if not self.has_variable("correction"):
            return 0.0
        return abs(float(np.nanmean(self.cube["correction"].values[self.betas.index(beta)]))) / 2

    def _fit_once(
        self, key: Hashable, build_curve: Callable[[], Curve], fixed_limit: float | None = None
    ) -> LimitFit:
        key = (key, fixed_limit)
        if key not in self._fits:
            try:
                self._fits[key] = extrapolate_limit(build_curve(), self.degree, fixed_limit)
            except FitError as error:
                self._fits[key] = error
        if isinstance(fit := self._fits[key], FitError):
            raise fit
        return fit

    def _select_valid_points(self, n: Array, values: Array, mixed: Array) -> Curve:
        """Keep the finite points in `window` that precede the first mixing failure."""
        is_valid = np.isfinite(values).all(axis=0) & (n >= self.window[0]) & (n <= self.window[1])
        # At λ = 0, K is 0 at nearly every particle, so its autocorrelation is undefined.
        mixed = mixed | (np.abs(values).mean(axis=0) < _NEGLIGIBLE_VALUE)
        is_valid &= n <= get_limit(self.cube, "quadrature_limit")
        prior_K = float(self.runs["prior_K"].max()) if self.has_tempering_trace else 1.0
        # Close to the prior, a stage has few steps and so few draws. A small box prolongs that.
        min_n = _MIN_LOCAL_ENERGY / prior_K if "local_radius" in self.cube else 2
        failure_n = n[is_valid & ~mixed & (n >= min_n)].min(initial=np.inf)
        if failure_n < _MIN_MIXED_N:
            raise FitError(f"the sampler had not mixed at n = {failure_n:.0e}; increase effort")
        return Curve(n, values, prior_K)[is_valid & (n < failure_n)]


def split_by_model(
    tree: xr.DataTree, window: tuple[float, float] = (0, np.inf), degree: int | None = None
) -> list[ModelResults]:
    """Split a study into the results of each model and method.

    Parameters
    ----------
    tree : DataTree
        One study.
    window, degree
        See `ModelResults`.

    Returns
    -------
    list of ModelResults
        In sweep order, without the combinations of arguments that define no model.
    """
    read_study(tree)
    dimensions = [str(name) for name in tree["S"].dims]
    positions = itertools.product(*(tree.coords[name].values.tolist() for name in dimensions))
    models = (
        ModelResults(tree, dict(zip(dimensions, position, strict=True)), window, degree)
        for position in positions
    )
    return [model for model in models if np.isfinite(model.cube["parameters"])]


def group_models(models: Iterable[ModelResults], argument: str) -> dict[str, list[ModelResults]]:
    """Group the models that differ only in `argument`, by their label without it, in order."""
    groups: dict[str, list[ModelResults]] = {}
    for model in models:
        groups.setdefault(model.format_label(argument), []).append(model)
    return groups


def sort_models(models: Iterable[ModelResults], argument: str) -> list[ModelResults]:
    """Sort `models` by the value of the swept `argument`."""
    return sorted(models, key=lambda model: model.position[argument])
