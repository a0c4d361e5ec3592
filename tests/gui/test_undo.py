import pytest
from samples import PENGUINS_PATH, WEATHER_CSV

pytestmark = pytest.mark.usefixtures("two_fold_validation")


@pytest.fixture
def initial_kind():
    return "table"


def test_undo_of_a_column_deletion_restores_its_role(driver):
    sheet_view = driver.open_paths(PENGUINS_PATH).sheet_view
    sheet_view.set_column_role("sex", "label")
    sheet = sheet_view.editor.sheet
    sheet_view.editor.apply_edit(sheet.without_column(sheet.get_column_index("sex")))
    driver.trigger_menu_action("Undo")
    assert driver.run.classifier.label_name == "sex"


def test_undo_of_a_cell_edit_keeps_a_later_role_change(driver):
    sheet_view = driver.open_paths(PENGUINS_PATH).sheet_view
    sheet = sheet_view.editor.sheet
    sheet_view.editor.apply_edit(sheet.with_cells(0, 1, [["edited"]]))
    sheet_view.set_column_role("sex", "label")
    driver.trigger_menu_action("Undo")
    assert (driver.session.source.sheet, driver.run.classifier.label_name) == (sheet, "sex")


def test_cost_edit_is_undone_and_redone(driver, write_file):
    controller = driver.open_paths(write_file(WEATHER_CSV)).controller
    controller.set_costs(costs := (("no", "yes", 7.0),))
    controller.undo_history.cost_stack.undo()
    assert driver.run.classifier.costs == ()
    controller.undo_history.cost_stack.redo()
    assert driver.run.classifier.costs == costs


def test_opening_another_dataset_clears_the_cost_history(driver, write_file):
    controller = driver.open_paths(write_file(WEATHER_CSV)).controller
    for cost in (3.0, 7.0):
        controller.set_costs((("no", "yes", cost),))
    driver.open_paths(write_file(WEATHER_CSV, "other.csv"))
    controller.undo_history.cost_stack.undo()
    assert driver.run.classifier.costs == ()
