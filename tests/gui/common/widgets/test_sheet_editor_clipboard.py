import pytest
from driver import LEFT_BUTTON
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from nbgui.gui.common.widgets.sheet_editor import SheetEditor
from nbgui.io.sheet import Sheet

MESSAGES = [
    ("win a cash prize now", "spam"),
    ("see you at lunch", "ham"),
    ("claim your prize", "spam"),
    ("call me at home", "ham"),
]


@pytest.fixture
def initial_kind():
    return "text"


@pytest.fixture
def editor(qtbot):
    """An editor in which the cells a1 and c3 were selected with Ctrl."""
    qtbot.addWidget(editor := SheetEditor("Rows"))
    editor.show_sheet(Sheet.from_columns("abc", [[f"{name}{row}" for row in (1, 2, 3)] for name in "abc"]), False)
    editor.show()
    editor.clearSelection()
    for index in (0, 2):
        position = editor.visualRect(editor.model().index(index, index)).center()
        QTest.mouseClick(editor.viewport(), LEFT_BUTTON, Qt.KeyboardModifier.ControlModifier, position)
    return editor


def test_copy_takes_every_selected_cell(editor, qapp):
    editor.copy()
    assert qapp.clipboard().text() == "a1\t\n\tc3\n"


def test_delete_empties_every_selected_cell(editor):
    QTest.keyClick(editor, Qt.Key.Key_Delete)
    assert list(map(editor.sheet.get_row, range(3))) == [["", "b1", "c1"], ["a2", "b2", "c2"], ["a3", "b3", ""]]


def paste_new_examples(driver, qapp, text):
    driver.trigger_menu_action("New examples")
    qapp.clipboard().setText(text)
    driver.trigger_menu_action("Paste")


@pytest.mark.parametrize("header", [[], [("message", "verdict")]])
@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("step", [1, -1])
def test_pasted_table_is_read_like_a_file(driver, qapp, header, separator, step):
    paste_new_examples(driver, qapp, "".join(f"{separator.join(row[::step])}\n" for row in [*header, *MESSAGES]))
    assert driver.run.dataset.labels.to_list() == [label for _, label in MESSAGES]
    assert driver.run.dataset.examples.get_preview(0) == MESSAGES[0][0]


def test_pasted_lines_without_labels_become_texts(driver, qapp):
    paste_new_examples(driver, qapp, "\n".join(text for text, _ in MESSAGES))
    assert list(map(driver.session.source.sheet.get_row, range(4))) == [["", text] for text, _ in MESSAGES]


def test_pasted_table_without_a_header_keeps_the_typed_column_names(driver, qapp):
    driver.select_tab("Table")
    driver.trigger_menu_action("New table…", "size, color, fruit")
    qapp.clipboard().setText("1.5\tred\tcherry\n7.5\tred\tapple\n8.5\tgreen\tapple\n")
    driver.trigger_menu_action("Paste")
    assert (driver.run.classifier.label_name, len(driver.run.dataset)) == ("fruit", 3)
