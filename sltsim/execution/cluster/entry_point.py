"""The function that a worker calls for each task.

Workers receive this module as source text. Pickled bytecode would crash a worker with another
Python, and a reference would fail on one without sltsim, before either could report the mismatch.
So this module uses only syntax that older versions of Python accept.
"""

import pickle
import sys
from importlib import import_module


def run_pickled_task(
    pickled_task: bytes, python_version: str, sltsim_version: str, code_hash: str
) -> bytes | str:
    """Run a task, if the worker has the driver's `python_version`, `sltsim_version` and code.

    Returns
    -------
    bytes or str
        The encoded result, or a message that names the worker and the mismatch.
    """
    from distributed import get_worker

    def format_mismatch(actual: str, expected: str) -> str:
        return f"worker {get_worker().name} has {actual}, but this run has {expected}"

    worker_python_version = "{}.{}".format(*sys.version_info)
    if worker_python_version != python_version:
        return format_mismatch(f"Python {worker_python_version}", f"Python {python_version}")
    expected = f"sltsim {sltsim_version}"
    try:
        worker_version = import_module("sltsim").__version__
        if worker_version != sltsim_version:
            return format_mismatch(f"sltsim {worker_version}", expected)
        from sltsim.methods.runner import run_task
        from sltsim.studies.cache.keys import hash_task_code
        from sltsim.studies.cache.task_cache import encode_results
    except (ImportError, AttributeError) as error:
        return format_mismatch(f"no usable sltsim ({error})", expected)
    if hash_task_code() != code_hash:
        return format_mismatch("sltsim with different source code", expected)
    return encode_results(run_task(pickle.loads(pickled_task)))
