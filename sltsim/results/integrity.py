"""Detect damage in a stored cube, without importing zarr.

Zarr reads a missing chunk as NaN with no error, so each store contains the checksums of its files.
Stores written by release 0.1.0 have none, and only their structure can be checked.
"""

import re
from pathlib import Path
from typing import Any

from sltsim.results.files import hash_file, list_files, read_json, read_json_object, write_json
from sltsim.results.variables import ESTIMATES

CHECKSUMS_FILE = ".checksums"
# These change after the checksums are written, when a cube is marked `out_of_date`.
_MUTABLE_FILES = (".zattrs", ".zmetadata")
_ZARR_FILE_NAME = re.compile(r"\.z(array|attrs|group|metadata)|\d+(\.\d+)*")


def write_checksums(cube_path: Path) -> None:
    """Record the checksum of each immutable file of the store at `cube_path`."""
    names = (name for name in list_files(cube_path) if name not in _MUTABLE_FILES)
    write_json(cube_path / CHECKSUMS_FILE, {name: hash_file(cube_path / name) for name in names})


def read_checksums(cube_path: Path) -> dict[str, str]:
    """Return the recorded checksums by relative path; empty if the store has none."""
    return read_json_object(cube_path / CHECKSUMS_FILE)


def read_metadata(cube_path: Path) -> dict[str, Any]:
    """Return the store's consolidated metadata by relative path; empty if it is unreadable."""
    return read_json_object(cube_path / ".zmetadata").get("metadata", {})


def find_damage(cube_path: Path) -> str | None:
    """Describe the first damaged file of the store at `cube_path`, or return None."""
    metadata, checksums = read_metadata(cube_path), read_checksums(cube_path)
    if not metadata:
        return ".zmetadata is missing or unreadable"
    if not checksums:
        if (cube_path / CHECKSUMS_FILE).exists():
            return f"{CHECKSUMS_FILE} is unreadable"
        return _find_missing_chunk(cube_path)
    for name, checksum in checksums.items():
        path = cube_path / name
        if not path.is_file():
            return f"{name} is missing"
        if hash_file(path) != checksum:
            return f"{name} does not match its checksum"
        if path.name == ".zarray" and read_json(path) != metadata.get(name):
            return f".zmetadata does not match {name}"
    return None


def _find_missing_chunk(cube_path: Path) -> str | None:
    """Zarr omits all-NaN chunks, but an excess that has a standard error is not NaN."""
    for name in (name for name in ESTIMATES if name.startswith("excess_")):
        for chunk_path in cube_path.glob(f"{name}_se/[0-9]*"):
            if not (cube_path / name / chunk_path.name).exists():
                return f"{name}/{chunk_path.name} is missing"
    return None


def list_foreign_files(cube_path: Path) -> list[str]:
    """Return the relative paths of the files that were added to the store at `cube_path`."""
    names = [name for name in list_files(cube_path) if name != CHECKSUMS_FILE]
    if checksums := read_checksums(cube_path):
        return [name for name in names if name not in checksums and name not in _MUTABLE_FILES]
    return [name for name in names if not _ZARR_FILE_NAME.fullmatch(Path(name).name)]
