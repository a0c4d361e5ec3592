import csv
import xml.etree.ElementTree as ElementTree

import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QPushButton
from samples import SEVEN_STROKES

from nbgui.gui.common.widgets.figure_overlay import FigureOverlay


def test_export_is_a_white_landscape_slide_in_the_dark_theme(driver, tmp_path):
    driver.trigger_menu_action("Dark theme")
    plot = driver.select_view("Heatmaps").heatmaps_plot
    for suffix in ("png", "svg", "csv"):
        plot.export_file(tmp_path / f"figure.{suffix}", suffix)
    image = QImage(str(tmp_path / "figure.png"))
    assert (image.width() * 9, image.pixelColor(2, image.height() - 2).name()) == (image.height() * 16, "#ffffff")
    assert len({image.pixel(x, y) for x in range(image.width()) for y in (400, 600)}) > 20
    svg_text = " ".join(ElementTree.parse(tmp_path / "figure.svg").getroot().itertext())
    assert all(fragment in svg_text for fragment in ("Heatmaps", "Textbook Bernoulli", "log P("))
    assert len(list(csv.reader((tmp_path / "figure.csv").read_text("utf-8-sig").splitlines()))) == 1 + 10 * 784


@pytest.mark.parametrize("initial_kind", ["text"])
def test_control_characters_are_escaped_in_svg(driver, write_file, tmp_path):
    driver.open_paths(write_file("label,text\n\x1b[31mred\x07,hello there\nb,good bye\n"))
    driver.select_view("Evaluate").confusion_plot.export_file(tmp_path / "a.svg", "svg")
    assert "␛[31mred␇" in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())


@pytest.mark.parametrize(
    ("initial_kind", "view_title", "figure_name"),
    [("digits", "Heatmaps", "heatmaps_plot"), ("table", "Calculation", "calculation_figure")],
)
def test_overlay_enlarges_a_figure_and_returns_it_to_its_view(driver, view_title, figure_name):
    figure = getattr(view := driver.select_view(view_title), figure_name)
    width, overlay = figure.width(), FigureOverlay(figure)
    driver.wait_until()
    assert figure.width() > 0.9 * driver.window.width()
    overlay.findChild(QPushButton).click()
    driver.wait_until()
    assert view.isAncestorOf(figure)
    assert (figure.isVisible(), figure.width()) == (True, width)


def read_svg_text(figure):
    return " ".join(ElementTree.fromstring(figure.render_svg()).itertext())


@pytest.mark.parametrize("initial_kind", ["text"])
def test_export_names_the_query_the_prediction_and_the_model_from_an_overlay(driver):
    driver.predict_message("stupid garbage")
    FigureOverlay(chart := driver.tab.panel.prediction_panel.waterfall_chart)
    svg_text = read_svg_text(chart)
    assert "Prediction: abusive (90.6\u00a0%) for “stupid garbage”" in svg_text
    assert all(fragment in svg_text for fragment in ("Set of words", "← normal", "abusive →"))


def test_exports_name_the_model_that_produced_them(driver):
    driver.draw_strokes(SEVEN_STROKES)
    card = driver.tab.panel.prediction_card
    assert all(fragment in read_svg_text(card.evidence_plot) for fragment in ("writing styles", "+ for 7"))
    for figure in (card.binarized_plot, driver.select_view("Styles").sample_plots[0]):
        assert "Textbook Bernoulli" in read_svg_text(figure)
