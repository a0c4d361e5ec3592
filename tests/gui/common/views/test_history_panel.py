import pytest
from driver import read_grid_cells
from samples import PENGUINS_PATH, generate_spam_csv

from nbgui.render.report import render_report

pytestmark = pytest.mark.usefixtures("two_fold_validation")


@pytest.fixture
def initial_kind():
    return "text"


def compute_total_cost(run, miss_cost):
    """Return the cost of the minimum-expected-loss decisions, if missing the second class costs `miss_cost`."""
    first_probabilities, second_probabilities = run.evaluation.probabilities.T
    y_pred, y_true = first_probabilities < miss_cost * second_probabilities, run.evaluation.y_true == 1
    return (y_pred & ~y_true).sum() + miss_cost * (~y_pred & y_true).sum()


@pytest.fixture
def history_panel(driver, write_file):
    """The history after two runs on one dataset, of `auto` and then `bernoulli`. Row 1 is selected."""
    driver.open_paths(write_file(generate_spam_csv()))
    panel = driver.select_view("Experiment").history_panel
    driver.select_model("bernoulli")
    driver.click_cell(panel.grid, 1, 0)
    return panel


def test_run_is_listed_with_its_changed_option_and_compared(history_panel):
    _, model_name, *_, change = read_grid_cells(history_panel.grid)[2]
    assert (model_name, change) == ("bernoulli", "model bernoulli")
    assert "McNemar" in history_panel.comparison_label.text()


def test_run_is_renamed_pinned_restored_and_deleted(driver, history_panel):
    earlier_run = driver.session.history[1].run
    driver.click_button("Rename…", "Before")
    driver.click_button("Pin")
    driver.click_button("Go back")
    assert read_grid_cells(history_panel.grid)[1][0] == "Before (pinned)"
    assert driver.run.classifier.naive_bayes is earlier_run.classifier.naive_bayes
    driver.click_cell(history_panel.grid, 2, 0)
    driver.click_button("Delete")
    assert len(read_grid_cells(history_panel.grid)) == 2


@pytest.mark.parametrize("initial_kind", ["table"])
def test_every_run_on_a_dataset_is_scored_with_its_current_costs(driver):
    tab = driver.open_paths(PENGUINS_PATH)
    driver.select_combo_item(tab.sidebar.label_column_combo, "sex")
    grid = driver.select_view("Experiment").history_panel.grid
    for miss_cost, smoothing in ((9, "2"), (1, "3"), (4, "1")):
        tab.controller.set_costs((("male", "female", float(miss_cost)),) if miss_cost > 1 else ())
        driver.set_smoothing(smoothing)
        earlier_runs = [entry.run for entry in driver.session.history if entry.run.classifier.label_name == "sex"]
        for default_run in (driver.run, *earlier_runs):
            for run in (default_run, default_run.reference_run):
                assert run.evaluation.total_cost == compute_total_cost(run, miss_cost)
    expected_cost = str(compute_total_cost(driver.run, 4))
    assert expected_cost in read_grid_cells(grid)[-1]
    assert f"cost {expected_cost}" in tab.sidebar.status_panel.score_labels[0][1].text()
    assert "total cost" in render_report(driver.run, [], [])
    assert [row[-1] for row in read_grid_cells(grid)[1:]] == ["penguins.csv", "label sex", "λ = 2", "λ = 3", "λ = 1"]
