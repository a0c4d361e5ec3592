import numpy as np
import pytest
from samples import format_csv, load_dataset

import nbgui
from nbgui.bayes.splits import list_time_splits
from nbgui.errors import InputError, OptionSuggestion
from nbgui.io.sheet import Sheet
from nbgui.kinds.registry import get_data_kind
from nbgui.kinds.table.diagnostics import detect_target_leakage
from nbgui.pipeline.data_kind import ReadContext
from nbgui.pipeline.split_columns import infer_group_column, read_times


def read_cells(cells):
    return read_times(Sheet.from_columns(["when"], [cells]), "when", None).tolist()


def generate_regimes(rng, row_count=500):
    """Return a table whose label is random for each run of 25 days, with a tenth of the labels flipped."""
    labels = np.repeat(rng.permutation(np.arange(row_count // 25) % 2), 25) ^ (rng.random(row_count) < 0.1)
    days = (np.datetime64("2021-01-01") + np.arange(row_count).astype("timedelta64[D]")).astype(str)
    return {"day": days, "x": rng.normal(size=row_count), "z": rng.normal(size=row_count), "label": labels}


@pytest.mark.parametrize(
    "cells",
    [
        ["10", "9", "1e2"],
        ["1,5", "1,25", "2"],
        ["1,000", "999", "1,001"],
        ["2024-02-01", "2023-12-31 23:00", "2024-02-01T00:00:01"],
        ["2024-02-01T01:00Z", "2024-02-01T02:00+02:00", "2024-02-01T01:30Z"],
        ["01.02.2024", "31.01.2024", "1.3.2024"],
        ["2/1/24 1:00 PM", "2/1/24 11:00 AM", "2/13/24"],
        ["Feb 1, 2024", "Dec 5, 2023", "April 1, 2024"],
        ["2024年10月1日", "2024年9月1日", "2025年1月1日"],
        ["2024-10", "2024-09", "2025-01"],
        ["Feb 2024", "Dec 2023", "Apr 2024"],
        ["Feb-24", "Dec-23", "Apr-24"],
        ["01.02.24", "31.01.24", "1.3.24"],
        ["01feb2024", "31jan2024", "01apr2024"],
        ["Thu, 01 Feb 2024 08:00:00 GMT", "Wed, 31 Jan 2024 09:00:00 GMT", "Fri, 02 Feb 2024 07:00:00 GMT"],
    ],
)
def test_times_are_ranked_by_value(cells):
    assert read_cells([*cells, ""]) == [1, 0, 2, -1]


def test_dates_with_two_possible_orders_are_refused():
    with pytest.raises(InputError, match="day or the month first"):
        read_cells(["01/02/2024", "02/01/2024"])


@pytest.mark.parametrize(("order", "expected"), [("day-first", [1, 0]), ("month-first", [0, 1])])
def test_date_order_option_applies_to_the_time_order(order, expected):
    table = {"when": ["01/02/2024", "02/01/2024"], "x": [0.5, 0.7], "label": ["a", "b"]}
    assert load_dataset("table", table, time_order="when", date_order=order).time_ranks.tolist() == expected


@pytest.mark.parametrize(
    ("name", "id_format", "group_count", "expected"),
    [
        *((name, "{}", 30, 0) for name in ("PID", "USUBJID", "hhid", "Employee Number", "account_no", "mrn")),
        *((name, "{}", 30, None) for name in ("amount_paid", "max_bid", "fluid", "device")),
        ("subject", "S{}", 12, 0),
        ("patient_id", "{}", 8, 0),
        ("store_id", "{}", 12, None),
        ("thyrid", "{}.5", 30, None),
    ],
)
def test_group_column_is_inferred_from_its_name_and_values(name, id_format, group_count, expected):
    sheet = Sheet.from_columns([name], [[id_format.format(row % group_count) for row in range(300)]])
    assert infer_group_column(sheet, [0]) == expected


def test_school_subjects_are_not_a_group():
    assert infer_group_column(Sheet.from_columns(["subject"], [list("abcdefghijkl") * 30]), [0]) is None


@pytest.mark.parametrize(("kind", "id_name"), [("table", "patient_id"), ("text", "thread_id")])
def test_group_id_is_not_the_default_label(kind, id_name):
    texts = [f"see you at {row}" for row in range(80)]
    table = {"x": texts if kind == "text" else np.arange(80) / 7, "mood": ["up", "down"] * 40}
    dataset = load_dataset(kind, table | {id_name: np.arange(80) // 4})
    assert (dataset.label_name, dataset.group_name) == ("mood", id_name)


def test_invalid_time_is_named():
    with pytest.raises(InputError, match="column when has “soon”"):
        read_cells(["2024-01-01", "soon", "2024-01-03"])


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("time_count", "group_count"), [(3, 10), (20, 150), (200, 20), (5, 2)])
def test_time_splits_test_later_rows_of_other_groups_once(seed, time_count, group_count):
    rng = np.random.default_rng(seed)
    times, groups = rng.integers(time_count, size=200), rng.integers(group_count, size=200)
    splits = list_time_splits(times, groups, 5, 5 / 6)
    assert sum(test_mask.astype(int) for _, test_mask in splits).max() == 1
    for train_mask, test_mask in splits:
        assert times[train_mask].max() < times[test_mask].min()
        assert set(groups[train_mask]).isdisjoint(groups[test_mask])


@pytest.mark.parametrize(("row_count", "folds", "test_rows"), [(600, 5, 500), (6000, None, 1200)])
def test_time_order_scores_the_later_rows(row_count, folds, test_rows):
    times = np.random.default_rng(0).permutation(row_count)
    table = {"t": times, "x": times / 7, "label": np.where(times < row_count - test_rows, times % 2, 2)}
    scores = nbgui.train("table", table, "label", time_order="t", model="textbook").scores
    assert (scores.folds, scores.support.tolist()) == (folds, [0, 0, test_rows])
    assert "No row of 0, 1 is late enough to be scored." in scores.notes
    assert "each later by t than its training rows" in scores.accuracy_summary


def test_labels_that_follow_the_date_score_at_chance_in_time_order():
    table = generate_regimes(np.random.default_rng(0))
    assert nbgui.train("table", table, "label", time_order="day").scores.accuracy < 0.6


def test_constant_time_is_refused():
    with pytest.raises(InputError, match="no labelled row is later"):
        nbgui.train("table", {"t": [5] * 30, "x": np.arange(30) / 7, "y": [0, 1] * 15}, "y", time_order="t")


def test_leakage_warning_suggests_the_time_order(run_cli, write_file):
    table = generate_regimes(np.random.default_rng(0))
    dataset = get_data_kind("table").read_sheet(Sheet.from_columns(list(table), table.values()), ReadContext())
    (warning,) = detect_target_leakage(dataset)
    assert warning.suggestions == (OptionSuggestion("time-order", ["day"], "to score on later rows"),)
    path = write_file(format_csv([list(table), *zip(*table.values(), strict=True)]))
    assert "give --time-order day" in run_cli("train", "table", path)[2]


def test_uninformative_date_gives_no_warning():
    rng = np.random.default_rng(0)
    table = generate_regimes(rng) | {"label": rng.integers(2, size=500)}
    dataset = get_data_kind("table").read_sheet(Sheet.from_columns(list(table), table.values()), ReadContext())
    assert detect_target_leakage(dataset) == []


def test_text_sheet_is_scored_in_time_order():
    sheet = {
        "month": np.arange(60) // 10,
        "text": [f"note {index % 2} {index}" for index in range(60)],
        "spam": [0, 1] * 30,
    }
    scores = nbgui.train("text", sheet, time_order="month").scores
    assert (scores.split["method"], scores.test_rows) == ("time_order", 50)
