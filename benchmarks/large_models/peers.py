"""CPU time to a given root-mean-square error in λ: the gradient kernel, and three peers.

That time is the first run's, which includes compilation, plus as many more runs as the measured
variance requires. It holds only for a sampler whose `error` is consistent with 0.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import print_table
from benchmarks.large_models.networks import compute_deep_linear_invariants, parse_network

TARGET_ERRORS = 0.02, 0.01
# The numbers are the effort, the live points and slice steps per dimension, and NUTS's log₁₀ t.
SAMPLERS = ["sltsim 1", "sltsim 0.25", "0.1.0", "nested 256 4", "nested 1024 1", "NUTS 10"]


def measure_sampler(python, sampler, network, run_count):
    command = [python, "-m", "benchmarks.large_models.samplers", sampler, network, str(run_count)]
    # From a directory with `benchmarks` alone, so that each interpreter imports its own sltsim.
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "benchmarks").symlink_to(Path(__file__).parents[1])
        output = subprocess.run(command, capture_output=True, check=True, cwd=directory)
    estimates, cpu_times = json.loads(output.stdout).values()
    error = np.mean(estimates) - float(compute_deep_linear_invariants(*parse_network(network))[0])
    variance, run_seconds = np.var(estimates, ddof=1), np.diff(cpu_times).mean()
    return {
        "sampler": sampler,
        "error": error,
        "se": math.sqrt(variance / run_count),
        "first run s": cpu_times[0],
        "later run s": run_seconds,
    } | {
        f"s to {target}": cpu_times[0] + (math.ceil(variance / target**2) - 1) * run_seconds
        for target in TARGET_ERRORS
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old_python", help="the interpreter of an environment with sltsim 0.1.0")
    parser.add_argument("networks", nargs="*", default=["4-4-4-4:1", "6-5-4-5-6:2"])
    parser.add_argument("--samplers", nargs="+", default=SAMPLERS)
    parser.add_argument("--run-count", type=int, default=2)
    options = parser.parse_args()
    for network in options.networks:
        rows = []
        for sampler in options.samplers:
            python = options.old_python if sampler == "0.1.0" else sys.executable
            run_count = options.run_count * (1 if sampler.startswith("nested") else 3)
            rows.append(measure_sampler(python, sampler, network, run_count))
        print_table(network, rows)
