"""The entry point of a task, in the driver's process or in a worker's."""

from contextlib import ExitStack
from functools import cache
from importlib import import_module

import numpy as np
from threadpoolctl import ThreadpoolController

from sltsim.methods.task import Method, Task, TaskResult
from sltsim.sampling.smc.kernel_selection import uses_gradient_kernel


def load_method(name: str) -> Method:
    """Import on demand, so that a cache key covers only the method that is used."""
    return import_module(f"sltsim.methods.{name}").METHOD


def run_task(task: Task) -> list[TaskResult]:
    raise_malloc_thresholds()
    with ExitStack() as stack:
        if uses_gradient_kernel(task.load_potential()):
            from sltsim.sampling.kernels.gradient.devices import use_device  # imports JAX

            stack.enter_context(use_device(task.settings.device))
        # The thread count changes a sum's last bit.
        stack.enter_context(_get_thread_controller().limit(limits=1))
        results = load_method(task.settings.method).run_task(task)
    for result in results:
        result["variant"] = task.variant
    return results


@cache
def raise_malloc_thresholds() -> None:
    """After freeing an array this large, glibc stops using `mmap` for each smaller one."""
    np.empty(30_000_000, dtype=np.uint8)


@cache
def _get_thread_controller() -> ThreadpoolController:
    return ThreadpoolController()
