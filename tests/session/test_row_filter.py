import pytest

from nbgui.api import fit_unscored_run
from nbgui.pipeline.predictions import Predictions
from nbgui.progress import ignore_progress
from nbgui.session.row_filter import RowFilter


def fit_run(kind, data, labels=None, **options):
    return fit_unscored_run(kind, data, labels, ignore_progress, options)


@pytest.mark.parametrize(
    ("row_filter", "rows"),
    [
        (RowFilter(), [3, 0, 1, 2]),
        (RowFilter(sort_column="size"), [1, 0, 3, 2]),
        (RowFilter(sort_column="size", is_descending=True), [3, 0, 1, 2]),
        (RowFilter(sort_column="text"), [0, 2, 1, 3]),
        (RowFilter(search_text="CASH"), [0, 2]),
        (RowFilter(predicted_class=0), [1]),
        (RowFilter(predicted_class=-1), [3]),
        (RowFilter(confidence_range=(0.7, 1)), [2]),
        (RowFilter(search_text="cash", confidence_range=(0, 0.7)), [0]),
    ],
)
def test_rows_are_filtered_and_sorted(row_filter, rows):
    sheet = {"text": ["cash", "Lunch", "Cash cash", "zzz"], "size": [10, 9, None, 100], "label": ["y", "n", "", ""]}
    _, run = fit_run("text", sheet, model="bag")
    assert (
        row_filter.select_rows(
            Predictions.from_dataset(run.classifier, run.dataset, ignore_progress), ignore_progress
        ).tolist()
        == rows
    )
