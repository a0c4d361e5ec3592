"""Which column is the label, and which cells mean that there is no value."""

import csv
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import WEATHER_CSV, format_csv, load_dataset, make_xlsx_bytes

import nbgui
from nbgui.errors import InputError
from nbgui.pipeline.labels import Labels, ValueIndex

COLUMNS = {
    "group": [row % 2 for row in range(24)],
    "colour": ["red", "green", "blue"] * 8,
    "mass": [1.5 + row % 5 for row in range(24)],
    "age": [20 + 7 * (row % 12) for row in range(24)],
    "who": [f"person {row}" for row in range(24)],
    "checked": ["yes"] * 24,
}


def format_table(*names, header=None):
    return format_csv([header or names, *zip(*(COLUMNS[name] for name in names), strict=True)])


@pytest.mark.parametrize("name", ["Class label", "TARGET", "class_name", "spam_label", "类别"])
def test_label_column_is_inferred_from_its_name(write_file, name):
    data = load_dataset("table", write_file(format_table("group", "mass", "colour", header=(name, "mass", "colour"))))
    assert (data.label_name, data.label_candidates) == (name, ())


@pytest.mark.parametrize("last", ["mass", "age", "who"])
def test_continuous_and_high_cardinality_columns_are_not_inferred_as_labels(write_file, last):
    assert (
        load_dataset("table", write_file(format_table("group", "mass", last, header=("group", "x", last)))).label_name
        == "group"
    )
    with pytest.raises(InputError, match="--label group or --label colour"):
        load_dataset("table", write_file(format_table("group", "colour", last)))


def test_table_of_continuous_columns_has_no_label(write_file):
    with pytest.raises(InputError, match="no column looks like a label"):
        load_dataset("table", write_file(format_table("age", "mass")))


def test_label_inferred_by_position_lists_other_candidates(write_file):
    data = load_dataset("table", write_file(format_table("group", "mass", "colour")))
    assert (data.label_name, data.label_candidates) == ("colour", ("group",))
    with pytest.raises(InputError, match=r"two classes.*--label group"):
        nbgui.train("table", write_file(format_table("group", "mass", "checked")))


@pytest.mark.parametrize(("kind", "names"), [("table", ("mass", "colour")), ("text", ("colour", "who"))])
def test_output_columns_are_neither_label_nor_features(write_file, run_cli, tmp_path, kind, names):
    path, model, output_path = write_file(format_table(*names)), tmp_path / "model", tmp_path / "labelled.csv"
    run_cli("train", kind, path, "--out", model)
    run_cli("predict", model, path, "--probabilities", "--out", output_path)
    roles = load_dataset(kind, output_path).column_roles
    assert {name: role for name, role in roles.items() if role != "ignored"} == load_dataset(kind, path).column_roles


@pytest.mark.parametrize("marker", ["?", "NA", "n/a", "NaN", "#DIV/0!", "#N/A", ""])
def test_missing_markers_apply_to_labels_and_features(write_file, marker):
    rows = [
        ("sky", "mass", "label"),
        ("sun", 1.5, "a"),
        ("rain", 2.5, "b"),
        (marker, marker, "a"),
        ("sun", 3.5, marker),
    ]
    data = load_dataset("table", write_file(format_csv(rows)))
    assert data.labels.to_list() == ["a", "b", "a", ""]
    assert data.examples.columns[0].values == ("rain", "sun")
    np.testing.assert_array_equal(data.examples.features[1], [1.5, 2.5, np.nan, 3.5])


@pytest.mark.parametrize("word", ["-", ".", "None", "null"])
def test_some_markers_are_missing_only_in_numeric_columns(write_file, word):
    data = load_dataset(
        "table", write_file(format_csv([("pet", "mass", "label"), ("cat", 1.5, "a"), (word, word, word)]))
    )
    assert set(data.examples.columns[0].values) == {"cat", word}
    assert np.isnan(data.examples.features[1][1])
    assert word in data.labels.classes


def test_na_is_a_category_among_codes_unless_declared_missing(write_file):
    path = write_file("region,label\nNA,y\nNA,y\nEU,y\nEU,n\nAS,n\nAS,n\n")
    # P(NA|y) = 3/6 and P(NA|n) = 1/6, with equal priors.
    assert nbgui.train("table", path).predict_proba({"region": "NA"})[0] == pytest.approx([1 / 4, 3 / 4])
    assert load_dataset("table", path, missing="NA").examples.columns[0].values == ("AS", "EU")


def test_missing_option_replaces_the_default_markers_and_is_saved(write_file, run_cli, tmp_path):
    rows = [("mass", "label"), *((mass, "NA" if mass < 25 else "far") for mass in np.arange(20.5, 30)), ("lost", "far")]
    path = write_file(format_csv(rows))
    assert "--missing lost" in run_cli("train", "table", path)[2]
    output = run_cli("train", "table", path, "--missing", "lost", "--json", "--out", tmp_path / "model")[1]
    assert json.loads(output)["classes"] == ["far", "NA"]
    (row,) = csv.DictReader(
        io.StringIO(run_cli("predict", tmp_path / "model", write_file("mass\nlost\n", "new.csv"))[1])
    )
    assert float(row["confidence"]) == pytest.approx(7 / 13, abs=1e-6)


