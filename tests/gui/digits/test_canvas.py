import numpy as np
from gui_samples import NUMBER_STROKES
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from samples import ONE_STROKES, ZERO_STROKES, render_photo

from nbgui.kinds.digits.strokes import render_strokes


def test_backspace_clears_the_canvas(driver):
    driver.draw_strokes(ZERO_STROKES)
    driver.window.activateWindow()
    driver.wait_until(driver.window.isActiveWindow)
    QTest.keyClick(driver.find_widget("digitCanvas"), Qt.Key.Key_Backspace)
    assert driver.prediction_text == ""


def test_right_button_erases_strokes(driver):
    driver.draw_strokes(ONE_STROKES)
    driver.draw_strokes([np.linspace(*ONE_STROKES[0], 30)], Qt.MouseButton.RightButton)
    assert driver.prediction_text == ""


def test_right_button_erases_a_symbol_of_a_photo(driver, tmp_path):
    render_photo([stroke * 1.5 - 7 for stroke in NUMBER_STROKES]).save(tmp_path / "a.png")
    driver.open_paths(tmp_path / "a.png")
    assert driver.prediction_text == "70"
    eraser_stroke = np.array([[x, y] for x in np.arange(14, 28, 1.5) for y in np.arange(2, 27, 1.5)])
    driver.draw_strokes([eraser_stroke], Qt.MouseButton.RightButton)
    assert driver.prediction_text == "7"


def test_click_or_arrow_key_selects_a_symbol_and_adds_no_stroke(driver):
    panel = driver.tab.panel
    bars = panel.prediction_panel.probability_bars
    driver.draw_strokes(NUMBER_STROKES)
    assert (driver.prediction_text, bars.explanation.prediction) == ("70", "0")
    driver.draw_strokes([np.array([[7.0, 14]])])
    assert (driver.prediction_text, bars.explanation.prediction, len(panel.drawing.strokes)) == ("70", "7", 2)
    assert (
        panel.prediction_card.binarized_plot.content.tiles[0] == (render_strokes(panel.drawing.strokes[:1]) > 128)
    ).all()
    QTest.keyClick(panel.canvas, Qt.Key.Key_Right)
    assert bars.explanation.prediction == "0"


def test_drag_inside_a_symbol_adds_a_stroke(driver):
    driver.draw_strokes([*NUMBER_STROKES, np.array([[7.0, 14], [10, 14]])])
    assert len(driver.tab.panel.drawing.strokes) == 3
