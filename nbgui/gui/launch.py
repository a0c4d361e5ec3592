"""Check that Qt can start before using it, since Qt itself would abort with a core dump."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from nbgui.errors import InputError
from nbgui.gui.system_packages import WINDOW_PACKAGES
from nbgui.io.atomic_write import write_atomically
lazy from nbgui.pipeline.training import TrainingRun

INSTALL_HINT = f"On Debian or Ubuntu: sudo apt install {' '.join(WINDOW_PACKAGES)}"
NO_DISPLAY_HINT = (
    "Run it on a desktop, or install xvfb and use xvfb-run. The train, evaluate and predict commands need no display."
)


@contextmanager
def _translate_qt_load_errors() -> Iterator[None]:
    """Raise `InputError` for a missing library. Qt is imported inside, not lazily, so no other error gets the hint."""
    try:
        yield
    except (ImportError, OSError) as error:
        raise InputError(f"a library that Qt needs is missing ({error}). {INSTALL_HINT}") from error


def launch_gui(path: Path | None) -> int:
    """Run the window, opening `path` if given, and return the exit status."""
    with _translate_qt_load_errors():
        if sys.platform == "linux":
            _check_display()
        from nbgui.gui.app import run_application
    return run_application(path, f"{NO_DISPLAY_HINT} {INSTALL_HINT}")


def write_report(run: TrainingRun, path: Path) -> None:
    """Write the HTML report of `run` to `path`, rendering the window's figures offscreen."""
    with _translate_qt_load_errors():
        from nbgui.gui.report import render_report_offscreen
    content = render_report_offscreen(run).encode()
    with write_atomically(path) as file:
        file.write(content)


def _check_display() -> None:
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    if platform != "xcb":
        return
    if not os.environ.get("DISPLAY"):
        raise InputError(f"there is no display to open a window on. {NO_DISPLAY_HINT}")
    spec = find_spec("PySide6")
    if spec and spec.origin and (plugin := Path(spec.origin).parent / "Qt/plugins/platforms/libqxcb.so").exists():
        ctypes.CDLL(str(plugin))  # The dynamic loader names the missing library; Qt always blames libxcb-cursor0.
