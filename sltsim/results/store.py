"""Read and write cubes as Zarr stores."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

lazy import xarray as xr
lazy from zarr.storage import LocalStore

from sltsim.errors import InputError, format_error
from sltsim.results import integrity
from sltsim.results.files import list_files, read_json_object, write_json
from sltsim.results.manifest import ForeignFileError

FORMAT_VERSION = 1


def format_arguments(arguments: Mapping[str, Any]) -> str:
    """Return the label of a model's `arguments`, such as ``H=2 N=1``."""
    return " ".join(f"{name}={_format_value(value)}" for name, value in arguments.items())


def _format_value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_format_value, value))}]"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def get_cube_path(output_directory: Path, study_name: str) -> Path:
    """Return the path of the store that contains the cube of `study_name`."""
    return output_directory / "cubes" / f"{study_name}.zarr"


def _get_temporary_paths(path: Path) -> tuple[Path, Path]:
    """Return the paths of the new and the old store while `path` is being replaced."""
    prefix = f".{path.name}.sltsim"
    return path.with_name(f"{prefix}-new"), path.with_name(f"{prefix}-old")


def is_replaceable(path: Path) -> bool:
    """Return whether `path` is unused or is a store, possibly damaged, that sltsim wrote."""
    if not path.is_dir():
        return not os.path.lexists(path)
    attributes = read_attributes(path) or read_json_object(path / ".zattrs")
    return (
        {"format_version", "fingerprint"} <= attributes.keys()
        or (path / integrity.CHECKSUMS_FILE).exists()
        or not list_files(path)
    )


def write_cube(tree: xr.DataTree, path: Path) -> None:
    """Write `tree` to the store at `path`, replacing the previous cube only on success.

    Files that were added to the previous store are copied into the new one.

    Raises
    ------
    ForeignFileError
        If `path` exists and sltsim did not write it.
    """
    if not is_replaceable(path):
        raise ForeignFileError([path])
    path = path.resolve()
    new_path, old_path = _get_temporary_paths(path)
    recover_cube(path)
    shutil.rmtree(new_path, ignore_errors=True)
    try:
        # zarr parses a string or a Path as a URL, and truncates it at "#", "?" or ";".
        tree.to_zarr(LocalStore(new_path), mode="w", zarr_format=2, consolidated=True)
        integrity.write_checksums(new_path)
        for name in integrity.list_foreign_files(path):
            if (new_path / name).exists():
                raise ForeignFileError([path / name])
            (new_path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path / name, new_path / name, follow_symlinks=False)
    except BaseException:
        shutil.rmtree(new_path, ignore_errors=True)
        raise
    if path.exists():  # a rename cannot replace a directory
        shutil.rmtree(old_path, ignore_errors=True)
        path.rename(old_path)
    new_path.rename(path)
    shutil.rmtree(old_path, ignore_errors=True)


def recover_cube(path: Path) -> None:
    """Restore the previous store if `write_cube` was killed between its two renames."""
    path = path.resolve()
    new_path, old_path = _get_temporary_paths(path)
    if not path.exists() and old_path.exists() and new_path.exists():
        old_path.rename(path)


def read_attributes(path: Path) -> dict[str, Any]:
    """Return the attributes of the cube at `path` without importing xarray; empty if absent."""
    return integrity.read_metadata(path).get(".zattrs", {})


def is_current(path: Path, fingerprint: str) -> bool:
    """Return whether the cube at `path` has this `fingerprint` and matches its checksums."""
    attributes = read_attributes(path)
    return (
        attributes.get("fingerprint") == fingerprint
        and "out_of_date" not in attributes
        and bool(integrity.read_checksums(path))
        and integrity.find_damage(path) is None
    )


def mark_out_of_date(path: Path, reason: str) -> None:
    """Set the attribute ``out_of_date`` of the cube at `path`, if there is one, to `reason`."""
    if is_replaceable(path) and (attributes := read_attributes(path)):
        attributes["out_of_date"] = reason
        consolidated = read_json_object(path / ".zmetadata")
        consolidated["metadata"][".zattrs"] = attributes
        write_json(path / ".zattrs", attributes)
        write_json(path / ".zmetadata", consolidated)


def open_cube(path: Path) -> xr.DataTree:
    """Verify the store at `path` and read it into memory.

    Raises
    ------
    InputError
        If the store is damaged, or its ``format_version`` is not `FORMAT_VERSION`.
    """
    if not is_replaceable(path):
        raise InputError(f"{path} is not an sltsim cube; move it out of {path.parent}")
    version = read_attributes(path).get("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format_version={version}; upgrade sltsim to open it")
    damage = integrity.find_damage(path)
    if damage is None:
        zarr_store = LocalStore(path, read_only=True)
        try:
            return xr.open_datatree(zarr_store, engine="zarr", chunks=None, zarr_format=2).load()
        except (RuntimeError, ValueError) as error:  # a store without checksums fails only here
            damage = f"a chunk cannot be decoded ({format_error(error)})"
    raise InputError(f"the cube {path} is damaged: {damage}; run its study again to rebuild it")


def load(results: str | Path = "results") -> xr.DataTree:
    """Read every cube of an output directory into memory.

    Parameters
    ----------
    results : str or pathlib.Path, default "results"
        The output directory of a run, as given to ``sltsim run --out``.

    Returns
    -------
    xarray.DataTree
        A tree with one child for each study, named after the study. The child's dataset is the
        cube, and its children are the cube's groups, such as ``ladders``.

    Raises
    ------
    SltsimError
        If `results` contains no cube, or a cube is damaged or has a later format.

    Examples
    --------
    >>> import shutil, tempfile
    >>> from pathlib import Path
    >>> import sltsim
    >>> from sltsim.results.store import write_cube
    >>> results = Path(tempfile.mkdtemp())
    >>> cube = sltsim.simulate("product", arguments={"d": 1}, n=100, replicates=16)
    >>> write_cube(cube, results / "cubes/line.zarr")  # as `sltsim run line.yaml` does
    >>> sltsim.load(results)["line"]["excess_G"].dims
    ('beta', 'n')
    >>> shutil.rmtree(results)
    """
    paths = sorted(Path(results).glob("cubes/*.zarr"))
    if not paths:
        raise InputError(f"{results} contains no cubes; pass the output directory of a run")
    return xr.DataTree(children={path.stem: open_cube(path) for path in paths})
