import numpy as np
import pytest
from driver import LEFT_BUTTON
from PySide6.QtTest import QTest
from samples import SEVEN_STROKES, ZERO_STROKES, load_mnist


def read_tiles(driver):
    """Return the model name, the prediction and the confidence of each visible tile, from left to right."""
    card = driver.wait_until().panel.prediction_card
    return [
        (tile.name_label.text(), tile.headline.prediction_label.text(), tile.headline.confidence_label.text())
        for tile in (card.styles_tile, card.selected_tile, card.textbook_tile)
        if tile.isVisible()
    ]


def test_clicking_a_tile_selects_its_model_and_keeps_both_predictions(driver):
    driver.draw_strokes(SEVEN_STROKES)
    driver.tab.panel.add_user_example("4")
    expected = read_tiles(driver)
    assert [tile[:2] for tile in expected] == [("styles", "4"), ("textbook", "7")]
    QTest.mouseClick(driver.tab.panel.prediction_card.textbook_tile, LEFT_BUTTON)
    assert read_tiles(driver) == expected
    assert driver.run.classifier.model_name == "textbook"
    assert driver.prediction_text == driver.find_widget("digitTextbookAnswer").text() == "7"


def test_unselected_styles_model_follows_the_drawing(driver):
    driver.select_model("textbook")
    driver.draw_strokes(ZERO_STROKES)
    assert read_tiles(driver)[0][:2] == ("styles", "0")


def test_styles_model_of_other_options_shows_no_prediction(driver):
    driver.draw_strokes(ZERO_STROKES)
    driver.tab.controller.update_training_options({"model": "textbook", "rows": 200})
    assert read_tiles(driver)[0] == ("styles (not trained)", "", "")


def test_blank_canvas_charts_the_prior(driver):
    priors = driver.tab.panel.prediction_panel.probability_bars.explanation.probabilities
    assert list(priors.values()) == pytest.approx((np.bincount(load_mnist(400)[1]) + 1) / 410)
