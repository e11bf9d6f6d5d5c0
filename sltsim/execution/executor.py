"""The interface of an executor, and the executor that runs tasks in the calling process."""

from collections.abc import Iterator
from typing import Protocol

from sltsim.methods.runner import run_task
from sltsim.methods.task import Task
from sltsim.studies.cache.task_cache import encode_results

type TaskOutcome = tuple[int, bytes | BaseException]  # a task ID, and the encoded result or error


class Executor(Protocol):
    """Runs the tasks that a `TaskScheduler` submits."""

    def count_free_slots(self, device: str) -> int:
        """Return the number of additional tasks for `device`, "cpu" or "gpu", to submit now."""

    def submit_task(self, task_id: int, task: Task) -> None:
        """Queue `task`, whose outcome will be reported under `task_id`."""

    def collect_outcomes(self) -> Iterator[TaskOutcome]:
        """Yield the outcomes of finished tasks. May block briefly, and may yield none."""

    def format_status(self) -> str:
        """Return the suffix of the progress bar."""


class SerialExecutor:
    """An `Executor` that runs one task at a time in the calling process.

    An exception in a task propagates to the caller with its traceback.
    """

    def __init__(self) -> None:
        self._pending_tasks: list[tuple[int, Task]] = []

    def count_free_slots(self, device: str) -> int:
        """Return 1 if no task is pending, and 0 otherwise."""
        return 1 - len(self._pending_tasks)

    def submit_task(self, task_id: int, task: Task) -> None:
        """Queue `task` until the next call of `collect_outcomes`."""
        self._pending_tasks.append((task_id, task))

    def collect_outcomes(self) -> Iterator[TaskOutcome]:
        """Run the pending tasks and yield their outcomes."""
        while self._pending_tasks:
            task_id, task = self._pending_tasks.pop()
            yield task_id, encode_results(run_task(task))

    def format_status(self) -> str:
        """Return an empty string, as there are no workers to report."""
        return ""
