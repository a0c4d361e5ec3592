import csv

import pytest
from driver import LEFT_BUTTON, read_grid_cells
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from samples import format_csv

from nbgui.gui.common.views.review_view import ReviewPage
from nbgui.gui.tab import Mode

PHRASES = {"spam": "cash prize", "ham": "lunch soon", "work": "the report"}
LABELS = list(PHRASES) * 16
TEXTS = [f"{PHRASES[label]} w{row}" for row, label in enumerate(LABELS)]


@pytest.fixture
def initial_kind():
    return "text"


@pytest.fixture
def unlabeled_path(write_file):
    return write_file(format_csv([("id", "text"), *enumerate(TEXTS)]), "inbox.csv")


@pytest.fixture
def partly_labeled_path(write_file):
    rows = [(text, LABELS[row] if row < 6 else "") for row, text in enumerate(TEXTS)]
    return write_file(format_csv([("text", "label"), *rows]), "some.csv")


def read_labels(driver):
    sheet = driver.session.source.sheet
    return sheet.columns[sheet.get_column_index("label")].to_pylist()


def enter_class_names(driver, keywords_by_class):
    form = driver.tab.current_view.class_form
    for index, (name, keywords) in enumerate(keywords_by_class.items()):
        form.name_edits[index].setText(name)
        form.keyword_edits[index].setText(keywords)
    driver.click_button("Start labelling")
    return driver.tab.current_view.subview_tabs.current_page


def trigger_item(driver, menu, *titles):
    """Descend through the submenus `titles` of `menu`, and trigger the last item."""
    for title in titles:
        menu.aboutToShow.emit()
        (action,) = (action for action in menu.actions() if action.text() == title)
        menu = action.menu() or menu
    action.trigger()
    driver.wait_until()


def trigger_popup_item(driver, title):
    menu = QApplication.activePopupWidget()
    (action,) = (action for action in menu.actions() if action.text() == title)
    QTest.mouseClick(menu, LEFT_BUTTON, pos=menu.actionGeometry(action).center())
    driver.wait_until()


def click_character(editor, index):
    (cursor := QTextCursor(editor.document())).setPosition(index)
    QTest.mouseClick(editor.viewport(), LEFT_BUTTON, pos=editor.cursorRect(cursor).center() + QPoint(2, 0))


def label_rows(driver, page, row_count):
    for _ in range(row_count):
        driver.type_keys(str(list(PHRASES).index(LABELS[page.worklist.current_row]) + 1))


def test_unlabeled_sheet_is_labeled_across_a_relaunch_and_saved(driver, launch_window, unlabeled_path):
    driver.open_paths(unlabeled_path)
    assert (driver.tab.mode_tabs.current_key, driver.banner_text, driver.run) == (Mode.REVIEW, "", None)
    page = enter_class_names(driver, dict.fromkeys(PHRASES, ""))
    assert read_grid_cells(page.row_card.cells_grid) == [["id", str(page.worklist.current_row)]]
    label_rows(driver, page, 1)
    driver.close_window()
    driver = launch_window()
    page = driver.tab.current_view.subview_tabs.current_page
    assert page.class_buttons.classes_by_key == dict(zip("123", PHRASES, strict=True))
    label_rows(driver, page, 7)
    assert driver.run.classifier.train_row_count == 8
    driver.trigger_menu_action("Save your edits…", unlabeled_path)
    header, *rows = csv.reader(unlabeled_path.read_text().splitlines())
    assert (header, [row[1] for row in rows]) == (["id", "text", "label"], TEXTS)
    assert [row[2] == LABELS[int(row[0])] for row in rows if row[2]] == [True] * 8


def test_keywords_give_suggestions_before_the_first_label(driver, unlabeled_path):
    driver.open_paths(unlabeled_path)
    page = enter_class_names(driver, {"spam": "cash", "ham": "lunch soon", "work": "the report,"})
    assert driver.session.options.keywords == (
        ("spam", ("cash",)),
        ("ham", ("lunch", "soon")),
        ("work", ("the report",)),
    )
    assert driver.find_widget("reviewAnswer").text() == LABELS[page.worklist.current_row]


@pytest.mark.parametrize("names", [["spam"], ["spam", "Spam"], ["spam", "?"]])
def test_invalid_class_names_leave_the_sheet_unchanged(driver, unlabeled_path, names):
    driver.open_paths(unlabeled_path)
    enter_class_names(driver, dict.fromkeys(names, ""))
    assert driver.tab.current_view.class_form.error_label.text()
    assert not driver.session.source.is_edited


def test_table_of_measurements_is_labeled_from_nothing(driver, write_file):
    driver.select_tab("Table")
    driver.open_paths(write_file(format_csv([("a", "b"), *((row + 0.5, row * 1.25) for row in range(12))])))
    enter_class_names(driver, {"low": "", "high": ""})
    driver.type_keys("1212")
    assert (driver.run.classifier.classes, driver.run.classifier.train_row_count) == (("high", "low"), 4)


def test_guessed_label_column_can_be_replaced_by_a_new_one(driver, write_file):
    rows = [(row, text, ("web", "phone")[row % 2]) for row, text in enumerate(TEXTS)]
    driver.open_paths(write_file(format_csv([("id", "text", "channel"), *rows])))
    driver.click_button("New label column")
    enter_class_names(driver, dict.fromkeys(PHRASES, ""))
    driver.type_keys("12")
    assert driver.run.classifier.classes == ("ham", "spam")


