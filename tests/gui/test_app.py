import subprocess
import sys
from pathlib import Path

import pytest
from samples import WEATHER_CSV

from nbgui.gui.app import report_unhandled_exception

# The edit is not yet autosaved when the signal arrives, and a modal dialog is open.
EDIT_AND_SIGNAL_SCRIPT = """
import os, signal, sys
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication
from driver import Driver
from nbgui.gui.app import run_application
from nbgui.gui.main_window import MainWindow

def edit_and_send_signal():
    driver = Driver(next(widget for widget in app.topLevelWidgets() if isinstance(widget, MainWindow)))
    editor = driver.wait_until().sheet_view.editor
    editor.apply_edit(editor.sheet.with_cells(0, 0, [["edited"]]))
    QTimer.singleShot(0, lambda: os.kill(os.getpid(), signal.Signals[sys.argv[2]]))
    driver.workspace.reset_workspace()

signal.signal(signal.SIGHUP, signal.SIG_DFL)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[1])
app = QApplication([])
QTimer.singleShot(0, edit_and_send_signal)
sys.exit(run_application(None, ""))
"""


@pytest.fixture
def initial_kind():
    return "table"


def test_unhandled_exception_is_shown_and_the_window_keeps_working(driver, write_file):
    report_unhandled_exception(None, ZeroDivisionError("unexpected value"), None)
    assert "unexpected value" in driver.find_widget("fault").detailedText()
    driver.find_widget("fault").close()
    driver.open_paths(write_file(WEATHER_CSV))
    assert driver.prediction_text == "no"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no termination signals")
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP"])
def test_termination_signal_is_a_normal_quit(launch_window, tmp_path, signal_name):
    arguments = [sys.executable, "-c", EDIT_AND_SIGNAL_SCRIPT, tmp_path / "settings", signal_name]
    subprocess.run(arguments, cwd=Path(__file__).parents[1], check=True, timeout=60)
    driver = launch_window()
    assert driver.session.source.sheet.get_cell(0, 0) == "edited"
    assert not driver.workspace.banner.isVisible()
