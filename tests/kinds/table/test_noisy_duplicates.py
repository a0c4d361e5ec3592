import numpy as np
import pytest

import nbgui


def generate_measurements(subject_count, copy_count, column_count, noise=0.02):
    """Return noisy copies of each subject's row, and a label that is random for each subject."""
    rng = np.random.default_rng(0)
    subjects = rng.permutation(np.repeat(np.arange(subject_count), copy_count))
    rows = rng.normal(rng.normal(size=(subject_count, column_count))[subjects], noise)
    return rows, rng.permutation(subject_count)[subjects] % 2


def count_duplicates(rows, labels):
    return nbgui.train("table", rows, labels, model="textbook").scores.split["duplicates"]


@pytest.mark.parametrize("shape", [(120, 5, 4), (150, 3, 3), (200, 2, 3), (100, 3, 20)])
def test_noisy_copies_with_random_labels_score_at_chance_with_low_confidence(shape):
    scores = nbgui.train("table", *generate_measurements(*shape)).scores
    assert scores.accuracy < 0.6
    assert scores.confidence.mean() < 0.65


def test_noisy_copies_with_some_conflicting_labels_have_low_confidence():
    rows, labels = generate_measurements(120, 5, 6)
    assert nbgui.train("table", rows, labels ^ (np.arange(600) % 10 == 0)).scores.confidence.mean() < 0.6


def test_signal_in_noisy_copies_is_learned():
    rows, _ = generate_measurements(120, 5, 6)
    assert nbgui.train("table", rows, rows[:, 0] > 0).scores.accuracy > 0.93


@pytest.mark.parametrize("column_count", [2, 6])
def test_copies_may_differ_freely_in_one_column(column_count):
    rows, labels = generate_measurements(150, 4, column_count, noise=0.001)
    rows = np.column_stack([rows, np.random.default_rng(1).random(600)])
    assert count_duplicates(rows, labels) == pytest.approx(450, abs=20)


def test_copies_are_found_across_the_leaves_of_a_large_table():
    assert count_duplicates(*generate_measurements(5000, 3, 8)) == pytest.approx(10_000, rel=0.01)


def test_small_tight_classes_are_not_copies():
    labels = np.repeat(np.arange(30), 6)
    rng = np.random.default_rng(0)
    scores = nbgui.train("table", rng.normal(rng.normal(size=(30, 6))[labels], 0.02), labels).scores
    assert scores.split["duplicates"] == 0
    assert scores.accuracy > 0.95


def test_close_rows_with_unrelated_categories_are_not_copies():
    rows, labels = generate_measurements(100, 5, 2, noise=0.001)
    categories = np.random.default_rng(1).choice(list("abcde"), (6, 500))
    table = {f"x{index}": column for index, column in enumerate([*rows.T, *categories])}
    assert count_duplicates(table, labels) == 0


@pytest.mark.parametrize("row_count", [40, 3000])
@pytest.mark.parametrize(
    "transform",
    [lambda rows: rows, lambda rows: np.exp(2 * rows), lambda rows: rows[:, :1] + rows / 1000],
    ids=["normal", "skewed", "collinear"],
)
def test_independent_rows_have_no_copies(transform, row_count):
    rows = transform(np.random.default_rng(0).normal(size=(row_count, 3)))
    assert count_duplicates(rows, np.arange(row_count) % 2) == 0
