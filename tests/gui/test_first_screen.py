"""What a first launch shows, and whether it fits a small screen."""

from itertools import product

import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QLabel,
    QLineEdit,
    QScrollArea,
    QSlider,
    QSpinBox,
    QTabBar,
    QTableView,
    QWidget,
)
from samples import SEVEN_STROKES

from nbgui.gui.common.widgets.factories import open_app_settings
from nbgui.gui.preferences import compute_max_zoom_level
from nbgui.gui.tab import Mode
from nbgui.gui.tab_spec import TabId
from nbgui.kinds.digits import drawing_set
from nbgui.kinds.registry import KIND_NAMES

MAX_WORD_COUNT, MAX_CONTROL_COUNT = 70, 25
SCREEN_SIZES = {(1093, 614): (1090, 560), (1366, 768): (1366, 740)}  # Each value is the size of a maximized window.
CONTROL_TYPES = QAbstractButton | QComboBox | QLineEdit | QSlider | QSpinBox


def list_visible_widgets(driver):
    """Return the visible widgets, without the internal parts of controls and tables."""
    widgets = filter(QWidget.isVisible, driver.window.centralWidget().findChildren(QWidget))
    return [widget for widget in widgets if not isinstance(widget.parent(), CONTROL_TYPES | QTableView)]


def list_tab_titles(widgets):
    tab_bars = [widget for widget in widgets if isinstance(widget, QTabBar)]
    return [bar.tabText(index) for bar in tab_bars for index in range(bar.count()) if bar.isTabVisible(index)]


@pytest.mark.parametrize(
    ("initial_kind", "strokes"), [("digits", SEVEN_STROKES), *((kind_name, []) for kind_name in KIND_NAMES)]
)
def test_word_and_control_counts_are_within_the_limits(launch_window, monkeypatch, strokes):
    monkeypatch.setattr(drawing_set, "MAX_EDITABLE_IMAGE_COUNT", 0)  # Like MNIST, the subset has no Drawings view.
    driver = launch_window()
    driver.draw_strokes(strokes)
    driver.wait_until()
    widgets = list_visible_widgets(driver)
    tab_titles = list_tab_titles(widgets)
    texts = [*tab_titles, *(widget.text() for widget in widgets if isinstance(widget, QLabel | QAbstractButton))]
    words = [word for word in " ".join(texts).split() if any(map(str.isalnum, word))]
    controls = [*tab_titles, *(widget.accessibleName() for widget in widgets if isinstance(widget, CONTROL_TYPES))]
    assert len(words) <= MAX_WORD_COUNT, words
    assert len(controls) <= MAX_CONTROL_COUNT, controls


@pytest.fixture(params=product(SCREEN_SIZES, ("usual", "largest")), ids=str)
def window_size(request, launch_window):
    """The size of a maximized window, with the zoom level set to the usual or the largest one for its screen."""
    screen_size, zoom = request.param
    open_app_settings().setValue("zoom", compute_max_zoom_level(QSize(*screen_size)) if zoom == "largest" else 0)
    return SCREEN_SIZES[screen_size]


def test_every_view_of_every_tab_fits_without_scrolling(window_size, launch_window):
    driver = launch_window()
    driver.draw_strokes(SEVEN_STROKES)
    driver.window.resize(*window_size)
    for tab_id in TabId:
        tab = driver.select_tab(tab_id.value)
        driver.click_button("▸ Settings")
        assert tab.panel.prediction_panel.waterfall_chart.isVisible()
        for page in (*tab.tab_spec.views, *Mode):
            driver.select_view(page.value)
            driver.wait_for_layout()
            scroll_area = tab.findChild(QScrollArea, options=Qt.FindChildOption.FindDirectChildrenOnly)
            assert scroll_area.widget().size() == scroll_area.size(), (tab_id, page)
    assert driver.window.size().toTuple() == window_size


@pytest.mark.parametrize("initial_kind", ["text"])
def test_sample_posts_are_shown_whole(window_size, launch_window):
    driver = launch_window()
    driver.window.resize(*window_size)
    editor = driver.wait_for_layout().sheet_view.editor
    for row in range(6):
        cell_rect = editor.visualRect(index := editor.model().index(row, 1))
        text_rect = editor.fontMetrics().boundingRect(cell_rect, Qt.TextFlag.TextWordWrap, index.data())
        assert editor.viewport().rect().contains(cell_rect)
        assert cell_rect.contains(text_rect)
