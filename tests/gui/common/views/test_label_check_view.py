"""Keep decisions and class keys across edits, undo, relaunches and projects."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from samples import format_csv

from nbgui.gui.common.views.review_view import ReviewPage

ROWS = [
    ("id", "text", "label"),
    *((row, f"{('cash prize', 'see you')[row % 2]} w{row}", ("spam", "ham")[row % 2]) for row in range(30)),
    (30, "cash prize", "ham"),
    (31, "you there", "spam"),
]


@pytest.fixture
def initial_kind():
    return "text"


def select_label_check(driver):
    view = driver.select_view("Review").subview_tabs.select_page(ReviewPage.LABEL_CHECK)
    driver.wait_until()
    return view


def list_disputed_texts(driver):
    rows, sheet = select_label_check(driver).worklist.pending_rows, driver.session.source.sheet
    return [sheet.get_cell(int(row), sheet.get_column_index("text")) for row in rows]


def apply_edit(driver, edit):
    driver.select_view("Predict")
    editor = driver.tab.sheet_view.editor
    editor.apply_edit(edit(editor.sheet))
    driver.wait_until()


@pytest.fixture
def view(driver, write_file):
    """The page after the first of its two disputed labels was kept."""
    driver.open_paths(write_file(format_csv(ROWS)))
    assert list_disputed_texts(driver) == ["cash prize", "you there"]
    driver.type_keys(" ")
    return select_label_check(driver)


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda sheet: sheet.with_cells(0, 1, [["cash now"]]), id="other_row"),
        pytest.param(lambda sheet: sheet.with_cells(30, 1, [["cash prize w0"]]), id="kept_row"),
        pytest.param(lambda sheet: sheet.with_cells(32, 0, [["32", "see you", "ham"]]), id="appended_row"),
        pytest.param(lambda sheet: sheet[np.arange(1, 32)], id="deleted_row"),
        pytest.param(lambda sheet: sheet.without_column(0), id="deleted_column"),
    ],
)
def test_kept_label_survives_an_edit_and_its_undo(driver, view, edit):
    apply_edit(driver, edit)
    assert list_disputed_texts(driver) == ["you there"]
    driver.tab.controller.undo_history.row_stack.undo()
    assert list_disputed_texts(driver) == ["you there"]


def test_kept_label_survives_a_relaunch(driver, view, launch_window):
    driver.close_window()
    assert list_disputed_texts(launch_window()) == ["you there"]


def test_kept_label_is_stored_in_the_project(driver, view, tmp_path):
    driver.trigger_menu_action("Save project", tmp_path / "work.nbproj")
    driver.open_sample("Six posts")
    driver.open_paths(tmp_path / "work.nbproj")
    assert list_disputed_texts(driver) == ["you there"]


def test_undone_keep_is_listed_again(driver, view):
    QTest.keyClick(view, Qt.Key.Key_Backspace)
    apply_edit(driver, lambda sheet: sheet.with_cells(0, 0, [["x"]]))
    assert list_disputed_texts(driver) == ["cash prize", "you there"]


def test_kept_labels_are_listed_again_on_request(driver, view):
    driver.click_button("Check kept labels again")
    assert list_disputed_texts(driver) == ["cash prize", "you there"]


def test_class_keys_survive_a_relaunch(driver, view, launch_window):
    driver.dialog_responses.append("ads")
    driver.type_keys("+")
    driver.close_window()
    driver = launch_window()
    select_label_check(driver)
    driver.click_button("Check kept labels again")
    assert select_label_check(driver).class_buttons.classes_by_key == {"1": "ham", "2": "spam", "3": "ads"}
