"""Chunks of points that keep temporary arrays within the CPU cache."""

import numpy as np

from sltsim.numerics import Array

_CHUNK_VALUE_COUNT = 60_000


def split_points(x: Array, draw_count: int) -> list[Array]:
    """Split `x` along its first axis. A single chunk is the object `x` itself."""
    chunk_count = min(len(x), -(-len(x) * draw_count // _CHUNK_VALUE_COUNT))
    return [x] if chunk_count == 1 else np.array_split(x, chunk_count)
