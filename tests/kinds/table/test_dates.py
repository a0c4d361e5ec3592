from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
from samples import fit_model, format_csv, load_dataset

import nbgui
from nbgui.errors import InputError
from nbgui.io.sheet import to_string_array
from nbgui.pipeline.dates import parse_dates


def to_epoch_days(*fields):
    return datetime(*fields, tzinfo=UTC).timestamp() / 86_400


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2024-02-29", (2024, 2, 29)),
        ("2024/2/9 7:05", (2024, 2, 9, 7, 5)),
        ("2024-02-09T07:05:30.000+01:30", (2024, 2, 9, 5, 35, 30)),
        ("2024年2月9日", (2024, 2, 9)),
        ("09.02.2024", (2024, 2, 9)),
        ("29/02/24", (2024, 2, 29)),
        ("2/9/1969 12:30 AM", (1969, 2, 9, 0, 30)),
        ("February 9, 2024", (2024, 2, 9)),
        ("9-Feb-98", (1998, 2, 9)),
        ("0001-01-01", (1, 1, 1)),
        ("1/1/0001", (1, 1, 1)),
    ],
)
def test_common_date_formats_are_parsed(cell, expected):
    assert parse_dates(to_string_array([cell]))[0][0] == pytest.approx(to_epoch_days(*expected), abs=1e-7)


@pytest.mark.parametrize("cell", ["2023-02-29", "1.2.10", "13/13/2024", "10-19", "555-12-3456", ""])
def test_invalid_date_is_nan(cell):
    assert np.isnan(parse_dates(to_string_array([cell]))[0][0])


@pytest.mark.parametrize("cell", ["2024-01-01 25:00", "2024-01-01 10:99", "2024-01-01 10:00:75"])
def test_invalid_time_is_nan(cell):
    assert np.isnan(parse_dates(to_string_array([cell]))[0][0])


def generate_signup_csv(date_format):
    rows = [
        ((date(2024, 1, 1) + timedelta(day)).strftime(date_format), "stay" if day < 50 else "churn")
        for day in range(100)
    ]
    return format_csv([("signup", "y"), *rows])


@pytest.mark.parametrize("model", ["auto", "textbook"])
@pytest.mark.parametrize("date_format", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y"])
def test_date_after_the_training_range_is_classified_like_the_latest(write_file, tmp_path, model, date_format):
    fit_model("table", write_file(generate_signup_csv(date_format)), model=model).save(tmp_path / "model")
    queries = [date(2024, 5, 1).strftime(date_format), date(2024, 1, 5).strftime(date_format), "2024-04-20"]
    assert nbgui.load(tmp_path / "model").predict({"signup": queries}) == ["churn", "stay", "churn"]


def test_day_first_order_is_inferred_and_reported(write_file):
    dataset = load_dataset("table", write_file(generate_signup_csv("%d/%m/%Y")))
    assert "day first" in " ".join(dataset.read_summary)
    assert dataset.examples.format_cells(31) == {"signup": "2024-02-01"}


def test_invalid_date_error_names_row_and_column(write_file):
    with pytest.raises(InputError, match="row 101: “31/02/2024” in column signup is not a date"):
        load_dataset("table", write_file(generate_signup_csv("%d/%m/%Y") + "31/02/2024,stay\n"))


def test_trained_order_applies_to_an_ambiguous_date(write_file):
    model = fit_model("table", write_file(generate_signup_csv("%d/%m/%Y")))
    assert model.predict({"signup": ["01/04/2024", "Jan 4, 2024"]}) == ["churn", "stay"]


def test_date_that_contradicts_the_trained_order_is_refused(write_file):
    model = nbgui.train("table", write_file(generate_signup_csv("%d/%m/%Y")))
    with pytest.raises(
        InputError, match=r"row 2: “01/20/2024” .* month first, but the model's dates have the day first"
    ):
        model.predict({"signup": ["01/04/2024", "01/20/2024"]})


@pytest.mark.parametrize("date_format", ["%Y-%m-%d", "%d %b %Y"])
def test_ambiguous_date_without_a_trained_order_shows_both_readings(write_file, date_format):
    model = nbgui.train("table", write_file(generate_signup_csv(date_format)))
    with pytest.raises(InputError, match="could be 2024-01-04 or 2024-04-01"):
        model.predict({"signup": ["01/04/2024", "02/04/2024"]})


AMBIGUOUS_DATES = {"date": [f"03/{number:02}/2024" for number in range(4, 12)], "label": ["a"] * 4 + ["b"] * 4}


def test_training_dates_that_fit_both_orders_are_refused_with_both_readings():
    with pytest.raises(InputError, match="2024-03-04 or 2024-04-03; give --date-order month-first or --date-order day"):
        nbgui.train("table", AMBIGUOUS_DATES)


@pytest.mark.parametrize(("order", "expected"), [("day-first", (2024, 4, 3)), ("month-first", (2024, 3, 4))])
def test_date_order_option_resolves_ambiguous_dates(order, expected):
    dataset = load_dataset("table", AMBIGUOUS_DATES, date_order=order)
    assert dataset.examples.features[0][0] == to_epoch_days(*expected)


def test_date_order_option_overrides_the_models_order_at_prediction():
    model = nbgui.train("table", AMBIGUOUS_DATES, date_order="day-first")
    assert model.predict({"date": ["11/03/2024"]}) == ["a"]  # 11 March
    assert model.predict({"date": ["11/03/2024"]}, date_order="month-first") == ["b"]  # 3 November
