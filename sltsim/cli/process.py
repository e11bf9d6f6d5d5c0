"""Set-up and error reporting for each process that sltsim starts."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
lazy import traceback

from sltsim.errors import SltsimError, format_error


def reduce_garbage_collection() -> None:
    """Raise the collector's threshold, which saves a third of the time that imports take."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Convert any exception into a message on standard error and a non-zero exit status."""
    try:
        yield
    except BaseException as error:  # includes sys.exit() in a user's model file
        sys.exit(print_error(error))


def print_error(error: BaseException) -> int:
    """Print the cause of `error` to standard error, and return the exit status."""
    if os.environ.get("SLTSIM_TRACEBACK"):
        traceback.print_exception(error)
    if isinstance(error, KeyboardInterrupt):
        message = "interrupted; finished work is kept, and the same command resumes"
    elif isinstance(error, SltsimError):
        message = str(error)
    else:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        message = (
            f"unexpected {format_error(error)} (at {Path(frame.filename).name}:{frame.lineno}); "
            "set SLTSIM_TRACEBACK=1 to print the traceback"
        )
    print(f"sltsim: {message}", file=sys.stderr, flush=True)
    return 1
