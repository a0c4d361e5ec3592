"""The Python API: data frames, labels, and the options of a trained model."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import LI_HANG_PATH, POSTS_PATH, fit_model, format_csv, load_dataset, load_mnist

import nbgui

ROWS = range(60)
COLUMNS = {
    "zone": [None if row % 11 == 0 else ("north", "south", "west")[row % 3] for row in ROWS],
    "day": [None if row % 13 == 0 else date(2024, 1, 1) + timedelta(5 * row) for row in ROWS],
    "seen": [None if row % 17 == 0 else datetime(2024, 1, 1, 9, 30) + timedelta(hours=37 * row) for row in ROWS],
    "member": [None if row % 7 == 0 else row % 4 > 0 for row in ROWS],
    "visits": [None if row % 9 == 0 else 30 + row * 7 % 41 for row in ROWS],
    "mass": [None if row % 8 == 0 else 1.125 + row / 8 for row in ROWS],
    "left": [None if row == 5 else row > 28 for row in ROWS],
}
PANDAS_DTYPES = {"zone": "category", "day": "datetime64[ns]", "member": "boolean", "visits": "Int64", "left": "boolean"}
FRAMES = {
    "pandas": pd.DataFrame(COLUMNS, index=ROWS[::-1]),
    "typed pandas": pd.DataFrame(COLUMNS).astype(PANDAS_DTYPES),
    "pandas on Arrow": pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.DataFrame(COLUMNS),
    "typed polars": pl.DataFrame(COLUMNS).cast({"zone": pl.Categorical, "mass": pl.Float32, "visits": pl.UInt8}),
}


@pytest.fixture
def csv_path(write_file):
    rows = (["" if cell is None else cell for cell in row] for row in zip(*COLUMNS.values(), strict=True))
    return write_file(format_csv([COLUMNS, *rows]))


@pytest.mark.parametrize("name", FRAMES)
@pytest.mark.parametrize("model", ["auto", "textbook"])
def test_data_frame_trains_the_same_model_as_its_csv(csv_path, name, model):
    frame, from_file = FRAMES[name], fit_model("table", csv_path, "left", model=model)
    trained, expected = fit_model("table", frame, "left", model=model), from_file.predict_proba(csv_path)
    roles = load_dataset("table", frame, label="left").column_roles
    assert list(roles.values()) == ["categorical", "date", "date", "categorical", "numeric", "numeric", "label"]
    assert (trained.classes, trained.classifier.train_row_count) == ((False, True), 59)
    for proba in (trained.predict_proba(frame), trained.predict_proba(csv_path), from_file.predict_proba(frame)):
        np.testing.assert_allclose(proba, expected, atol=1e-9)
    assert trained.evaluate(frame).correct == from_file.evaluate(frame).correct == from_file.evaluate(csv_path).correct


@pytest.mark.parametrize("name", FRAMES)
def test_label_series_is_excluded_from_the_features(name):
    frame = FRAMES[name]
    model = nbgui.train("table", frame, frame["left"], model="textbook")
    row = frame[1:2] if "polars" in name else frame.iloc[1]
    assert set(model.explain(row).contributions) == set(COLUMNS) - {"left"}
    assert model.predict(row) == [False]


@pytest.mark.parametrize("library", [pd, pl])
def test_frame_without_a_model_column_is_refused(library):
    model = nbgui.train("table", library.DataFrame(COLUMNS), "left")
    with pytest.raises(ValueError, match="lacks the model's mass"):
        model.predict(library.DataFrame({name: cells for name, cells in COLUMNS.items() if name != "mass"}))


def test_numeric_pandas_categorical_stays_categorical():
    frame = pd.DataFrame({"zip": pd.Categorical(COLUMNS["visits"]), "label": COLUMNS["left"]})
    assert load_dataset("table", frame).column_roles["zip"] == "categorical"


@pytest.mark.parametrize("library", [pd, pl])
def test_text_is_accepted_as_a_frame_or_a_series(library):
    frame = library.DataFrame({"body": ["red apple", None, "blue sky", "red sky"], "kind": [0, 1, 1, None]})
    for model in (nbgui.train("text", frame, "kind"), nbgui.train("text", frame["body"], frame["kind"])):
        assert model.predict(frame) == model.predict(frame["body"]) == [0, None, 1, 1]


@pytest.mark.parametrize("library", [pd, pl])
def test_pixel_columns_of_a_frame_are_matched_by_name(library):
    images, labels = load_mnist(60)
    frame = library.DataFrame({"label": labels} | {f"pixel{index}": images[:, index] for index in reversed(range(784))})
    model = nbgui.train("digits", frame, model="textbook")
    assert (
        model.predict_proba(frame) == nbgui.train("digits", images, labels, model="textbook").predict_proba(images)
    ).all()


def test_list_of_paths_is_concatenated(write_file):
    model = nbgui.train("text", [POSTS_PATH, write_file("text,label\nbuy now,advert\n")])
    assert (model.classes, model.classifier.train_row_count) == (("abusive", "advert", "normal"), 7)


FRUIT = {"color": ["red", "red", "green", "green", "yellow", "yellow"], "fruit": ["apple", "cherry"] * 3}
IS_RED = [True, True, False, False, False, False]
LABEL_CONTAINERS = {
    "pandas series": lambda name, values: pd.Series(values, name=name),
    "pandas frame": lambda name, values: pd.DataFrame({name: values}),
    "polars series": pl.Series,
    "polars frame": lambda name, values: pl.DataFrame({name: values}),
    "polars lazy frame": lambda name, values: pl.LazyFrame({name: values}),
}


@pytest.mark.parametrize("container", LABEL_CONTAINERS)
@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, dict, None])
def test_given_labels_replace_the_column_of_the_same_name(container, convert, write_file):
    data = convert(FRUIT) if convert else write_file(pd.DataFrame(FRUIT).to_csv(index=False))
    model = nbgui.train("table", data, LABEL_CONTAINERS[container]("fruit", IS_RED))
    assert model.predict(data) == IS_RED
    assert list(model.explain({"color": "red"}).contributions) == ["color"]


def test_labels_may_derive_from_a_column_with_more_values_than_the_class_limit():
    frame = pd.DataFrame({"price": np.arange(3000) + 0.5, "size": ["small"] * 1000 + ["large"] * 2000})
    model = nbgui.train("table", frame, frame.price > 1000, model="textbook")
    assert model.scores.accuracy == 1
    assert list(model.explain(frame.iloc[0]).contributions) == ["size"]


def test_given_labels_win_for_text():
    frame = pd.DataFrame({"body": ["red apple", "blue sky", "red rose"], "topic": ["food", "weather", "garden"]})
    assert nbgui.train("text", frame, frame.topic == "weather").predict(frame) == [False, True, False]


def test_given_labels_win_for_digits():
    images, labels = load_mnist(60)
    frame = pd.DataFrame({"digit": labels} | {f"pixel{index}": images[:, index] for index in range(784)})
    model = nbgui.train("digits", frame, frame.digit > 4, model="textbook")
    expected = nbgui.train("digits", images, np.array(labels) > 4, model="textbook").predict_proba(images)
    np.testing.assert_array_equal(model.predict_proba(images), expected)


def test_given_labels_win_in_test_data_and_evaluation():
    frame, labels = pd.DataFrame(FRUIT), pd.Series(IS_RED, name="fruit")
    model = nbgui.train("table", frame, labels, test=(frame, ~labels))
    assert (model.scores.correct, model.evaluate(frame, labels).correct) == (0, 6)


def test_labels_named_like_a_feature_do_not_hide_it_in_evaluation():
    frame = pd.DataFrame(FRUIT)
    assert nbgui.train("table", frame, IS_RED).evaluate(frame, frame.color == "red").correct == 6


def test_explicit_role_keeps_the_column_of_the_labels_name_as_a_feature():
    frame = pd.DataFrame(FRUIT)
    assert nbgui.train("table", frame, frame.color == "red", categorical="color").predict(frame) == IS_RED


def test_label_option_excludes_its_column_when_labels_are_given():
    assert list(nbgui.train("table", FRUIT, IS_RED, label="fruit").explain({"color": "red"}).contributions) == ["color"]


def test_evaluation_defaults_to_the_label_column_if_it_held_the_training_labels():
    frame = pd.DataFrame(FRUIT)
    assert nbgui.train("table", frame, frame.fruit).evaluate(frame).test_rows == 6


def test_evaluation_requires_labels_if_the_training_labels_were_derived():
    frame = pd.DataFrame(FRUIT)
    with pytest.raises(ValueError, match="no labels"):
        nbgui.train("table", frame, frame.fruit == "apple").evaluate(frame)


@pytest.fixture
def coin_model():
    """A model with P(heads) = 3/4, which predicts tails if missing it costs more than 3."""
    return nbgui.train("table", {"x": ["a"] * 4}, ["heads"] * 3 + ["tails"], smoothing=0)


@pytest.mark.parametrize(("cost", "expected"), [(2.9, "heads"), (3.1, "tails")])
def test_predict_applies_costs(coin_model, cost, expected):
    assert coin_model.predict({"x": "a"}, costs={("tails", "heads"): cost}) == [expected]


def test_evaluate_applies_costs(coin_model):
    assert coin_model.evaluate({"x": ["a"]}, ["tails"], costs={("tails", "heads"): 4}).correct == 1


def test_costs_of_one_call_do_not_change_the_model(coin_model):
    coin_model.predict({"x": "a"}, costs={("tails", "heads"): 4})
    assert coin_model.predict({"x": "a"}) == ["heads"]


def test_costs_of_a_call_override_only_the_same_pair():
    labels = ["heads"] * 3 + ["tails"]
    model = nbgui.train("table", {"x": ["a"] * 4}, labels, smoothing=0, costs={("tails", "heads"): 9})
    assert model.predict({"x": "a"}, costs={("heads", "tails"): 2}) == ["tails"]
    assert model.predict({"x": "a"}, costs={("tails", "heads"): 2}) == ["heads"]


def test_predict_proba_refuses_costs(coin_model):
    with pytest.raises(ValueError, match="costs do not change probabilities"):
        coin_model.predict_proba({"x": "a"}, costs={("tails", "heads"): 4})


@pytest.mark.parametrize("method", ["predict", "predict_proba", "evaluate"])
@pytest.mark.parametrize(("name", "value"), [("smoothing", 2), ("model", "auto"), ("ignore", "x"), ("group", "x")])
def test_trained_model_refuses_a_training_option(coin_model, method, name, value):
    with pytest.raises(ValueError, match=f"{name} can be set only in training"):
        getattr(coin_model, method)({"x": ["a"]}, **{name: value})


@pytest.mark.parametrize("command", ["predict", "evaluate"])
@pytest.mark.parametrize("name", ["smoothing", "folds", "ignore"])
def test_command_refuses_a_training_option(run_cli, tmp_path, command, name):
    nbgui.train("table", LI_HANG_PATH).save(tmp_path / "model")
    status, stdout, stderr = run_cli(command, tmp_path / "model", LI_HANG_PATH, f"--{name}", "2")
    assert (status, stdout) == (2, "")
    assert f"{name} can be set only in training" in stderr
