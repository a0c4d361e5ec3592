import pytest
from samples import LI_HANG_PATH, PENGUINS_PATH, format_csv, load_dataset

import nbgui
from nbgui.errors import InputError

MARKER_CSV = "kind,y\nNone,-1\nb,-\nc,None\nd,\ne,x\n"


def test_missing_cell_count_is_reported():
    assert "19 cells missing" in " ".join(load_dataset("table", PENGUINS_PATH).read_summary)


def test_values_that_resemble_missing_markers_are_preserved(write_file):
    model = nbgui.train("table", write_file(MARKER_CSV))
    assert model.predict([["None"], ["b"], ["c"]]) == ["-1", "-", "None"]


def test_unlabeled_row_is_excluded_and_reported(write_file):
    path = write_file(MARKER_CSV)
    assert nbgui.train("table", path).classifier.train_row_count == 4
    assert "No label in 1 row" in " ".join(load_dataset("table", path).read_summary)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, {"deck": "categorical", "age": "numeric"}), ({"numeric": 3, "ignore": "age"}, {"deck": "numeric"})],
)
def test_roles_are_inferred_unless_specified(write_file, options, expected):
    rows = [(row + 1, f"Name {row}", row % 3 + 1, 20 + row * 7 % 41, "ab"[row % 2]) for row in range(40)]
    path = write_file(format_csv([("PassengerId", "who", "deck", "age", "y"), *rows]))
    columns = nbgui.train("table", path, **options).classifier.columns
    assert {column.name: column.role for column in columns} == expected


def test_prediction_columns_are_matched_by_name(write_file):
    model = nbgui.train("table", LI_HANG_PATH)
    assert model.predict_proba(write_file("note,x2,X1\nhello,S,2\n"))[0, 0] == pytest.approx(28 / 43)


def test_absent_column_raises_input_error(write_file):
    with pytest.raises(InputError, match="lacks the model's X1"):
        nbgui.train("table", LI_HANG_PATH).predict(write_file("X2,other\nS,1\n"))


@pytest.mark.parametrize("content", ["2,S\n", "Asked today\nX1,X2\n2,S\n", "2,S,1\n"])
def test_model_vocabulary_distinguishes_query_from_header(write_file, content):
    assert nbgui.train("table", LI_HANG_PATH).predict_proba(write_file(content))[:, 0] == pytest.approx([28 / 43])


def test_file_with_only_unseen_values_raises_input_error(write_file):
    with pytest.raises(InputError, match="no value that the model knows"):
        nbgui.train("table", LI_HANG_PATH).predict(write_file("X1,X2\nS,2\nM,1\n"))


def test_labels_in_a_dict_of_columns_keep_their_type():
    assert nbgui.train("table", {"won": [0, 1], "f": ["a", "b"]}, "won").predict({"f": ["b", "a"]}) == [1, 0]
