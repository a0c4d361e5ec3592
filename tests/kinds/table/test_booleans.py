import pytest
from samples import format_csv, load_dataset

import nbgui


def make_csv(true_cells, false_cells):
    return format_csv(
        [("paid", "y"), *([(cell, "keep") for cell in true_cells] + [(cell, "drop") for cell in false_cells]) * 5]
    )


@pytest.mark.parametrize("trained", [("TRUE", "FALSE"), ("1", "0"), ("yes", "no")])
@pytest.mark.parametrize("queried", [["True", "False"], ["1.0", "0.0"], ["Y", "N"], [True, False]])
def test_boolean_column_accepts_other_spellings(write_file, tmp_path, trained, queried):
    nbgui.train("table", write_file(make_csv(trained[:1], trained[1:]))).save(tmp_path / "model")
    assert nbgui.load(tmp_path / "model").predict({"paid": queried}) == ["keep", "drop"]


def test_numeric_column_of_bits_accepts_booleans(write_file):
    model = nbgui.train("table", write_file(make_csv("1", "0")), numeric="paid")
    assert model.predict({"paid": ["TRUE", "FALSE"]}) == ["keep", "drop"]


def test_bits_merge_with_booleans_in_training(write_file):
    dataset = load_dataset("table", write_file(make_csv(["TRUE", "1"], ["FALSE", "0"])))
    assert dataset.examples.columns[0].values == ("FALSE", "TRUE")


def test_other_categories_are_not_booleans(write_file):
    model = nbgui.train("table", write_file(make_csv("M", "F")))
    assert "never seen" in model.explain({"paid": "0"}).notes[-1]


def test_test_labels_of_ones_and_zeros_match_true_and_false():
    sizes = [1.5, 1.7, 8.5, 8.8]
    model = nbgui.train("table", {"size": sizes, "label": ["FALSE", "FALSE", "TRUE", "TRUE"]})
    assert model.evaluate({"size": sizes, "label": [0, 0, 1, 1]}).accuracy == 1
