"""Process-wide tuning. Only the entry point applies it, so `import nbgui` changes nothing in its host."""

import atexit
import gc
import os
import sys

MIN_ALLOCATIONS_PER_COLLECTION = 700


class _PandasBlocker:
    """A meta path finder that reports pandas as missing."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def block_pandas_import() -> None:
    """Keep pyarrow from importing pandas, which it does whenever pandas is installed."""
    sys.meta_path.insert(0, _PandasBlocker())


def raise_mmap_threshold() -> None:
    """Free a 16 MiB block, so that glibc serves smaller ones from its heap and does not map new pages for each."""
    bytes(1 << 24)


def configure_process() -> None:
    # `python -m benchmarks --only workarounds` measures the gain of these two.
    block_pandas_import()
    raise_mmap_threshold()
    # By default, OpenBLAS threads busy-wait on the other cores for 0.1 s after the import and after each call.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Automatic collection crashes Qt if it frees a QObject on a worker thread, and short commands do not need it.
    gc.disable()
    # Skip the final collection, which would traverse every library's objects.
    atexit.register(gc.freeze)
    # Let the GUI thread reacquire the GIL from a busy worker within a frame.
    sys.setswitchinterval(0.0005)


class GarbageCollector:
    """A replacement for automatic cycle collection, which the GUI thread calls from a timer.

    Traversing every library's objects takes several frames. So after an import, the survivors of a collection are
    frozen, and later collections skip them. Some survivors become garbage afterwards; they are collected when the
    application moves to the background, where the pause goes unnoticed.
    """

    def __init__(self) -> None:
        self._module_count = len(sys.modules)
        self._was_in_background = True

    def collect_garbage(self, is_in_background: bool = False) -> None:
        has_entered_background = is_in_background and not self._was_in_background
        should_freeze = has_entered_background or len(sys.modules) > self._module_count
        self._module_count, self._was_in_background = len(sys.modules), is_in_background
        if has_entered_background:
            gc.unfreeze()
        if should_freeze or gc.get_count()[0] > MIN_ALLOCATIONS_PER_COLLECTION:
            gc.collect()
        if should_freeze:
            gc.freeze()
