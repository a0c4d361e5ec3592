import html
import json
import re
import shlex
from fractions import Fraction

import pytest
from samples import format_csv, generate_spam_csv, load_pixel_rows

from nbgui.pipeline.options import ReadOptions
from nbgui.render.report import render_report
from nbgui.render.reproduction import build_reproduction_commands

pytestmark = pytest.mark.usefixtures("two_fold_validation")


@pytest.fixture
def initial_kind():
    return "text"


def run_reproduction_commands(driver, run_cli):
    """Run the commands that reproduce the active run, and return the last one's confusion matrix."""
    *earlier_commands, last_command = build_reproduction_commands(driver.run)
    for command in earlier_commands:
        run_cli(*command[1:])
    return json.loads(run_cli(*last_command[1:], "--json")[1])["confusion"]


def test_report_is_self_contained_and_reproducible(driver, write_file, tmp_path, run_cli, monkeypatch):
    driver.open_paths(write_file(generate_spam_csv().replace("spam,", "<script>,").replace(",", ";"), "my mail.csv"))
    driver.tab.controller.update_training_options(
        {"model": "bag", "smoothing": Fraction(1, 3), "smooth_prior": False, "folds": 3}
    )
    driver.wait_until().controller.set_costs((("ham", "<script>", 4.0),))
    driver.trigger_menu_action("Export report…", tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert not re.search(r'<script|href=|src="(?!data:)|url\(', report)
    assert tmp_path.name not in report
    assert html.escape(driver.run.evaluation.accuracy_summary) in report
    monkeypatch.chdir(tmp_path)
    arguments = shlex.split(html.unescape(re.search("<pre>nbgui (.*)</pre>", report)[1]))
    assert json.loads(run_cli(*arguments, "--json")[1])["confusion"] == driver.run.evaluation.confusion.tolist()


@pytest.mark.usefixtures("qapp")
@pytest.mark.parametrize("kind", ["digits", "text", "table"])
def test_command_line_writes_a_report_for_each_kind(write_file, tmp_path, run_cli, kind):
    table_csv = format_csv([("x", "y"), *((row % 7 + 0.5, "ab"[row % 3 > 0]) for row in range(50))])
    path = write_file(
        {"digits": format_csv(load_pixel_rows(100)), "text": generate_spam_csv(), "table": table_csv}[kind]
    )
    run_cli("train", kind, path, "--report", tmp_path / "train.html", "--out", tmp_path / "model")
    run_cli("evaluate", tmp_path / "model", path, "--report", tmp_path / "evaluate.html")
    for name in ("train.html", "evaluate.html"):
        report = (tmp_path / name).read_text("utf-8")
        assert report.count("<figure>") >= 4
        # Feature importance is computed on the training rows, which a saved model lacks.
        assert ("What matters most" in report) == ((kind, name) != ("table", "evaluate.html"))


@pytest.mark.parametrize(("name", "test_name"), [("train/a.csv", "test/a.csv"), ("-a.csv", "b.csv")])
def test_commands_reproduce_a_run_whose_files_differ_in_layout(
    driver, write_file, run_cli, monkeypatch, tmp_path, name, test_name
):
    csv_text = generate_spam_csv().replace("spam,", "-ve,")
    controller = driver.tab.controller
    driver.tab.data_loader.open_files(
        [write_file(csv_text[:2000].replace(",", ";"), name)],
        write_file(csv_text, test_name),
        ReadOptions(separator=";"),
    )
    driver.wait_until()
    controller.set_costs((("ham", "-ve", 9.0),))
    monkeypatch.chdir(tmp_path)
    assert run_reproduction_commands(driver, run_cli) == driver.run.evaluation.confusion.tolist()


def test_commands_for_a_modified_saved_model_require_saving_it(driver, write_file, tmp_path, run_cli, monkeypatch):
    driver.open_paths(data_path := write_file(generate_spam_csv()))
    driver.select_model("bag")
    driver.trigger_menu_action("Save the model…", tmp_path / "a.nbgui")
    driver.open_paths(tmp_path / "a.nbgui").data_loader.open_test_data(data_path)
    driver.wait_until()
    assert build_reproduction_commands(driver.run) == [["nbgui", "evaluate", "a.nbgui", "data.csv"]]
    driver.set_smoothing("500")
    assert "Save it as edited.nbgui" in render_report(driver.run, [], [])
    driver.trigger_menu_action("Save the model…", tmp_path / "edited.nbgui")
    monkeypatch.chdir(tmp_path)
    assert run_reproduction_commands(driver, run_cli) == driver.run.evaluation.confusion.tolist()
