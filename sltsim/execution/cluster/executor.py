"""Run tasks through a Dask client, on workers that need only an installation of sltsim."""

import inspect
import pickle
import queue
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any, Self
from uuid import uuid4

from distributed import Client, Future

from sltsim.errors import RunError, format_error
from sltsim.execution.cluster import entry_point
from sltsim.execution.cluster.constants import (
    PYTHON_VERSION,
    RESTART_TIMEOUT_SECONDS,
    RESUME_HINT,
    SCHEDULER_TIMEOUT_SECONDS,
)
from sltsim.execution.cluster.tls_workaround import apply_tls_workaround
from sltsim.execution.executor import TaskOutcome
from sltsim.execution.gpus import GPU_RESOURCE, MissingGpuError
from sltsim.methods.task import Task
from sltsim.studies.cache.keys import hash_task_code
from sltsim.version import __version__

type PollCallback = Callable[[set[str], int], None]

_POLL_INTERVAL_SECONDS = 1.0
_GPU_JOIN_TIMEOUT_SECONDS = 30  # for the first GPU worker, once other workers have connected
_TASKS_PER_THREAD = 3  # keeps workers busy; more would only increase the scheduler's memory
_ENTRY_EXPRESSION = "exec(source, globals()) or run_pickled_task(*arguments)"


def is_gpu_worker(worker: dict[str, Any]) -> bool:
    """Return whether `worker`, an entry of the scheduler's list of workers, takes GPU tasks."""
    return worker["resources"].get(GPU_RESOURCE, 0) >= 1


def create_resource_error(address: str) -> MissingGpuError:
    """Return the error for a scheduler at `address` that has workers but no GPU worker."""
    return MissingGpuError(
        f"no worker of the scheduler at {address} has the resource {GPU_RESOURCE}",
        f"start one worker for each GPU with --resources {GPU_RESOURCE}=1",
    )


def check_client_gpu(client: Client) -> None:
    """Raise `MissingGpuError` unless a GPU worker is connected to the scheduler of `client`."""
    if not any(map(is_gpu_worker, client.scheduler_info(n_workers=-1)["workers"].values())):
        raise create_resource_error(client.scheduler.address)


