"""Correct the labels of a digit file in Review."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from samples import format_csv, load_pixel_rows

from nbgui.gui.common.views.review_view import ReviewPage


def select_label_check(driver):
    view = driver.select_view("Review").subview_tabs.select_page(ReviewPage.LABEL_CHECK)
    driver.wait_until()
    return view


def list_labels(driver):
    return [int(label) for label in driver.run.dataset.require_labels().to_list()]


@pytest.fixture
def corrected_rows(driver):
    """The rows of the sample after its first disputed label was changed."""
    rows = list(map(list, load_pixel_rows(400)))
    row = rows[select_label_check(driver).worklist.current_row]
    row[0] = (row[0] + 1) % 10
    driver.type_keys(str(row[0]))
    return rows


def test_correction_retrains_the_model_and_can_be_undone(driver, corrected_rows):
    assert list_labels(driver) == [row[0] for row in corrected_rows]
    QTest.keyClick(select_label_check(driver), Qt.Key.Key_Backspace)
    driver.wait_until()
    assert list_labels(driver) == [row[0] for row in load_pixel_rows(400)]


def test_corrected_rows_are_saved_as_csv(driver, corrected_rows, tmp_path):
    driver.click_button("Save…", path := tmp_path / "corrected.csv")
    assert [list(map(int, line.split(","))) for line in path.read_text().splitlines()[1:]] == corrected_rows
    assert not driver.session.has_unsaved_rows


def test_corrected_rows_cannot_overwrite_their_file(driver, corrected_rows, tmp_path):
    driver.click_button("Save…", tmp_path / "few.csv")
    assert "would overwrite" in driver.banner_text


def test_correction_survives_a_relaunch(driver, corrected_rows, launch_window):
    driver.close_window()
    assert list_labels(launch_window()) == [row[0] for row in corrected_rows]


def test_correction_is_not_applied_to_another_image_of_a_changed_file(
    driver, corrected_rows, launch_window, write_file
):
    driver.close_window()
    write_file(format_csv(rows := list(load_pixel_rows(400))[::-1]), "few.csv")
    driver = launch_window()
    assert list_labels(driver) == [row[0] for row in rows]
    assert "1 corrected label" in driver.banner_text


def test_kept_label_excludes_only_the_affected_image(driver, launch_window):
    _, *expected_rows = select_label_check(driver).worklist.pending_rows.tolist()
    driver.type_keys(" ")
    driver.close_window()
    assert select_label_check(launch_window()).worklist.pending_rows.tolist() == expected_rows
