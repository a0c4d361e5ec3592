import pytest
from samples import PENGUINS_PATH, WEATHER_CSV, format_csv, load_pixel_rows

import nbgui
from nbgui.pipeline.options import TrainingOptions


@pytest.fixture
def initial_kind():
    return "table"


@pytest.mark.parametrize("initial_kind", ["digits"])
def test_malformed_file_leaves_the_run_unchanged(driver, write_file):
    previous_run = driver.run
    tab = driver.open_paths(write_file(format_csv([*load_pixel_rows(), [1, 2]]), "a&amp;b.csv"))
    assert "a&amp;b.csv, line 41" in tab.banner.message_label.text()
    assert driver.run is previous_run


@pytest.mark.parametrize("initial_kind", ["text"])
def test_added_data_is_joined_by_column_name_and_keeps_the_edits(driver, write_file):
    editor = driver.tab.sheet_view.editor
    driver.edit_cell(editor, 0, 1, "my edit")
    driver.trigger_menu_action("Add data…", write_file("Text,Label\nthank you,kind\n"))
    assert (editor.sheet.get_row(0), editor.sheet.get_row(6)) == (["normal", "my edit"], ["kind", "thank you"])
    assert driver.predict_message("thank you") == "kind"


def test_read_error_offers_its_option_suggestion(driver, write_file):
    driver.open_paths(
        write_file(format_csv([("x", "y"), *((row + 0.5, row % 2) for row in range(30)), ("unknown", 1)]))
    )
    assert "row 31" in driver.banner_text
    driver.click_button("“unknown” means no value")
    assert driver.run.classifier.train_row_count == 31


@pytest.mark.parametrize("initial_kind", ["text"])
def test_ambiguous_label_column_is_selected_and_changed(driver, write_file):
    rows = [("mood", "topic", "note"), *((f"m{row % 2}", f"t{row % 3}", f"a b {row}") for row in range(12))]
    tab = driver.open_paths(write_file(format_csv(rows)))
    driver.click_button("mood")
    assert driver.run.classifier.classes == ("m0", "m1")
    driver.select_combo_item(tab.sidebar.label_column_combo, "topic")
    assert driver.run.classifier.classes == ("t0", "t1", "t2")


@pytest.mark.usefixtures("two_fold_validation")
def test_selected_model_and_smoothing_are_kept_for_another_file(driver, write_file):
    driver.select_model("textbook")
    driver.set_smoothing("1/4")
    for path in (write_file(WEATHER_CSV), write_file(PENGUINS_PATH.read_bytes(), "birds.csv")):
        driver.open_paths(path)
        assert (driver.run.classifier.model_name, driver.run.classifier.options.alpha) == ("textbook", 0.25)


def test_options_of_a_sample_are_not_kept_for_another_file(driver, write_file):
    driver.open_sample("PlayTennis")
    driver.open_paths(write_file(WEATHER_CSV))
    assert driver.session.options == TrainingOptions()


def test_options_of_a_saved_model_are_not_kept_for_another_file(driver, write_file, tmp_path):
    nbgui.train("table", path := write_file(WEATHER_CSV), smoothing=3).save(tmp_path / "weather.nbgui")
    driver.open_paths(tmp_path / "weather.nbgui")
    driver.open_paths(path)
    assert driver.session.options == TrainingOptions()


def test_sample_replaces_the_selected_options(driver):
    driver.set_smoothing("5")
    driver.open_sample("Li Hang")
    assert driver.session.options == TrainingOptions()