def test_merge_changes_cells_keywords_and_test_data_in_one_undo_step(driver, partly_labeled_path):
    driver.open_paths(partly_labeled_path, partly_labeled_path)
    driver.tab.controller.update_training_options({"keywords": {"work": ["report"]}})
    original_labels, view = read_labels(driver), driver.select_view("Review")
    trigger_item(driver, view.classes_button.menu(), "work", "Merge into ham")
    assert read_labels(driver) == [label.replace("work", "ham") for label in original_labels]
    assert (driver.session.options.keywords, driver.run.evaluation.accuracy) == ((("ham", ("report",)),), 1)
    driver.trigger_menu_action("Undo")
    assert (read_labels(driver), driver.run.classifier.classes) == (original_labels, ("ham", "spam", "work"))


def test_class_can_take_the_earlier_name_of_another(driver, partly_labeled_path):
    driver.open_paths(partly_labeled_path).controller.set_costs((("ham", "spam", 5),))
    menu = driver.select_view("Review").classes_button.menu()
    for old, new in (("spam", "junk"), ("work", "spam")):
        driver.dialog_responses.append(new)
        trigger_item(driver, menu, old, "Rename…")
    assert read_labels(driver)[:3] == ["junk", "ham", "spam"]
    assert (driver.run.classifier.classes, driver.session.costs) == (("ham", "junk", "spam"), (("ham", "junk", 5),))


def test_rows_that_match_a_search_are_labeled_together(driver, partly_labeled_path):
    driver.open_paths(partly_labeled_path)
    page = driver.select_view("Review").subview_tabs.select_page(ReviewPage.BATCH_PREDICTION)
    page.search_edit.setText("cash")
    driver.wait_until()
    expected = [
        "work" if label == "spam" and row >= 6 else cell
        for row, (label, cell) in enumerate(zip(LABELS, read_labels(driver), strict=True))
    ]
    trigger_item(driver, page.label_button.menu(), "The 14 rows shown without a label", "work")
    assert read_labels(driver) == expected


def test_selected_prediction_is_corrected(driver, partly_labeled_path):
    driver.open_paths(partly_labeled_path)
    page = driver.select_view("Review").subview_tabs.select_page(ReviewPage.BATCH_PREDICTION)
    page.search_edit.setText("w30")
    driver.wait_until()
    page.grid.selectRow(0)
    trigger_item(driver, page.label_button.menu(), "The 1 row selected", "ham")
    assert (read_labels(driver)[30], driver.run.classifier.train_row_count) == ("ham", 7)


@pytest.mark.parametrize("header", [("note", "text"), ("text",)])
def test_added_file_may_have_extra_columns_and_no_label(driver, launch_window, partly_labeled_path, write_file, header):
    driver.open_paths(partly_labeled_path)
    rows = [(f"seen on day {row}", f"more cash {row}")[-len(header) :] for row in range(3)]
    driver.trigger_menu_action("Add data…", write_file(format_csv([header, *rows]), "more.csv"))
    driver.close_window()
    assert launch_window().run.dataset.examples.cells.to_pylist() == [*TEXTS, *(row[-1] for row in rows)]


def test_added_file_with_a_renamed_label_column_is_rejected(driver, partly_labeled_path, write_file):
    driver.open_paths(partly_labeled_path)
    driver.trigger_menu_action("Add data…", write_file("text,verdict\nmore cash,spam\nlunch now,ham\n", "more.csv"))
    assert "give the columns the same names" in driver.banner_text


def test_clicked_word_becomes_a_keyword_until_undo(driver):
    assert driver.predict_message("🙂 you Idiot") == ""
    click_character(driver.find_widget("textInput"), 7)
    trigger_item(driver, driver.tab.panel.mark_button.menu(), "Keyword of abusive")
    assert (driver.session.options.keywords, driver.prediction_text) == ((("abusive", ("idiot",)),), "abusive")
    driver.trigger_menu_action("Undo")
    assert (driver.session.options.keywords, driver.prediction_text) == ((), "")


def test_word_has_one_mark_which_survives_a_relaunch(driver, launch_window):
    view = driver.select_view("Words")
    word = read_grid_cells(view.grid)[0][0]
    driver.click_cell(view.grid, 0, 0)
    trigger_popup_item(driver, "Keyword of normal")
    view.word_marker.word_edit.setText(word.upper())
    QTest.keyClick(view.word_marker.word_edit, Qt.Key.Key_Return)
    trigger_popup_item(driver, "Stop word")
    driver.close_window()
    options = launch_window().run.classifier.options
    assert (options.keywords, options.stop_words) == ((), (word.upper(),))


def test_marking_a_suggested_word_keeps_the_current_row(driver, partly_labeled_path):
    driver.open_paths(partly_labeled_path)
    page = driver.select_view("Review").subview_tabs.current_page
    button, row = page.word_marker.suggestion_buttons[0], page.worklist.current_row
    word = button.accessibleName()
    assert word in PHRASES["ham"]
    QTest.mouseClick(button, LEFT_BUTTON)
    trigger_popup_item(driver, "Keyword of ham")
    assert (driver.run.classifier.options.keywords, page.worklist.current_row) == ((("ham", (word,)),), row)
    assert button.accessibleName() != word
