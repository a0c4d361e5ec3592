import math
from dataclasses import replace

import numpy as np
import pytest
from digit_samples import explain_strokes, make_strokes, read_page, render_page, write_text
from PIL import ImageDraw
from samples import ZERO_STROKES

from nbgui.kinds.digits.images import DigitImages
from nbgui.kinds.digits.page import convert_to_drawing
from nbgui.kinds.digits.strokes import Handwriting

FACE_STROKES = make_strokes([12, 10, 12, 10.3], [16, 10, 16, 10.3], [11, 17, 14, 19, 17, 17])


def test_prediction_of_a_drawing_is_independent_of_earlier_queries(styles_model):
    strokes = write_text("70 -5.4")
    for stroke_count in range(1, len(strokes)):
        explain_strokes(styles_model.classifier, strokes[:stroke_count])
    cached, uncached = (
        explain_strokes(each, strokes) for each in (styles_model.classifier, replace(styles_model.classifier))
    )
    assert cached.probabilities == pytest.approx(uncached.probabilities, rel=1e-4)


def test_page_confidence_is_product_of_number_confidences(styles_model):
    page = read_page(styles_model, render_page(["47 50", "704"]))
    assert page.confidence == pytest.approx(math.prod(number.confidence for number in page.numbers))


def test_number_box_is_in_image_coordinates(styles_model):
    image = render_page(["47", "505"])
    page = read_page(styles_model, image)
    points = 3 * np.concatenate(write_text("505", top=40)) + 60
    assert page.numbers[1].box == pytest.approx([*points.min(axis=0), *points.max(axis=0)], abs=4)


def test_symbol_drawing_reproduces_its_prediction(styles_model):
    (number,) = read_page(styles_model, render_page(["-4.70"])).numbers
    classifier = styles_model.classifier
    examples = DigitImages.from_drawings(*(convert_to_drawing(symbol.handwriting) for symbol in number.symbols))
    assert classifier.predict_batch(classifier.encode(examples)).to_list() == [4, 7, 0]
    assert [symbol.text_index for symbol in number.symbols] == [1, 3, 4]


def test_word_is_outlined_and_lowers_confidence(styles_model):
    page = read_page(styles_model, render_page(["MKXW 47", "50"]))
    (unread_ink,) = page.unread_ink
    assert (page.text, unread_ink.box.right < page.numbers[0].box.left) == ("47\n50", True)
    assert page.confidence <= 0.5
    assert "unread ink in 1 area" in page.note


def test_small_print_is_unread(styles_model):
    image = render_page(["4705", "", "5047"])
    ImageDraw.Draw(image).text((80, 200), "2 3 8 9 6", 30, font_size=46)
    page = read_page(styles_model, image)
    assert (page.text, bool(page.unread_ink)) == ("4705\n5047", True)


def test_strokes_inside_drawn_digit_are_not_dropped_silently(styles_model):
    explanation = explain_strokes(styles_model.classifier, ZERO_STROKES + FACE_STROKES)
    assert explanation.confidence <= 0.5
    assert explanation.notes


def test_stray_stroke_is_returned_as_unread(styles_model):
    (stray_stroke,) = make_strokes([60, 60, 66, 61])
    (page,) = styles_model.classifier.read_pages(Handwriting([*write_text("47"), stray_stroke], is_drawn=True))
    (unread_ink,) = page.unread_ink
    assert (page.text, np.array_equal(unread_ink.components, [stray_stroke])) == ("47", True)
