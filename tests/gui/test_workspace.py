import json
import shutil
import zipfile
from pathlib import Path

import pytest
from gui_samples import assert_every_tab_restored, edit_every_tab
from PySide6.QtWidgets import QMessageBox
from samples import POSTS_PATH, SEVEN_STROKES, WEATHER_CSV, make_zip_bytes

Reply = QMessageBox.StandardButton
PROJECT_DIRECTORY = Path(__file__).parents[1] / "fixtures/project_1"
RECORDED_PREDICTIONS = json.loads((PROJECT_DIRECTORY / "predictions.json").read_text())


@pytest.mark.parametrize("initial_kind", ["table"])
@pytest.mark.parametrize("file_name", RECORDED_PREDICTIONS)
def test_released_project_shows_its_recorded_predictions(launch_window, file_name):
    driver = launch_window(PROJECT_DIRECTORY / file_name)
    for tab_title, expected in RECORDED_PREDICTIONS[file_name].items():
        tab = driver.select_tab(tab_title)
        probabilities = tab.panel.prediction_panel.probability_bars.explanation.probabilities
        assert not tab.banner.isVisible()
        assert (driver.prediction_text, len(driver.run.dataset)) == (expected["prediction"], expected["row_count"])
        assert probabilities == pytest.approx(expected["probabilities"], abs=1e-4)


def test_file_of_another_kind_offers_its_tab(driver):
    assert "The Text tab takes such files" in driver.open_paths(POSTS_PATH).banner.message_label.text()
    driver.click_button("Open it there")
    assert driver.run.dataset.source_name == str(POSTS_PATH)


def test_project_opens_after_its_directory_is_moved(launch_window, write_file, tmp_path):
    driver = launch_window()
    driver.open_paths(write_file((tmp_path / "few.csv").read_bytes(), "course/few.csv"))
    edit_every_tab(driver, write_file(WEATHER_CSV, "course/data/weather.csv"))
    driver.trigger_menu_action("Save project", tmp_path / "course/week 1.nbproj")
    driver.trigger_menu_action("Start afresh")
    shutil.move(tmp_path / "course", tmp_path / "copy")
    with zipfile.ZipFile(tmp_path / "copy/week 1.nbproj") as project:
        header = project.read("nbgui-project.json").decode()
    assert json.loads(header)["version"] == 2
    assert '"data/weather.csv"' in header
    assert tmp_path.name not in header
    driver.open_paths(tmp_path / "copy/week 1.nbproj")
    assert not driver.tab.banner.isVisible()
    assert_every_tab_restored(driver)


def test_changes_count_as_saved_only_if_a_project_holds_them(launch_window, write_file, tmp_path):
    driver = launch_window()
    edit_every_tab(driver, write_file(WEATHER_CSV))
    driver.trigger_menu_action("Save project", path := tmp_path / "a.nbproj")
    driver.trigger_menu_action("Start afresh")
    driver.open_paths(path)
    assert not driver.session.has_unsaved_rows
    driver.edit_cell(driver.tab.sheet_view.editor, 1, 0, "windy")
    assert driver.session.has_unsaved_rows
    driver.select_tab("Digits")
    assert driver.session.user_examples
    assert not driver.session.has_unsaved_user_examples
    driver.close_window()
    relaunched = launch_window()
    relaunched.select_tab("Table")
    assert relaunched.session.has_unsaved_rows


def test_project_with_external_paths_requires_confirmation(driver, tmp_path):
    (tmp_path / "course").mkdir()
    driver.draw_strokes(SEVEN_STROKES)
    driver.trigger_menu_action("Save project", path := tmp_path / "course/a.nbproj")
    driver.click_button("Clear")
    for reply, expected in ((Reply.Cancel, ""), (Reply.Yes, "7")):
        driver.dialog_responses += [reply]
        driver.open_paths(path)
        assert driver.prediction_text == expected


@pytest.mark.parametrize("initial_kind", ["table"])
@pytest.mark.parametrize(
    ("header", "cause"), [('{"version": 99}', "newer nbgui"), ('{"version": 1, "tabs": 3}', "damaged")]
)
def test_unreadable_project_leaves_the_run_unchanged(driver, write_file, header, cause):
    previous_run = driver.run
    driver.open_paths(write_file(make_zip_bytes({"nbgui-project.json": header}), "a.nbproj"))
    assert cause in driver.banner_text
    assert driver.run is previous_run


@pytest.mark.parametrize("initial_kind", ["table"])
def test_file_of_an_unrestored_tab_is_protected_from_overwriting(launch_window, write_file):
    first, path = launch_window(), write_file(WEATHER_CSV)
    first.open_paths(path)
    first.select_tab("Text")
    first.close_window()
    launch_window().trigger_menu_action("Save your edits…", path)
    assert path.read_text() == WEATHER_CSV


@pytest.mark.parametrize("initial_kind", ["table"])
def test_command_line_file_of_the_last_session_keeps_its_state(driver, launch_window, write_file, monkeypatch):
    tab = driver.open_paths(path := write_file(WEATHER_CSV))
    driver.edit_cell(tab.sheet_view.editor, 0, 0, "foggy")
    tab.sheet_view.set_column_role("windy", "ignored")
    driver.set_smoothing("1/5")
    tab.controller.set_costs(costs := (("no", "yes", 7.0),))
    driver.select_tab("Text")
    driver.close_window()
    monkeypatch.chdir(path.parent)
    run = launch_window(Path(path.name)).run
    assert (run.classifier.costs, run.classifier.options.alpha) == (costs, 0.2)
    assert (run.dataset.get_sheet().get_cell(0, 0), run.inputs.source.read_options.ignore) == ("foggy", ("windy",))
