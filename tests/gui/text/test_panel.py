import pytest
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from samples import format_csv


@pytest.fixture
def initial_kind():
    return "text"


def test_typed_message_replaces_the_sample_and_is_predicted(driver):
    QTest.keyClicks(driver.find_widget("textInput"), "stupid garbage")
    confidence_text = driver.tab.panel.prediction_panel.headline.confidence_label.text()
    assert (driver.prediction_text, confidence_text.split()[0]) == ("abusive", "90.6")


def test_message_of_unknown_words_has_no_prediction(driver):
    assert driver.predict_message("wholly unknown") == ""
    assert "none of these words" in driver.tab.panel.prediction_panel.notes_label.text()


def test_highlights_align_with_tokens_after_an_astral_character(driver):
    editor = driver.tab.panel.message_editor
    driver.predict_message("😀 my stupid zzz")
    assert {selection.cursor.selectedText() for selection in editor.extraSelections()} == {"😀", "my", "stupid", "zzz"}


def test_superseded_long_query_does_not_replace_the_later_prediction(driver):
    assert driver.predict_message("stupid garbage " * 5000) == "abusive"
    driver.find_widget("textInput").setPlainText("stupid dog " * 5000)
    assert driver.predict_message("love my dalmation") == "normal"


def test_sample_opens_with_a_prediction_and_its_calculation(driver):
    assert driver.prediction_text == "abusive"
    assert driver.tab.current_view.calculation_figure.content.sections


@pytest.mark.parametrize(("message", "expected"), [("love my dalmation", "normal"), ("stupid garbage", "abusive")])
def test_example_button_predicts_its_message(driver, message, expected):
    driver.click_button(message)
    assert (driver.find_widget("textInput").toPlainText(), driver.prediction_text) == (message, expected)


def test_word_keeps_its_color_when_the_prediction_flips(driver):
    def get_highlight_color(message):
        driver.predict_message(message)
        selections = driver.tab.panel.message_editor.extraSelections()
        (selection,) = (selection for selection in selections if selection.cursor.selectedText() == "stupid")
        return driver.prediction_text, selection.format.background().color().name()

    first, second = map(get_highlight_color, ("stupid garbage", "love my cute stupid dalmation"))
    assert (first[0], second[0], first[1]) == ("abusive", "normal", second[1])


def test_misclassified_mail_has_several_lines_and_its_actual_class(driver, write_file):
    rows = [("spam", "win cash prize " * 30 + f"a{row}") for row in range(8)]
    rows += [("ham", "see you at lunch " * 30 + f"b{row}") for row in range(8)]
    driver.open_paths(write_file(format_csv([("label", "text"), *rows, ("ham", "cash prize " * 40)])))
    driver.window.resize(1090, 560)
    driver.click_cell(driver.select_view("Evaluate").examples_panel.grid, 0, 3)
    panel = driver.wait_for_layout().panel
    assert driver.prediction_text == "spam"
    assert panel.prediction_panel.actual_class_label.text() == "Actual class: ham"
    assert panel.message_editor.viewport().height() >= 7 * panel.message_editor.fontMetrics().lineSpacing()


def test_screen_readers_get_the_prediction_and_the_probabilities(driver):
    driver.predict_message("stupid garbage")
    bars = driver.tab.panel.prediction_panel.probability_bars
    label_interface, bars_interface = map(
        QAccessible.queryAccessibleInterface, (driver.find_widget("textAnswer"), bars)
    )
    assert label_interface.text(QAccessible.Text.Name) == "Prediction: abusive, 90.6\u00a0%"
    assert bars_interface.text(QAccessible.Text.Description) == "abusive: 90.6\u00a0%, normal: 9.4\u00a0%"
