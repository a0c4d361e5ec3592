import csv
import io

import pytest
from digit_samples import IMAGES, LABEL_STRINGS, format_labeled_csv, render_page
from PIL import Image
from samples import LI_HANG_PATH

import nbgui


@pytest.fixture
def predict_numbers(styles_model, tmp_path, run_cli):
    def run_command(path):
        styles_model.save(tmp_path / "model")
        return list(csv.reader(io.StringIO(run_cli("predict", tmp_path / "model", path, "--per-number")[1])))

    return run_command


@pytest.mark.parametrize("name", ["scan.tif", "scan.pdf"])
def test_every_page_gets_rows(predict_numbers, tmp_path, name):
    other_pages = [Image.new("L", (300, 300), 235), render_page(["7.5"])]
    render_page(["47 -50", "704"]).save(path := tmp_path / name, save_all=True, append_images=other_pages)
    header, *rows = predict_numbers(path)
    assert header == ["file", "page", "row", "column", "prediction", "confidence", "note"]
    assert [row[:5] for row in rows] == [
        [str(path), "1", "1", "1", "47"],
        [str(path), "1", "1", "2", "-50"],
        [str(path), "1", "2", "1", "704"],
        [str(path), "2", "", "", ""],
        [str(path), "3", "1", "1", "7.5"],
    ]
    assert "blank" in rows[3][6]


def test_unread_ink_is_named_in_note(predict_numbers, tmp_path):
    render_page(["MKXW 47"]).save(path := tmp_path / "page.png")
    assert "unread ink" in predict_numbers(path)[1][6]


def test_pixel_row_counts_as_one_number(predict_numbers, write_file):
    assert [row[4] for row in predict_numbers(write_file(format_labeled_csv(IMAGES)))[1:4]] == LABEL_STRINGS[:3]


def test_model_of_other_kind_is_rejected(tmp_path, run_cli):
    nbgui.train("table", LI_HANG_PATH).save(tmp_path / "model")
    status, _, stderr = run_cli("predict", tmp_path / "model", LI_HANG_PATH, "--per-number")
    assert (status, "needs a digits model" in stderr) == (2, True)


def test_api_returns_typed_values_with_cli_column_names(styles_model, predict_numbers, tmp_path):
    render_page(["47 -50"]).save(path := tmp_path / "a.tif", save_all=True, append_images=[Image.new("L", (90, 90))])
    header, _, row, blank_row = predict_numbers(path)
    _, record, blank_record = styles_model.predict(path, per_number=True)
    assert list(record) == header
    assert list(record.values()) == [str(path), 1, 1, 2, "-50", pytest.approx(float(row[5]), abs=1e-6), row[6]]
    assert list(blank_record.values()) == [str(path), 2, None, None, None, None, blank_row[6]]


def test_api_counts_array_row_as_one_number(styles_model):
    assert [record["prediction"] for record in styles_model.predict(IMAGES[:3], per_number=True)] == LABEL_STRINGS[:3]


def test_api_rejects_model_of_other_kind():
    with pytest.raises(ValueError, match="per_number needs a digits model"):
        nbgui.train("table", LI_HANG_PATH).predict(LI_HANG_PATH, per_number=True)
