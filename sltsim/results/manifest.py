"""Manifests: the record of which tables, figures and reports sltsim wrote.

A file is replaced or deleted only if its checksum is in a manifest.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sltsim.errors import RunError
from sltsim.results.files import hash_file, list_files, read_json_object, sync_file, write_json
from sltsim.results.locking import acquire_lock

_MAX_LISTED_PATH_COUNT = 8


class ForeignFileError(RunError):
    """A run would overwrite `paths`, which sltsim did not write or which were edited since."""

    def __init__(self, paths: list[Path]) -> None:
        super().__init__(paths)
        self.paths = paths

    def __str__(self) -> str:
        listing = ", ".join(map(str, self.paths[:_MAX_LISTED_PATH_COUNT]))
        if (omitted_count := len(self.paths) - _MAX_LISTED_PATH_COUNT) > 0:
            listing += f" and {omitted_count} more"
        return (
            f"refusing to overwrite files that sltsim did not write, or that were edited since: "
            f"{listing}; move or delete each, or use another output directory"
        )


class Manifest:
    """The output files of one workflow step.

    Parameters
    ----------
    root : pathlib.Path
        The output directory. File names are relative to it.
    path : pathlib.Path
        The JSON file that stores the manifest.

    Attributes
    ----------
    exists : bool
        Whether `path` contained a readable manifest.
    key : str or None
        The hash of the step's inputs, or None if the step has not completed.
    checksums : dict of str to list of str
        The accepted checksums of each file: two while it is being replaced, otherwise one.
    """

    def __init__(self, root: Path, path: Path) -> None:
        self.root, self.path = root, path
        content = read_json_object(path)
        self.exists = "checksums" in content
        self.key: str | None = content.get("key")
        self.checksums: dict[str, list[str]] = content.get("checksums", {})

    def list_paths(self, suffix: str) -> list[Path]:
        """Return the sorted paths of the recorded files that end in `suffix`."""
        return [self.root / name for name in sorted(self.checksums) if name.endswith(suffix)]

    def is_current(self, key: str) -> bool:
        """Return whether the step completed with `key` and all of its files are unchanged."""
        return self.key == key and all(map(self._is_unchanged, self.checksums))

    def find_conflicts(self, names: Iterable[str]) -> list[Path]:
        """Return the paths among `names` whose replacement would lose content."""
        return [self.root / name for name in sorted(set(names)) if not self._is_replaceable(name)]

    def add_files(self, names: Iterable[str]) -> None:
        """Record existing files as written by sltsim, without saving the manifest."""
        self.checksums |= {name: [hash_file(self.root / name)] for name in names}

    def save(self) -> None:
        """Write the manifest atomically."""
        write_json(self.path, {"key": self.key, "checksums": self.checksums})

    @contextmanager
    def replace_files(self, key: str) -> Iterator[Path]:
        """Yield a staging directory, whose files replace the step's outputs on success.

        Parameters
        ----------
        key : str
            The hash of the step's inputs, for `is_current`.

        Yields
        ------
        pathlib.Path
            An empty directory, to be filled with the same layout as the output directory.
        """
        staging_directory = self.path.with_suffix(".staging")
        with acquire_lock(self.path.with_suffix(".lock"), self.root):
            shutil.rmtree(staging_directory, ignore_errors=True)
            staging_directory.mkdir()
            try:
                yield staging_directory
                self._commit_files(staging_directory, key)
            finally:
                shutil.rmtree(staging_directory, ignore_errors=True)

    def _commit_files(self, staging_directory: Path, key: str) -> None:
        staged = {
            name: [hash_file(staging_directory / name)] for name in list_files(staging_directory)
        }
        if conflicts := self.find_conflicts(staged):
            raise ForeignFileError(conflicts)
        obsolete_names = [name for name in self.checksums if name not in staged]
        for name, checksums in staged.items():
            sync_file(staging_directory / name)
            self.checksums[name] = self.checksums.get(name, []) + checksums
        self.key = None
        self.save()  # both versions are recognized if the process is killed below
        for name in staged:
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(staging_directory / name, self.root / name)
        for name in filter(self._is_unchanged, obsolete_names):
            (self.root / name).unlink()
        self.key, self.checksums = key, staged
        self.save()

    def _is_unchanged(self, name: str) -> bool:
        path = self.root / name
        return name in self.checksums and path.is_file() and hash_file(path) in self.checksums[name]

    def _is_replaceable(self, name: str) -> bool:
        path = self.root / name
        is_truncated = name in self.checksums and path.is_file() and path.stat().st_size == 0
        return not os.path.lexists(path) or is_truncated or self._is_unchanged(name)
