import math

import numpy as np
import pytest
from digit_samples import (
    FIVE_STROKES,
    FOUR_STROKES,
    explain_strokes,
    join_symbols,
    make_strokes,
    read_page,
    render_page,
    write_photo,
    write_text,
)
from samples import ONE_STROKES, ZERO_STROKES

from nbgui.kinds.digits.page import PageInk
from nbgui.kinds.digits.page_segmentation import segment_pages
from nbgui.kinds.digits.segmentation import SymbolScore

SYMBOLS = [ONE_STROKES, ONE_STROKES, FOUR_STROKES, FIVE_STROKES]


@pytest.mark.parametrize("stroke_order", [1, -1])
def test_drawn_number_is_read_left_to_right(styles_model, stroke_order):
    assert explain_strokes(styles_model.classifier, join_symbols(*SYMBOLS)[::stroke_order]).prediction == "1145"


def test_number_confidence_is_product_of_digit_confidences(styles_model):
    classifier = styles_model.classifier
    expected = math.prod(explain_strokes(classifier, strokes).confidence for strokes in SYMBOLS)
    assert explain_strokes(classifier, join_symbols(*SYMBOLS)).confidence == pytest.approx(expected)


def test_only_preprocessed_drawings_are_segmented(styles_model):
    strokes = join_symbols(ONE_STROKES, ONE_STROKES, step=8)
    assert explain_strokes(styles_model.classifier, strokes).prediction == "11"
    assert explain_strokes(styles_model.classifier, strokes, is_preprocessed=False).prediction in range(10)


def test_touching_digits_in_photo_are_separated(styles_model, tmp_path):
    strokes = join_symbols(FOUR_STROKES, ZERO_STROKES, ZERO_STROKES, step=13)
    assert styles_model.predict(write_photo(tmp_path / "a.png", strokes)) == ["400"]


def test_random_strokes_always_get_prediction(styles_model):
    rng = np.random.default_rng(0)
    for stroke_count in (2, 3, 6, 20, 60):
        for std in (0, 1, 8):
            centers = rng.uniform(0, 28, (stroke_count, 1, 2))
            strokes = centers + rng.normal(0, std, (stroke_count, rng.integers(1, 5), 2))
            assert explain_strokes(styles_model.classifier, strokes).prediction is not None


@pytest.mark.parametrize("text", ["-47", "4.75", "70,4", "-0.05"])
def test_signs_and_decimal_marks_are_kept_as_written(styles_model, text):
    assert explain_strokes(styles_model.classifier, write_text(text)).prediction == text
    assert read_page(styles_model, render_page([text])).text == text


def test_crossbar_of_seven_is_not_minus_sign(styles_model):
    strokes = make_strokes([7, 4, 21, 4, 13, 24], [11, 14, 22, 14])
    assert explain_strokes(styles_model.classifier, strokes).prediction == 7


def test_new_stroke_rescores_only_the_affected_candidates():
    batch_sizes, cache = [], {}

    def score_symbols(images):
        batch_sizes.append(len(images))
        return [SymbolScore(0.5, 0, 1)] * len(images)

    for text in ("7070707070", "70707070707"):
        segment_pages([PageInk(write_text(text), is_drawn=True)], score_symbols, cache)
    assert batch_sizes[0] >= 10
    assert batch_sizes[1] <= 3


def test_trailing_dot_is_speck(styles_model):
    assert explain_strokes(styles_model.classifier, write_text("7.")).prediction == 7


def test_two_nearly_touching_rings_are_one_symbol(styles_model):
    ring = 4.3 * np.column_stack([np.sin(angles := np.linspace(0, 2 * np.pi, 30)), -np.cos(angles)])
    strokes = [ring + np.array([14, y]) for y in (8, 18.8)]
    assert explain_strokes(styles_model.classifier, strokes).prediction == 8


@pytest.mark.parametrize("bar_coordinates", [[9, 20, 13.5, 19], [8, 23, 12, 21.5]])
def test_loose_bar_of_seven_is_not_decimal_point(styles_model, bar_coordinates):
    strokes = join_symbols(FIVE_STROKES, make_strokes([5, 4, 21, 4, 18, 24], bar_coordinates))
    assert explain_strokes(styles_model.classifier, strokes).prediction == "57"
