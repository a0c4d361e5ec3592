import csv
import io
import json
import os
import subprocess
import sys

import pytest
from samples import (
    LI_HANG_PATH,
    PENGUINS_PATH,
    POSTS_PATH,
    SEVEN_STROKES,
    SPAM_PATH,
    WEATHER_CSV,
    format_csv,
    load_mnist,
    load_pixel_rows,
    render_photo,
)

import nbgui
from nbgui.progress import CancelledError


def run_process(*arguments, text="", **variables):
    environment = {name: value for name, value in (os.environ | variables).items() if value is not None}
    arguments = [sys.executable, "-X", "importtime", "-m", "nbgui", *arguments]
    environment["PYTHONIOENCODING"] = "utf-8"
    return subprocess.run(arguments, input=text, capture_output=True, encoding="utf-8", env=environment, check=False)


def test_train_reports_the_read_summary_and_holdout(run_cli):
    status, output, stderr = run_cli("train", "table", PENGUINS_PATH, "--json")
    result = json.loads(output)
    assert (status, result["train_rows"], result["test_rows"], result["held_out"]) == (0, 344, 344, True)
    assert result["classes"] == ["Adelie", "Chinstrap", "Gentoo"]
    assert "344 rows in 3 classes" in stderr
    assert "Label: species" in stderr
    assert "held-out" in run_cli("train", "table", PENGUINS_PATH)[1]


def test_leave_one_out_is_used_below_twenty_rows(run_cli):
    result = json.loads(run_cli("train", "text", POSTS_PATH, "--json")[1])
    assert (result["train_rows"], result["test_rows"], result["folds"]) == (6, 6, 6)


def test_unseen_test_class_is_scored_and_reported(run_cli, write_file, tmp_path):
    run_cli("train", "text", POSTS_PATH, "--out", tmp_path / "model")
    test = write_file("Label,Text\nABUSIVE,stupid garbage\nother,my dog\nnormal,zzz\n")
    _, output, stderr = run_cli("evaluate", tmp_path / "model", test, "--json")
    assert [json.loads(output)[name] for name in ("test_rows", "correct", "unanswered")] == [3, 1, 1]
    assert "Training had no other" in stderr


def test_predict_reads_standard_input_and_loads_no_qt(tmp_path):
    nbgui.train("text", POSTS_PATH).save(tmp_path / "model")
    result = run_process("predict", tmp_path / "model", "-", text="stupid garbage\n\n=zzz\n")
    assert result.stdout.splitlines() == [
        "text,prediction,confidence,words",
        'stupid garbage,abusive,0.906064,"stupid, garbage"',
        ",,,",
        "'=zzz,,,",
    ]
    assert "No prediction for 2 rows" in result.stderr
    assert "PySide6" not in result.stderr


def test_predict_keeps_the_input_columns(run_cli, write_file, tmp_path):
    run_cli("train", "table", LI_HANG_PATH, "--out", tmp_path / "model")
    output = run_cli("predict", tmp_path / "model", write_file("id,X2,X1\n007,S,2\n"))[1]
    assert output == f"id,X2,X1,prediction,confidence\n007,S,2,-1,{28 / 43:.6f}\n"


def test_predict_writes_a_row_for_each_image(run_cli, write_file, tmp_path):
    run_cli("train", "digits", write_file(format_csv(load_pixel_rows(400))), "--out", tmp_path / "model")
    render_photo(SEVEN_STROKES).save(tmp_path / "photo.png")
    output = run_cli(
        "predict",
        tmp_path / "model",
        write_file(format_csv(load_mnist(3)[0].tolist()), "new.csv"),
        tmp_path / "photo.png",
    )[1]
    assert [row["prediction"] for row in csv.DictReader(io.StringIO(output))] == list("5047")


@pytest.mark.parametrize(
    "arguments",
    [("--smoothing", "-1"), ("--model", "bag"), ("--label", "Z"), ("--cost", "1", "7", "2"), ("--ngrams", "2")],
)
def test_invalid_option_prints_a_one_line_error(run_cli, arguments):
    status, output, message = run_cli("train", "table", LI_HANG_PATH, *arguments)
    assert (status, output, message.count("\n")) == (2, "", 1)


def test_help_has_examples_and_does_not_import_numpy():
    result = run_process("--help")
    assert "nbgui train digits" in result.stdout
    assert "numpy" not in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("platform", [None, "missing"])
def test_missing_display_error_names_the_package_to_install(platform):
    result = run_process(DISPLAY=None, WAYLAND_DISPLAY=None, QT_QPA_PLATFORM=platform)
    assert result.returncode == 2
    assert "install xvfb" in result.stderr


def test_progress_callback_can_cancel_training():
    def cancel_progress(stage, share):
        raise CancelledError

    with pytest.raises(CancelledError):
        nbgui.train("table", PENGUINS_PATH, progress=cancel_progress)


