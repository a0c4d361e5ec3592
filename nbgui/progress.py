"""Progress reporting, cancellation and thread parallelism for long operations."""

import os
import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import RLock

from threadpoolctl import ThreadpoolController

# Called with a stage's name and its completed fraction, from 0 to 1. It may raise CancelledError.
type Progress = Callable[[str, float], None]

# Beyond four, the threads mostly wait for the interpreter lock.
WORKER_COUNT = min(4, os.process_cpu_count() or 1)
MIN_CHUNK_BYTES = 1 << 17  # For a smaller chunk, the thread's overhead exceeds its gain.
_BLAS_LIMIT_LOCK = RLock()


class CancelledError(Exception):
    pass


def ignore_progress(stage: str, fraction: float) -> None:
    """No-op `Progress` callback."""


@cache
def _get_threadpool_controller(is_scipy_loaded: bool) -> ThreadpoolController:
    """Scan for thread pools. This is slower than a prediction, so it is repeated only after scipy is loaded."""
    return ThreadpoolController()


@contextmanager
def limit_blas_threads() -> Generator[None]:
    """Limit BLAS to one thread. Its threads compete with the workers, and under load stall a small product.

    The count is usually process-wide, so this does nothing while another thread holds the limit. A second limit would
    save the count of 1, and restore it after the first had restored the host's.
    """
    if not _BLAS_LIMIT_LOCK.acquire(blocking=False):
        yield
        return
    try:
        with _get_threadpool_controller("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"):
            yield
    finally:
        _BLAS_LIMIT_LOCK.release()


def make_batch_slices(length: int, batch_size: int) -> list[slice]:
    """Return slices that cover `range(length)`. There is at least one, so that results can be concatenated."""
    return [slice(start, start + batch_size) for start in range(0, max(length, 1), batch_size)]


def compute_chunk_size(total_bytes: int, max_chunk_size: int) -> int:
    """Return a chunk size in bytes, near `max_chunk_size` at most, that divides the work evenly among the threads."""
    round_count = total_bytes // (WORKER_COUNT * max_chunk_size) + 1
    return max(total_bytes // (WORKER_COUNT * round_count) + 1, min(MIN_CHUNK_BYTES, max_chunk_size))


def iter_parallel_results[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result]:
    """Like `map`, on a thread pool with a bounded read-ahead. numpy and Arrow release the GIL."""
    pool = ThreadPoolExecutor(WORKER_COUNT)
    try:
        yield from pool.map(function, items, buffersize=2 * WORKER_COUNT)
    finally:
        pool.shutdown(cancel_futures=True)


def map_in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], progress: Progress, stage: str, serial: bool = False
) -> list[Result]:
    """Map `function` over `items` and report progress. Use `serial` if the work is too small for threads."""
    progress(stage, 0)
    results = []
    for result in iter_parallel_results(function, items) if len(items) > 1 and not serial else map(function, items):
        results.append(result)
        progress(stage, len(results) / len(items))
    return results
