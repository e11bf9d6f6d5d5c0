"""Exclusive locks that the kernel releases when their process ends."""

from pathlib import Path

lazy import filelock

from sltsim.errors import RunError

type HeldLock = filelock.AcquireReturnProxy


def acquire_lock(path: Path, output_directory: Path) -> HeldLock:
    """Lock the file at `path` without blocking, and return a context manager that releases it.

    Raises
    ------
    RunError
        If another process holds the lock. The message names `output_directory`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # A soft lock would outlive a killed process, and the file shows that a run has started here.
    lock = filelock.FileLock(path, fallback_to_soft=False, preserve_lock_file=True)
    try:
        return lock.acquire(blocking=False)
    except filelock.Timeout:
        raise RunError(
            f"another run is using {output_directory}; wait for it, or use another output directory"
        ) from None
