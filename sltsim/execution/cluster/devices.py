"""Which workers of a cluster have a GPU. Each of them has exactly one."""

import os
from collections.abc import Iterable

from sltsim.execution.gpus import GPU_RESOURCE, MissingGpuError, check_jax_platforms, list_gpus
from sltsim.studies.config.schema import ClusterConfig

_GPU_WORKERS_VARIABLE = "SLTSIM_GPU_WORKERS"  # the names of a node's GPU workers, in device order


def has_cluster_gpu(cluster_config: ClusterConfig) -> bool:
    """Return whether ``device: auto`` selects the GPU. This contacts no queue or scheduler."""
    if cluster_config.gpus is not None or not cluster_config.is_local:
        return bool(cluster_config.gpus)
    try:
        return count_gpu_workers(cluster_config) > 0
    except MissingGpuError:
        return False


def count_gpu_workers(cluster_config: ClusterConfig) -> int:
    """Return the number of GPU workers to start on this machine, or in each batch job.

    Raises
    ------
    MissingGpuError
        If the cluster cannot have one. An existing scheduler is checked only by its executor.
    """
    if cluster_config.gpus == 0:
        raise MissingGpuError("cluster.gpus is 0", "raise it")
    if cluster_config.is_local:
        if not cluster_config.options.get("processes", True):
            raise MissingGpuError("cluster.options.processes is false", "remove that option")
        check_jax_platforms(os.environ.get("JAX_PLATFORMS"))
        return len(list_gpus(cluster_config.gpus))
    if cluster_config.kind != "local" and not cluster_config.gpus:
        raise MissingGpuError(
            f"the {cluster_config.kind} jobs request none", "add gpus: 1 under cluster"
        )
    return cluster_config.gpus or 0


def build_gpu_environment(worker_names: Iterable[object]) -> dict[str, str]:
    """Return the environment in which `assign_device` gives each of `worker_names` a GPU."""
    return {_GPU_WORKERS_VARIABLE: ",".join(map(str, worker_names))}


def assign_device(worker_name: object) -> dict[str, float]:
    """Restrict JAX in a new worker process to its device, and return its Dask resources."""
    names = os.environ.get(_GPU_WORKERS_VARIABLE, "").split(",")
    if str(worker_name) not in names:
        os.environ["JAX_PLATFORMS"] = "cpu"
        return {}
    os.environ["CUDA_VISIBLE_DEVICES"] = list_gpus(len(names))[names.index(str(worker_name))]
    os.environ["JAX_PLATFORMS"] = "cuda,cpu"  # it also takes CPU tasks
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the GPU may be shared
    return {GPU_RESOURCE: 1}
