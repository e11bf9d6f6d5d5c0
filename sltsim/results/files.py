"""Checksums and atomic writes of single files."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any


def hash_file(path: Path) -> str:
    """Return the SHA-256 digest of the file at `path`, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def list_files(directory: Path) -> list[str]:
    """Return the sorted paths of all files under `directory`, relative to it."""
    paths = (path for path in directory.rglob("*") if path.is_file() or path.is_symlink())
    return sorted(path.relative_to(directory).as_posix() for path in paths)


def read_json(path: Path) -> Any:
    """Return the JSON value in `path`, or None if the file is missing or is not valid JSON."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError:
        return None


def read_json_object(path: Path) -> dict[str, Any]:
    """Return the JSON object in `path`, or an empty dictionary if there is none."""
    content = read_json(path)
    return content if isinstance(content, dict) else {}


def write_json(path: Path, content: Any) -> None:
    """Replace `path` atomically with `content` as JSON. The caller must hold a lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.sltsim-new")
    try:
        temporary_path.write_text(json.dumps(content), "utf-8")
        sync_file(temporary_path)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def sync_file(path: Path) -> None:
    """Flush `path` to disk, so that a power failure after a rename leaves no empty file."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())
