import csv

import numpy as np
import pytest
from samples import format_csv

from nbgui.api import fit_unscored_run
from nbgui.progress import ignore_progress
from nbgui.session.review import ReviewQueue, ensure_cross_validated, find_suspect_label_rows, rank_unlabeled_rows


def fit_run(kind, data, labels=None, **options):
    return fit_unscored_run(kind, data, labels, ignore_progress, options)


def test_rows_are_ranked_by_margin_with_unpredicted_rows_last():
    texts = ["cash", "lunch", "cash cash", "unheard", "cash lunch", "cash cash lunch"]
    _, run = fit_run("text", texts, ["spam", "ham", *[None] * 4], model="bag")
    assert rank_unlabeled_rows(run, ignore_progress).tolist() == [4, 5, 2, 3]


def test_lowest_margin_rows_are_shuffled():
    positions = np.linspace(5, 10, 200)  # The two classes are equally likely at 5.
    _, run = fit_run("table", {"x": [0.5, 1.5, 8.5, 9.5, *positions]}, ["a", "a", "b", "b", *[None] * 200], smoothing=1)
    first = (rank_unlabeled_rows(run, ignore_progress)[:10] - 4).tolist()
    assert sorted(first) == list(range(10)) != first


def test_fully_labeled_dataset_has_no_ranked_rows():
    assert not len(rank_unlabeled_rows(fit_run("text", ["a", "b"], [0, 1])[1], ignore_progress))


@pytest.fixture(scope="module")
def mislabeled_data():
    """More rows than are cross-validated by default. The mislabeled rows are listed by decreasing distance from 0."""
    rng = np.random.default_rng(0)
    labels = np.arange(5200) % 2
    x = (2 * labels - 1) * rng.uniform(2, 3, len(labels))
    mislabeled_rows = [4001, 7, 5199, 2500]
    x[mislabeled_rows] *= -np.array([9, 7, 5, 3]) / 3 / np.abs(x[mislabeled_rows])
    return x, labels, mislabeled_rows


def test_suspect_labels_cover_all_rows_and_ignore_costs(mislabeled_data):
    x, labels, mislabeled_rows = mislabeled_data
    pipeline, run = fit_run("table", {"x": x}, labels, model="textbook", costs={(0, 1): 1e9})
    scored_run = ensure_cross_validated(pipeline.kind, pipeline.score_run(run), ignore_progress)
    assert find_suspect_label_rows(scored_run).tolist() == mislabeled_rows
    assert ensure_cross_validated(pipeline.kind, scored_run, ignore_progress) is scored_run


def test_cli_lists_the_same_suspect_rows(mislabeled_data, write_file, run_cli, tmp_path):
    x, labels, mislabeled_rows = mislabeled_data
    path = write_file(format_csv([("id", "x", "label"), *zip(range(len(x)), x, labels, strict=True)]))
    run_cli("train", "table", path, "--model", "textbook", "--mistakes", tmp_path / "wrong.csv")
    rows = csv.DictReader((tmp_path / "wrong.csv").read_text("utf-8-sig").splitlines())
    assert [int(row["id"]) for row in rows] == mislabeled_rows


def test_reordering_keeps_the_current_row_and_undo_reverses_steps():
    queue = ReviewQueue()
    queue.reorder_rows(np.array([5, 6, 7]))
    queue.record_step("")
    queue.reorder_rows(np.array([9, 5, 7, 6]))
    assert queue.current_row == 6
    queue.record_step(None)
    assert (queue.current_row, queue.change_count) == (9, 1)
    assert [queue.undo_step(), queue.undo_step()] == [(6, None), (5, "")]
    queue.record_step(None)
    assert queue.pending_rows.tolist() == [6, 9, 7]
