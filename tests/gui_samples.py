"""Strokes and editing sequences shared by the tests of the window."""

import numpy as np
from samples import SEVEN_STROKES, ZERO_STROKES

PLUS_STROKES = [np.array([[14.0, 5], [14, 23]]), np.array([[5.0, 14], [23, 14]])]
NUMBER_STROKES = [  # "70"
    (stroke - 14) * 0.5 + [center_x, 14]
    for center_x, strokes in ((7, SEVEN_STROKES), (20, ZERO_STROKES))
    for stroke in strokes
]


def edit_every_tab(driver, table_path):
    """Starting in the Digits tab, make one change of each type that a project stores."""
    driver.draw_strokes(SEVEN_STROKES)
    driver.tab.panel.add_user_example("4")
    driver.select_tab("Text")
    driver.predict_message("stupid garbage")
    driver.set_smoothing("1/3")
    driver.select_tab("Table")
    tab = driver.open_paths(table_path)
    driver.edit_cell(tab.sheet_view.editor, 0, 0, "foggy")
    tab.controller.set_costs((("no", "yes", 7.0),))
    tab.panel.query_fields.fields["humidity"].setText("normal")


def assert_every_tab_restored(driver):
    """Starting in the Table tab, assert that the changes of `edit_every_tab` are present."""
    assert (driver.run.dataset.get_sheet().get_cell(0, 0), driver.run.classifier.loss_matrix[0, 1]) == ("foggy", 7)
    assert driver.tab.panel.query_fields.fields["humidity"].text() == "normal"
    driver.select_tab("Text")
    assert (driver.prediction_text, str(driver.run.classifier.options.smoothing)) == ("abusive", "1/3")
    driver.select_tab("Digits")
    assert driver.prediction_text == "4"


def simulate_crash(driver):
    """Stop the window, and undo what its shutdown wrote."""
    directory = driver.workspace.autosave.path.parent
    contents = {path: path.read_bytes() for path in directory.iterdir() if path.name != "lock"}
    driver.window.stop()
    for path, content in contents.items():
        path.write_bytes(content)
