from fractions import Fraction

import pytest
from samples import generate_spam_csv


@pytest.mark.parametrize(
    ("button_text", "option_name"),
    [("Smoothing λ", "smoothing"), ("Pixel threshold", "threshold"), ("Training rows", "rows")],
)
def test_clicking_a_sweep_point_applies_its_option_and_reproduces_its_score(driver, button_text, option_name):
    driver.select_model("textbook")
    view = driver.select_view("Experiment")
    driver.click_button(button_text)
    point = view.sweep_points[4]
    view.accuracy_plot.mouse_released.emit(float(point.value), 0)
    driver.wait_until()
    assert getattr(driver.session.options, option_name) == point.value
    assert driver.run.evaluation.correct == point.evaluation.correct
    assert view.accuracy_plot.content.curves[-1].x[0] == pytest.approx(float(point.value))
    assert "flatters" in view.caption_label.text()


@pytest.mark.parametrize("initial_kind", ["text"])
def test_cancelled_sweep_is_kept_until_another_option_changes(driver, write_file):
    driver.open_paths(write_file(generate_spam_csv()))
    view = driver.select_view("Experiment")
    view.start_sweep("rows")
    driver.wait_until(lambda: view.sweep_points)
    driver.click_button("Cancel")
    assert len(view.sweep_points) < 2 * len(view.sweep_values)
    driver.tab.controller.update_training_options({"smoothing": Fraction(3)})
    driver.wait_until()
    assert view.accuracy_plot.content is None
