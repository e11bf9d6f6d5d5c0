"""Submit tasks to an executor, and cache each result as it arrives."""

import sys
from collections import Counter, deque
from itertools import count
from typing import NamedTuple

from tqdm import tqdm

from sltsim.execution.executor import Executor
from sltsim.execution.running_estimate import RunningEstimate
from sltsim.methods.task import Task
from sltsim.studies.cache.task_cache import TaskCache
from sltsim.studies.planning import StudyPlan
from sltsim.studies.task_group import TaskGroup

_REDRAW_SECONDS = 0.3


class ScheduledTask(NamedTuple):
    """A task, with the plan and the task group that it belongs to."""

    plan: StudyPlan
    group: TaskGroup
    task: Task

    def estimate_seconds(self) -> float:
        """Return the expected run time, half of which is proportional to the grid point count."""
        seconds = self.group.task_seconds * self.task.settings.effort / self.group.settings.effort
        return (
            self.task.run_count * seconds * (1 + len(self.task.points) / len(self.group.points)) / 2
        )


class TaskScheduler:
    """Runs the tasks of `plans` whose results are not in `task_cache`.

    Parameters
    ----------
    plans : list of StudyPlan
        The studies to compute.
    task_cache : TaskCache
        Holds earlier results, and receives each new one.

    Attributes
    ----------
    completed_task_count : int
        The number of results that were added to `task_cache`.
    total_seconds : float
        The estimated CPU time of the tasks that have been planned so far.
    failures : dict of str to (TaskGroup, BaseException)
        The first error of each failed study, by study name.
    """

    def __init__(self, plans: list[StudyPlan], task_cache: TaskCache) -> None:
        # Separate, so that tasks that wait for a GPU do not keep the CPU workers idle.
        self._queues: dict[str, deque[ScheduledTask]] = {"gpu": deque(), "cpu": deque()}
        self.completed_task_count = 0
        self.failures: dict[str, tuple[TaskGroup, BaseException]] = {}
        self._task_cache = task_cache
        self._unfinished_counts: Counter[int] = Counter()  # by the id() of the task group
        self.total_seconds = 0.0
        self._running_estimate = RunningEstimate()
        # Longest first, so that the run does not end with one long task and idle workers.
        groups = [(plan, group) for plan in plans for group in plan.task_groups]
        for plan, group in sorted(groups, key=lambda pair: -pair[1].task_seconds):
            self._queues[group.settings.device].extend(self._plan_next_round(plan, group))

    @property
    def queued_task_count(self) -> int:
        """The number of tasks that have not been submitted. Zero if every result is cached."""
        return sum(map(len, self._queues.values()))

    def run_tasks(self, executor: Executor, *, is_transient: bool = False) -> None:
        """Run all queued tasks. A failed task stops its own study and no other.

        Parameters
        ----------
        executor : Executor
            Runs the tasks.
        is_transient : bool, default False
            Whether the progress bar is erased at the end, and omitted from a log.
        """
        pending_tasks: dict[int, ScheduledTask] = {}
        task_ids = count(1)
        with _create_progress_bar(self.total_seconds, is_transient) as progress_bar:
            while self.queued_task_count or pending_tasks:
                for device, queue in self._queues.items():
                    while queue and executor.count_free_slots(device) > 0:
                        scheduled = queue.popleft()
                        if scheduled.plan.name not in self.failures:
                            task_id = next(task_ids)
                            pending_tasks[task_id] = scheduled
                            executor.submit_task(task_id, scheduled.task)
                finished_seconds = 0.0
                for task_id, result in executor.collect_outcomes():
                    scheduled = pending_tasks.pop(task_id)
                    self._record_result(scheduled, result)
                    finished_seconds += scheduled.estimate_seconds()
                task_count = self.completed_task_count + self.queued_task_count + len(pending_tasks)
                status = f"{self.completed_task_count}/{task_count} tasks{executor.format_status()}"
                status += self._running_estimate.format_status()
                progress_bar.total = self.total_seconds
                progress_bar.set_postfix_str(status, refresh=False)
                progress_bar.update(min(finished_seconds, self.total_seconds - progress_bar.n))

    def _record_result(self, scheduled: ScheduledTask, result: bytes | BaseException) -> None:
        plan, group, _ = scheduled
        if isinstance(result, BaseException):
            self.failures.setdefault(plan.name, (group, result))
            return
        self._task_cache.append_result(group.key, result)
        self._running_estimate.record_runs(plan, group, scheduled.task, result)
        self.completed_task_count += 1
        self._unfinished_counts[id(group)] -= 1
        if not self._unfinished_counts[id(group)]:
            self._queues[group.settings.device].extendleft(self._plan_next_round(plan, group))

    def _plan_next_round(self, plan: StudyPlan, group: TaskGroup) -> list[ScheduledTask]:
        tasks = group.find_current_round(self._task_cache.read_results(group.key)).missing_tasks
        scheduled_tasks = [ScheduledTask(plan, group, task) for task in tasks]
        self._unfinished_counts[id(group)] = len(scheduled_tasks)
        self.total_seconds += sum(scheduled.estimate_seconds() for scheduled in scheduled_tasks)
        return scheduled_tasks


def _create_progress_bar(total_seconds: float, is_transient: bool) -> tqdm:
    """Create a bar that redraws itself on a terminal, and prints a line every 5 s in a log."""
    is_terminal = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    bar_format = "{desc} {percentage:3.0f}%|{bar:20}| {elapsed} elapsed, {remaining} remaining"
    return tqdm(
        total=total_seconds,
        desc="Simulating",
        disable=is_transient and not is_terminal,
        leave=not is_transient,
        miniters=0,
        mininterval=_REDRAW_SECONDS if is_terminal else 5,
        smoothing=0,
        bar_format=bar_format + ("{postfix}" if is_terminal else "{postfix}\n"),
    )
