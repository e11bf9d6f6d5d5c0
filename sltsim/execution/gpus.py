"""Find the GPUs that a run can use, without importing JAX or initializing CUDA.

A batch job runs ``python -m sltsim.execution.gpus COUNT`` to check its node.
"""

import os
import re
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import entry_points
from itertools import takewhile

from sltsim.errors import RunError

GPU_RESOURCE = "GPU"  # the Dask resource of a worker that takes GPU tasks
_QUERY_TIMEOUT_SECONDS = 60


class MissingGpuError(RunError):
    """A run needs a GPU that it does not have."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy

    def __str__(self) -> str:
        remedy = f"{self.remedy}, or " if self.remedy else ""
        return f"device: no usable GPU, because {self.cause}; {remedy}set device: cpu"


def list_gpus(count: int | None = None) -> list[str]:
    """Return a value of CUDA_VISIBLE_DEVICES for the first `count` GPUs, or for all of them.

    Raises
    ------
    MissingGpuError
        If JAX's CUDA plugin is missing, or if no GPU or fewer than `count` are visible.
    """
    if not _has_cuda_plugin():
        raise MissingGpuError(
            "JAX's CUDA plugin is not installed",
            "install sltsim[cuda] on a machine with an NVIDIA GPU",
        )
    gpus, source = _query_gpu_indices(), "nvidia-smi"
    if gpus and (selection := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        # CUDA ignores the first invalid entry and all that follow it.
        entries = dict.fromkeys(entry.strip() for entry in selection.split(","))
        gpus = list(takewhile(lambda e: e in gpus or e.startswith(("GPU-", "MIG-")), entries))
        source = f"CUDA_VISIBLE_DEVICES={selection!r}"
    if not gpus:
        raise MissingGpuError(f"{source} lists no GPU")
    if count and len(gpus) < count:
        raise MissingGpuError(f"cluster.gpus is {count} but {source} lists {len(gpus)}", "lower it")
    return gpus[:count]


def check_jax_platforms(platforms: str | None) -> None:
    """Raise `MissingGpuError` if `platforms`, a value of JAX_PLATFORMS, excludes the GPU."""
    if platforms and not {"cuda", "gpu"} & set(platforms.split(",")):
        raise MissingGpuError(f"JAX_PLATFORMS is {platforms!r}", "unset it")


def check_process_gpu() -> None:
    """Raise `MissingGpuError` unless JAX can use a GPU in the calling process."""
    jax = sys.modules.get("jax")
    check_jax_platforms(jax.config.jax_platforms if jax else os.environ.get("JAX_PLATFORMS"))
    list_gpus()


def _has_cuda_plugin() -> bool:
    return any("cuda" in plugin.name for plugin in entry_points(group="jax_plugins"))


def _query_gpu_indices() -> list[str]:
    """Ask the driver's tool, which omits the devices that a queue's cgroup denies."""
    listing = ""
    with suppress(FileNotFoundError):
        try:
            listing = subprocess.run(
                ["nvidia-smi", "-L"], capture_output=True, text=True, timeout=_QUERY_TIMEOUT_SECONDS
            ).stdout
        except subprocess.TimeoutExpired:
            raise MissingGpuError(
                f"nvidia-smi timed out after {_QUERY_TIMEOUT_SECONDS} s"
            ) from None
    return [str(index) for index, _ in enumerate(re.findall(r"(?m)^GPU \d+:", listing))]


if __name__ == "__main__":
    try:
        list_gpus(int(sys.argv[1]))
    except MissingGpuError as error:
        sys.exit(str(error))
