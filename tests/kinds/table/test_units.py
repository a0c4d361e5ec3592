import pytest
from samples import format_csv, load_dataset

import nbgui
from nbgui.errors import InputError

VALUES = [10.5 + 1.25 * row for row in range(30)]


def make_csv(cells):
    return format_csv([("x", "y"), *((cell, "ab"[2 * row >= len(cells)]) for row, cell in enumerate(cells))])


@pytest.mark.parametrize(
    "template", ["{} mm", "{}kg", "{} °C", "{} km/h", "{} m²", "{}元", "₹{}", "R$ {}", "USD {}", "{} €", "{}%"]
)
def test_common_unit_is_stripped(write_file, template):
    dataset = load_dataset("table", write_file(make_csv([template.format(value) for value in VALUES])))
    assert dataset.examples.features[0].tolist() == VALUES
    assert f"“{template.format('').strip()}”" in " ".join(dataset.read_summary)


def test_unit_may_be_plural_capitalized_or_absent(write_file):
    cells = ["1 year", "2.5 Years", "3", *(f"{value} years" for value in VALUES)]
    assert load_dataset("table", write_file(make_csv(cells))).examples.features[0].tolist() == [1, 2.5, 3, *VALUES]


@pytest.mark.parametrize(
    "cells",
    [
        ["36 months", "60 months"],
        ["1st", "2nd", *(f"{rank}th" for rank in range(4, 21))],
        ["10+ years", *(f"{count} years" for count in range(2, 10))],
    ],
)
def test_categories_that_start_with_numbers_stay_categorical(write_file, cells):
    assert load_dataset("table", write_file(make_csv(cells * 20))).column_roles["x"] == "categorical"


def test_mixed_units_are_named_as_the_ignore_reason(write_file):
    cells = [f"{value} {'cm' if row % 3 else 'in'}" for row, value in enumerate(VALUES)]
    dataset = load_dataset(
        "table", write_file(format_csv([("x", "site", "y"), *zip(cells, "pq" * 15, "ab" * 15, strict=True)]))
    )
    assert "x is ignored (numbers in different units: cm, in)." in dataset.notes


def test_rare_other_unit_is_refused(write_file):
    with pytest.raises(InputError, match=r"row 31: “€5” in column x is not a number in \$"):
        load_dataset("table", write_file(make_csv([*(f"${value}" for value in VALUES), "€5"])))


@pytest.fixture
def millimeter_model(write_file, tmp_path):
    nbgui.train("table", write_file(make_csv([f"{value} mm" for value in VALUES]))).save(tmp_path / "model")
    return nbgui.load(tmp_path / "model")


def test_saved_model_accepts_its_unit_or_none(millimeter_model):
    assert millimeter_model.predict({"x": ["12 mm", "45mm", "45"]}) == ["a", "b", "b"]


def test_saved_model_refuses_another_unit(millimeter_model):
    with pytest.raises(InputError, match=r"“4\.5 cm” in column x is not a number in mm"):
        millimeter_model.predict({"x": ["4.5 cm", "1.2 cm"]})


def test_model_without_a_unit_refuses_percentages(write_file):
    with pytest.raises(InputError, match="“45%” in column x"):
        nbgui.train("table", write_file(make_csv(VALUES))).predict({"x": ["45%", "12%"]})
