"""Where a study's models come from: a built-in family, a user's file, or a Python object."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
from pydantic import ValidationError, validate_call
from threadpoolctl import threadpool_limits

from sltsim.errors import InputError, ModelError, NoSuchModel, format_error
from sltsim.models.interfaces import Potential
from sltsim.studies.cache.keys import hash_imported_code
from sltsim.studies.config.schema import Study
from sltsim.studies.config.validation import format_validation_error, suggest_name
from sltsim.studies.model_hash import hash_model
from sltsim.studies.user_files import (
    enable_sibling_imports,
    find_sibling_modules,
    load_factory,
    pickle_by_value,
)
from sltsim.theory.families import compute_family_invariants, list_family_names, load_family
from sltsim.theory.invariants import Invariants
lazy from sltsim.models.neighborhood import localize_at_point, replace_prior
lazy from sltsim.models.polynomials.potential import build_polynomial_potential

_MAX_NAME_LENGTH = 80


class BuiltModel(NamedTuple):
    model: Potential
    pickled_model: bytes  # by value, for workers that cannot read the user's file
    model_hash: str


@dataclass
class ModelSource:
    name: str
    factory: Callable[..., Any]
    is_built_in: bool = False
    path: Path | None = None

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.factory).parameters

    def add_defaults(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Add the factory's scalar defaults, with whole floats as integers, as a study has them."""
        defaults = {
            name: int(value) if isinstance(value, float) and value.is_integer() else value
            for name, parameter in self.parameters.items()
            if isinstance(value := parameter.default, int | float | str | None)
        }
        return defaults | dict(arguments)

    def compute_invariants(self, arguments: Mapping[str, Any]) -> Invariants:
        return compute_family_invariants(self.name, arguments) if self.is_built_in else Invariants()

    def build_model(self, arguments: Mapping[str, Any]) -> BuiltModel:
        try:
            model = self.factory(**arguments)
            if not isinstance(model, Potential):
                raise ModelError("the factory must return a model, such as a sltsim.Regression")
            if self.is_built_in:
                code_hash = hash_imported_code(self.factory.__module__)
                return BuiltModel(model, cloudpickle.dumps(model), code_hash)
            modules = find_sibling_modules(self.path) if self.path else {}
            paths = [self.path, *modules.values()] if self.path else []
            return BuiltModel(model, pickle_by_value(model, modules), hash_model(model, paths))
        except NoSuchModel:
            raise
        except ValidationError as error:
            raise InputError(format_validation_error(error)) from None
        except Exception as error:
            # A built-in family can fail only through the study's arguments.
            raise (InputError if self.is_built_in else ModelError)(format_error(error)) from error


@contextmanager
def open_model_source(
    study: Study, model: Any, base_directory: Path, prior: Mapping[str, Any] | None = None
) -> Iterator[ModelSource]:
    """`model` is the study's, or the object that it names. `prior` replaces distributions."""
    # The thread count changes a sum's last bit, and with it a model's hash.
    with threadpool_limits(1):
        if (polynomial := study.polynomial) is not None:
            name = polynomial if isinstance(polynomial, str) else f"[{', '.join(polynomial)}]"
            name = "".join(name.split())  # it seeds the runs
            yield ModelSource(
                name if len(name) <= _MAX_NAME_LENGTH else f"{name[:_MAX_NAME_LENGTH]}…",
                lambda **constants: build_polynomial_potential(
                    polynomial, constants, prior, study.at
                ),
            )
            return
        with _open_source(model, base_directory) as source:
            is_modified = prior is not None or study.at is not None
            yield _modify_source(source, prior, study.at) if is_modified else source


def _modify_source(
    source: ModelSource, prior: Mapping[str, Any] | None, at: Mapping[str, Any] | None
) -> ModelSource:
    """A family's theory does not apply to the result, so it is not built in."""

    @wraps(source.factory)
    def build_model(**arguments: Any) -> Any:
        if not isinstance(model := source.factory(**arguments), Potential):
            return model
        model = model if prior is None else replace_prior(model, prior)
        return model if at is None else localize_at_point(model, at)

    return ModelSource(source.name, build_model, path=source.path)


@contextmanager
def _open_source(model: Any, base_directory: Path) -> Iterator[ModelSource]:
    if isinstance(model, Potential):
        yield ModelSource(type(model).__name__, lambda: model)
    elif callable(model):
        yield ModelSource(getattr(model, "__name__", "model"), model)
    elif model in list_family_names():
        yield ModelSource(model, validate_call(load_family(model).build_model), is_built_in=True)
    elif ".py:" in model:
        relative_path, _, name = model.rpartition(":")
        path, name = (base_directory / Path(relative_path).expanduser()).resolve(), name.strip()
        with enable_sibling_imports(path):
            yield ModelSource(f"{path.name}:{name}", load_factory(path, name), path=path)
    elif model.endswith(".py"):
        raise InputError(f"model: name the factory too, as in {model}:my_model")
    else:
        advice = suggest_name(model, list_family_names())
        raise InputError(f"model: {model!r} is neither built in nor a file.py:factory; {advice}")
