import numpy as np
import pytest
from digit_samples import encode_photo, join_symbols, write_photo
from PIL import ExifTags, Image
from samples import ONE_STROKES, SEVEN_STROKES, ZERO_STROKES, load_dataset, render_photo

import nbgui


@pytest.mark.parametrize(
    ("image_format", "name"), [("JPEG", "photo.jfif"), ("HEIC", "IMG_1.HEIC"), ("PNG", "scan.csv")]
)
def test_image_format_is_detected_from_content(write_file, styles_model, image_format, name):
    assert styles_model.predict(write_file(encode_photo(SEVEN_STROKES, image_format), name)) == [7]


@pytest.mark.parametrize("size", [(900, 1), (1, 900), (1, 1)])
def test_image_below_minimum_size_gets_no_prediction(tmp_path, styles_model, size):
    render_photo(SEVEN_STROKES).resize(size).save(tmp_path / "strip.png")
    assert styles_model.predict(tmp_path / "strip.png") == [None]


@pytest.mark.parametrize(("dtype", "maximum"), [("uint16", 1023), ("uint16", 4095), ("uint16", 65535), ("float32", 1)])
def test_high_bit_depth_image_is_read(styles_model, tmp_path, dtype, maximum):
    values = np.asarray(render_photo(SEVEN_STROKES).convert("L")) / 255 * maximum
    Image.fromarray(values.astype(dtype)).save(tmp_path / "scan.tif")
    assert styles_model.predict(tmp_path / "scan.tif") == [7]


def test_exif_orientation_is_applied(styles_model, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    render_photo(SEVEN_STROKES).transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.JPG", exif=exif)
    assert styles_model.predict(tmp_path / "a.JPG") == [7]


def test_image_above_pixel_limit_is_rejected(styles_model, tmp_path):
    Image.new("1", (13_000, 13_000)).save(tmp_path / "huge.png")
    with pytest.raises(ValueError, match="megapixels"):
        styles_model.predict(tmp_path / "huge.png")


def test_corrupt_image_is_rejected(styles_model, write_file):
    with pytest.raises(ValueError, match="damaged"):
        styles_model.predict(write_file(b"\x89PNG nonsense", "bad.png"))


def test_non_image_files_are_skipped_and_listed(write_file, tmp_path):
    for name, strokes in {"1/a": ONE_STROKES, "1/b": ONE_STROKES, "7/a": SEVEN_STROKES}.items():
        write_file(encode_photo(strokes, "PNG"), f"{name}.png")
    write_file(b"\xd0\xcf\x11\xe0", "7/Thumbs.db")
    write_file("taken on Monday", "1/notes.txt")
    dataset = load_dataset("digits", tmp_path)
    assert dataset.labels.to_list() == ["1", "1", "7"]
    assert "1/notes.txt, 7/Thumbs.db" in " ".join(dataset.notes)


def test_image_in_class_directory_is_not_segmented(tmp_path):
    for label, strokes in {"pair": join_symbols(ONE_STROKES, ONE_STROKES, step=10), "ring": ZERO_STROKES}.items():
        (tmp_path / label).mkdir()
        write_photo(tmp_path / label / "a.png", strokes)
    assert nbgui.train("digits", tmp_path, test=tmp_path).scores.correct == 2


def test_damaged_pdf_is_rejected(styles_model, write_file):
    with pytest.raises(ValueError, match="PDF document is damaged"):
        styles_model.predict(write_file(b"%PDF-1.7 nonsense", "bad.pdf"))
