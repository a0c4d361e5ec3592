import numpy as np
import pytest
from query_results import build_digit_result, build_exercise_result, build_result

from nbgui.calculation.export import format_line
from nbgui.render.counted_data import MARK_COLOR, MAX_ROW_COUNT, PIXEL_SIZE, Mark, mark_counted_data


def mark_line(result, fragment):
    line = next(line for line in result.calculation.lines if fragment in format_line(line))
    return mark_counted_data(result.classifier, result.run.dataset, result.query, result.features, line)


def list_marked_texts(data):
    """Return (row index, text) for each marked cell or word."""
    segments = ((index, segment) for index, row in enumerate(data.rows) for cell in row.cells for segment in cell)
    return [(index, segment.text) for index, segment in segments if segment.mark == Mark.NUMERATOR]


def test_conditional_marks_its_cells_and_the_rows_of_its_class():
    data = mark_line(build_exercise_result("li_hang"), "P(X2 = S | Y = -1)")
    assert list_marked_texts(data) == [(0, "S"), (4, "S"), (5, "S")]
    assert [index for index, row in enumerate(data.rows) if row.mark != Mark.NONE] == [0, 1, 4, 5, 6, 14]
    assert data.caption == "3 of 6 rows"


def test_prior_marks_the_labels_of_its_class():
    data = mark_line(build_exercise_result("china"), "P(c)")
    assert list_marked_texts(data) == [(0, "c"), (1, "c"), (2, "c")]


@pytest.mark.parametrize(("model", "rows"), [("bag", [0, 0, 1, 1, 2]), ("set", [0, 1, 2]), ("bernoulli", [0, 1, 2])])
def test_word_estimate_marks_each_counted_occurrence(model, rows):
    data = mark_line(build_exercise_result("china", model=model), "P(chinese | c)")
    assert list_marked_texts(data) == [(row, "Chinese") for row in rows]


def test_absent_word_marks_the_texts_without_it():
    data = mark_line(build_exercise_result("china", model="bernoulli"), "P(no macao | c)")
    assert list_marked_texts(data) == [(0, "c"), (1, "c")]


def test_gaussian_marks_the_values_that_it_is_fitted_to():
    data = mark_line(build_exercise_result("watermelon"), "密度 | 好瓜 = 是")
    assert np.mean([float(text) for _, text in list_marked_texts(data)]) == pytest.approx(0.57375)


def test_large_table_shows_counted_rows_first():
    data = mark_line(build_exercise_result("penguins", model="textbook"), "P(island = Dream | species = Chinstrap)")
    assert [text for _, text in list_marked_texts(data)] == ["Dream"] * MAX_ROW_COUNT


def test_product_marks_nothing():
    assert list_marked_texts(mark_line(build_exercise_result("li_hang"), "P(x, Y = 1)")) == []


@pytest.mark.parametrize(("model", "fragment"), [("textbook", "P(pixel "), ("styles", "column ")])
def test_pixel_is_framed(model, fragment):
    result = build_digit_result(model=model)
    name = next(
        span.term.name for line in result.calculation.lines for span in line if span.term and "," in span.term.name
    )
    expected = [int("".join(filter(str.isdigit, part))) for part in name.split(",")]
    frame = np.argwhere((mark_line(result, fragment).image == MARK_COLOR).all(axis=2))
    assert (frame.mean(axis=0) // PIXEL_SIZE).tolist() == expected


def test_markup_in_the_data_is_escaped():
    result = build_result("text", ["<b>buy</b>", "<img src=x> hi"], "<i>buy", ["<u>", "ok"])
    html = mark_line(result, "P(buy |").render_html()
    assert [tag for tag in ("<b>", "<img", "<i>", "<u>") if tag in html] == []
