import pytest
from gui_samples import PLUS_STROKES
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from samples import ONE_STROKES, SEVEN_STROKES, ZERO_STROKES, format_csv, load_dataset, load_pixel_rows


def add_drawings(driver, *labeled_strokes):
    """Draw each (key, strokes) pair, and label it by typing the key."""
    for key, strokes in labeled_strokes:
        driver.draw_strokes(strokes)
        QTest.keyClicks(driver.find_widget("digitCanvas"), key)
        driver.wait_until()


@pytest.fixture
def drawing_driver(driver):
    """A driver with a new drawing set of the classes +, ?, " and ring, and a plus sign on the canvas."""
    driver.trigger_menu_action("New drawings")
    add_drawings(driver, ("+", PLUS_STROKES), ("?", SEVEN_STROKES), ('"', ONE_STROKES), ("o", ZERO_STROKES))
    driver.trigger_menu_action("Undo")
    driver.trigger_teach_action("This is a new class…", "ring")
    driver.draw_strokes(PLUS_STROKES)
    return driver


def test_new_drawing_set_clears_the_canvas_and_the_run(driver):
    driver.draw_strokes(SEVEN_STROKES)
    driver.trigger_menu_action("New drawings")
    assert (driver.tab.panel.drawing.is_blank, driver.run) == (True, None)


def test_drawing_set_trains_a_model_of_its_classes(drawing_driver):
    assert drawing_driver.prediction_text == "+"
    view = drawing_driver.select_view("Heatmaps")
    assert view.heatmaps_plot.content.names == ['"', "+", "?", "ring"]
    assert view.enlarged_plot.content.names == ["+"]


def test_drawing_is_deleted_and_restored(driver, drawing_driver):
    view = driver.select_view("Drawings")
    view.list_view.setCurrentIndex(view.list_model.index(2))
    view.list_view.setFocus()
    QTest.keyClick(view.list_view, Qt.Key.Key_Delete)
    driver.wait_until()
    assert (driver.run.classifier.classes, driver.prediction_text) == (('"', "+", "ring"), "+")
    driver.click_button("Bring back")
    assert len(driver.run.classifier.classes) == 4


def test_saved_drawing_set_is_reopened_and_extended(driver, drawing_driver, tmp_path):
    driver.select_view("Drawings")
    driver.click_button("Save…", path := tmp_path / "symbols.csv")
    saved = load_dataset("digits", path, missing=())
    assert saved.labels.to_list() == ["+", "?", '"', "ring"]
    assert (saved.examples.pixels == driver.run.dataset.examples.pixels).all()
    driver.open_paths(path)
    driver.click_button("Clear")
    add_drawings(driver, ("1", ONE_STROKES))
    driver.click_button("Save…", path)
    assert load_dataset("digits", path).labels.to_list() == ["+", "?", '"', "ring", "1"]


def test_file_is_appended_to_a_drawing_set(driver, write_file):
    driver.trigger_menu_action("New drawings")
    add_drawings(driver, ("+", PLUS_STROKES))
    driver.trigger_menu_action("Add data…", write_file(format_csv(load_pixel_rows(30))))
    assert (len(driver.run.dataset), len(driver.run.classifier.classes)) == (31, 11)


def test_drawing_set_is_restored_after_a_relaunch(driver, launch_window):
    driver.trigger_menu_action("New drawings")
    add_drawings(driver, ("+", PLUS_STROKES), ("o", ZERO_STROKES))
    driver.draw_strokes(ZERO_STROKES)
    driver.close_window()
    relaunched = launch_window()
    assert (relaunched.run.classifier.classes, relaunched.prediction_text) == (("+", "o"), "o")