def test_tables_and_digits_are_predicted_from_standard_input(tmp_path):
    nbgui.train("table", LI_HANG_PATH).save(tmp_path / "table")
    nbgui.train("digits", *load_mnist(400), model="textbook").save(tmp_path / "digits")
    for name, text, expected in (
        ("table", "X1,X2\n2,S\n", ["-1"]),
        ("digits", format_csv(load_mnist(3)[0][1:]), ["0", "4"]),
    ):
        output = run_process("predict", tmp_path / name, "-", text=text).stdout
        assert [row["prediction"] for row in csv.DictReader(io.StringIO(output))] == expected


def test_closed_output_pipe_exits_with_status_141(tmp_path):
    nbgui.train("text", POSTS_PATH).save(tmp_path / "model")
    arguments = [sys.executable, "-m", "nbgui", "predict", tmp_path / "model", SPAM_PATH]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        stderr = process.stderr.read().splitlines()
    assert (process.returncode, len(stderr)) == (141, 1)


def test_output_can_be_the_null_device(run_cli, tmp_path):
    assert (
        run_cli("train", "table", LI_HANG_PATH, "--out", os.devnull.upper() if os.name == "nt" else os.devnull)[0] == 0
    )
    assert run_cli("train", "table", LI_HANG_PATH, "--out", tmp_path / "model")[0] == 0
    assert run_cli("predict", tmp_path / "model", LI_HANG_PATH, "--out", os.devnull)[:2] == (0, "")


def test_wildcards_are_expanded_unless_the_literal_path_exists(run_cli, write_file, tmp_path):
    nbgui.train("text", POSTS_PATH).save(tmp_path / "model")
    for name, text in {"b.txt": "my dog", "a.txt": "stupid", "[a].csv": "garbage", "a.csv": "help"}.items():
        write_file(text, name)
    output = run_cli("predict", tmp_path / "model", tmp_path / "*.txt", tmp_path / "[a].csv")[1]
    assert [row[0] for row in csv.reader(io.StringIO(output))][1:] == ["stupid", "my dog", "garbage"]


def test_control_characters_are_escaped_on_a_terminal(run_cli, write_file, tmp_path, monkeypatch):
    path = write_file("label,text\n\x1b[31mred\x07,a \x1b[2J b\nplain,c d\n")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    for arguments in (("train", "text", path, "--out", tmp_path / "model"), ("predict", tmp_path / "model", path)):
        output = "".join(run_cli(*arguments)[1:])
        assert "␛[31mred␇" in output
        assert "\x1b" not in output


HOST_SCRIPT = """
import csv, gc, os, sys
import numpy

def get_state():
    finders = [finder for finder in sys.meta_path if "nbgui" in type(finder).__module__]
    collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
    return collector, sys.getswitchinterval(), csv.field_size_limit(), finders, numpy.geterr(), dict(os.environ)

before = get_state()
import nbgui
for kind, path in zip(("digits", "text", "table"), sys.argv[1:]):
    nbgui.train(kind, path).predict(path)
assert get_state() == before
assert "PySide6" not in sys.modules
"""


def test_import_and_training_leave_process_state_unchanged(write_file, monkeypatch):
    monkeypatch.delenv("OPENBLAS_THREAD_TIMEOUT")  # An inherited value would hide a call of `setdefault`.
    arguments = [
        sys.executable,
        "-c",
        HOST_SCRIPT,
        write_file(format_csv(load_pixel_rows())),
        POSTS_PATH,
        PENGUINS_PATH,
    ]
    result = subprocess.run(arguments, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr


def test_mistakes_option_does_not_change_a_small_datasets_score(run_cli, write_file, tmp_path):
    arguments = ("train", "table", write_file(WEATHER_CSV), "--json")
    assert run_cli(*arguments, "--mistakes", tmp_path / "wrong.csv") == run_cli(*arguments)


def test_textbook_digits_and_gui_modules_import_no_heavy_library(write_file):
    """An import that is lazy stops being so if a dataclass's field or a constant names it."""
    script = """
import sys
import nbgui.cli
assert "numpy" not in sys.modules
assert nbgui.cli.main(["train", "digits", sys.argv[1], "--model", "textbook"]) == 0
import nbgui.gui.app, nbgui.gui.digits.tab_spec
assert not (loaded := {"pyarrow", "scipy", "PIL", "regex"} & set(sys.modules)), loaded
"""
    result = subprocess.run(
        [sys.executable, "-c", script, write_file(format_csv(load_pixel_rows()))], capture_output=True, check=False
    )
    assert result.returncode == 0, result.stderr


def test_folds_with_test_data_are_reported_as_unused(run_cli):
    stderr = run_cli("train", "table", LI_HANG_PATH, "--test", LI_HANG_PATH, "--folds", "3")[2]
    assert "--folds has no effect" in stderr


def test_text_training_without_unlabeled_rows_imports_no_optimizer():
    script = """
import sys
import nbgui.cli
assert nbgui.cli.main(["train", "text", sys.argv[1]]) == 0
assert "scipy.optimize" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", script, POSTS_PATH], capture_output=True, check=False)
    assert result.returncode == 0, result.stderr
