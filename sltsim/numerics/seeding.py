"""Hashes of values, and random generators that are seeded by a hash."""

import hashlib
import json
from typing import Any

import numpy as np


def hash_values(*values: Any) -> str:
    """Return a hash of JSON-serializable values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def hash_rounded_arrays(*arrays: Any) -> str:
    """Return a hash that does not depend on the last bits of floating-point arithmetic."""
    values = np.concatenate([np.ravel(array) for array in arrays])
    return hash_values(np.char.mod("%.6g", np.round(values, 10) + 0.0).tolist())


def create_rng(*values: Any) -> np.random.Generator:
    """Return a generator that is independent of the generator of any other `values`."""
    return np.random.default_rng(int(hash_values(*values), 16))
