import numpy as np
import pandas as pd
import pytest
from samples import fit_model, format_csv, load_dataset

import nbgui
from nbgui.errors import InputError
from nbgui.io.sheet import to_string_array
from nbgui.kinds.table.times import HOURS_MINUTES, format_time, parse_times


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("08:11", 8 * 3600 + 660),
        ("8:11:30 PM", 20 * 3600 + 690),
        ("12:05 a.m.", 300),
        ("00:00:01.25", 1.25),
        ("2 days 01:00:00", 49 * 3600),
        ("-1 days +23:30:00", -1800),
        ("8:75", np.nan),
        ("", np.nan),
    ],
)
def test_time_is_parsed_as_seconds(cell, expected):
    np.testing.assert_equal(parse_times(to_string_array([cell]), HOURS_MINUTES), [expected])


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [(0, "00:00:00"), (36_010, "10:00:10"), (90_001.5, "25:00:01.5"), (-1800, "-1 days +23:30:00")],
)
def test_seconds_are_formatted_as_a_time(seconds, expected):
    assert format_time(seconds) == expected


def test_race_times_with_two_fields_are_minutes_and_seconds(write_file):
    dataset = load_dataset("table", write_file("finish,y\n19:30,a\n45:10,a\n59:59,b\n1:02:00,b\n"))
    assert dataset.examples.features[0].tolist() == [1170, 2710, 3599, 3720]


@pytest.fixture
def shift_model(write_file, tmp_path):
    rows = [(f"{hour:02}:{minute}", "early" if hour < 12 else "late") for hour in range(24) for minute in (10, 40)]
    fit_model("table", write_file(format_csv([("start", "y"), *rows]))).save(tmp_path / "model")
    return nbgui.load(tmp_path / "model")


def test_saved_model_reads_times_in_any_notation(shift_model):
    assert shift_model.predict({"start": ["3:15 AM", "3:15 PM", "21:00:05"]}) == ["early", "late", "late"]


def test_plain_number_is_not_a_time(shift_model):
    with pytest.raises(InputError, match="“15” in column start is not a time"):
        shift_model.explain({"start": "15"})


@pytest.mark.parametrize("is_trained_on_file", [False, True])
def test_durations_match_between_a_frame_and_its_csv(write_file, is_trained_on_file):
    seconds = [600 * row + 7 for row in range(12)] + [90_000 + 600 * row for row in range(12)]
    frame = pd.DataFrame({"wait": pd.to_timedelta(seconds, unit="s"), "label": ["short"] * 12 + ["long"] * 12})
    path = write_file(frame.to_csv(index=False))
    training_data, queries = (path, frame) if is_trained_on_file else (frame, path)
    assert fit_model("table", training_data).predict(queries) == frame.label.tolist()
