import shutil

import pytest
from digit_samples import render_page
from driver import LEFT_BUTTON, read_grid_cells
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from nbgui.gui.autosave import get_autosave_path
from nbgui.pipeline.page_table import CellIndex

Reply = QMessageBox.StandardButton
ROWS = ["70 -7.0", "07 700"]
CELLS = [row.split() for row in ROWS]
CORRECTED_CELLS = [["40", "-7.0"], ["07", "700"]]


def read_values(driver):
    """Return the grid without the row and the column that accept new values."""
    return [row[:-1] for row in read_grid_cells(driver.find_widget("pageGrid"))[:-1]]


@pytest.fixture
def page_path(tmp_path):
    render_page(ROWS).save(path := tmp_path / "page.png")
    return path


@pytest.fixture
def editor(driver, page_path):
    return driver.open_paths(page_path).panel.page_editor


@pytest.fixture
def corrected_editor(driver, editor):
    driver.edit_cell(editor.grid, 0, 0, "40")
    return editor


def test_page_has_a_box_and_a_cell_for_each_number(driver, editor):
    assert read_values(driver) == CELLS
    assert len(editor.page_figure.content.boxes) == 4
    assert not driver.find_widget("digitCanvas").isVisible()


def test_page_given_at_launch_is_read_after_training(launch_window, page_path):
    assert read_values(launch_window(page_path)) == CELLS


def test_page_pasted_into_the_grid_replaces_the_page(driver, editor, tmp_path, qapp):
    render_page(["7", "0"]).save(path := tmp_path / "other.png")
    qapp.clipboard().setImage(QImage(str(path)))
    driver.trigger_menu_action("Paste")
    assert read_values(driver) == [["7"], ["0"]]


@pytest.mark.parametrize("suffix", ["tiff", "pdf"])
def test_every_page_of_a_document_is_shown_and_saved(driver, tmp_path, suffix):
    path = tmp_path / f"pages.{suffix}"
    render_page(ROWS).save(path, save_all=True, append_images=[render_page(["77"])], resolution=200)
    driver.select_combo_item(driver.open_paths(path).panel.page_editor.page_combo, "Page 2")
    assert read_values(driver) == [["77"]]
    driver.click_button("Save as CSV…", output_path := tmp_path / "values.csv")
    assert output_path.read_text("utf-8-sig") == "page,column 1,column 2\n1,70,-7.0\n1,07,700\n2,77,\n"


def test_blank_picture_is_reported_and_keeps_the_page(driver, editor, tmp_path):
    Image.new("L", (300, 200), 240).save(path := tmp_path / "blank.png")
    driver.open_paths(path)
    assert "blank" in driver.banner_text
    assert read_values(driver) == CELLS


def test_enter_visits_the_values_in_order_of_increasing_confidence(driver, editor):
    confidences = []
    for _ in range(4):
        confidences.append(editor.table.values[editor.grid.current_cell].confidence)
        QTest.keyClick(driver.window.focusWidget(), Qt.Key.Key_Return)
    assert confidences == sorted(value.confidence for value in editor.table.values.values())
    assert editor.progress_label.text() == "4 numbers: 0 uncertain, 4 checked."


def test_grid_has_the_focus_after_returning_from_another_tab(driver, editor):
    driver.select_tab("Table")
    driver.select_tab("Digits")
    assert driver.window.focusWidget() is editor.grid


def test_typed_correction_checks_only_the_affected_cell(driver, editor):
    cell = editor.grid.current_cell
    driver.type_keys("12")
    QTest.keyClick(driver.window.focusWidget(), Qt.Key.Key_Return)
    driver.wait_until()
    assert editor.table.checked_texts == {cell: "12"}
    assert editor.grid.current_cell == editor.table.unchecked_indices[0]


