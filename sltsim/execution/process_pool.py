"""An executor for a short command, which cannot wait for a Dask cluster to start."""

from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait

from sltsim.errors import RunError
from sltsim.execution.executor import SerialExecutor, TaskOutcome
from sltsim.methods.runner import run_task
from sltsim.methods.task import Task, TaskResult
from sltsim.studies.cache.task_cache import encode_results


class PoolExecutor(SerialExecutor):
    """Runs CPU tasks in `pool`. GPU tasks run in the calling process, which owns the device."""

    def __init__(self, pool: ProcessPoolExecutor) -> None:
        super().__init__()
        self._pool = pool
        self._task_ids: dict[Future[list[TaskResult]], int] = {}

    def count_free_slots(self, device: str) -> int:
        """Always accept a CPU task, since the pool has its own queue."""
        return 1 if device == "cpu" else super().count_free_slots(device)

    def submit_task(self, task_id: int, task: Task) -> None:
        """Queue `task` in the pool, or until the next call of `collect_outcomes`."""
        if task.settings.device == "cpu":
            self._task_ids[self._pool.submit(run_task, task)] = task_id
        else:
            super().submit_task(task_id, task)

    def collect_outcomes(self) -> Iterator[TaskOutcome]:
        """Wait for at least one task, if any is pending."""
        yield from super().collect_outcomes()
        futures = wait(self._task_ids, return_when=FIRST_COMPLETED).done
        for future in sorted(futures, key=lambda future: future.exception() is not None):
            if isinstance(error := future.exception(), BrokenExecutor):
                raise RunError("a worker process was killed or crashed; run again") from error
            yield self._task_ids.pop(future), error or encode_results(future.result())
