"""Wall time, CPU time and memory of each feature, through each interface that users call.

python -m benchmarks.interfaces [--baseline CHECKOUT] [CASE…]

CHECKOUT is an earlier release, installed in its own `.venv`. Each command starts in an empty
directory, and its time includes start-up. Run this on an otherwise idle machine.
"""

import argparse
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks import print_table

ROOT = Path(__file__).parents[1]
POLL_INTERVAL_SECONDS = 0.5
MODELS = """
import numpy as np
from scipy import stats
import sltsim

def build_network():
    mean = lambda x, a, b: (a * np.tanh(b * x[..., None])).sum(axis=-1)
    prior, truth = dict.fromkeys("ab", stats.norm()), dict.fromkeys("ab", np.zeros(3))
    return sltsim.Regression(mean, prior, truth)

def build_bottleneck():
    mean = lambda x, a, b: a * (b * x).sum(axis=-1, keepdims=True)
    prior, truth = dict.fromkeys("ab", stats.norm()), dict.fromkeys("ab", np.zeros(3))
    return sltsim.Regression(mean, prior, truth, inputs=[stats.norm()] * 3)
"""
FILES = {
    "models.py": MODELS,
    "tanh.yaml": "model: tanh\nbeta: [0.5, 1, 2]",
    "mixture.yaml": "model: two_gaussians",
    "network.yaml": "model: models.py:build_network",
    "bottleneck.yaml": "model: models.py:build_bottleneck",
    "lda.yaml": "model: lda\narguments: {M: 4, N: 4, H: 4, r: 2}\nmethod: rlct",
    "config.yaml": "studies: [tanh.yaml]",
}
SNAKEMAKE = "snakemake -s {checkout}/Snakefile --profile {checkout}/profiles/default --cores all"
DASK_CLIENT = "from distributed import Client; client = Client(threads_per_worker=1)"


class Case(NamedTuple):
    command: str
    is_in_baseline: bool = True


def format_python(statements):
    return f"python -c {shlex.quote(f'import numpy as np, sltsim; {statements}')}"


CASES = {
    "help": Case("sltsim --help"),
    "study-command": Case("sltsim run tanh.yaml --out results"),
    "study-snakemake": Case(f"{SNAKEMAKE} --configfile config.yaml"),
    "study-python": Case(format_python("sltsim.verify(sltsim.simulate('tanh', beta=[0.5, 1, 2]))")),
    "mixture-command": Case("sltsim run mixture.yaml --out results"),
    "sweep-dask": Case(
        format_python(f"{DASK_CLIENT}; sltsim.simulate('product', client, sweep=dict(d=[5, 7]))")
    ),
    "network-command": Case("sltsim run network.yaml --out results"),
    "bottleneck-command": Case("sltsim run bottleneck.yaml --out results"),
    "select-python": Case(
        format_python("sltsim.select(np.loadtxt('large.csv'), 'gaussian', 4, sigma=1)")
    ),
    "select-command-small": Case("sltsim select small.csv --components 1-4", False),
    "select-command-large": Case("sltsim select large.csv --components 1-4", False),
    "rlct-command": Case("sltsim rlct 'x^2*y^4 + z^6'", False),
    "rlct-python": Case(format_python("sltsim.estimate_rlct('x^2*y^4 + z^6')"), False),
    "lda-command": Case("sltsim run lda.yaml --out results --cores 1", False),
    "default-snakemake": Case(SNAKEMAKE),
}


def write_inputs(directory):
    for name, text in FILES.items():
        (directory / name).write_text(text, "utf-8")
    rng = np.random.default_rng(0)
    for name, size in {"small": 300, "large": 20_000}.items():
        np.savetxt(directory / f"{name}.csv", rng.normal(rng.choice([0, 4], size)), "%.6f")


def read_tree_memory(process):
    """Return the resident bytes of `process` and its descendants, or 0 if one just exited."""
    with suppress(psutil.Error):
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    return 0


def read_child_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_command(command, checkout, bin_directory, directory):
    write_inputs(directory)
    program, *arguments = shlex.split(command.format(checkout=shlex.quote(str(checkout))))
    start_time, start_cpu_seconds, peak_bytes = time.perf_counter(), read_child_cpu_seconds(), 0
    with (directory / "log").open("w") as log:
        process = psutil.Popen(
            [bin_directory / program, *arguments],
            cwd=directory,
            env=os.environ | {"PYTHONPATH": str(checkout)},
            stdout=log,
            stderr=subprocess.STDOUT,
        )
        while process.returncode is None:
            peak_bytes = max(peak_bytes, read_tree_memory(process))
            with suppress(psutil.TimeoutExpired):
                process.wait(POLL_INTERVAL_SECONDS)
    if process.returncode:
        sys.exit(f"{command} failed:\n{(directory / 'log').read_text()}")
    return {
        "wall s": time.perf_counter() - start_time,
        "CPU s": read_child_cpu_seconds() - start_cpu_seconds,
        "GB": peak_bytes / 1e9,
    }


def measure_case(name, baseline, output_directory):
    def measure_release(label, checkout, bin_directory):
        (directory := output_directory / name / label).mkdir(parents=True)
        return measure_command(CASES[name].command, checkout, bin_directory, directory)

    row = {"case": name} | measure_release("current", ROOT, Path(sys.executable).parent)
    if baseline and CASES[name].is_in_baseline:
        previous = measure_release("baseline", baseline.resolve(), baseline.resolve() / ".venv/bin")
        row |= {f"baseline {key}": value for key, value in previous.items()}
        row["speedup"] = previous["wall s"] / row["wall s"]
    print(row, file=sys.stderr)
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=CASES, metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--out", type=Path, help="a new directory, to keep the commands' outputs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        output_directory = options.out or Path(temporary)
        names = options.cases or CASES
        print_table("Times", [measure_case(n, options.baseline, output_directory) for n in names])
