"""Loading a user's model file, with the modules next to it that it imports."""

import functools
import inspect
import io
import runpy
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cloudpickle

from sltsim.errors import InputError, ModelError, format_error
from sltsim.models.interfaces import Potential
from sltsim.studies.config.validation import suggest_name

_MEMOIZED_FUNCTION_TYPE = type(functools.cache(id))


def load_factory(path: Path, name: str) -> Callable[..., Any]:
    if not path.is_file():
        raise InputError(f"model: there is no file {path}; its path is relative to the study")
    try:
        namespace = runpy.run_path(str(path), run_name="sltsim_user_model")
    except (Exception, SystemExit) as error:
        message = f"model {path.name}:{name}: the file raised {format_error(error)}"
        raise ModelError(message) from error
    if isinstance(namespace.get(name), Potential):
        return lambda: namespace[name]
    if not callable(namespace.get(name)):
        advice = suggest_name(name, [k for k, v in namespace.items() if inspect.isfunction(v)])
        raise InputError(f"model: {path.name} has no function {name}; {advice}")
    return namespace[name]


class _ModelPickler(cloudpickle.Pickler):
    """Pickles a user's memoized function by value too, where cloudpickle stores only its name."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _MEMOIZED_FUNCTION_TYPE) and not _is_importable(value):
            return _memoize_function, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _is_importable(function: Any) -> bool:
    """Return whether another process can find `function` by its module and name."""
    local_names = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    module = None if function.__module__ in local_names else sys.modules.get(function.__module__)
    return getattr(module, getattr(function, "__qualname__", ""), None) is function


def _memoize_function(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def pickle_by_value(model: Potential, module_names: Iterable[str]) -> bytes:
    modules = [sys.modules[name] for name in module_names]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        _ModelPickler(file := io.BytesIO()).dump(model)
        return file.getvalue()
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def find_sibling_modules(model_path: Path) -> dict[str, Path]:
    """Return the imported modules that were found through the model file's directory."""
    paths = {}
    for name, module in sorted(sys.modules.items()):
        path = Path(vars(module).get("__file__") or "") if inspect.ismodule(module) else Path()
        root = model_path.parent / name.partition(".")[0]
        if root.name != "sltsim" and (path == root.with_suffix(".py") or root in path.parents):
            paths[name] = path
    return {name: path for name, path in paths.items() if "site-packages" not in path.parts}


@contextmanager
def enable_sibling_imports(model_path: Path) -> Iterator[None]:
    """Unload those modules afterwards, so that the next load sees any edits."""
    loaded_names, skips_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(model_path.parent))
    sys.dont_write_bytecode = True  # cached bytecode misses an edit made within the same second
    try:
        yield
    finally:
        for name in find_sibling_modules(model_path).keys() - loaded_names:
            del sys.modules[name]
        sys.path.remove(str(model_path.parent))
        sys.dont_write_bytecode = skips_bytecode
