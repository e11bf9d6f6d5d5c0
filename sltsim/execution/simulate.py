"""Run a study from Python, without the workflow and without writing files."""

import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import xarray as xr
lazy from distributed import Client

from sltsim.errors import InputError
from sltsim.execution.executor import Executor, SerialExecutor
from sltsim.execution.gpus import MissingGpuError, check_process_gpu
from sltsim.execution.process_pool import PoolExecutor
from sltsim.execution.scheduler import TaskScheduler
from sltsim.models.interfaces import Potential
from sltsim.studies.batching import RUN_COUNTS
from sltsim.studies.cache.task_cache import TaskCache
from sltsim.studies.config.schema import Study
from sltsim.studies.config.validation import validate_mapping
from sltsim.studies.cube import assemble_cube
from sltsim.studies.planning import StudyPlan, plan_study
lazy from sltsim.execution.cluster.executor import DaskExecutor, check_client_gpu

type Workers = Client | ProcessPoolExecutor | None


def simulate(model: Any = None, client: Workers = None, **keys: Any) -> xr.DataTree:
    """Run one study and return its results. A terminal or a notebook shows a progress bar.

    Parameters
    ----------
    model : str, callable or model
        The name of a built-in family, ``"file.py:factory"``, a function that returns a model, or
        a model such as a `Regression` or a `Density`. Omit it if `polynomial` is given.
    client : distributed.Client or concurrent.futures.ProcessPoolExecutor, optional
        The workers that run the tasks. By default, the calling process runs them.
        GPU tasks go to the Dask workers that have the resource ``GPU``, which must be connected.
    **keys
        The keys of a study file, such as `sweep`, `n`, `beta`, `conjecture` and `device`.

    Returns
    -------
    xarray.DataTree
        The tree that `load` returns for a stored study. Its root is the cube, which holds each
        estimate and its standard error by swept argument, sample size `n` and inverse temperature
        `beta`.

    Raises
    ------
    SltsimError
        If `model` or a key is invalid, if `device` is "gpu" without one, or if the cluster fails.

    Examples
    --------
    The mean a·b·x has the learning coefficient λ = 1/2, which `lambda_n` estimates at each `n`.

    >>> import sltsim
    >>> tree = sltsim.simulate("product", arguments={"d": 2}, n=[100, 1000], effort=0.25)
    >>> tree["n"].values.tolist()
    [100.0, 1000.0]
    >>> 0.3 < tree["lambda_n"].sel(n=1000).item() < 0.7
    True
    """
    return _run_plan(_plan_in_process(model, client, keys), TaskCache(), client)


def iterate_study_rounds(
    model: Any, client: Workers, keys: Mapping[str, Any], prior: Mapping[str, Any] | None
) -> Iterator[xr.DataTree]:
    """Yield a study's results at each of an increasing number of runs, which share their tasks."""
    plan, task_cache = _plan_in_process(model, client, keys, prior), TaskCache()
    for run_count in RUN_COUNTS:
        groups = [replace(group, fixed_run_count=run_count) for group in plan.task_groups]
        yield _run_plan(replace(plan, task_groups=groups), task_cache, client)


def _plan_in_process(
    model: Any,
    client: Workers,
    keys: Mapping[str, Any],
    prior: Mapping[str, Any] | None = None,
) -> StudyPlan:
    if not (isinstance(model, str | Potential | None) or callable(model)):
        raise InputError(
            "model: expected a built-in name, file.py:factory, a factory or a model, "
            f"got {type(model).__name__}"
        )
    name = (
        model if isinstance(model, str | None) else getattr(model, "__name__", type(model).__name__)
    )
    study = validate_mapping(Study, {"model": name, **keys})
    has_gpu = _find_gpu(study.device, client)
    with _keep_jax_on_cpu():
        return plan_study(
            name or "polynomial", study, model, Path.cwd(), has_gpu=has_gpu, prior=prior
        )


def _run_plan(plan: StudyPlan, task_cache: TaskCache, client: Workers) -> xr.DataTree:
    with _keep_jax_on_cpu():
        scheduler = TaskScheduler([plan], task_cache)
    with _open_executor(client) as executor:
        scheduler.run_tasks(executor, is_transient=True)
    for _, error in scheduler.failures.values():
        raise error
    return assemble_cube(plan, task_cache)


def _open_executor(client: Workers) -> AbstractContextManager[Executor]:
    if isinstance(client, ProcessPoolExecutor):
        return nullcontext(PoolExecutor(client))
    return nullcontext(SerialExecutor()) if client is None else DaskExecutor(client)


def _keep_jax_on_cpu() -> AbstractContextManager[Any]:
    """Planning evaluates the model, which may use `jax.numpy`."""
    jax = sys.modules.get("jax")
    return jax.default_device("cpu") if jax else nullcontext()


def _find_gpu(device: str, client: Workers) -> bool:
    """Return whether the run may use a GPU. Raise if `device` is "gpu" and there is none."""
    if device == "cpu":
        return False
    try:
        if isinstance(client, ProcessPoolExecutor | None):
            check_process_gpu()
        else:
            check_client_gpu(client)
    except MissingGpuError:
        if device == "gpu":
            raise
        return False
    return True
