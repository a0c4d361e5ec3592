import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QComboBox, QSlider, QSpinBox, QWidget
from samples import generate_spam_csv, load_mnist

import nbgui


def test_threshold_and_smoothing_refit_only_the_reference_model(driver, tmp_path):
    styles_model = driver.run.classifier.naive_bayes
    driver.tab.sidebar.option_controls.threshold_slider.setValue(30)
    driver.set_smoothing("0")
    expected = nbgui.train("digits", *load_mnist(400), model="textbook", threshold=30, smoothing=0, folds=2)
    assert driver.run.reference_run.evaluation.correct == expected.scores.correct
    assert driver.run.classifier.naive_bayes is styles_model
    driver.trigger_menu_action("Save the model…", tmp_path / "both.nbgui")
    assert nbgui.load(tmp_path / "both.nbgui").classifier.reference_classifier.options.threshold == 30


@pytest.mark.usefixtures("two_fold_validation")
@pytest.mark.parametrize("initial_kind", ["text"])
def test_selecting_a_textbook_model_resets_the_smoothing(driver, write_file):
    model_combo = driver.open_paths(write_file(generate_spam_csv())).sidebar.option_controls.controls["model"]
    assert model_combo.currentText() == "auto"
    driver.set_smoothing("5")
    driver.select_combo_item(model_combo, "bag")
    assert driver.run.classifier.description.startswith("Bag of words")
    assert driver.run.classifier.word_block.alpha == 1


def test_wheel_events_change_no_option(driver):
    sidebar = driver.tab.sidebar
    controls = [
        control for widget_type in (QComboBox, QSlider, QSpinBox) for control in sidebar.findChildren(widget_type)
    ]
    original_options = driver.session.options
    assert len(controls) > 2
    for control in filter(QWidget.isEnabled, controls):
        input_state = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(QPointF(), QPointF(), QPoint(), QPoint(0, -120), *input_state, False)
        QApplication.sendEvent(control, event)
        assert not event.isAccepted()
    assert driver.session.options == original_options
