"""Which runs share a task. A step of one run with few values is mostly Python overhead.

A batch has one random generator, so it always consists of the same runs and is recomputed whole.
"""

from collections.abc import Iterator
from itertools import batched, pairwise

from sltsim.methods.costs import JAX_BYTE_COUNT
from sltsim.methods.runner import load_method
from sltsim.methods.task import Task
from sltsim.models.interfaces import DifferentiablePotential
from sltsim.sampling.smc.kernel_selection import uses_gradient_kernel

MAX_TASK_BYTES = 2e9
TEMPERING_METHODS = ("ladder", "rlct")  # those that can sample several runs as one batch
RUN_COUNTS = (8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024)
_BATCH_SIZE, _MAX_BATCHED_RESIDUAL_COUNT = 4, 32
_GRADIENT_BATCH_SIZE, _MAX_BATCHED_DIMENSION = 8, 64


def split_into_batches(task: Task, run_count: int) -> Iterator[tuple[int, ...]]:
    """Yield the run indices of each batch. None spans two rounds."""
    size = compute_batch_size(task)
    for start, stop in pairwise((0, *RUN_COUNTS)):
        yield from batched(range(start, min(stop, run_count)), size, strict=False)


def compute_batch_size(task: Task) -> int:
    """Return how many runs like `task` one task may hold. A batch shares only JAX's memory."""
    if task.settings.method not in TEMPERING_METHODS:
        return 1
    model = task.load_potential()
    shared_bytes = JAX_BYTE_COUNT if uses_gradient_kernel(model) else 0
    run_bytes = load_method(task.settings.method).estimate_cost(task).byte_count - shared_bytes
    max_size = max(1, int((MAX_TASK_BYTES - shared_bytes) // run_bytes))
    if task.settings.device == "gpu":
        return max_size
    if uses_gradient_kernel(model):
        is_small = model.is_data_free and model.prior.dimension <= _MAX_BATCHED_DIMENSION
        return min(_GRADIENT_BATCH_SIZE if is_small else 1, max_size)
    is_small = isinstance(model, DifferentiablePotential) or (
        model.residual_count <= _MAX_BATCHED_RESIDUAL_COUNT
    )
    return min(_BATCH_SIZE if is_small and not task.settings.replicates else 1, max_size)
