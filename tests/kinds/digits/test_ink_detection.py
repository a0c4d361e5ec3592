import numpy as np
import pytest
from digit_samples import FOUR_STROKES, join_symbols, make_strokes, read_page, render_page, write_photo
from PIL import Image, ImageDraw
from samples import SEVEN_STROKES, ZERO_STROKES, render_photo

from nbgui.kinds.digits.ink_detection import detect_ink

BOX_CORNERS = (0, -1), (21, -1), (21, 29), (0, 29), (0, -1)
BOX_POINTS = [[3 + 21 * index + x, y] for index in range(4) for x, y in BOX_CORNERS]
# Each value is (extra pen strokes, printed lines).
PAGES = {
    "plain": ([], []),
    "ruled": ([], make_strokes([-20, 24, 200, 24], [-20, -3, 200, -3])),
    "boxed": ([], make_strokes(BOX_POINTS)),
    "speck above": (make_strokes([24, -2, 24.5, -1.5]), []),
}


@pytest.mark.parametrize("tilt_degrees", [0, 2])
@pytest.mark.parametrize("page", PAGES)
def test_printed_lines_and_noise_are_ignored(styles_model, tmp_path, page, tilt_degrees):
    extra_strokes, printed_lines = PAGES[page]
    strokes = join_symbols(SEVEN_STROKES, ZERO_STROKES, FOUR_STROKES) + extra_strokes
    speck = make_strokes([0, 0, 0, 0])
    path = write_photo(tmp_path / "a.png", strokes, speck + printed_lines, tilt_degrees)
    assert styles_model.predict(path) == ["704"]


@pytest.mark.parametrize(
    "photo_options", [{}, {"ink": 240, "paper": 20}, {"mode": "RGBA"}, {"mode": "RGBA", "ink": 255}]
)
def test_ink_polarity_and_transparency_do_not_change_prediction(styles_model, tmp_path, photo_options):
    paths = [tmp_path / f"{index}.png" for index in range(3)]
    for strokes, path in zip((SEVEN_STROKES, ZERO_STROKES, []), paths, strict=True):
        render_photo(strokes, **photo_options).save(path)
    assert styles_model.predict(paths) == [7, 0, None]


ROWS = ["407 55", "70 4750", "545 7"]


@pytest.mark.parametrize("tilt_degrees", [-3, 3])
def test_tilted_sheet_on_dark_surface_is_read(styles_model, tilt_degrees):
    page = render_page(ROWS)
    photo = Image.new("L", (page.width + 200, page.height + 200), 50)
    photo.paste(page, (100, 100))
    result = read_page(styles_model, photo.rotate(tilt_degrees, Image.Resampling.BICUBIC, fillcolor=50))
    assert (result.text, result.unread_ink) == ("\n".join(ROWS), ())


def test_writing_in_shadow_is_read(styles_model):
    gray = np.array(render_page(ROWS))
    gray[:, gray.shape[1] // 2 :] //= 2
    assert read_page(styles_model, Image.fromarray(gray)).text == "\n".join(ROWS)


def test_faint_leading_digit_is_read(styles_model):
    page = render_page(["047"])
    page.paste(render_page(["047"], ink_level=175).crop((0, 0, 132, page.height)))
    assert read_page(styles_model, page).text == "047"


def test_small_writing_on_large_scan_is_read(styles_model):
    scan = Image.new("L", (2480, 3508), 235)
    scan.paste(render_page(ROWS), (300, 500))
    assert read_page(styles_model, scan).text == "\n".join(ROWS)


def test_digits_in_separate_boxes_are_read(styles_model):
    page = render_page(["4 7"])
    for left in (55, 244):
        ImageDraw.Draw(page).rectangle((left, 50, left + 95, 155), outline=30, width=2)
    assert read_page(styles_model, page).text.replace(" ", "") == "47"


@pytest.mark.parametrize("ink_fraction", [0.02, 0.5])
def test_random_noise_gets_reason_instead_of_prediction(styles_model, ink_fraction):
    mask = np.random.default_rng(0).random((200, 300)) > ink_fraction
    page = read_page(styles_model, Image.fromarray(mask).resize((900, 600)))
    assert page.numbers == ()
    assert "does not look like writing" in page.note


def test_filled_shape_that_covers_most_of_image_is_ink():
    image = Image.new("L", (64, 64), 255)
    ImageDraw.Draw(image).rectangle((8, 8, 56, 56), 0)
    (skeleton,) = detect_ink(image).components
    assert skeleton.mean(axis=0) == pytest.approx([32.5, 32.5], abs=1)
