"""A Dask cluster on this machine."""

import logging
import time
from collections.abc import Mapping
from typing import Any

from distributed import LocalCluster

from sltsim.errors import RunError
from sltsim.execution.cluster.constants import RESTART_TIMEOUT_SECONDS, RESUME_HINT
from sltsim.execution.cluster.devices import build_gpu_environment
from sltsim.execution.cluster.servers import (
    PrivateNanny,
    PrivateScheduler,
    PrivateWorker,
    create_security,
)


class PrivateLocalCluster(LocalCluster):
    """A `LocalCluster` of single-threaded workers that accepts only clients with its key.

    Parameters
    ----------
    options : mapping
        Keyword arguments of `LocalCluster`, which override the defaults.
    core_count : int
        The default number of workers.
    gpu_count : int, default 0
        The number of workers that have a GPU. The default number of workers is at least this.
    """

    def __init__(self, options: Mapping[str, Any], core_count: int, gpu_count: int = 0) -> None:
        default_options = {
            "n_workers": max(core_count, gpu_count),
            "threads_per_worker": 1,
            "memory_limit": None,  # the planner limits the memory of each task
            "host": "127.0.0.1",
            "silence_logs": logging.CRITICAL,
        }
        security_options = {
            "security": create_security(options),
            "protocol": "tls://",
            "worker_class": PrivateNanny if options.get("processes", True) else PrivateWorker,
        }
        if gpu_count:  # LocalCluster names its workers 0, 1, ...
            environment = options.get("env", {}) | build_gpu_environment(range(gpu_count))
            options = {**options, "env": environment}
        super().__init__(**{**default_options, **options, **security_options})
        self._last_worker_time = time.monotonic()

    def check_workers(self, worker_names: set[str], _result_count: int) -> None:
        """Raise `RunError` if `worker_names` has been empty for longer than a restart takes."""
        if worker_names:
            self._last_worker_time = time.monotonic()
        elif time.monotonic() - self._last_worker_time > RESTART_TIMEOUT_SECONDS:
            raise RunError(
                f"cluster: the local cluster has had no worker for {RESTART_TIMEOUT_SECONDS} s; "
                f"{RESUME_HINT}"
            )

    async def _start(self) -> None:
        self.scheduler_spec["cls"] = PrivateScheduler  # LocalCluster has no parameter for it
        await super()._start()
