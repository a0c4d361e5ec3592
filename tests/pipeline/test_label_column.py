import subprocess
import sys

import pytest
from samples import format_csv, load_dataset

import nbgui
from nbgui.errors import InputError, OptionSuggestion
from nbgui.pipeline.label_column import select_label_column


def select_column(names, *candidate_sets, **options):
    """Select among all columns, with one predicate for each set of candidate indices."""
    predicates = [candidates.__contains__ for candidates in candidate_sets]
    return select_label_column(names, range(len(names)), predicates, "data.csv", **options)


def test_explicit_index_overrides_name():
    assert select_column(["a", "label"], explicit_index=0) == (0, ())


def test_name_overrides_predicate_and_position():
    assert select_column(["Class", "a", "b"], {1}, find_default_index=lambda: 2) == (0, ())


def test_highest_name_score_is_selected():
    assert select_column(["true label", "target", "class"]) == (1, ())


def test_max_name_score_makes_higher_scores_tie():
    with pytest.raises(InputError, match="--label target or --label class"):
        select_column(["true label", "target", "class"], max_name_score=2)


def test_name_tie_is_broken_by_callback():
    assert select_column(["class", "a", "category"], break_name_tie=lambda indices: indices[-1:]) == (2, ())


def test_rejected_name_falls_back_to_predicate():
    assert select_column(["y", "a"], {1}, can_match_name=lambda index: False) == (1, ())


def test_ineligible_column_is_not_selected():
    assert select_label_column(["label", "a"], [1], [lambda index: True], "") == (1, ())


def test_first_satisfied_predicate_decides():
    assert select_column(["a", "b", "c"], set(), {1}, {0, 2}) == (1, ())


def test_positional_default_reports_other_candidates():
    assert select_column(["a", "b", "c", "d"], {0, 2, 3}, find_default_index=lambda: 3) == (3, (0, 2))


def test_no_candidate_returns_none():
    assert select_column(["a", "b"], set()) == (None, ())


@pytest.mark.parametrize(
    ("names", "expected"),
    [(["a", "b", "c"], ["a", "c"]), (["", "", ""], ["1", "3"]), (["a", "b", "a"], ["a", "3"])],
    ids=["named", "unnamed", "duplicate names"],
)
def test_ambiguity_error_suggests_a_value_that_selects_each_candidate(names, expected):
    with pytest.raises(InputError, match=r"data\.csv: more than one column could be the label") as error:
        select_column(names, {0, 2})
    assert error.value.suggestions == (OptionSuggestion("label", expected),)


@pytest.mark.parametrize(
    ("header", "expected"),
    [(("class", "category", "y"), "category"), (("label", "class", "y"), "label"), (("a", "b", "comment"), "b")],
)
def test_table_label_is_selected_by_name_then_position(write_file, header, expected):
    # The third column holds coordinates if it is named y, and is mostly empty otherwise.
    rows = [("pq"[row % 2], "rst"[row % 3], row / 7 if "y" in header or not row else "") for row in range(30)]
    assert load_dataset("table", write_file(format_csv([header, *rows]))).label_name == expected


def test_text_name_tie_is_broken_by_the_models_classes(write_file):
    model = nbgui.train("text", ["cheap pills", "see you"], ["spam", "ham"])
    path = write_file("label,class,text\nx,spam,cheap pills\nz,ham,see you\n")
    assert model.evaluate(path).accuracy == 1


def test_digit_id_column_is_not_the_label(write_file):
    header = ["id", "digit", *(f"pixel{index}" for index in range(784))]
    rows = [[row, row % 2, *[255 * (row % 2)] * 784] for row in range(4)]
    assert load_dataset("digits", write_file(format_csv([header, *rows]))).label_name == "digit"


def test_module_does_not_import_pyarrow():
    code = "import sys, nbgui.pipeline.label_column; sys.exit('pyarrow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
