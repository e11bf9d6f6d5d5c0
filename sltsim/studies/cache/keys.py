"""Cache keys: hashes that change whenever a task's result can. Seeds never depend on them."""

import ast
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

from sltsim.methods.task import TaskSettings
from sltsim.numerics.seeding import hash_values

PACKAGE_DIRECTORY = Path(__file__).parents[2]
_NUMERICAL_LIBRARIES = ("numpy", "scipy", "jax")


def compute_cache_key(settings: TaskSettings, model_hash: str) -> str:
    """Hash the settings, the model, the libraries' versions, and the code that the method runs."""
    values = {name: value for name, value in vars(settings).items() if name != "pickled_model"}
    code = hash_imported_code("sltsim.methods.runner", f"sltsim.methods.{settings.method}")
    return hash_values(values, model_hash, code, _get_library_versions())


@cache
def hash_imported_code(*module_names: str) -> str:
    """Hash these modules of sltsim, and every one that they import, at any depth."""
    hashes: dict[Path, str] = {}
    pending = list(module_names)
    while pending:
        path = _find_source(pending.pop())
        if path and path not in hashes:
            hashes[path], imports = parse_module(path)
            pending += imports
    return hash_values(sorted(hashes.values()))


def hash_task_code() -> str:
    """Hash all the code that any task can run, so that a worker can prove that it has the same."""
    return hash_package_files("estimators", "methods", "models", "numerics", "sampling")


@cache
def hash_package_files(*package_names: str) -> str:
    """Hash every byte of the Python files in these packages."""
    directories = (PACKAGE_DIRECTORY / name for name in package_names)
    paths = sorted(path for directory in directories for path in directory.rglob("*.py"))
    return hash_values([path.read_text(encoding="utf-8") for path in paths])


@cache
def parse_module(path: Path) -> tuple[str, list[str]]:
    """Return a hash of the syntax tree without docstrings, and the names that it imports."""
    tree = ast.parse(path.read_bytes())
    imports: list[str] = []
    for node in _walk_statements(tree):
        match node:
            case ast.Import(names):
                imports += [alias.name for alias in names]
            case ast.ImportFrom(str(module), names):
                imports += [module, *(f"{module}.{alias.name}" for alias in names)]
            case ast.Module() | ast.ClassDef() | ast.FunctionDef() if ast.get_docstring(node):
                node.body = node.body[1:]
    return hash_values(ast.unparse(tree)), imports


def _walk_statements(node: ast.AST) -> Iterator[ast.AST]:
    """As `ast.walk`, but several times faster since it skips expressions."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _walk_statements(child)


def _find_source(module_name: str) -> Path | None:
    """Return None for other libraries, and for `sltsim` itself, which only re-exports."""
    package, *parts = module_name.split(".")
    if package != "sltsim" or not parts:
        return None
    path = PACKAGE_DIRECTORY.joinpath(*parts)
    return next((p for p in (path.with_suffix(".py"), path / "__init__.py") if p.is_file()), None)


@cache
def _get_library_versions() -> list[str]:
    return [version(name) for name in _NUMERICAL_LIBRARIES]
