"""From a study to its task groups. Every error in a study is raised here, before any sampling."""

import inspect
import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sltsim.errors import InputError, NoSuchModel
from sltsim.methods.runner import load_method
from sltsim.methods.task import GridPoint, Task, TaskSettings
from sltsim.models.interfaces import Potential, StatisticalModel
from sltsim.numerics.seeding import hash_values
from sltsim.results.store import format_arguments
from sltsim.results.variables import RESERVED_NAMES
from sltsim.sampling.smc.kernel_selection import uses_gradient_kernel
from sltsim.studies.batching import MAX_TASK_BYTES, TEMPERING_METHODS
from sltsim.studies.cache.keys import compute_cache_key, hash_package_files
from sltsim.studies.config.schema import Study
from sltsim.studies.config.validation import add_error_context, suggest_name, validate_mapping
from sltsim.studies.config.yaml_file import read_yaml
from sltsim.studies.model_source import BuiltModel, ModelSource, open_model_source
from sltsim.studies.task_group import RETRY_EFFORT_FACTOR, TaskGroup
from sltsim.theory import expressions
from sltsim.version import __version__

MAX_MODEL_COUNT = 2_000
MAX_GRID_POINT_COUNT = 100_000
MAX_STORED_DATA_SET_COUNT = 2_000_000


@dataclass(frozen=True)
class StudyPlan:
    name: str
    study: Study
    model_name: str
    fixed_arguments: dict[str, Any]  # every argument that is not swept, including defaults
    n: list[float]
    task_groups: list[TaskGroup]

    @property
    def fingerprint(self) -> str:
        """A hash that changes whenever the cube would."""
        keys = [group.key for group in self.task_groups]
        code_hash = hash_package_files("results", "studies", "theory")
        return hash_values(self.study.model_dump(mode="json"), keys, code_hash, __version__)

    @property
    def requires_gpu(self) -> bool:
        """Whether the study sets ``device: gpu``, or any of its tasks runs on one."""
        return "gpu" in {self.study.device, *(group.settings.device for group in self.task_groups)}


def plan_study_file(path: Path, *, has_gpu: bool = False) -> StudyPlan:
    with add_error_context(path):
        study = validate_mapping(Study, read_yaml(path))
        return plan_study(path.stem, study, study.model, path.parent, has_gpu=has_gpu)


def plan_study(
    name: str,
    study: Study,
    model: Any,
    base_directory: Path,
    *,
    has_gpu: bool = False,
    prior: Mapping[str, Any] | None = None,
) -> StudyPlan:
    """Plan `study`. `has_gpu` decides ``device: auto``; the hardware is not inspected here."""
    _validate_size(study)
    allows_gpu = study.device == "gpu" or (study.device == "auto" and has_gpu)
    groups: list[TaskGroup] = []
    last_error = None
    with open_model_source(study, model, base_directory, prior) as source:
        _validate_argument_names(study, source)
        for values in itertools.product(*study.sweep.values()):
            coordinates = dict(zip(study.sweep, values, strict=True))
            arguments = coordinates | study.arguments
            try:
                with add_error_context(
                    f"model {source.name} {format_arguments(arguments)}".strip()
                ):
                    built = source.build_model(arguments)
            except NoSuchModel as error:
                last_error = error
                continue
            _validate_conjecture(study, source.add_defaults(arguments))
            groups += [
                _plan_group(study, source, built, coordinates, method, allows_gpu)
                for method in study.methods
            ]
        defaults = source.add_defaults(study.arguments)
    if not groups:
        key = "sweep" if study.sweep else "arguments"
        raise InputError(f"{key}: no combination defines a model ({last_error}); change the values")
    n = sorted({point.n for group in groups for point in group.points})
    fixed_arguments = {key: value for key, value in defaults.items() if key not in study.sweep}
    return StudyPlan(name, study, source.name, fixed_arguments, n, groups)


def _list_default_n(max_n: float) -> list[float]:
    grid = [1e2, 1e3] + [float(f"1e{power}") for power in range(4, 31, 2)]
    return [n for n in grid if n <= max_n] + [max_n] * (grid[-1] < max_n < math.inf)


