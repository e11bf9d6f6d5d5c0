"""The built-in families. The module `<name>.py` defines `FAMILY` for a study's `model: <name>`."""

import inspect
import pkgutil
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from sltsim.theory.invariants import Family, Invariants


def list_family_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def load_family(name: str) -> Family:
    return import_module(f"{__name__}.{name}").FAMILY


def compute_family_invariants(name: str, arguments: Mapping[str, Any]) -> Invariants:
    family = load_family(name)
    bound = inspect.signature(family.build_model).bind(**arguments)
    bound.apply_defaults()
    return family.compute_invariants(**bound.arguments)