class DaskExecutor:
    """An `Executor` that runs tasks on a Dask cluster. Use it as a context manager.

    Parameters
    ----------
    client : distributed.Client
        A client that is connected to the cluster's scheduler.
    on_poll : callable, optional
        Called about once a second with the names of the connected workers and the number of
        results received so far. It may raise `RunError` to end the run.
    requires_gpu : bool, default False
        Whether to accept no task until a worker with the resource ``GPU`` has connected.
    """

    def __init__(
        self, client: Client, on_poll: PollCallback | None = None, *, requires_gpu: bool = False
    ) -> None:
        self.client = client
        self._on_poll = on_poll
        self._address = client.scheduler.address
        self._task_ids: dict[Future, int] = {}
        self._gpu_futures: set[Future] = set()
        self._awaits_first_gpu = requires_gpu
        self._gpu_wait_start_time = time.monotonic()
        self._finished_futures: queue.SimpleQueue[Future] = queue.SimpleQueue()
        self._key_prefix = f"sltsim-{uuid4().hex}"
        self._entry_source = inspect.getsource(entry_point)
        self._versions = PYTHON_VERSION, __version__, hash_task_code()
        self._thread_count = self._gpu_worker_count = self._result_count = 0
        self._last_poll_time = 0.0
        if self._address.startswith("tls://"):
            apply_tls_workaround()

    def __enter__(self) -> Self:
        self._poll_workers()
        return self

    def __exit__(self, *_: object) -> None:
        for future in self._task_ids:
            future.release()

    def count_free_slots(self, device: str) -> int:
        """Return the number of additional tasks for `device` that keeps its workers busy."""
        if self._awaits_first_gpu:
            return 0
        if device == "gpu":
            return _TASKS_PER_THREAD * max(self._gpu_worker_count, 1) - len(self._gpu_futures)
        cpu_task_count = len(self._task_ids) - len(self._gpu_futures)
        return _TASKS_PER_THREAD * max(self._thread_count, 1) - cpu_task_count

    def submit_task(self, task_id: int, task: Task) -> None:
        """Send `task` to the scheduler. Its outcome will be reported under `task_id`."""
        arguments = pickle.dumps(task), *self._versions
        namespace = {"source": self._entry_source, "arguments": arguments}
        function = partial(eval, _ENTRY_EXPRESSION, namespace)
        uses_gpu = task.settings.device == "gpu"
        # The priority makes a GPU worker take CPU tasks only when it has no others.
        options = {"resources": {GPU_RESOURCE: 1}, "priority": 1} if uses_gpu else {}
        with self._translate_connection_errors():
            future = self.client.submit(function, key=f"{self._key_prefix}-{task_id}", **options)
        if uses_gpu:
            self._gpu_futures.add(future)
        self._task_ids[future] = task_id
        future.add_done_callback(self._finished_futures.put)

    def collect_outcomes(self) -> Iterator[TaskOutcome]:
        """Yield the outcomes of finished tasks, waiting up to a second for the first.

        Raises
        ------
        RunError
            If the scheduler is unreachable, a worker has another Python or sltsim, or no worker
            has the GPU that the run needs.
        """
        mismatch = None
        for future in self._take_finished_futures():
            with self._translate_connection_errors():
                result = self._fetch_result(future)
            if isinstance(result, str):
                mismatch = result  # raised after the other results have been cached
            elif result is not None:
                self._result_count += 1
                self._gpu_futures.discard(future)
                yield self._task_ids.pop(future), result
        if mismatch:
            raise RunError(f"cluster: {mismatch}; install the same version on the worker")
        if time.monotonic() - self._last_poll_time > _POLL_INTERVAL_SECONDS:
            self._poll_workers()

    def format_status(self) -> str:
        """Return the number of worker threads, as a suffix of the progress bar."""
        if not self._thread_count:
            return ", waiting for workers"
        if self._is_waiting_for_gpu():
            return ", waiting for a GPU worker"
        gpu_status = f" ({self._gpu_worker_count} GPU)" if self._gpu_worker_count else ""
        return f", {self._thread_count} workers{gpu_status}"

    def _is_waiting_for_gpu(self) -> bool:
        return not self._gpu_worker_count and (self._awaits_first_gpu or bool(self._gpu_futures))

    def _check_gpu_workers(self) -> None:
        """Raise if other workers are connected, and no GPU worker has joined them in time."""
        if self._gpu_worker_count:
            self._awaits_first_gpu = False
        if not (self._thread_count and self._is_waiting_for_gpu()):
            self._gpu_wait_start_time = time.monotonic()
            return
        timeout = _GPU_JOIN_TIMEOUT_SECONDS if self._awaits_first_gpu else RESTART_TIMEOUT_SECONDS
        if time.monotonic() - self._gpu_wait_start_time > timeout:
            raise create_resource_error(self._address)

    def _take_finished_futures(self) -> list[Future]:
        timeout = _POLL_INTERVAL_SECONDS if self._task_ids or self._awaits_first_gpu else 0
        try:
            futures = [self._finished_futures.get(timeout=timeout)]
        except queue.Empty:
            return []
        while not self._finished_futures.empty():
            futures.append(self._finished_futures.get())
        return futures

    def _fetch_result(self, future: Future) -> Any:
        """Return the task's value or exception, or None if the task has to run again."""
        if future.status == "error":
            return future.exception(timeout=SCHEDULER_TIMEOUT_SECONDS)
        try:
            return self.client.sync(
                self._gather_result, future, callback_timeout=SCHEDULER_TIMEOUT_SECONDS
            )
        except TimeoutError:  # the worker that held the result exited
            self._poll_workers()
            future.add_done_callback(self._finished_futures.put)
            return None

    async def _gather_result(self, future: Future) -> Any:
        return await self.client.gather(future, asynchronous=True)

    def _poll_workers(self) -> None:
        with self._translate_connection_errors():
            if self.client.status != "running":
                raise ConnectionError("the connection is closed")
            workers = self.client.sync(
                self.client.scheduler.identity,
                n_workers=-1,
                callback_timeout=SCHEDULER_TIMEOUT_SECONDS,
            )["workers"].values()
        self._thread_count = sum(worker["nthreads"] for worker in workers)
        self._gpu_worker_count = sum(map(is_gpu_worker, workers))
        self._last_poll_time = time.monotonic()
        self._check_gpu_workers()
        if self._on_poll:
            self._on_poll({str(worker["name"]) for worker in workers}, self._result_count)

    @contextmanager
    def _translate_connection_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, CancelledError, RuntimeError) as error:
            raise RunError(
                f"cluster: lost the scheduler at {self._address} ({format_error(error)}); "
                f"{RESUME_HINT}"
            ) from error
