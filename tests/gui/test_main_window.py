from pathlib import Path

import pytest
from driver import LEFT_BUTTON
from PySide6.QtCore import QMimeData, QPointF, Qt, QThread, QUrl
from PySide6.QtGui import QDropEvent
from samples import MNIST_TRAIN_PATH, PENGUINS_PATH, POSTS_PATH, format_csv, load_pixel_rows

from nbgui.gui.main_window import is_test_file


@pytest.mark.usefixtures("two_fold_validation")
@pytest.mark.parametrize(("path", "kind"), [(POSTS_PATH, "text"), (PENGUINS_PATH, "table")])
def test_command_line_file_opens_in_the_tab_of_its_kind(launch_window, path, kind):
    driver = launch_window(path)
    assert (driver.run.classifier.kind_name, driver.run.dataset.source_name) == (kind, str(path))


def test_training_and_test_files_are_dropped_together(driver, write_file):
    paths = [
        write_file(format_csv(load_pixel_rows(20)), "test.csv"),
        write_file(format_csv(load_pixel_rows(60)), "learn.csv"),
    ]
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    driver.window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, mime_data, LEFT_BUTTON, Qt.KeyboardModifier.NoModifier)
    )
    driver.wait_until()
    assert (driver.run.classifier.train_row_count, driver.run.evaluation.test_rows) == (60, 20)
    assert driver.workspace.preferences.recent_files[0] == ("digits", paths[1].resolve())


def test_closing_during_a_job_joins_its_thread(driver):
    driver.workspace.open_path(MNIST_TRAIN_PATH)
    assert driver.tab.controller.jobs.is_busy
    driver.window.close()
    driver.wait_until(lambda: not driver.window.isVisible())
    assert all(job.isFinished() for job in driver.window.findChildren(QThread))


@pytest.mark.parametrize(
    "name",
    [
        "test.csv",
        "spam_TEST2.csv",
        "irisTest.arff",
        "optdigits.test",
        "testing",
        "testset.csv",
        "t10k-images-idx3-ubyte",
    ],
)
def test_file_with_the_word_test_is_test_data(name):
    assert is_test_file(Path(name))


@pytest.mark.parametrize("name", ["latest.csv", "CONTEST.csv", "Testimonials.csv", "détest.csv", "test/train.csv"])
def test_file_with_test_inside_a_word_or_in_its_directory_is_training_data(name):
    assert not is_test_file(Path(name))
