from pathlib import Path

import pytest
from samples import LI_HANG_PATH, load_mnist, make_npy_bytes

import nbgui
from nbgui.errors import InputError

LEGACY_DIRECTORY = Path(__file__).parents[1] / "fixtures/format_1_and_2"


def test_output_cannot_overwrite_an_input(write_file, run_cli):
    data, model = (
        write_file(LI_HANG_PATH.read_bytes()),
        write_file((LEGACY_DIRECTORY / "table-1.nbgui").read_bytes(), "model"),
    )
    for arguments in (
        ("train", "table", data, "--out", data),
        ("predict", model, data, "--out", data),
        ("predict", model, data, "--out", model),
    ):
        status, _, message = run_cli(*arguments)
        assert status == 2
        assert "overwrite" in message
    with pytest.raises(InputError, match="overwrite"):
        nbgui.train("table", data).save(data)
    assert data.read_bytes() == LI_HANG_PATH.read_bytes()


def test_output_cannot_modify_an_input_directory_or_companion_file(write_file, run_cli, tmp_path):
    write_file("see you", "mail/ham/1.txt")
    directory = write_file("free cash", "mail/spam/1.txt").parents[1]
    images, labels = load_mnist(40)
    first, second = write_file(make_npy_bytes(images), "x.npy"), write_file(make_npy_bytes(labels), "y.npy")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for arguments in (
        ("predict", LEGACY_DIRECTORY / "text-1.nbgui", directory, "--out", directory / "ham/new.csv"),
        ("train", "text", directory, "--mistakes", directory / "wrong.csv"),
        ("train", "digits", first, "--out", second),
    ):
        status, _, message = run_cli(*arguments)
        assert (status, "overwrite" in message) == (2, True)
    with pytest.raises(InputError, match="overwrite"):
        nbgui.train("digits", first).save(second)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_output_cannot_overwrite_the_file_on_stdin(write_file, run_cli, monkeypatch):
    path = write_file("stupid garbage\n")
    with path.open() as file:
        monkeypatch.setattr("sys.stdin", file)
        status, _, message = run_cli("predict", LEGACY_DIRECTORY / "text-1.nbgui", "-", "--out", path)
    assert (status, "overwrite" in message, path.read_text()) == (2, True, "stupid garbage\n")