def _plan_group(
    study: Study,
    source: ModelSource,
    built: BuiltModel,
    coordinates: dict[str, Any],
    method_name: str,
    allows_gpu: bool,
) -> TaskGroup:
    model, method, arguments = built.model, load_method(method_name), coordinates | study.arguments
    description = f"{source.name} {format_arguments(arguments)}".strip()
    with add_error_context("method"):
        if method_name != "rlct" and not isinstance(model, StatisticalModel):
            raise InputError(f"{description} has no likelihood to draw data sets from; use rlct")
        max_default_n, max_n = method.get_n_limits(model)
    if study.n and study.n[-1] > max_n:
        raise InputError(
            f"n: {study.n[-1]:g} is past the largest n of {description} under method "
            f"{method_name}; use n ≤ {max_n:g}"
        )
    grid = itertools.product(study.n or _list_default_n(max_default_n), study.beta)
    points = tuple(itertools.starmap(GridPoint, grid))
    uses_gpu = allows_gpu and method_name in TEMPERING_METHODS and uses_gradient_kernel(model)
    settings = TaskSettings(
        pickled_model=built.pickled_model,
        model_id=hash_values(source.name, source.add_defaults(arguments)),
        method=method_name,
        seed=study.seed,
        effort=study.effort,
        replicates=study.replicates,
        snapshots=study.snapshots,
        device="gpu" if uses_gpu else "cpu",
    )
    cost = method.estimate_cost(Task(settings, 0, points))
    if cost.byte_count > MAX_TASK_BYTES:
        raise InputError(
            f"effort: a task of {description} would take {cost.byte_count / 1e9:.1f} GB of memory "
            f"and the limit is {MAX_TASK_BYTES / 1e9:g} GB; lower effort, replicates or the "
            "model's size"
        )
    method_coordinate = {"method": method_name} if isinstance(study.method, list) else {}
    return TaskGroup(
        key=compute_cache_key(settings, built.model_hash),
        settings=settings,
        points=points,
        precision=study.precision,
        coordinates=coordinates | method_coordinate,
        invariants=source.compute_invariants(arguments),
        model_properties=_describe_model(model),
        task_seconds=cost.seconds,
        allows_retry=RETRY_EFFORT_FACTOR * cost.byte_count <= MAX_TASK_BYTES,
    )


def _describe_model(model: Potential) -> dict[str, float]:
    properties = {
        "S": math.nan,
        "parameters": model.prior.dimension,
        "atoms": 0,
        "asymptotic_atoms": False,
        "quadrature_limit": math.inf,
        "rounding_limit": model.rounding_limit,
        "moving_jump": False,
    }
    if isinstance(model, StatisticalModel):
        properties |= {
            "S": model.entropy,
            "atoms": len(model.quadrature.weights),
            "asymptotic_atoms": model.has_asymptotic_quadrature,
            "quadrature_limit": model.quadrature_limit,
            "moving_jump": model.has_moving_jump,
        }
    if model.neighborhood:
        names = "local_radius", "polish_distance", "minimum_K"
        properties |= dict(zip(names, model.neighborhood, strict=True))
    return properties


def _validate_size(study: Study) -> None:
    model_count = math.prod(map(len, study.sweep.values()))
    n_count = len(study.n or _list_default_n(math.inf))
    point_count = model_count * len(study.methods) * len(study.beta) * n_count
    data_set_count = point_count * (study.replicates or 0)
    for key, count, unit, limit in (
        ("sweep", point_count, "cells", MAX_GRID_POINT_COUNT),
        ("sweep", model_count, "models", MAX_MODEL_COUNT),
        ("replicates", data_set_count, "stored data sets", MAX_STORED_DATA_SET_COUNT),
    ):
        if count > limit:
            raise InputError(
                f"{key}: it requests {count:,} {unit} and the limit is {limit:,}; split the study"
            )


def _validate_argument_names(study: Study, source: ModelSource) -> None:
    parameters = source.parameters
    accepts_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    for key, names in (("sweep", study.sweep), ("arguments", study.arguments)):
        for name in names:
            if name not in parameters and not accepts_any:
                advice = suggest_name(name, parameters)
                raise InputError(f"{key}: {source.name} has no argument {name}; {advice}")
    for name in study.sweep:
        if name in RESERVED_NAMES or not name.isidentifier():
            raise InputError(f"sweep: a cube cannot have a dimension {name}; rename the argument")
    for name, p in parameters.items():
        is_variadic = p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
        is_required = p.default is inspect.Parameter.empty and not is_variadic
        if is_required and name not in study.sweep and name not in study.arguments:
            raise InputError(f"arguments: {source.name} needs {name}; give it here or under sweep")


def _validate_conjecture(study: Study, arguments: dict[str, Any]) -> None:
    for quantity, claim in study.conjecture.model_dump(by_alias=True, exclude_none=True).items():
        with add_error_context(f"conjecture.{quantity}"):
            for beta in study.beta:
                variables = arguments | ({"beta": beta} if quantity == "nu" else {})
                expressions.evaluate_expression(claim, variables)
