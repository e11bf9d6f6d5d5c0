"""Plan every study of a config."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sltsim.errors import InputError, ModelError, format_error
from sltsim.studies.config.schema import Config
from sltsim.studies.planning import StudyPlan, plan_study_file


def plan_studies(
    config: Config, *, has_gpu: bool = False
) -> tuple[list[StudyPlan], dict[str, str]]:
    """Plan each distinct study file in `config`. `has_gpu` decides ``device: auto``.

    Returns
    -------
    plans : list of StudyPlan
        The studies that can run.
    failures : dict
        Error messages by study name. A `ModelError` in a user's model fails only its own study;
        any other `InputError` is raised.
    """
    paths: dict[str, Path] = {}
    for path in map(Path, config.studies or []):
        if (other := paths.setdefault(path.stem.casefold(), path)) != path:
            raise InputError(f"{path}: {other} would share its cube; rename one of them")
    plans, failures = [], {}
    for path in paths.values():
        try:
            with _restrict_jax_to_cpu():
                plans.append(plan_study_file(path, has_gpu=has_gpu))
        except ModelError as error:
            failures[path.stem] = format_error(error)
    return plans, failures


@contextmanager
def _restrict_jax_to_cpu() -> Iterator[None]:
    """A user's model that imports JAX would otherwise reserve the workers' GPU memory.

    JAX reads the variable once, on import. It is restored, because child processes inherit it.
    """
    previous_value = os.environ.get("JAX_PLATFORMS")
    os.environ["JAX_PLATFORMS"] = "cpu"
    try:
        yield
    finally:
        if previous_value is None:
            del os.environ["JAX_PLATFORMS"]
        else:
            os.environ["JAX_PLATFORMS"] = previous_value
