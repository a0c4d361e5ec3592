import itertools
import random

import pytest
from PySide6.QtWidgets import QMessageBox
from samples import (
    LI_HANG_PATH,
    MNIST_TEST_PATH,
    MNIST_TRAIN_PATH,
    ONE_STROKES,
    PENGUINS_PATH,
    POSTS_PATH,
    SEVEN_STROKES,
    WEATHER_CSV,
    ZERO_STROKES,
    format_csv,
    generate_spam_csv,
    load_pixel_rows,
)

import nbgui
from nbgui.gui import commands
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.tab_spec import TabId


def test_reference_model_predicts_while_the_default_model_trains(driver):
    jobs, fractions = driver.tab.controller.jobs, []
    jobs.progress_changed.connect(lambda stage, fraction: fractions.append(fraction))
    driver.workspace.open_path(MNIST_TRAIN_PATH, MNIST_TEST_PATH)
    assert not driver.find_widget("digitTrain").isEnabled()
    driver.wait_until(lambda: driver.run.classifier.train_row_count == 60_000)
    assert (driver.run.evaluation.correct, jobs.is_busy) == (8433, True)
    driver.draw_strokes(ZERO_STROKES)
    assert driver.prediction_text == "0"
    driver.wait_until()
    assert driver.run.evaluation.accuracy >= 0.99
    assert driver.run.classifier.options.extra_forms
    assert len(set(fractions)) > 5
    assert driver.find_widget("digitTrain").isEnabled()


def test_cancel_keeps_the_previous_run(driver):
    previous_run = driver.run
    driver.workspace.open_path(MNIST_TRAIN_PATH)
    driver.click_button("Cancel")
    assert driver.run is previous_run
    driver.click_button("Train")
    assert driver.run is not previous_run
    assert driver.run.classifier.train_row_count == 400


def assert_consistent_run(driver):
    """Assert that everything in the tab shows the active run, and that a stale run has a warning."""
    tab, session, run = driver.tab, driver.session, driver.run
    status_panel, result = tab.sidebar.status_panel, tab.controller.query_result
    score_text = status_panel.score_labels[0][0].text()
    if run is None:
        assert driver.prediction_text == score_text == ""
        return
    assert score_text == (run.evaluation.formatted_accuracy[0] if run.evaluation else "")
    assert tab.sidebar.model_description_label.text().split() == run.classifier.description.split()
    assert tab.current_view.run is run
    assert result is None or result.run is run
    prediction = result.explanation.prediction if result else None
    assert driver.prediction_text == ("" if prediction is None else str(prediction))
    if not tab.controller.jobs.is_busy:
        assert bool(status_panel.warning_label.text()) >= session.is_run_stale
        assert tab.sidebar.option_controls.controls["model"].currentText().split()[0] == run.classifier.model_name


@pytest.mark.usefixtures("two_fold_validation")
def test_random_actions_never_mix_two_runs(driver, write_file, tmp_path, monkeypatch):
    def call_after_training(self, callback):
        def record_run(run):
            assert run is self.controller.session.run
            saved_runs.append(run)
            callback(run)

        original_call_after_training(self, record_run)

    saved_runs, original_call_after_training = [], commands.TabCommands.call_after_training
    output_paths = (tmp_path / f"output-{index}.nbgui" for index in itertools.count())
    monkeypatch.setattr(commands.TabCommands, "call_after_training", call_after_training)
    monkeypatch.setattr(dialogs, "ask_question", lambda *_: QMessageBox.StandardButton.Discard)
    monkeypatch.setattr(dialogs, "choose_file", lambda *_: next(output_paths))
    paths = [
        *(write_file(format_csv(load_pixel_rows(count)), f"{count}.csv") for count in (30, 90)),
        *(write_file(generate_spam_csv(45), "texts.csv"), write_file(WEATHER_CSV), write_file("", "empty.csv")),
        *(POSTS_PATH, LI_HANG_PATH, PENGUINS_PATH, tmp_path / "saved.nbgui"),
    ]
    nbgui.train("digits", paths[0]).save(paths[-1])
    rng, workspace = random.Random(0), driver.workspace

    def edit_cell():
        if driver.tab.sheet_view and len(sheet := driver.tab.sheet_view.editor.sheet):
            driver.tab.sheet_view.editor.apply_edit(sheet.with_cells(0, 0, [[sheet.get_cell(len(sheet) - 1, 0)]]))

    def add_user_example():
        if driver.run and driver.run.classifier.model_name == "styles":
            driver.draw_strokes(SEVEN_STROKES)
            driver.tab.panel.add_user_example(rng.choice(driver.run.classifier.classes))

    actions = [
        lambda: workspace.open_path(rng.choice(paths), allow_reroute=True),
        lambda: workspace.open_path(rng.choice(paths)),
        lambda: driver.tab.data_loader.open_test_data(rng.choice(paths)),
        lambda: driver.tab.commands.train(),
        lambda: driver.tab.controller.cancel(),
        lambda: driver.tab.commands.save_model(),
        lambda: driver.draw_strokes(rng.choice([ONE_STROKES, SEVEN_STROKES, ZERO_STROKES])),
        lambda: workspace.tabs.select_page(rng.choice(list(TabId))),
        lambda: driver.run and driver.tab.mode_tabs.setCurrentIndex(rng.randrange(4)),
        lambda: driver.tab.view_tabs.setCurrentIndex(rng.randrange(2)),
        lambda: driver.tab.sidebar.option_controls.smoothing_control.slider.setValue(rng.randrange(9)),
        lambda: driver.session.history and driver.tab.controller.revert_to_run(rng.choice(driver.session.history).run),
        lambda: (
            driver.run and driver.run.dataset is not None and driver.tab.show_row_calculation(driver.run.dataset, 0)
        ),
        edit_cell,
        add_user_example,
    ]
    for index in range(500):
        if index == 100:  # Painting takes half of the time, and the assertions do not depend on it.
            driver.window.setUpdatesEnabled(False)
        rng.choice(actions)()
        assert_consistent_run(driver)
        driver.wait_until(None if rng.random() < 0.25 else lambda: True)
        assert_consistent_run(driver)
    driver.wait_until()
    saved_models = [nbgui.load(path) for path in tmp_path.glob("output-*.nbgui")]
    assert sorted(model.score_summary for model in saved_models) == sorted(run.score_summary for run in saved_runs)
    assert len(saved_models) > 10
