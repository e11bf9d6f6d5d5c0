"""Assembly of a study's task groups into one tree whose root is the cube."""

import json
from importlib.metadata import version
from typing import Any

import numpy as np
import xarray as xr

from sltsim.results.store import FORMAT_VERSION
from sltsim.results.variables import get_long_name
from sltsim.sampling.smc.tempered_run import TEMPERING_SCHEDULE
from sltsim.studies.cache.task_cache import TaskCache
from sltsim.studies.group_summary import GroupSummary, LabeledArrays
from sltsim.studies.planning import StudyPlan
from sltsim.version import __version__

type _Part = tuple[tuple[int, ...], LabeledArrays]  # an index into the sweep, and its variables


def assemble_cube(plan: StudyPlan, cache: TaskCache) -> xr.DataTree:
    study = plan.study
    axes: dict[str, list[Any]] = dict(study.sweep)
    if isinstance(study.method, list):
        axes["method"] = study.method
    parts: dict[str, list[_Part]] = {}
    zero_searches = []
    for task_group in plan.task_groups:
        summary = GroupSummary(task_group, cache.read_results(task_group.key))
        index = tuple(axes[name].index(value) for name, value in task_group.coordinates.items())
        for name, arrays in summary.build_groups().items():
            parts.setdefault(name, []).append((index, arrays))
        if search := summary.last_round.zero_search:
            zero_searches.append({"position": task_group.coordinates, **search})

    groups = {name: _merge_parts(axes, group_parts) for name, group_parts in parts.items()}
    grid = {
        "beta": ("beta", study.beta, {"long_name": "inverse temperature β"}),
        "n": ("n", plan.n, {"long_name": "sample size n"}),
    }
    for name, dataset in groups.items():
        indexed = {"ladder", "replicate", "snapshot"} & set(dataset.sizes)
        ranges = {dimension: range(dataset.sizes[dimension]) for dimension in indexed}
        groups[name] = dataset.assign_coords(axes | grid | ranges)
        if length := dataset.sizes.get("t"):
            groups[name].coords["t"] = TEMPERING_SCHEDULE[:length]
    if names := summary.get_snapshot_parameters():
        groups["snapshots"].coords["parameter"] = names
    versions = {name: version(name) for name in ("numpy", "scipy", "xarray")}
    groups["/"].attrs = {
        "format_version": FORMAT_VERSION,
        "name": plan.name,
        "model": plan.model_name,
        "study": study.model_dump_json(by_alias=True),
        "arguments": json.dumps(plan.fixed_arguments),
        "seed": study.seed,
        "versions": json.dumps({"sltsim": __version__} | versions),
        "zero_searches": json.dumps(zero_searches),
        "fingerprint": plan.fingerprint,
        "blocks": [task_group.key for task_group in plan.task_groups],
    }
    return xr.DataTree.from_dict(groups)


def _merge_parts(axes: dict[str, list[Any]], parts: list[_Part]) -> xr.Dataset:
    """Pad with NaN, since models may differ in their largest n and their number of runs."""
    sizes: dict[str, int] = {}
    for _, arrays in parts:
        for dimensions, values in arrays.values():
            for dimension, size in zip(dimensions, values.shape, strict=True):
                sizes[dimension] = max(size, sizes.get(dimension, 0))
    variables: dict[str, xr.Variable] = {}
    for index, arrays in parts:
        for name, (dimensions, values) in arrays.items():
            if name not in variables:
                shape = [*map(len, axes.values()), *(sizes[dimension] for dimension in dimensions)]
                empty = np.zeros(shape, bool) if values.dtype == bool else np.full(shape, np.nan)
                attributes = {"long_name": get_long_name(name)}
                variables[name] = xr.Variable((*axes, *dimensions), empty, attributes)
            variables[name].values[index + tuple(map(slice, values.shape))] = values
    return xr.Dataset(variables)
