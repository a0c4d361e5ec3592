from dataclasses import replace

import pytest
from driver import Driver
from PySide6.QtCore import QEvent, QSettings, QThread
from samples import format_csv, load_pixel_rows

from nbgui.gui.autosave import get_autosave_path
from nbgui.gui.digits import tab_spec
from nbgui.gui.main_window import MainWindow
from nbgui.gui.tab_spec import SampleDataset
from nbgui.persistence.project_file import Project, write_project
from nbgui.pipeline.options import TrainingOptions


@pytest.fixture
def initial_kind():
    """The kind of the tab in which the first window opens. Modules override it to avoid training a digit model."""
    return "digits"


@pytest.fixture(scope="session")
def digit_sample_csv():
    return format_csv(load_pixel_rows(400))


@pytest.fixture
def launch_window(qapp, tmp_path, write_file, monkeypatch, initial_kind, digit_sample_csv):
    """Return a function that opens a window with 400 MNIST rows as its digit sample, and with patched dialogs."""
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    if initial_kind != "digits":
        get_autosave_path().parent.mkdir(parents=True)
        write_project(get_autosave_path(), Project(initial_kind, ()))
    sample_path = write_file(digit_sample_csv, "few.csv")
    sample = SampleDataset(str(sample_path), training_options=TrainingOptions(folds=2))  # Each fold costs a fit.
    monkeypatch.setattr(tab_spec, "TAB_SPEC", replace(tab_spec.TAB_SPEC, samples={"MNIST subset": sample}))
    drivers = []

    def open_window(path=None):
        # A long timeout skips the repaints of a job's progress, which cost more than most jobs.
        drivers.append(driver := Driver(window := MainWindow(path), job_timeout_ms=100))
        for dialog in ("choose_file", "ask_question", "ask_text"):
            monkeypatch.setattr(f"nbgui.gui.common.widgets.dialogs.{dialog}", driver.pop_dialog_response)
        window.resize(1366, 720)
        # Showing the window before the autosave selects its tab would build and paint the Digits tab too.
        driver.wait_until(lambda: not window.workspace.jobs.is_busy)
        window.show()
        driver.wait_until()
        return driver

    yield open_window
    for driver in drivers:
        driver.window.stop()
        assert not any(thread.isRunning() for thread in driver.window.findChildren(QThread))
        driver.window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not any(driver.dialog_responses for driver in drivers)


@pytest.fixture
def driver(launch_window):
    return launch_window()
