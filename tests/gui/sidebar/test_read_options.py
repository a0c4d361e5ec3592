import pytest


@pytest.fixture
def initial_kind():
    return "table"


def test_read_options_do_not_apply_to_test_data(driver, write_file):
    tab = driver.open_paths(write_file("a;x\nb;y\na;x\n"))
    driver.select_combo_item(tab.sidebar.read_options_form.combo_boxes["separator"], "semicolon")
    driver.trigger_menu_action("Open test data…", write_file("a,x\nb,y\n", "test.csv"))
    assert driver.run.evaluation.correct == 2


def test_layout_options_leave_typed_rows_and_costs_unchanged(driver):
    tab = driver.trigger_menu_action("New table…", "f, y")
    driver.type_keys("a\tp\rb\tq\r")
    tab.controller.set_costs((("p", "q", 5.0),))
    driver.select_combo_item(tab.sidebar.read_options_form.combo_boxes["header"], "no")
    assert (driver.run.classifier.classes, driver.run.classifier.loss_matrix[0, 1]) == (("p", "q"), 5)
