"""Run each benchmark from the repository's root, as in `python -m benchmarks.calibration`."""

import os
import time

# Set before NumPy is imported, so that every measurement uses one thread.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")


def measure_cpu_time(function, *arguments, **options):
    """Return the result of the call and its CPU time in seconds."""
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def print_table(title, rows):
    import pandas as pd

    table = pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format, na_rep="")
    print(f"\n{title}\n{table}", flush=True)
