import csv
import json

import numpy as np
import pytest
from samples import format_csv, load_mnist

import nbgui
from nbgui.bayes.metrics import compute_wilson_interval
from nbgui.bayes.splits import draw_stratified_sample


def generate_noisy_table(rng, rows):
    labels = rng.integers(2, size=rows)
    return rng.normal(labels[:, None] * 0.8, size=(rows, 3)), labels


@pytest.mark.parametrize(
    ("rows", "requested_folds", "folds", "test_rows"),
    [(19, None, 19, 19), (20, None, 5, 20), (5000, None, 5, 5000), (5005, None, None, 1001), (5005, 3, 3, 5005)],
)
def test_row_count_selects_the_validation_scheme(rows, requested_folds, folds, test_rows):
    scores = nbgui.train(
        "table", *generate_noisy_table(np.random.default_rng(0), rows), model="textbook", folds=requested_folds
    ).scores
    assert (scores.folds, scores.test_rows, scores.held_out) == (folds, test_rows, True)


def test_leave_one_out_agrees_with_training_without_each_row():
    rows, labels = generate_noisy_table(np.random.default_rng(0), 12)
    expected = [
        nbgui.train("table", np.delete(rows, index, 0), np.delete(labels, index)).predict_proba(rows[index])[0]
        for index in range(12)
    ]
    np.testing.assert_allclose(nbgui.train("table", rows, labels).scores.probabilities, expected)


@pytest.mark.parametrize("kind", ["digits", "text", "table"])
def test_duplicated_rows_with_random_labels_score_at_chance(kind):
    rng = np.random.default_rng(0)
    if kind == "digits":
        examples = np.tile(load_mnist(300)[0], (2, 1))
    elif kind == "table":
        examples = np.tile(rng.choice([f"v{value}" for value in range(40)], (300, 8)), (2, 1))
    else:
        texts = [" ".join(f"w{word}" for word in rng.integers(900, size=8)) for _ in range(300)]
        examples = [*texts, *("  ".join(reversed(text.upper().split())) + "." for text in texts)]
    scores = nbgui.train(kind, examples, np.tile(rng.integers(2, size=300), 2)).scores
    assert scores.accuracy < 0.58
    assert scores.accuracy_interval == pytest.approx(compute_wilson_interval(scores.accuracy, 300))


def test_rows_that_repeat_by_chance_are_not_duplicates():
    rng = np.random.default_rng(0)
    rows = rng.choice(["a", "b"], (400, 2))
    labels = (rows[:, 0] == rows[:, 1]).tolist()
    scores = nbgui.train("table", rows, labels, test=(rows[:50], labels[:50])).scores
    assert scores.seen_in_training == 0
    assert nbgui.train("table", rows, labels).scores.distinct_row_count == 400


def test_train_test_overlap_is_scored_and_reported():
    images, labels = load_mnist(130)
    scores = nbgui.train("digits", images[:100], labels[:100], test=(images[90:], labels[90:]), model="textbook").scores
    assert (scores.test_rows, scores.seen_in_training) == (40, 10)
    assert "10 test rows also stood in the training data." in scores.notes


def test_accuracy_interval_has_95_percent_coverage():
    rng = np.random.default_rng(0)
    population, y_true = generate_noisy_table(rng, 20_000)
    is_covered = []
    for _ in range(200):
        model = nbgui.train("table", *generate_noisy_table(rng, 120), model="textbook")
        naive_bayes = model.classifier.naive_bayes
        accuracy = (naive_bayes.compute_joint_log_likelihood(list(population.T)).argmax(axis=1) == y_true).mean()
        is_covered.append(model.scores.accuracy_interval[0] <= accuracy <= model.scores.accuracy_interval[1])
    assert 0.91 <= np.mean(is_covered) <= 0.99


def test_stratified_samples_are_proportional_and_nested():
    labels = np.repeat([0, 1, 2], [600, 300, 100])
    small, large = draw_stratified_sample(labels, 3), draw_stratified_sample(labels, 50)
    assert (labels[small].tolist(), np.bincount(labels[large]).tolist()) == ([0, 1, 2], [30, 15, 5])
    assert set(small) < set(large)


def test_misclassification_file_covers_all_rows_by_decreasing_confidence(run_cli, write_file, tmp_path):
    rows, labels = generate_noisy_table(np.random.default_rng(0), 5100)
    data = write_file(
        format_csv([("a", "b", "c", "y"), *([*row, label] for row, label in zip(rows.round(4), labels, strict=True))])
    )
    result = json.loads(
        run_cli("train", "table", data, "--model", "textbook", "--json", "--mistakes", tmp_path / "m.csv")[1]
    )
    misclassified = list(csv.DictReader((tmp_path / "m.csv").read_text("utf-8-sig").splitlines()))
    assert (result["test_rows"], len(misclassified)) == (5100, 5100 - result["correct"])
    assert list(misclassified[0]) == ["a", "b", "c", "y", "prediction", "confidence"]
    assert all(row["y"] != row["prediction"] for row in misclassified)
    assert [row["confidence"] for row in misclassified] == sorted(
        (row["confidence"] for row in misclassified), reverse=True
    )
