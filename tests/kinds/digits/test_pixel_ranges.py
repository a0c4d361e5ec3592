import numpy as np
import pytest
from digit_samples import IMAGES, format_labeled_csv, resize_images
from samples import load_dataset, make_npy_bytes

import nbgui
from nbgui.errors import InputError

CONVERTERS_BY_RANGE = {
    "from 0 to 1": lambda pixels: (pixels / 255).round(4),
    "from 0 to 16": lambda pixels: np.rint(pixels / 255 * 16).astype(int),
    "from −1 to 1": lambda pixels: (pixels / 127.5 - 1).round(3),
}


@pytest.mark.parametrize("size", [16, 28])
@pytest.mark.parametrize("pixel_range", CONVERTERS_BY_RANGE)
def test_pixel_range_is_rescaled_to_uint8(write_file, pixel_range, size):
    pixels = resize_images(IMAGES, size)
    expected = load_dataset("digits", pixels).examples.pixels.astype(int)
    values = CONVERTERS_BY_RANGE[pixel_range](pixels)
    for source in (
        write_file(format_labeled_csv(values, separator=" ")),
        values,
        write_file(make_npy_bytes(values), "images.npy"),
    ):
        dataset = load_dataset("digits", source)
        assert np.abs(dataset.examples.pixels - expected).mean() < 3
        assert f"Pixels run {pixel_range}" in " ".join(dataset.read_summary)


@pytest.mark.parametrize("column", [100, 255])
@pytest.mark.parametrize("pixel", [-1.5, 2])
def test_pixel_outside_signed_range_reports_line_and_column(write_file, pixel, column):
    values = CONVERTERS_BY_RANGE["from −1 to 1"](resize_images(IMAGES, 16))
    values[30, column] = pixel
    with pytest.raises(InputError, match=rf"line 31: column {column + 2}: .* is not a pixel from −1 to 1"):
        load_dataset("digits", write_file(format_labeled_csv(values)))


def test_binary_and_uint8_files_are_interchangeable(write_file):
    binary_path = write_file(format_labeled_csv((IMAGES > 128).astype(int)), "binary.csv")
    uint8_path = write_file(format_labeled_csv(IMAGES), "uint8.csv")
    binary_model, uint8_model = (nbgui.train("digits", path, model="textbook") for path in (binary_path, uint8_path))
    assert (binary_model.predict_proba(uint8_path) == uint8_model.predict_proba(binary_path)).all()
