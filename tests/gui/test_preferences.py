import pytest
from PySide6.QtWidgets import QApplication

from nbgui.gui import theme


@pytest.fixture
def initial_kind():
    return "table"


def test_dark_theme_has_a_dark_background(driver):
    driver.trigger_menu_action("Dark theme")
    assert theme.get_color("base").lightness() < 60


def test_larger_text_applies_to_widgets_and_the_calculation(driver):
    figure = driver.select_view("Calculation").calculation_figure
    point_size, span_height = QApplication.font().pointSizeF(), figure.span_rects[0][0].height()
    train_button = driver.trigger_menu_action("Larger text").sidebar.status_panel.train_button
    assert train_button.font().pointSizeF() == pytest.approx(point_size + 1, abs=0.01)
    assert figure.span_rects[0][0].height() > span_height


def test_hidden_sidebar_applies_to_every_tab(driver):
    assert not driver.trigger_menu_action("Hide or show the sidebar").sidebar.isVisible()
    assert not driver.select_tab("Text").sidebar.isVisible()


def test_font_is_scaled_on_a_72_dpi_screen(driver, monkeypatch):
    monkeypatch.setattr(type(QApplication.primaryScreen()), "logicalDotsPerInch", lambda _: 72.0)
    driver.trigger_menu_action("Usual text size")
    assert QApplication.font().pointSizeF() == pytest.approx(theme.DEFAULT_POINT_SIZE * 96 / 72, abs=0.01)


@pytest.mark.usefixtures("two_fold_validation")
def test_larger_text_enlarges_the_minimum_size_of_the_waterfall_chart(driver):
    chart = driver.open_sample("Penguins").panel.prediction_panel.waterfall_chart
    driver.window.resize(1090, 560)
    driver.trigger_menu_action("Larger text")
    driver.wait_for_layout()
    assert chart.height() >= chart.minimumSizeHint().height()
