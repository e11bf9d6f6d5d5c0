"""A hash of a user's model: its code, all the data that the code refers to, and its values.

A pickle cannot serve, since its bytes differ between processes: they depend on the order of sets,
on the identity of objects, and on the state of SciPy's random generator.
"""

import copyreg
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from sltsim.models.interfaces import Potential
from sltsim.numerics.seeding import hash_values
from sltsim.studies.cache.keys import PACKAGE_DIRECTORY, hash_imported_code

_LIBRARY_DIRECTORIES = (PACKAGE_DIRECTORY, Path(sysconfig.get_path("stdlib")))
_DISTANCES = (1, 1e-3, 1e-8)  # from the optimum, as fractions of the distance to a test point


def hash_model(model: Potential, paths: list[Path]) -> str:
    """Return a hash that changes whenever `model`, or a file in `paths`, can change a result."""
    # Values reflect what the code reads when it is called, such as a file or a compiled library.
    offsets = model.prior.draw_test_points(8) - model.optimal_w
    along_axes = np.diagflat(offsets[:, 0])  # where no stronger direction masks a weak one
    w = model.optimal_w + np.hstack([along_axes, *(scale * offsets for scale in _DISTANCES)])
    with np.errstate(all="ignore"):
        values = model.compute_divergence(w)
    code_hash = hash_imported_code(*(base.__module__ for base in type(model).__mro__))
    files = [path.read_bytes() for path in paths]
    return hash_values(_ObjectHasher().hash_object([model, values, files]), code_hash)


class _ObjectHasher:
    def __init__(self) -> None:
        # By id. An entry holds its object, so that the id is not reused.
        self.visited: dict[int, tuple[Any, str]] = {}

    def hash_object(self, value: Any) -> str:
        if value is None or isinstance(value, int | float | complex | str):
            return repr(value)
        if isinstance(value, bytes | bytearray):
            return hashlib.sha256(value).hexdigest()
        if id(value) not in self.visited:
            self.visited[id(value)] = value, "cycle"
            parts = [self.hash_object(part) for part in _list_parts(value)]
            parts = sorted(parts) if isinstance(value, set | frozenset) else parts
            self.visited[id(value)] = value, hash_values(type(value).__qualname__, parts)
        return self.visited[id(value)][1]


def _list_parts(value: Any) -> list[Any]:
    """Return the objects that determine the behavior of `value`."""
    match value:
        case np.ndarray() if type(value) is np.ndarray:
            data = value.tolist() if value.dtype.hasobject else value.tobytes()
            return [str(value.dtype), value.shape, data]
        case list() | tuple() | set() | frozenset():
            return list(value)
        case Mapping():
            return list(value.items())
        case np.random.RandomState() | np.random.Generator():
            return []  # a model is deterministic; each SciPy distribution holds an unseeded one
        case CodeType():
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
        case FunctionType():
            return _list_function_parts(value)
        case ModuleType():
            return [value.__name__]
        case type() if _is_library(sys.modules.get(value.__module__)):
            return [value.__module__, value.__qualname__]
        case type():
            members = [(k, v) for k, v in vars(value).items() if not k.startswith("_abc_")]
            return [value.__bases__, [pair for pair in members if pair[0] != "__slotnames__"]]
        case property():
            return [value.fget]
        case _ if hasattr(value, "__wrapped__"):
            return [value.__wrapped__]
    return _list_pickled_parts(value)


def _list_function_parts(function: FunctionType) -> list[Any]:
    cells = []
    for cell in function.__closure__ or ():
        try:
            cells.append(cell.cell_contents)
        except ValueError:  # the variable was never assigned
            cells.append(None)
    parts = [cells, function.__defaults__, function.__kwdefaults__]
    if _is_library(sys.modules.get(function.__globals__.get("__name__", ""))):
        return [*parts, function.__module__, function.__qualname__]
    names = sorted(set(_iterate_names(function.__code__)))
    referenced = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [v for v in (*referenced, *cells) if inspect.ismodule(v) and not _is_library(v)]
    attributes = [vars(module).get(name) for module in modules for name in names]
    return [*parts, function.__code__, vars(function), referenced, attributes]


def _list_pickled_parts(value: Any) -> list[Any]:
    try:
        reducer = copyreg.dispatch_table.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    except TypeError:  # a lock or a descriptor, which holds no data
        return []
    if isinstance(reduced, str):
        return [reduced]
    parts = [list(part) if isinstance(part, Iterator) else part for part in reduced]
    if len(parts) > 2 and isinstance(parts[2], dict):
        parts[2] = {k: v for k, v in parts[2].items() if not _is_memoized(type(value), k)}
    return parts


def _is_memoized(owner: type, name: Any) -> bool:
    """Such an attribute depends on which calls were made, and not on the definition."""
    if owner.__module__.startswith("scipy.") and str(name).endswith("_cache"):
        return True
    return isinstance(getattr(owner, str(name), None), cached_property)


def _iterate_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iterate_names(constant)


def _is_library(module: ModuleType | None) -> bool:
    if module is None or module.__name__ == "__main__":
        return False
    if not (file := vars(module).get("__file__")):
        return True
    path = Path(file)
    return "site-packages" in path.parts or any(map(path.is_relative_to, _LIBRARY_DIRECTORIES))
