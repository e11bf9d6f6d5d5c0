"""One task group's results as labeled arrays: each run, and their means with standard errors."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from sltsim.methods.task import MIN_RUN_COUNT, GridPoint, PointResult, TaskResult
from sltsim.methods.tempering_task import compute_max_t
from sltsim.models.data_sets import MAX_MULTINOMIAL_N
from sltsim.models.zeros import SHRINK_FACTOR
from sltsim.numerics import Array
from sltsim.results.variables import ESTIMATES
from sltsim.sampling.smc.tempered_run import list_scheduled_t
from sltsim.studies.cache.task_cache import GroupResults
from sltsim.studies.quadrature_limit import apply_quadrature_check
from sltsim.studies.task_group import TaskGroup

_MIN_ESS = 50
_MAX_PARETO_K = 0.7
_GRID = ("beta", "n")
_MISSING_MOMENTS = [np.nan] * 3

type LabeledArrays = dict[str, tuple[tuple[str, ...], Array]]  # name → (dimensions, values)


class GroupSummary:
    def __init__(self, group: TaskGroup, cached_results: GroupResults) -> None:
        self.last_round = group.find_current_round(cached_results)
        self.group, self.settings = group, replace(group.settings, effort=self.last_round.effort)
        run_count, results = self.last_round.run_count, self.last_round.runs
        self.is_precise = bool(self.settings.replicates) or group.is_precise(results, run_count)
        self.runs = [results[index] for index in range(run_count)]
        self.n, self.beta = (np.unique(axis) for axis in zip(*group.points, strict=True))
        self.first_result = self.runs[0]["points"][group.points[0].key]
        self.counts = self._gather_array(lambda result: result["data_set_count"])
        names = self._list_variable_names("moments")
        moments = self._gather_array(
            lambda result: [result["moments"].get(name, _MISSING_MOMENTS) for name in names]
        )
        self.moments = dict(zip(names, np.moveaxis(moments, 3, 0), strict=True))
        # Equal, unless a fixed number of data sets does not divide evenly among the runs.
        weights = self.counts if self.settings.replicates else np.ones_like(self.counts)
        self.weights = weights / weights.sum(axis=-1, keepdims=True)

    def build_groups(self) -> dict[str, LabeledArrays]:
        """Return the variables of each group of the cube."""
        groups = {
            "/": self._summarize_runs() | self._describe_model(),
            "ladders": self._collect_runs() | self._collect_traces(self.runs),
        }
        if self.last_round.localized_runs:
            groups["localized"] = self._collect_traces(self.last_round.localized_runs)
        apply_quadrature_check(groups, self.n)
        if self.settings.replicates:
            groups["replicate_values"] = self._collect_replicates()
        if self.settings.snapshots:
            groups["snapshots"] = self._collect_snapshots()
        return groups

    def get_snapshot_parameters(self) -> list[str]:
        return list(self.first_result.get("snapshot", {}).get("axes", []))

    def _summarize_runs(self) -> LabeledArrays:
        values = {"replicates": self.counts.sum(axis=-1)}
        if not self.moments:  # the method draws no data sets
            return {"replicates": (_GRID, values["replicates"])}
        fractions = self.counts / self.counts.sum(axis=-1, keepdims=True)
        bessel_factor = (values["replicates"] / (values["replicates"] - 1))[..., None]
        for name, moments in self.moments.items():
            best_mean, plain_mean, variance = np.moveaxis(moments, -1, 0)
            values[name], se = _compute_mean_and_se(best_mean, self.weights)
            if name in ESTIMATES:
                total = variance + (plain_mean - np.vecdot(fractions, plain_mean)[..., None]) ** 2
                variance, variance_se = _compute_mean_and_se(total * bessel_factor, fractions)
                values[f"{name}_se"], values[f"{name}_sd"] = se, np.sqrt(variance)
                values[f"{name}_sd_se"] = variance_se / (2 * np.sqrt(variance) + 1e-300)
        for name in "GT":
            values[f"E_{name}"] = (
                self.group.model_properties["S"] + values[f"excess_{name}"] / self.n
            )
            values[f"E_{name}_se"] = values[f"excess_{name}_se"] / self.n
        values["mixed"] = self._check_convergence(values)
        values["gaussian_counts"] = np.tile(self.n > MAX_MULTINOMIAL_N, (len(self.beta), 1))
        return {name: (_GRID, value) for name, value in values.items()}

    def _collect_runs(self) -> LabeledArrays:
        if not self.moments:
            return {}
        values = {name: moments[..., 0] for name, moments in self.moments.items()}
        for name in "GT":
            excess = values[f"excess_{name}"] / self.n[:, None]
            values[f"E_{name}"] = self.group.model_properties["S"] + excess
        values |= {"replicates": self.counts, "mixed": self._check_convergence(values)}
        return {name: ((*_GRID, "ladder"), value) for name, value in values.items()}

    def _check_convergence(self, values: dict[str, Array]) -> Array:
        if "pareto_k" in values:
            return values["pareto_k"] <= _MAX_PARETO_K
        return values["particle_ess"] >= _MIN_ESS

    def _describe_model(self) -> LabeledArrays:
        rlct, multiplicity, nu, rlct_min, rlct_max = self.group.invariants
        scalars: dict[str, Any] = self.group.model_properties | {
            "S_se": 0,  # S is computed by quadrature
            "ladder_count": len(self.runs),
            "effort_used": self.settings.effort,
            "derivatives_traced": self.runs[0].get("trace", {}).get("derivatives_traced"),
            "on_gpu": self.settings.device == "gpu",
            "precision_met": self.is_precise,
            "theory_lambda": rlct,
            "theory_lambda_min": rlct_min,
            "theory_lambda_max": rlct_max,
            "theory_m": multiplicity,
            "theory_nu_is_constant": not (nu is None or callable(nu)),
        }
        if "local_radius" in scalars:
            scalars["local_radius"] *= SHRINK_FACTOR**self.last_round.shrink_count
        nu_values = np.array([nu(beta) if callable(nu) else nu for beta in self.beta], dtype=float)
        arrays: LabeledArrays = {
            name: ((), np.array(v, dtype=float)) for name, v in scalars.items()
        }
        return arrays | {"theory_nu": (("beta",), nu_values)}

    def _collect_traces(self, runs: Sequence[TaskResult]) -> LabeledArrays:
        if "trace" not in runs[0]:
            return {}
        max_t = max(compute_max_t(*point) for point in self.group.points)
        length = len(list_scheduled_t(max_t))
        traces: list[Any] = [run["trace"] for run in runs]
        arrays: LabeledArrays = {
            name: (("ladder", "t"), np.array([trace[name][:length] for trace in traces]))
            for name in ("t_E_K", "log_Z", "level_memory", "level_ess", "level_unresolved")
        }
        return arrays | {
            "level_mixed": (
                ("t",),
                arrays["level_ess"][1].mean(axis=0) >= _MIN_ESS,
            ),
            "prior_K": (("ladder",), np.array([trace["prior_K"] for trace in traces])),
        }

    def _collect_replicates(self) -> LabeledArrays:
        """Data set i belongs to run i mod 16, so more replicates extend the same sequence."""
        values, results = {}, self._gather_results()
        for name in self._list_variable_names("values"):
            values[name] = np.empty((*self.counts.shape[:2], self.settings.replicates or 0))
            for b, i, run in np.ndindex(self.counts.shape):
                column = results[b][i][run]["values"].get(name, np.nan)
                values[name][b, i, run::MIN_RUN_COUNT] = column
        for name in ("G", "T", "WAIC", "LOO", "DIC"):
            if f"excess_{name}" in values:
                entropy = self.group.model_properties["S"] if name == "G" else values["S_n"]
                values[name] = entropy + values[f"excess_{name}"] / self.n[:, None]
        values["V"] = values["E_betaV"] / self.beta[:, None, None]
        return {name: ((*_GRID, "replicate"), value) for name, value in values.items()}

    def _collect_snapshots(self) -> LabeledArrays:
        snapshots = [
            result["snapshot"]
            for row in self._gather_results()
            for runs in row
            for result in runs[: self.settings.snapshots]
        ]
        first, dimensions, shape = snapshots[0], (*_GRID, "snapshot"), (*self.counts.shape[:2], -1)
        if "posterior" in first:
            densities = np.array([snapshot["posterior"] for snapshot in snapshots])
            densities = densities.reshape(*shape, *densities.shape[1:])
            return {
                "posterior": ((*dimensions, "row", "column"), densities),
                "grid": (("parameter", "row"), np.array(list(first["axes"].values()))),
                "truth": (("parameter",), np.array(first["truth"])),
            }
        size = max(len(s["observations"]) for s in snapshots), len(first["observations"][0])
        points = np.full((len(snapshots), *size), np.nan)
        for padded, snapshot in zip(points, snapshots, strict=True):
            padded[: len(snapshot["observations"])] = snapshot["observations"]
        return {"observations": ((*dimensions, "point", "axis"), points.reshape(*shape, *size))}

    def _list_variable_names(self, field: Literal["moments", "values"]) -> list[str]:
        """Return the union over all grid points, since some variables exist only at some n."""
        results = (result for row in self._gather_results() for runs in row for result in runs)
        return list(dict.fromkeys(name for result in results for name in result[field]))

    def _gather_results(self) -> list[list[list[PointResult]]]:
        """Return them indexed by β, n and run."""
        return [
            [[run["points"][GridPoint(n, beta).key] for run in self.runs] for n in self.n.tolist()]
            for beta in self.beta.tolist()
        ]

    def _gather_array(self, select: Callable[[PointResult], Any]) -> Array:
        results = self._gather_results()
        return np.array([[list(map(select, runs)) for runs in row] for row in results], dtype=float)


def _compute_mean_and_se(values: Array, weights: Array) -> tuple[Array, Array]:
    """Reduce the last axis, whose entries are independent."""
    mean, count = np.vecdot(weights, values), values.shape[-1]
    squares = ((weights * (values - mean[..., None])) ** 2).sum(axis=-1)
    return mean, np.sqrt(squares * count / (count - 1))
