from digit_samples import explain_strokes, make_strokes, read_page, render_page, write_text


def test_empty_cell_keeps_column_positions(styles_model):
    page = read_page(styles_model, render_page(["47 50 74", "55   40", "  77 45"]))
    assert {(number.row, number.column): number.text for number in page.numbers} == {
        (1, 1): "47",
        (1, 2): "50",
        (1, 3): "74",
        (2, 1): "55",
        (2, 3): "40",
        (3, 2): "77",
        (3, 3): "45",
    }


def test_grid_line_separates_adjacent_numbers(styles_model):
    horizontal_lines = ([0, y, 130, y] for y in (-6, 34, 74))
    vertical_lines = ([x, -6, x, 74] for x in (0, 66, 130))
    page = render_page(["470547", "754404"], make_strokes(*horizontal_lines, *vertical_lines))
    assert read_page(styles_model, page).text == "470 547\n754 404"


def test_drawing_is_grouped_into_rows_and_numbers(styles_model):
    strokes = write_text("47 50") + write_text("704", top=35)
    assert explain_strokes(styles_model.classifier, strokes).prediction == "47 50\n704"
