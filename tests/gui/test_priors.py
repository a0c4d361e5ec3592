"""The controller applies priors at once, and they reach the history, undo, projects and reproduction commands."""

import json

import pytest
from samples import WEATHER_CSV

from nbgui.errors import InputError
from nbgui.persistence.project_file import Project, read_project, write_project
from nbgui.render.reproduction import build_reproduction_commands

PRIORS = (("no", 0.9),)


@pytest.fixture
def initial_kind():
    return "table"


@pytest.fixture
def controller(driver, write_file):
    return driver.open_paths(write_file(WEATHER_CSV)).controller


def test_priors_apply_without_retraining(driver, controller):
    naive_bayes = driver.run.classifier.naive_bayes
    controller.set_priors(PRIORS)
    assert driver.run.classifier.naive_bayes is naive_bayes
    assert driver.run.evaluation.priors == pytest.approx([0.9, 0.1])


def test_priors_apply_to_every_run_on_the_data(driver, controller):
    controller.set_priors(PRIORS)
    driver.select_model("auto")
    runs = [driver.run.reference_run, *(entry.run for entry in driver.session.history[-2:])]
    assert [run.evaluation.priors[0] for run in runs] == pytest.approx([0.9] * 3)


def test_prior_edit_is_undone_without_changing_costs(driver, controller):
    controller.set_costs(costs := (("no", "yes", 7.0),))
    controller.set_priors(PRIORS)
    assert (driver.run.classifier.costs, driver.run.classifier.priors) == (costs, PRIORS)
    controller.undo_history.cost_stack.undo()
    assert (driver.run.classifier.costs, driver.run.classifier.priors) == (costs, ())


def test_invalid_priors_leave_the_session_unchanged(driver, controller):
    with pytest.raises(InputError, match="not 1"):
        controller.set_priors((("no", 0.9), ("yes", 0.9)))
    assert (driver.session.priors, controller.undo_history.cost_stack.count()) == ((), 0)


def test_priors_are_restored_from_a_project(driver, controller, tmp_path):
    controller.set_priors(PRIORS)
    write_project(tmp_path / "work.nbproj", Project("table", (controller.saved_tab,)))
    controller.set_priors(())
    driver.tab.data_loader.restore_tab(*read_project(tmp_path / "work.nbproj").tabs)
    driver.wait_until()
    assert driver.run.classifier.priors == PRIORS


def test_reproduction_command_gives_the_weighted_score(driver, controller, run_cli, monkeypatch, tmp_path):
    controller.set_priors(PRIORS)
    monkeypatch.chdir(tmp_path)
    (command,) = build_reproduction_commands(driver.run)
    assert json.loads(run_cli(*command[1:], "--json")[1])["accuracy"] == pytest.approx(driver.run.evaluation.accuracy)
