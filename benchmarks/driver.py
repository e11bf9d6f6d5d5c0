"""The speedup from a second worker, and the driver's CPU time and memory for each task."""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import psutil

from benchmarks import measure_cpu_time, print_table
from sltsim.execution.cluster.factory import open_executor
from sltsim.execution.scheduler import TaskScheduler
from sltsim.studies.cache.task_cache import FileTaskCache
from sltsim.studies.config.schema import ClusterConfig, Study
from sltsim.studies.planning import plan_study


def measure_study(worker_count, **keys):
    """Run the study `keys` on a local cluster, and return one row of measurements."""
    study = Study(**keys)
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        with open_executor(ClusterConfig(), worker_count, directory) as executor:
            plan = plan_study("study", study, study.model, directory)
            scheduler = TaskScheduler([plan], FileTaskCache(directory))
            start_time = time.perf_counter()
            _, cpu_seconds = measure_cpu_time(scheduler.run_tasks, executor, is_transient=True)
            return {
                "workers": worker_count,
                "tasks": scheduler.completed_task_count,
                "wall s": time.perf_counter() - start_time,
                "driver ms per task": 1e3 * cpu_seconds / scheduler.completed_task_count,
                "driver MB": psutil.Process().memory_info().rss / 1e6,
                "files": len(list(directory.iterdir())),
            }


def measure_in_new_process(worker_count, **keys):
    """Call `measure_study` in a new process, so that earlier runs do not add to its memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure_study, worker_count, **keys).result()


if __name__ == "__main__":
    typical_study = {"model": "product", "sweep": {"d": [2, 3, 4]}, "beta": [0.5, 1, 2]}
    # The symmetric order cancels a linear drift in the machine's speed.
    rows = [measure_in_new_process(count, **typical_study) for count in (1, 2, 2, 1)]
    seconds = {k: sum(row["wall s"] for row in rows if row["workers"] == k) for k in (1, 2)}
    print_table(f"Two workers are {seconds[1] / seconds[2]:.2f} times as fast as one", rows)
    minimal_study = {"model": "product", "n": 2, "replicates": 16, "effort": 0.25}
    sweeps = [{"scale": [1 + i / 1000 for i in range(model_count)]} for model_count in (63, 625)]
    rows = [measure_in_new_process(2, sweep=sweep, **minimal_study) for sweep in sweeps]
    print_table("Minimal tasks", rows)
