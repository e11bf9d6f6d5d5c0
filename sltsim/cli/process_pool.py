"""Worker processes that end with the command that started them."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

from sltsim.cli.process import reduce_garbage_collection


@contextmanager
def open_process_pool(max_process_count: int) -> Iterator[ProcessPoolExecutor]:
    """Start processes on demand. After an error or an interrupt, end them without waiting."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(max_process_count, context, _initialize_worker) as pool:
        try:
            yield pool
        except BaseException:
            pool.terminate_workers()
            raise


def _initialize_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports an interrupt
    reduce_garbage_collection()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A pool's workers would otherwise block forever after their parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
