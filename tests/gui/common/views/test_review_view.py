import csv

import pytest
from driver import LEFT_BUTTON, read_grid_cells
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from samples import POSTS_PATH, fit_model, format_csv, generate_texts

import nbgui
from nbgui.gui.common.views.review_view import ReviewPage

pytestmark = pytest.mark.usefixtures("two_fold_validation")

CLASS_NAMES = ("cats", "dogs", "fish")
TEXTS, CLASS_INDICES = generate_texts(90)
LABELS = [CLASS_NAMES[index] for index in CLASS_INDICES]
CSV_ROWS = [
    ["id", "text", "label"],
    *([f"{row:03}", f'{text}, "ok"', LABELS[row] if row < 15 else ""] for row, text in enumerate(TEXTS)),
]


@pytest.fixture
def initial_kind():
    return "text"


@pytest.fixture
def csv_path(tmp_path):
    """A file of `CSV_ROWS`, of which the first 15 are labeled."""
    with (path := tmp_path / "raw.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(CSV_ROWS)
    return path


@pytest.fixture
def queue_view(driver, csv_path):
    driver.open_paths(csv_path)
    return driver.select_view("Review").subview_tabs.current_page


def read_csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def press_key(driver, key):
    QTest.keyClick(driver.window.focusWidget(), key)


def read_labels(driver):
    sheet = driver.session.source.sheet
    return sheet.columns[sheet.get_column_index("label")].to_pylist()


def select_review_page(driver, title):
    page = driver.select_view("Review").subview_tabs.select_page(ReviewPage(title))
    driver.wait_until()
    return page


def test_labels_typed_during_training_are_saved_and_other_cells_are_unchanged(driver, csv_path, queue_view):
    expected = [row.copy() for row in CSV_ROWS]
    for _ in range(50):  # The loop does not wait for training.
        row = queue_view.worklist.current_row
        assert (queue_view.row_card.message_edit.toPlainText(), expected[row + 1][2]) == (CSV_ROWS[row + 1][1], "")
        expected[row + 1][2] = CLASS_NAMES[CLASS_INDICES[row]]
        press_key(driver, str(CLASS_INDICES[row] + 1))
    driver.wait_until()
    assert driver.run.classifier.train_row_count == 65
    assert "too low" in driver.tab.sidebar.status_panel.score_summary_label.text()
    driver.trigger_menu_action("Save your edits…", csv_path)
    assert read_csv_rows(csv_path) == expected


def test_whitespace_around_a_text_is_saved_unchanged(driver, write_file, tmp_path):
    driver.open_paths(write_file("text,label\n cash ,spam\n,\nlunch,ham\ncash now  ,\n"))
    select_review_page(driver, "To label")
    driver.type_keys("2")
    driver.click_button("Save…", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "text,label\n cash ,spam\n,\nlunch,ham\ncash now  ,spam\n"


def test_accepting_and_skipping_are_undone_in_order(driver, queue_view):
    original_labels, accepted_row, suggestion = (
        read_labels(driver),
        queue_view.worklist.current_row,
        driver.find_widget("reviewAnswer").text(),
    )
    press_key(driver, Qt.Key.Key_Return)
    skipped_row = queue_view.worklist.current_row
    press_key(driver, Qt.Key.Key_Space)
    driver.wait_until()
    assert (read_labels(driver)[accepted_row], read_labels(driver)[skipped_row]) == (suggestion, "")
    assert queue_view.worklist.current_row not in (accepted_row, skipped_row)
    press_key(driver, Qt.Key.Key_Backspace)
    assert queue_view.worklist.current_row == skipped_row
    driver.trigger_menu_action("Undo")
    assert (queue_view.worklist.current_row, read_labels(driver)) == (accepted_row, original_labels)
    assert "too low" not in driver.run.score_summary


def test_new_class_leaves_existing_keys_unchanged(driver, queue_view):
    row = queue_view.worklist.current_row
    driver.dialog_responses.append("ants")
    driver.type_keys("+")
    driver.type_keys(" ")
    assert read_labels(driver)[row] == "ants"
    assert queue_view.class_buttons.classes_by_key == dict(zip("1234", [*CLASS_NAMES, "ants"], strict=True))


def test_single_digit_classes_use_their_digit_as_key(driver, write_file):
    driver.select_tab("Table")
    driver.open_paths(write_file("x,label\n1.5,0\n2.5,0\n7.5,2\n8.5,2\n5.5,\n"))
    queue_view = select_review_page(driver, "To label")
    assert read_grid_cells(queue_view.row_card.cells_grid) == [["x", "5.5"]]
    driver.type_keys("12")
    assert read_labels(driver)[-1] == "2"
    assert queue_view.empty_label.text().startswith("Every row has a label")


def test_label_goes_to_the_displayed_row_after_a_row_deletion(driver, queue_view):
    driver.type_keys("1")
    driver.select_view("Predict")
    driver.click_cell(driver.tab.sheet_view.editor, 0, 0)
    driver.tab.sheet_view.editor.delete_rows()
    driver.select_view("Review")
    displayed_text, row = queue_view.row_card.message_edit.toPlainText(), queue_view.worklist.current_row
    driver.type_keys("2")
    assert driver.session.source.sheet.get_row(row)[1:] == [displayed_text, "dogs"]


def test_suggestion_ignores_the_costs(driver, csv_path):
    driver.open_paths(csv_path).controller.set_costs((("fish", "cats", 1e6), ("fish", "dogs", 1e6)))
    queue_view = select_review_page(driver, "To label")
    suggestions = set()
    for _ in range(20):
        explanation = queue_view.row_card.prediction_panel.probability_bars.explanation
        assert explanation.confidence == pytest.approx(max(explanation.probabilities.values()))
        suggestions.add(explanation.prediction)
        queue_view.skip_row()
    assert suggestions > {"fish"}


def test_uncertainty_sampling_warning_is_restored_after_a_relaunch(driver, queue_view, launch_window):
    driver.type_keys("12")
    driver.close_window()
    relaunched = launch_window()
    relaunched.select_tab("Text")
    assert (relaunched.run.classifier.train_row_count, "too low" in relaunched.run.score_summary) == (17, True)


def test_disputed_label_is_corrected_or_kept(driver, write_file):
    rows = [(f"{('cash prize', 'see you')[row % 2]} w{row}", ("spam", "ham")[row % 2]) for row in range(30)]
    driver.open_paths(write_file(format_csv([("text", "label"), *rows, ("cash prize", "ham"), ("you there", "spam")])))
    page = select_review_page(driver, "To check")
    assert page.row_card.title_label.text() == "Row 31 is labelled “ham”"
    press_key(driver, Qt.Key.Key_Return)
    assert page.row_card.title_label.text() == "Row 32 is labelled “spam”"
    driver.type_keys(" ")
    assert (read_labels(driver)[30:], page.empty_label.text()) == (["spam", "spam"], "No disputed label is left.")
    assert "too low" not in driver.run.score_summary


def test_sorted_and_filtered_sheet_opens_the_calculation_of_the_clicked_row(driver, queue_view):
    page = select_review_page(driver, "Whole sheet")
    header = page.grid.horizontalHeader()
    for _ in range(2):
        QTest.mouseClick(header.viewport(), LEFT_BUTTON, pos=QPoint(header.sectionViewportPosition(3) + 12, 5))
        driver.wait_until()
    assert [row[3] for row in read_grid_cells(page.grid)] == [row[0] for row in CSV_ROWS[:0:-1]]
    page.search_edit.setText("W17")
    driver.select_combo_item(page.class_combo, "dogs")
    predictions = fit_model("text", [row[1] for row in CSV_ROWS[1:16]], [row[2] for row in CSV_ROWS[1:16]]).predict(
        TEXTS
    )
    expected = [row for row in reversed(range(90)) if "w17" in TEXTS[row] and predictions[row] == "dogs"]
    assert [int(row[3]) for row in read_grid_cells(page.grid)] == expected != []
    driver.click_cell(page.grid, 0, 0)
    assert driver.find_widget("textInput").toPlainText() == CSV_ROWS[expected[0] + 1][1]


def test_export_has_separate_label_and_prediction_columns(driver, csv_path, queue_view, tmp_path):
    driver.type_keys("3")
    driver.trigger_menu_action("Label a file…", csv_path)
    driver.click_button("Save as CSV…", tmp_path / "out.csv")
    header, *rows = read_csv_rows(tmp_path / "out.csv")
    assert header[:5] == ["id", "text", "label", "prediction", "confidence"]
    assert [row[2] for row in rows] == read_labels(driver)
    assert (sum(bool(row[2]) for row in rows), all(row[3] in CLASS_NAMES for row in rows)) == (16, True)


def test_predicted_file_is_protected_from_overwriting(driver, write_file, tmp_path):
    nbgui.train("text", POSTS_PATH).save(tmp_path / "model")
    driver.open_paths(tmp_path / "model")
    path = write_file("stupid garbage\nmy dog\n", "new.txt")
    driver.trigger_menu_action("Label a file…", path)
    assert [row[0] for row in read_grid_cells(select_review_page(driver, "Whole sheet").grid)] == ["normal", "abusive"]
    driver.click_button("Save as CSV…", path)
    assert path.read_text() == "stupid garbage\nmy dog\n"
