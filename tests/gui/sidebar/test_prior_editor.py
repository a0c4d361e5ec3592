import math

import pytest
from driver import read_grid_cells
from samples import PENGUINS_PATH


@pytest.fixture
def initial_kind():
    return "text"


@pytest.fixture
def editor(driver):
    driver.click_button("▸ Prior")
    return driver.tab.sidebar.prior_editor


@pytest.mark.parametrize("text", ["1", "1 %", "1/100"])
def test_typed_prior_changes_the_prediction_without_training(driver, editor, text):
    driver.predict_message("stupid garbage")
    run_count = driver.session.run_count
    driver.edit_cell(editor.grid, 0, 0, text)
    assert (driver.prediction_text, driver.session.run_count) == ("normal", run_count)
    assert read_grid_cells(editor.grid) == [["1 %"], ["99 %"]]
    assert driver.tab.panel.prediction_panel.waterfall_chart.steps[0].value == pytest.approx(math.log(99))


def test_slider_sets_the_prior_of_the_current_class_until_it_is_reset(driver, editor):
    driver.edit_cell(editor.grid, 0, 0, "30")
    driver.click_cell(editor.grid, 1, 0)
    editor.slider.setValue(0)
    assert driver.session.priors == (("normal", pytest.approx(0.001)),)
    driver.click_button("Use the training prior")
    assert read_grid_cells(editor.grid) == [["50 %"], ["50 %"]]


@pytest.mark.usefixtures("two_fold_validation")
@pytest.mark.parametrize("initial_kind", ["table"])
def test_priors_of_several_classes_are_kept(driver, editor):
    driver.open_paths(PENGUINS_PATH)
    driver.edit_cell(editor.grid, 0, 0, "10")
    driver.edit_cell(editor.grid, 1, 0, "60")
    assert read_grid_cells(editor.grid) == [["10 %"], ["60 %"], ["30 %"]]


def test_prior_out_of_range_is_reported(driver, editor):
    driver.edit_cell(editor.grid, 0, 0, "120")
    assert "prior" in driver.banner_text
    assert driver.session.priors == ()
