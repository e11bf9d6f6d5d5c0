"""How many workers one driver keeps busy: `python -m benchmarks.scaling [WORKER_COUNT]`.

The workers are real processes. Each task sleeps and then returns copies of real results, so
that a few cores can simulate a cluster.
"""

import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import measure_cpu_time, print_table
from sltsim.execution.cluster.factory import open_executor
from sltsim.execution.scheduler import TaskScheduler
from sltsim.methods import runner
from sltsim.methods.task import Task
from sltsim.studies.cache.keys import hash_task_code
from sltsim.studies.cache.task_cache import FileTaskCache
from sltsim.studies.config.schema import ClusterConfig, Study
from sltsim.studies.planning import plan_study

TASK_SECONDS = 4, 1, 0.25
TASKS_PER_WORKER, TASKS_PER_MODEL, RUN_COUNT = 6, 2, 8


def replace_task_runner(results, seconds):
    def wait_and_return(task):
        time.sleep(seconds)
        indices = range(task.run_index, task.run_index + task.run_count)
        return [results[i % RUN_COUNT] | {"run_index": i} for i in indices]

    hash_task_code()  # as a worker's first task would
    sys.modules[runner.__name__].run_task = wait_and_return


def plan_sweep(model_count):
    scales = [1 + index / 1000 for index in range(model_count)]
    study = Study(model="product", sweep={"scale": scales}, beta=[0.5, 1, 2])
    return plan_study("study", study, study.model, Path.cwd())


def measure_throughput(executor, plan, results, seconds):
    executor.client.run(replace_task_runner, results, seconds)
    worker_count = len(executor.client.nthreads())
    with tempfile.TemporaryDirectory() as directory:
        scheduler = TaskScheduler([plan], FileTaskCache(Path(directory)))
        start_time = time.perf_counter()
        _, cpu_seconds = measure_cpu_time(scheduler.run_tasks, executor, is_transient=True)
        rate = scheduler.completed_task_count / (time.perf_counter() - start_time)
    assert not scheduler.failures, scheduler.failures
    return {
        "workers": worker_count,
        "task s": seconds,
        "tasks": scheduler.completed_task_count,
        "tasks per s": rate,
        "busy fraction": rate * seconds / worker_count,
        "driver ms per task": 1e3 * cpu_seconds / scheduler.completed_task_count,
        "driver MB": psutil.Process().memory_info().rss / 1e6,
    }


def main(worker_count):
    plan = plan_sweep(worker_count * TASKS_PER_WORKER // TASKS_PER_MODEL)
    group = plan.task_groups[0]
    task = Task(group.settings, 0, group.points, searches_zeros=True, run_count=RUN_COUNT)
    results = runner.run_task(task)
    with (
        tempfile.TemporaryDirectory() as directory,
        open_executor(ClusterConfig(), worker_count, Path(directory)) as executor,
    ):
        rows = [measure_throughput(executor, plan, results, seconds) for seconds in TASK_SECONDS]
    print_table("Tasks that wait", rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 32)
