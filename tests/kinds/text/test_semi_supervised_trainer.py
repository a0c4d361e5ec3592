"""The `auto` model on a few labeled rows among many unlabeled ones."""

import numpy as np
import pytest
from samples import generate_texts

import nbgui
from nbgui.api import fit_unscored_run
from nbgui.progress import ignore_progress

pytestmark = pytest.mark.usefixtures("two_fold_validation")

TEXTS, LABELS = generate_texts(600)


def hide_labels(labels, labeled_count):
    return [*labels[:labeled_count], *[None] * (len(labels) - labeled_count)]


def test_words_of_unlabeled_rows_take_the_class_of_their_neighbors():
    texts = ["cat", "dog"] * 5 + ["cat purr", "dog bark"] * 60
    labels = hide_labels(["x", "y"] * 65, 10)
    assert nbgui.train("text", texts, labels).predict(["purr", "bark"]) == ["x", "y"]
    assert nbgui.train("text", texts, labels, model="bag").predict(["purr"]) == [None]


def test_fit_does_not_depend_on_held_out_labels():
    probabilities = []
    for held_out_labels in (LABELS[40:60], LABELS[60:80]):
        labels = hide_labels([*LABELS[:40], *held_out_labels, *LABELS[60:]], 60)
        pipeline, run = fit_unscored_run("text", TEXTS, labels, ignore_progress, {})
        classifier = pipeline.fit(np.arange(40))
        assert classifier.unlabeled_row_count == 540
        probabilities.append(classifier.predict_proba(run.dataset.examples))
    np.testing.assert_array_equal(*probabilities)


def test_contributions_of_a_saved_model_sum_to_the_log_odds(tmp_path):
    model = nbgui.train("text", TEXTS, hide_labels(LABELS, 30))
    model.save(tmp_path / "model")
    second, best = np.sort(model.predict_proba(TEXTS[-1:])[0])[-2:]
    assert nbgui.load(tmp_path / "model").explain(TEXTS[-1]).log_odds == pytest.approx(np.log(best / second))


def test_random_labels_give_probabilities_near_the_prior():
    model = nbgui.train("text", TEXTS, hide_labels(["rare", *["common"] * 9] * 60, 100))
    assert model.predict_proba(TEXTS[100:])[:, 0].mean() == pytest.approx(0.9, abs=0.07)


@pytest.mark.parametrize("labels", [[0, 1], [0, 1, 2], [0, 0, 1], [0] * 25 + [1]])
def test_classes_with_a_single_label_give_valid_probabilities(labels):
    model = nbgui.train("text", TEXTS, labels + [None] * (len(TEXTS) - len(labels)))
    assert model.predict_proba(TEXTS).sum(axis=1) == pytest.approx(1)
