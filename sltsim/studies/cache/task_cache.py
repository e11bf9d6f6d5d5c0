"""The task cache: one file for each cache key, with one checksummed line of JSON for each task.

Files are append-only, so a crash or a truncation loses the damaged line and no other.
"""

import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from sltsim.methods.task import TaskResult

_CACHE_KEY = re.compile(r"[0-9a-f]{16,}")

type GroupResults = dict[str, dict[int, TaskResult]]  # by `Task.variant` and SMC run index


def encode_result(result: TaskResult) -> bytes:
    """Return a task's `result` as one line: a CRC-32 checksum, a space and JSON."""
    payload = json.dumps(result, separators=(",", ":")).encode()
    return b"%08x %s\n" % (zlib.crc32(payload), payload)


def encode_results(results: list[TaskResult]) -> bytes:
    """Return one line for each run of a task."""
    return b"".join(map(encode_result, results))


def decode_results(lines: Iterable[bytes]) -> GroupResults:
    """Return the results in `lines`, skipping damaged lines.

    Tasks that evaluated different grid points of the same SMC run are merged.
    """
    results: GroupResults = {}
    for payload in _extract_valid_payloads(lines):
        result = json.loads(payload)
        runs = results.setdefault(result.get("variant", ""), {})
        if previous := runs.get(result["run_index"]):
            for name in previous.keys() & {"points", "zero_searches"}:
                result[name] |= previous.get(name)
            if _count_stages(previous) > _count_stages(result):
                result["trace"] = previous["trace"]
        runs[result["run_index"]] = result
    return results


def _extract_valid_payloads(lines: Iterable[bytes]) -> Iterator[bytes]:
    for line in lines:
        checksum, _, payload = line.rstrip(b"\n").partition(b" ")
        if payload and checksum == b"%08x" % zlib.crc32(payload):
            yield payload


def _count_stages(result: TaskResult) -> int:
    return len(result["trace"]["log_Z"]) if "trace" in result else 0


class TaskCache:
    """A task cache in memory, for `sltsim.simulate`."""

    def __init__(self) -> None:
        self._lines: dict[str, list[bytes]] = {}

    def append_result(self, key: str, lines: bytes) -> None:
        """Store `lines`, the output of `encode_results`, under the cache key `key`."""
        self._lines.setdefault(key, []).extend(lines.splitlines())

    def read_results(self, key: str) -> GroupResults:
        """Return the results that are stored under `key`."""
        return decode_results(self._lines.get(key, []))


class FileTaskCache(TaskCache):
    """A task cache on disk.

    Parameters
    ----------
    directory : pathlib.Path
        The directory of the cache files, which is created by the first write.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def append_result(self, key: str, lines: bytes) -> None:
        """Append `lines` to the file of `key`, and flush it to disk."""
        self.directory.mkdir(parents=True, exist_ok=True)
        with self._get_path(key).open("ab") as file:
            file.write(b"\n" + lines)  # the previous line may be truncated
            file.flush()
            os.fsync(file.fileno())

    def read_results(self, key: str) -> GroupResults:
        """Return the results in the file of `key`."""
        if not self._get_path(key).exists():
            return {}
        with self._get_path(key).open("rb") as file:
            return decode_results(file)

    def find_unused_files(self, used_keys: set[str]) -> list[Path]:
        """Return the cache files whose key is not in `used_keys`, and no file of the user's."""
        paths = sorted(self.directory.glob("*.jsonl"))
        return [path for path in paths if path.stem not in used_keys and _is_cache_file(path)]

    def _get_path(self, key: str) -> Path:
        return self.directory / f"{key}.jsonl"


def _is_cache_file(path: Path) -> bool:
    if not (_CACHE_KEY.fullmatch(path.stem) and path.is_file()):
        return False
    with path.open("rb") as file:
        return any(_extract_valid_payloads(file))
