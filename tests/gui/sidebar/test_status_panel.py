import pytest
from samples import format_csv, generate_spam_csv


@pytest.fixture
def initial_kind():
    return "table"


def test_target_leakage_is_reported(driver, write_file):
    rows = [("x", "copy", "y"), *((row / 7, "ab"[row % 2], row % 2) for row in range(60))]
    status_panel = driver.open_paths(write_file(format_csv(rows))).sidebar.status_panel
    assert "“copy” all but gives the label away" in status_panel.notes_label.text()


@pytest.mark.usefixtures("two_fold_validation")
@pytest.mark.parametrize("initial_kind", ["text"])
def test_cancel_lists_the_unapplied_options_and_shows_the_active_model(driver, write_file):
    tab = driver.tab
    driver.open_paths(write_file(generate_spam_csv()))
    model_combo, status_panel = tab.sidebar.option_controls.controls["model"], tab.sidebar.status_panel
    tab.controller.update_training_options({"model": "bernoulli"})
    tab.controller.cancel()
    driver.wait_until()
    assert model_combo.currentText() == driver.run.classifier.model_name == "auto"
    assert "Not yet applied: model bernoulli" in status_panel.warning_label.text()
    driver.click_button("Go back")
    assert not status_panel.warning_label.isVisible()
    assert driver.session.options.model is None