def test_labels_with_a_trailing_period_are_matched_and_reported(write_file):
    model = nbgui.train("table", write_file(WEATHER_CSV))
    scores = model.evaluate(write_file(WEATHER_CSV.replace("yes", "yes.").replace(",no\n", ",no.\n"), "test.csv"))
    assert scores.correct == model.evaluate(write_file(WEATHER_CSV)).correct == 13
    assert "yes. = yes" in " ".join(scores.notes)


def test_saved_decimal_mark_applies_to_later_files(write_file, tmp_path):
    path = write_file("mass,label\n1.100,light\n1.200,light\n8.100,heavy\n8.300,heavy\n")
    nbgui.train("table", path, decimal=",").save(tmp_path / "model")
    model = nbgui.load(tmp_path / "model")
    assert model.evaluate(path).accuracy == 1
    assert model.predict({"mass": [8200.0, 1.125]}) == ["heavy", "light"]


@pytest.mark.parametrize("cell", ["3\u202f750,5", "3\u00a0750,5", "3 750,5", "３７５０．５", "€3.750,50"])
def test_localized_numbers_are_parsed(write_file, cell):
    data = load_dataset("table", write_file(f"mass;label\n{cell};a\n12;b\n"))
    assert data.examples.features[0].tolist() == [3750.5, 12]


@pytest.mark.parametrize("format_rows", [format_csv, make_xlsx_bytes])
def test_totals_row_is_skipped_and_reported(write_file, format_rows):
    rows = [("label", "mass"), ("a", 1.5), ("b", 2.5), ("Total", 4)]
    data = load_dataset("table", write_file(format_rows(rows)))
    assert (data.labels.classes, "Skipped the last row, which holds totals." in data.notes) == (("a", "b"), True)
    assert len(load_dataset("table", write_file(format_rows([*rows, ("Total", 7)])))) == 4


def test_table_files_are_concatenated_by_column_name(write_file, run_cli):
    header, *rows = (line.split(",") for line in WEATHER_CSV.split())
    first = write_file(format_csv([header, *rows[:9]]), "jan.csv")
    second = write_file(
        make_xlsx_bytes([[name.upper() for name in header[::-1]], *(row[::-1] for row in rows[9:])]), "feb.xlsx"
    )
    _, output, notes = run_cli("train", "table", first, second, "--json")
    assert output == run_cli("train", "table", write_file(WEATHER_CSV), "--json")[1]
    assert "Added 5 rows from feb.xlsx" in notes
    status, _, message = run_cli("train", "table", first, write_file(WEATHER_CSV.replace("windy", "gusty"), "mar.csv"))
    assert (status, "has gusty where the data before it has windy" in message) == (2, True)


def test_text_files_are_concatenated_in_any_column_order(write_file, run_cli):
    first = write_file("label,text\nham,see you\nspam,free cash\n", "jan.csv")
    second = write_file(
        '{"Text": "win now", "id": 7, "Label": "SPAM"}\n{"Text": "lunch", "Label": "ham"}\n', "feb.jsonl"
    )
    result = json.loads(run_cli("train", "text", first, second, "--json")[1])
    assert (result["classes"], result["support"]) == (["ham", "spam"], [2, 2])


def test_only_lower_upper_and_capitalised_spellings_merge():
    labels = Labels.from_values(["mrna", "MRNA", "Mrna", "mRNA", "mRNA.", "Not Sure", "not sure"])
    assert labels.to_list() == ["mrna"] * 3 + ["mRNA"] * 2 + ["Not Sure"] * 2


@pytest.mark.parametrize("values", [("bad", "bAd"), ("bAd", "bad")])
def test_upper_case_spelling_matches_the_value_without_mixed_case(values):
    assert values[ValueIndex(values).find_index("BAD")] == "bad"


def test_known_classes_stay_apart_in_test_labels():
    assert Labels.from_values(["up", "UP"], known_classes=["up", "UP"]).to_list() == ["up", "UP"]


def test_categories_of_a_series_are_declared():
    assert Labels.from_values(pd.Series(["NA", "up", "UP", None], dtype="category")).to_list() == ["NA", "up", "UP", ""]


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_labels_may_be_a_one_column_frame(make_frame):
    assert Labels.from_values(make_frame({"kind": [3, 5, 3]})).to_list() == [3, 5, 3]


def test_frame_of_several_label_columns_is_rejected_by_name():
    with pytest.raises(InputError, match="one column, got 2: kind, size"):
        Labels.from_values(pd.DataFrame({"kind": ["a"], "size": [1]}))


def test_prediction_column_beside_a_label_name_is_ambiguous(write_file):
    with pytest.raises(InputError, match="--label class or --label Prediction"):
        load_dataset("table", write_file(format_table("colour", "mass", "group", header=("class", "x", "Prediction"))))


@pytest.mark.parametrize(
    ("header", "expected"), [(("Prediction", "x", "z"), "Prediction"), (("a", "prediction", "z"), "z")]
)
def test_prediction_column_is_the_label_if_it_holds_classes(write_file, header, expected):
    assert (
        load_dataset("table", write_file(format_table("group", "mass", "colour", header=header))).label_name == expected
    )
