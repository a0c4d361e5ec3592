import csv
import io

import numpy as np
import pytest
from digit_samples import FOUR_STROKES, LETTER_STROKES, join_symbols, render_page, write_photo
from PIL import Image, ImageDraw
from samples import SEVEN_STROKES, ZERO_STROKES

import nbgui


@pytest.fixture
def number_path(tmp_path):
    return write_photo(tmp_path / "47.png", join_symbols(FOUR_STROKES, SEVEN_STROKES))


def test_segment_returns_one_image_per_symbol(styles_model, number_path):
    symbols = styles_model.segment(number_path)
    assert (np.shape(symbols), styles_model.predict(symbols)) == ((2, 28, 28), [4, 7])


def test_multi_digit_photo_has_zero_class_probabilities(styles_model, number_path):
    assert not styles_model.predict_proba(number_path).any()


def test_cli_writes_prediction_confidence_and_note_for_photos(styles_model, number_path, tmp_path, run_cli):
    zero_path = write_photo(tmp_path / "0.png", ZERO_STROKES)
    letter_path = write_photo(tmp_path / "K.png", LETTER_STROKES["K"])
    styles_model.save(tmp_path / "model")
    status, stdout, stderr = run_cli("predict", tmp_path / "model", number_path, zero_path, letter_path)
    number_row, zero_row, letter_row = csv.DictReader(io.StringIO(stdout))
    assert (status, list(number_row)[-3:]) == (0, ["prediction", "confidence", "note"])
    assert "No prediction" not in stderr
    assert (number_row["prediction"], zero_row["prediction"], zero_row["note"]) == ("47", "0", "")
    expected_confidence = styles_model.predict_proba(styles_model.segment(number_path)).max(axis=1).prod()
    assert float(number_row["confidence"]) == pytest.approx(expected_confidence, abs=1e-6)
    assert letter_row["note"].startswith("Not sure: ")


def test_prediction_joins_rows_of_all_pages(styles_model, tmp_path):
    render_page(["47 50"]).save(path := tmp_path / "scan.tif", save_all=True, append_images=[render_page(["-7"])])
    assert styles_model.predict(path) == ["47 50\n-7"]


def test_blank_picture_gets_reason_in_note(styles_model, tmp_path, run_cli):
    Image.new("L", (90, 90), 240).save(tmp_path / "blank.png")
    styles_model.save(tmp_path / "model")
    (row,) = csv.DictReader(io.StringIO(run_cli("predict", tmp_path / "model", tmp_path / "blank.png")[1]))
    assert (row["prediction"], row["note"]) == ("", "No prediction: the image is blank.")


def write_icons(directory, labels, rng):
    """Write six pictures each of one ring, two rings side by side and a filled square; return their paths."""
    paths = []
    for label, ring_count in zip(labels, (1, 2, 0), strict=True):
        (directory / label).mkdir(parents=True)
        for index in range(6):
            image, (x, y), size = Image.new("L", (90, 90), 255), rng.integers(5, 15, 2), rng.integers(24, 32)
            for left in x + (size + 6) * np.arange(ring_count):
                ImageDraw.Draw(image).ellipse([left, y, left + size, y + 1.5 * size], outline=0, width=4)
            if not ring_count:
                ImageDraw.Draw(image).rectangle([x, y, x + 2 * size, y + 2 * size], 0)
            image.save(path := directory / label / f"{index}.png")
            paths.append(path)
    return paths


@pytest.mark.parametrize("labels", [("ring", "pair", "block"), "abc", "012"])
def test_symbol_with_several_marks_is_not_split(tmp_path, labels):
    rng = np.random.default_rng(0)
    write_icons(tmp_path / "train", labels, rng)
    paths = write_icons(tmp_path / "test", labels, rng)
    model = nbgui.train("digits", tmp_path / "train")
    assert model.predict(paths) == [path.parent.name for path in paths]
    assert model.evaluate(tmp_path / "test").accuracy == 1


def test_evaluation_does_not_count_number_as_one_of_its_digits(styles_model, tmp_path):
    for label, text in {"4": "4", "7": "77"}.items():
        (tmp_path / label).mkdir()
        render_page([text]).save(tmp_path / label / "a.png")
    assert (styles_model.predict(tmp_path), styles_model.evaluate(tmp_path).correct) == ([4, "77"], 1)