@pytest.mark.parametrize(("symbol_index", "expected"), [(0, "0"), (1, "7")])
def test_click_on_a_digit_shows_its_evidence(driver, editor, symbol_index, expected):
    points = editor.table.pages[0].get_symbol_points(editor.table.values[CellIndex(0, 1, 0)])[symbol_index]
    position = editor.page_figure.page_transform.map(QPointF(*points.mean(axis=0)))
    QTest.mouseClick(editor.page_figure, LEFT_BUTTON, pos=position.toPoint())
    assert (editor.grid.current_cell, driver.prediction_text) == ((0, 1, 0), expected)
    assert driver.tab.panel.prediction_card.binarized_plot.content.tiles.any()


def test_space_selects_the_next_digit(driver, editor):
    driver.click_cell(editor.grid, 0, 0)
    first_prediction = driver.prediction_text
    driver.type_keys(" ")
    assert {first_prediction, driver.prediction_text} == {"7", "0"}


def test_correction_is_undone_and_redone(driver, corrected_editor):
    driver.trigger_menu_action("Undo")
    assert read_values(driver) == CELLS
    driver.trigger_menu_action("Redo")
    assert read_values(driver) == CORRECTED_CELLS


def test_delete_empties_a_cell_without_moving_the_others(driver, editor):
    driver.click_cell(editor.grid, 0, 0)
    QTest.keyClick(editor.grid, Qt.Key.Key_Delete)
    assert read_values(driver) == [["", "-7.0"], ["07", "700"]]


def test_missed_value_is_added_and_saved(driver, corrected_editor, tmp_path):
    driver.edit_cell(corrected_editor.grid, 2, 2, "3,5")
    driver.trigger_menu_action("Save your edits…", path := tmp_path / "values.csv")
    assert path.read_text("utf-8-sig") == 'column 1,column 2,column 3\n40,-7.0,\n07,700,\n,,"3,5"\n'


def test_added_user_example_relabels_unchecked_values_until_undone(driver, corrected_editor):
    driver.edit_cell(corrected_editor.grid, 1, 1, "700")
    driver.click_button("Teach 1 correction")
    assert [str(example.label) for example in driver.session.user_examples] == ["4"]
    assert [read_values(driver)[1], corrected_editor.table.values[0, 0, 0].text] == [["04", "700"], "40"]
    driver.trigger_menu_action("Undo")
    assert read_values(driver) == CORRECTED_CELLS


def test_values_survive_a_relaunch_without_the_image_file(driver, corrected_editor, page_path, launch_window):
    driver.close_window()
    page_path.unlink()
    driver = launch_window()
    assert read_values(driver) == CORRECTED_CELLS
    assert not driver.tab.panel.page_editor.page_figure.content.image.isNull()
    assert driver.prediction_text


def test_correction_is_autosaved_while_the_window_is_open(driver, corrected_editor, tmp_path, launch_window):
    driver.wait_until(lambda: not driver.workspace.autosave.is_save_scheduled)
    driver.wait_until()
    shutil.copy(get_autosave_path(), snapshot_path := tmp_path / "snapshot")
    driver.click_button("Close", Reply.Discard)
    driver.close_window()
    snapshot_path.replace(get_autosave_path())
    assert read_values(launch_window()) == CORRECTED_CELLS


def test_values_are_stored_in_a_project(driver, corrected_editor, page_path, tmp_path):
    driver.trigger_menu_action("Save project", tmp_path / "work.nbproj")
    driver.click_button("Close")
    page_path.unlink()
    driver.open_paths(tmp_path / "work.nbproj")
    assert read_values(driver) == CORRECTED_CELLS


def test_unsaved_corrections_are_kept_if_the_prompt_is_cancelled(driver, corrected_editor, page_path):
    driver.click_button("Close", Reply.Cancel)
    driver.trigger_menu_action("Start afresh", Reply.Cancel)
    driver.dialog_responses.append(Reply.Cancel)
    driver.open_paths(page_path)
    assert read_values(driver) == CORRECTED_CELLS


def test_page_stays_open_behind_the_canvas(driver, corrected_editor):
    prediction = driver.prediction_text
    driver.click_button("Canvas")
    assert (driver.tab.view_tabs.isVisible(), driver.prediction_text) == (True, prediction)
    driver.click_button("Random")
    driver.click_button("← Back to the page")
    assert (read_values(driver), driver.prediction_text) == (CORRECTED_CELLS, prediction)
