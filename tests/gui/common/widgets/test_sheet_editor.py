import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from samples import WEATHER_CSV


@pytest.fixture
def initial_kind():
    return "table"


@pytest.fixture
def editor(driver, write_file):
    path = write_file("id,colour,label\n101,red,a\n102,blue,b\n103,red,\n104,blue,\n105,red,\n")
    return driver.open_paths(path).sheet_view.editor


def read_column(editor, index):
    return editor.sheet.columns[index].to_pylist()


def test_enter_moves_down_the_column(driver, editor):
    driver.click_cell(editor, 2, 2)
    driver.type_keys("a\rb\ra\r")
    assert (read_column(editor, 0), read_column(editor, 2)) == (["101", "102", "103", "104", "105"], list("ababa"))


def test_enter_after_tabs_returns_to_the_starting_column(driver, editor):
    driver.click_cell(editor, 2, 1)
    driver.type_keys("pink\ta\rgrey\tb\r")
    assert (read_column(editor, 1)[2:4], read_column(editor, 2)[2:4]) == (["pink", "grey"], ["a", "b"])


def test_editor_does_not_truncate_a_long_cell(driver, editor):
    editor.apply_edit(editor.sheet.with_cells(0, 1, [["x" * 50_000]]))
    driver.click_cell(editor, 0, 1)
    QTest.keyClick(editor, Qt.Key.Key_F2)
    driver.type_keys("\r")
    assert len(editor.sheet.get_cell(0, 1)) == 50_000


def test_selection_is_copied(driver, editor):
    driver.click_cell(editor, 0, 1)
    QTest.keyClick(editor, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    driver.trigger_menu_action("Copy")
    assert driver.clipboard_text == "red\nblue\n"


@pytest.mark.parametrize("key", [Qt.Key.Key_Delete, Qt.Key.Key_Backspace])
def test_clearing_the_selection_is_undone_and_redone(driver, editor, key):
    driver.click_cell(editor, 0, 1)
    QTest.keyClick(editor, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    QTest.keyClick(editor, key)
    for action, expected in (("Undo", ["red", "blue"]), ("Redo", ["", ""])):
        driver.trigger_menu_action(action)
        assert driver.run.dataset.get_sheet().columns[1].to_pylist()[:2] == expected


def test_empty_cells_in_a_pasted_column_keep_their_rows(driver, editor, qapp):
    driver.click_cell(editor, 0, 1)
    qapp.clipboard().setText("a\n\nb\n")
    driver.trigger_menu_action("Paste")
    assert read_column(editor, 1)[:4] == ["a", "", "b", "blue"]


def test_typed_value_widens_its_column(driver):
    editor = driver.trigger_menu_action("New table…", "X1, Y, Z").sheet_view.editor
    driver.type_keys("a long name for a value\tx\tp\r")
    assert editor.columnWidth(0) > editor.fontMetrics().horizontalAdvance("a long name for a value")


def test_table_pasted_into_an_empty_sheet_is_trained_on(driver, qapp):
    panel = driver.trigger_menu_action("New table…", "X1, X2, Y").panel
    qapp.clipboard().setText(WEATHER_CSV.replace(",", "\t"))
    driver.trigger_menu_action("Paste")
    assert (driver.prediction_text, panel.prediction_panel.headline.confidence_label.text().split()[0]) == (
        "no",
        "70.4",
    )


def test_typed_table_is_trained_on_once_it_has_two_classes(driver):
    tab = driver.trigger_menu_action("New table…", "X1, X2, Y")
    driver.dialog_responses += ["play"]
    tab.sheet_view.editor.horizontalHeader().sectionDoubleClicked.emit(2)
    for key in "a\tx\tp\rb\ty\tq\r":
        assert driver.prediction_text == ""
        driver.type_keys(key)
    assert (driver.run.classifier.classes, driver.run.classifier.label_name) == (("p", "q"), "play")
    assert not tab.sidebar.status_panel.warning_label.isVisible()
    assert not tab.banner.isVisible()


@pytest.mark.parametrize("initial_kind", ["text"])
def test_edits_retrain_the_model_and_row_deletion_is_undone(driver):
    editor = driver.tab.sheet_view.editor
    driver.edit_cell(editor, 6, 0, "kind")
    driver.edit_cell(editor, 6, 1, "thank you")
    assert driver.predict_message("thank you") == "kind"
    driver.click_cell(editor, 6, 1)
    editor.delete_rows()
    driver.wait_until()
    assert driver.prediction_text == ""
    driver.trigger_menu_action("Undo")
    assert driver.prediction_text == "kind"
