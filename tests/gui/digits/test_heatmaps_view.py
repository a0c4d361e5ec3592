import numpy as np
import pytest
from samples import SEVEN_STROKES, load_mnist


def test_hovering_over_a_tile_names_its_class(driver):
    view = driver.select_view("Heatmaps")
    plot = view.heatmaps_plot
    plot.graphics_view.scene().sigMouseMoved.emit(plot.view_box.mapViewToScene(plot.get_tile_rect(1).center()))
    assert view.detail_label.text().startswith("Class 1, row")


def test_pixel_detail_shows_the_counts_at_the_current_threshold(driver):
    view = driver.select_view("Heatmaps")
    view.heatmaps_plot.pixel_hovered.emit(7, 8 * 28 + 10)
    view.option_controls.threshold_slider.setValue(30)
    driver.wait_until()
    images, labels = load_mnist(400)
    inked_count = (images[labels == 7, 8 * 28 + 10] > 30).sum()
    assert f"row 8, column 10: inked in {inked_count} of {(labels == 7).sum()}" in view.detail_label.text()


def test_pixel_detail_is_cleared_when_the_pointer_leaves_the_tiles(driver):
    view = driver.select_view("Heatmaps")
    plot = view.heatmaps_plot
    for position in (plot.get_tile_rect(1).center(), plot.get_tile_rect(0).topLeft()):
        plot.graphics_view.scene().sigMouseMoved.emit(plot.view_box.mapViewToScene(position))
    assert view.detail_label.text() == ""


def estimate_ink_probabilities(digit):
    images, labels = load_mnist(400)
    return ((images[labels == digit] > 128).sum(axis=0) + 1) / ((labels == digit).sum() + 2)


def test_probability_heatmaps_are_the_smoothed_frequencies(driver):
    view = driver.select_view("Heatmaps")
    driver.select_combo_item(view.quantity_combo, "P(")
    assert view.heatmaps_plot.content.tiles[3] == pytest.approx(estimate_ink_probabilities(3))


def test_log_ratio_compares_the_prediction_with_another_class_under_the_outline(driver):
    driver.draw_strokes(SEVEN_STROKES)
    view = driver.select_view("Heatmaps")
    driver.select_combo_item(view.quantity_combo, "log-ratio")
    driver.select_combo_item(view.class_combos[1], "0")
    content = view.heatmaps_plot.content
    assert content.tiles[0] == pytest.approx(np.log(estimate_ink_probabilities(7) / estimate_ink_probabilities(0)))
    assert (content.ink_mask == driver.tab.panel.prediction_card.binarized_plot.content.tiles[0]).all()
