import numpy as np
import pytest

from nbgui.kinds.digits.page import PageInk
from nbgui.kinds.digits.page_assembly import build_page
from nbgui.kinds.digits.page_layout import Cell
from nbgui.kinds.digits.page_segmentation import SegmentedCell, SegmentedPage, SymbolPrediction
from nbgui.kinds.digits.strokes import Handwriting
from nbgui.kinds.digits.word_detection import reject_words

# The outlier score of every symbol of a cell, and the height of its middle symbol relative to the other two.
NUMBER, AMBIGUOUS, WORD, LOWERCASE = (0.5, 1), (0.99, 1), (1.6, 1), (0.7, 0.6)


def read_table(rows):
    """Return the page for `rows` of cells with three symbols, each of which is predicted as 8 with certainty."""
    cells, predictions = [], {}
    for row_index, row in enumerate(rows):
        for column_index, (outlier_score, middle_height) in enumerate(row):
            left, bottom = 100 * column_index, 40 * row_index
            strokes = [
                np.array([[left + 15 * index, bottom - 20 * height], [left + 15 * index + 10, bottom]], float)
                for index, height in enumerate([1, middle_height, 1])
            ]
            symbols = [Handwriting([stroke], False) for stroke in strokes]
            predictions |= dict.fromkeys(symbols, SymbolPrediction(8, 1, outlier_score))
            cells.append(SegmentedCell(Cell(strokes, row_index, (left, left + 40), 20, 0), symbols))
    return build_page(reject_words(SegmentedPage(PageInk(), cells), predictions), 1, predictions)


def test_typical_number_keeps_its_confidence():
    assert [number.confidence for number in read_table([[WORD, NUMBER]]).numbers] == [1]


def test_lone_word_of_digit_shapes_has_low_confidence_and_note():
    (number,) = read_table([[LOWERCASE]]).numbers
    assert (number.confidence < 0.7, number.note) == (True, "Not sure: this could be a word.")


@pytest.mark.parametrize(
    ("rows", "expected_text"),
    [
        ([[WORD, WORD, AMBIGUOUS], [NUMBER] * 3], "888 888 888"),
        ([[WORD, NUMBER], [WORD, NUMBER], [AMBIGUOUS, NUMBER]], "888\n888\n888"),
    ],
)
def test_ambiguous_cell_among_words_is_unread(rows, expected_text):
    assert read_table(rows).text == expected_text


def test_ambiguous_cell_after_words_in_later_row_is_read():
    assert read_table([[NUMBER] * 3, [WORD, WORD, AMBIGUOUS]]).text == "888 888 888\n888"
