import pytest
from samples import PENGUINS_PATH, WEATHER_CSV, format_csv


@pytest.fixture
def initial_kind():
    return "table"


def test_default_sample_opens_with_its_query(driver):
    assert driver.prediction_text == "-1"


def test_unseen_category_is_reported(driver, write_file):
    panel = driver.open_paths(write_file(WEATHER_CSV)).panel
    panel.query_fields.fields["outlook"].setText("foggy")
    assert "never seen" in panel.prediction_panel.notes_label.text()


@pytest.mark.usefixtures("two_fold_validation")
def test_invalid_number_has_no_prediction(driver):
    panel = driver.open_paths(PENGUINS_PATH).panel
    panel.query_fields.fields["body_mass_g"].setText("heavy")
    assert driver.prediction_text == ""
    assert "not a number" in panel.prediction_panel.notes_label.text()


def test_wide_table_has_a_field_for_every_column(driver, write_file):
    names = [f"x{column}" for column in range(30)]
    rows = [[*(f"v{(row + column) % 3}" for column in range(30)), "ab"[row % 2]] for row in range(12)]
    fields = driver.open_paths(write_file(format_csv([[*names, "label"], *rows]))).panel.query_fields
    driver.wait_until(lambda: len(fields.fields) == 30)
    assert {name: field.text() for name, field in fields.fields.items()} == dict(zip(names, rows[0], strict=False))
    fields.fields["x29"].setText("v0")
    assert driver.session.query["x29"] == "v0"


def test_selected_row_is_parsed_with_the_decimal_mark_of_its_table(driver, write_file):
    driver.open_paths(write_file('x;y\n"1,125";a\n"1,2";a\n1.100;b\n1.300;b\n'))
    for row, label in enumerate("aabb"):
        driver.tab.show_row_calculation(driver.run.dataset, row)
        assert driver.prediction_text == label
