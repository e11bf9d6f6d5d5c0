"""A mock nvidia-smi, and a mock CUDA plugin that makes JAX's "gpu" its CPU back end."""

import json

_PLUGIN_SOURCE = """
import json
import os
from pathlib import Path

from jax._src import xla_bridge

def initialize():
    platforms = os.environ.get("JAX_PLATFORMS")
    with Path(__file__).with_name("processes").open("a") as file:
        print(json.dumps([platforms, os.environ.get("CUDA_VISIBLE_DEVICES")]), file=file)
    if platforms != "cpu":
        xla_bridge._alias_to_platforms["gpu"].insert(0, "cpu")
"""


def install_mock_gpus(directory, monkeypatch):
    metadata_directory = directory / "mock_cuda-1.dist-info"
    metadata_directory.mkdir(parents=True)
    (metadata_directory / "METADATA").write_text("Name: mock_cuda\nVersion: 1\n")
    (metadata_directory / "entry_points.txt").write_text("[jax_plugins]\nxla_cuda = mock_cuda\n")
    (directory / "mock_cuda.py").write_text(_PLUGIN_SOURCE)
    set_gpu_count(directory, 3)
    monkeypatch.syspath_prepend(directory)
    for name in ("PATH", "PYTHONPATH"):
        monkeypatch.setenv(name, str(directory), prepend=":")
    for name in ("CUDA_VISIBLE_DEVICES", "JAX_PLATFORMS"):
        monkeypatch.delenv(name, raising=False)
    return directory


def set_gpu_count(directory, gpu_count):
    lines = [f"echo 'GPU {index}: Mock (UUID: GPU-{index})'" for index in range(gpu_count)]
    (directory / "nvidia-smi").write_text("\n".join(["#!/bin/sh", *lines, ""]))
    (directory / "nvidia-smi").chmod(0o755)


def list_jax_processes(directory):
    """Return JAX_PLATFORMS and CUDA_VISIBLE_DEVICES of each process that has initialized JAX."""
    path = directory / "processes"
    return (
        [tuple(json.loads(line)) for line in path.read_text().splitlines()] if path.exists() else []
    )
