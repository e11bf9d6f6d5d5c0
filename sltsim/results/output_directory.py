"""The layout of the output directory, and the checks that precede writing to it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from sltsim.errors import RunError
from sltsim.results import store
from sltsim.results.files import read_json_object
from sltsim.results.locking import HeldLock, acquire_lock
from sltsim.results.manifest import ForeignFileError, Manifest
from sltsim.results.signatures import REPORT_FILE_NAMES, STUDY_FILE_NAME, has_signature


def encode_study_name(study_name: str) -> str:
    """Percent-encode `study_name`, because Snakemake interprets braces and quotes in paths."""
    return quote(study_name, safe="")


class OutputDirectory:
    """The paths, manifests and locks of one output directory.

    Parameters
    ----------
    root : str or pathlib.Path
        The directory, which need not exist. Construction writes nothing.
    """

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).resolve()
        self.cache_directory = self.root / "blocks"
        self.status_directory = self.root / "status"
        self.request_path = self.status_directory / "request"
        self.failures_path = self.status_directory / "failures"
        self._manifest_directory = self.status_directory / "manifests"
        self._run_lock_path = self.status_directory / "run.lock"

    def has_run(self) -> bool:
        """Return whether a run of any release has started in this directory."""
        return self._run_lock_path.exists()

    def get_cube_path(self, study_name: str) -> Path:
        """Return the path of the study's cube."""
        return store.get_cube_path(self.root, study_name)

    def get_cache_keys_path(self, study_name: str) -> Path:
        """Return the path of the JSON list of the cache keys that the study uses."""
        return self.status_directory / f"{encode_study_name(study_name)}.keys"

    def get_figure_directory(self, study_name: str) -> Path:
        """Return the directory of the study's figures."""
        return self.root / "figures" / encode_study_name(study_name)

    def get_table_directory(self, study_name: str) -> Path:
        """Return the directory of the study's tables."""
        return self.root / "tables" / encode_study_name(study_name)

    def read_failures(self) -> dict[str, str]:
        """Return the error message of each study that failed in the latest run."""
        return read_json_object(self.failures_path)

    def read_study_manifest(self, study_name: str) -> Manifest:
        """Return the manifest of the study's tables and figures."""
        file_name = f"study-{encode_study_name(study_name)}.json"
        manifest = Manifest(self.root, self._manifest_directory / file_name)
        if not manifest.exists and self.get_cube_path(study_name).exists():
            self._add_recognized_files(manifest, self._list_study_files(study_name))
        return manifest

    def read_report_manifest(self) -> Manifest:
        """Return the manifest of the report and the other files at the top level."""
        manifest = Manifest(self.root, self._manifest_directory / "report.json")
        if not manifest.exists and any(map(store.is_replaceable, self.root.glob("cubes/*.zarr"))):
            self._add_recognized_files(manifest, list(REPORT_FILE_NAMES))
        return manifest

    def _add_recognized_files(self, manifest: Manifest, names: list[str]) -> None:
        manifest.add_files(name for name in names if has_signature(self.root / name))

    def _list_study_files(self, study_name: str) -> list[str]:
        """Return the existing files that have the name of a table or a figure of sltsim's."""
        paths = [
            *self.get_table_directory(study_name).glob("*.csv"),
            *self.get_figure_directory(study_name).glob("*.p??"),
        ]
        return [
            path.relative_to(self.root).as_posix()
            for path in paths
            if STUDY_FILE_NAME.fullmatch(path.name)
        ]

    def check_conflicts(self, study_names: list[str]) -> None:
        """Raise `ForeignFileError` if a run of `study_names` could overwrite a user's file."""
        conflicts = self.read_report_manifest().find_conflicts(REPORT_FILE_NAMES)
        for name in study_names:
            conflicts += self.read_study_manifest(name).find_conflicts(self._list_study_files(name))
            if not store.is_replaceable(self.get_cube_path(name)):
                conflicts.append(self.get_cube_path(name))
        if not self.has_run():
            state_paths = [self.request_path, self.failures_path, self._manifest_directory]
            state_paths += map(self.get_cache_keys_path, study_names)
            conflicts += filter(os.path.lexists, state_paths)
        if conflicts:
            raise ForeignFileError(conflicts)

    def acquire_run_lock(self) -> HeldLock:
        """Lock the directory for a whole run. The result is a context manager."""
        lock = acquire_lock(self._run_lock_path, self.root)
        with self.acquire_simulation_lock():  # fails if a job of a killed run is still running
            return lock

    def acquire_simulation_lock(self) -> HeldLock:
        """Lock the task cache and the cubes, for a job that can outlive a killed Snakemake."""
        return acquire_lock(self.status_directory / "simulate.lock", self.root)


@contextmanager
def convert_write_errors(directory: Path) -> Iterator[None]:
    """Convert a file system error into a `RunError` that names `directory` and the cause."""
    try:
        yield
    except ConnectionError, TimeoutError:
        raise
    except OSError as error:
        location = f" ({error.filename})" if error.filename else ""
        raise RunError(
            f"cannot write in {directory}: {error.strerror or error}{location}; "
            "finished work is kept, so fix the cause and run again"
        ) from error
