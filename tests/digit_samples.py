"""Strokes, images and helper functions shared by the tests of the digits kind."""

import io
import math

import numpy as np
import pillow_heif
from PIL import Image, ImageDraw
from samples import SEVEN_STROKES, ZERO_STROKES, format_csv, load_mnist, render_photo

from nbgui.kinds.digits.images import DigitImages
from nbgui.kinds.digits.photo_reader import read_photos
from nbgui.pipeline.queries import Drawing

TRAIN_ROW_COUNT, TEST_ROW_COUNT = 6000, 1000
TRAIN_IMAGES, TEST_IMAGES, TRAIN_LABELS, TEST_LABELS = (
    part for array in load_mnist(TRAIN_ROW_COUNT + TEST_ROW_COUNT) for part in np.split(array, [TRAIN_ROW_COUNT])
)
IMAGES, LABELS = TRAIN_IMAGES[:40], TRAIN_LABELS[:40]
LABEL_STRINGS = list(map(str, LABELS))
PIXEL_NAMES = [f"pixel{index}" for index in range(784)]


def make_strokes(*coordinate_lists):
    """Build one stroke from each flat list [x0, y0, x1, y1, …]."""
    return [np.reshape(coordinates, (-1, 2)).astype(float) for coordinates in coordinate_lists]


FOUR_STROKES = make_strokes([10, 4, 7, 16, 21, 16], [18, 6, 17, 24])
FIVE_STROKES = make_strokes([10, 5, 9, 13, 15, 12, 19, 16, 18, 22, 13, 24, 8, 22], [11, 4.5, 21, 4])
PERTURBED_SEVEN_STROKES = [SEVEN_STROKES[0] + [[0.3, 0.2], [0, -0.2], [0.4, 0]]]
LETTER_STROKES = {
    "K": make_strokes([8, 4, 8, 24], [20, 4, 8, 14, 21, 24]),
    "M": make_strokes([5, 24, 6, 4, 14, 18, 22, 4, 23, 24]),
    "X": make_strokes([6, 4, 22, 24], [22, 4, 6, 24]),
    "W": make_strokes([3, 4, 8, 24, 14, 8, 20, 24, 25, 4]),
}
STROKES_BY_CHARACTER = LETTER_STROKES | {
    "0": ZERO_STROKES,
    "4": FOUR_STROKES,
    "5": FIVE_STROKES,
    "7": SEVEN_STROKES,
    "-": make_strokes([9, 14, 19, 14]),
    ".": make_strokes([7, 23, 7.7, 23.7]),
    ",": make_strokes([7.5, 22, 7.5, 25, 6, 28]),
    " ": [],
}


def join_symbols(*symbols, step=21):
    """Return the strokes of `symbols` in a row, `step` pixels apart."""
    return [stroke + np.array([step * index, 0]) for index, strokes in enumerate(symbols) for stroke in strokes]


def explain_strokes(classifier, strokes, **drawing_options):
    images = DigitImages.from_drawings(Drawing(tuple(strokes), **drawing_options))
    return classifier.explain(classifier.encode(images))


def compute_posterior_log_odds(explanation):
    return math.log(explanation.confidence / explanation.probabilities[explanation.rival])


def write_photo(path, strokes, printed_lines=(), tilt_degrees=0):
    """Save a photo of `strokes` over the thinner `printed_lines`, and return `path`."""
    page = Image.new("L", (int(5 * np.concatenate(strokes)[:, 0].max()) + 130, 240), 235)
    for lines, width in ((printed_lines, 2), (strokes, 5)):
        for line in lines:
            ImageDraw.Draw(page).line((5 * line + 50).ravel().tolist(), 30, width, "curve")
    page.rotate(tilt_degrees, Image.Resampling.BICUBIC, fillcolor=235).save(path)
    return path


def write_text(text, left=0, top=0):
    """Return the strokes of `text` in a row, with symbols 20 pixels high. A space is two symbols wide."""
    strokes = []
    for character in text:
        strokes += [stroke + np.array([left, top]) for stroke in STROKES_BY_CHARACTER[character]]
        left += {" ": 42, ".": 7, ",": 7}.get(character, 21)
    return strokes


def render_page(rows, printed_lines=(), ink_level=30):
    """Return an image of the text `rows`, which are 40 units apart, at 3 pixels per unit and with a margin of 20."""
    strokes = [stroke for index, text in enumerate(rows) for stroke in write_text(text, 0, 40 * index)]
    page = Image.new("L", (int(3 * np.concatenate(strokes)[:, 0].max()) + 150, 120 * len(rows) + 100), 235)
    for lines, level, width in ((printed_lines, 110, 2), (strokes, ink_level, 4)):
        for line in lines:
            ImageDraw.Draw(page).line((3 * line + 60).ravel().tolist(), level, width, "curve")
    return page


def read_page(model, image):
    image.save(file := io.BytesIO(), "PNG")
    (page,) = model.classifier.read_pages(read_photos([("page", file.getvalue())]).examples.handwriting[0])
    return page


def encode_photo(strokes, image_format):
    buffer = io.BytesIO()
    if image_format == "HEIC":
        pillow_heif.from_pillow(render_photo(strokes).convert("RGB")).save(buffer)
    else:
        render_photo(strokes).save(buffer, image_format)
    return buffer.getvalue()


def resize_images(images, size):
    """Crop most of MNIST's margin, which other datasets lack, and resize to `size`×`size`."""
    cropped = (Image.fromarray(image.reshape(28, 28)[3:25, 3:25]) for image in images)
    return np.array([np.ravel(image.resize((size, size), Image.Resampling.BILINEAR)) for image in cropped])


def format_labeled_csv(pixels, label_last=False, separator=","):
    """Format `pixels`, which has one row for each of `LABELS`, as CSV with a label column."""
    pairs = zip(LABELS.tolist(), pixels.tolist(), strict=True)
    return format_csv(([*row, label] if label_last else [label, *row] for label, row in pairs), separator)
