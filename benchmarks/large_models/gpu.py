"""The task of `method: rlct` on a GPU or on CPU cores, for deep linear networks.

It imports only the numerical layers, so it also runs on Python 3.12 without Dask.
"""

import argparse
import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import cloudpickle
import numpy as np

from benchmarks import print_table
from benchmarks.large_models.networks import (
    build_deep_linear,
    compute_deep_linear_invariants,
    parse_network,
)
from sltsim.methods.rlct import estimate_late_energy
from sltsim.methods.runner import run_task
from sltsim.methods.task import GridPoint, Task, TaskSettings


def measure_network(network, device, n, effort, run_count):
    """Time everything from building the model, with compilation and the search for zeros."""
    start_time = time.perf_counter()
    model = build_deep_linear(*parse_network(network))
    settings = TaskSettings(cloudpickle.dumps(model), network, "rlct", 0, effort, None, 0, device)
    point = GridPoint(min(n, model.largest_n), 1.0)
    if device == "gpu":
        runs = run_task(Task(settings, 0, (point,), searches_zeros=True, run_count=run_count))
    else:  # other run indices, so that the two devices' results are independent
        tasks = Task(settings, run_count, (point,), run_count=run_count).split_runs()
        os.environ.update(JAX_PLATFORMS="cpu", PJRT_NPROC="1")
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            runs = [run for (run,) in pool.map(run_task, tasks)]
    mean, se = estimate_late_energy(runs, point.n)
    rlct, m = compute_deep_linear_invariants(*parse_network(network))
    return {
        "network": network,
        "parameters": model.prior.dimension,
        "device": device,
        "n": point.n,
        "wall s": time.perf_counter() - start_time,
        "late t·E[K]": f"{mean:.4f} ± {se:.4f}",
        "λ − (m − 1)/log t": f"{rlct - (m - 1) / (np.log(point.n) * 5 / 6):.4f}",
        "sd log Z": np.std([run["trace"]["log_Z"][-1] for run in runs], ddof=1),
        "competing zero": any("competing_zero" in s for s in runs[0]["zero_searches"].values()),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=["12-12-11-12:2"], help="widths:rank")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="gpu")
    parser.add_argument("--n", type=float, default=np.inf, help="by default, the model's largest")
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--run-count", type=int, default=8)
    options = parser.parse_args()
    for network in options.networks:
        row = measure_network(network, options.device, options.n, options.effort, options.run_count)
        print_table(f"{options.run_count} runs at effort {options.effort:g}", [row])
