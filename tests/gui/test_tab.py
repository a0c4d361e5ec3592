import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QLineEdit, QSlider, QSpinBox, QWidget
from samples import format_csv, load_pixel_rows

from nbgui.kinds.registry import KIND_NAMES


@pytest.fixture
def initial_kind():
    return "table"


def test_sample_offers_no_other_label_column(driver):
    driver.tab.commands.open_sample("PlayTennis (Mitchell)")
    assert not driver.wait_until().banner.isVisible()
    assert driver.run.dataset.label_candidates


def test_banner_offers_alternatives_to_a_label_inferred_by_position(driver, write_file):
    driver.open_paths(
        write_file(format_csv([("won", "x", "port"), *((row % 2, row + 0.5, "CQS"[row % 3]) for row in range(12))]))
    )
    assert driver.run.classifier.label_name == "port"
    driver.click_button("won")
    assert driver.run.classifier.label_name == "won"
    assert not driver.tab.banner.isVisible()


@pytest.mark.parametrize("initial_kind", KIND_NAMES)
def test_user_text_is_not_rendered_as_markup_and_controls_have_accessible_names(driver, write_file, initial_kind):
    markup = "<img src=x><b>&amp;"
    labels = [markup, "很长的中文标签" * 9] * 15
    if initial_kind == "digits":
        rows = [[label, *row[1:]] for label, row in zip(labels, load_pixel_rows(30), strict=True)]
    else:
        rows = [("label", markup), *((label, f"{label} a{row % 3}") for row, label in enumerate(labels))]
    tab = driver.open_paths(write_file(format_csv(rows), "a&amp;b.csv"))
    tab.show_row_calculation(driver.run.dataset, 0)
    assert driver.prediction_text in labels
    for tabs in (tab.mode_tabs, tab.view_tabs):
        for index in range(tabs.count()):
            driver.select_view(tabs.tabText(index))
            assert driver.window.minimumSizeHint().width() <= 1366
    for widget in tab.findChildren(QWidget):
        assert "<img" not in widget.toolTip()
        if isinstance(widget, QLabel):
            assert widget.textFormat() == Qt.TextFormat.PlainText
        is_input = isinstance(widget, QComboBox | QSlider | QLineEdit)
        if is_input and not isinstance(widget.parent(), QComboBox | QSpinBox):
            assert widget.accessibleName()
        if isinstance(widget, QAbstractButton):
            assert "&amp;" not in widget.text().replace("&&", "")
