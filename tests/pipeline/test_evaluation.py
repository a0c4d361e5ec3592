import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

import nbgui
from nbgui.bayes.curves import ThresholdCurve
from nbgui.pipeline.evaluation import Evaluation


def test_accuracy_is_formatted_to_the_precision_of_its_wilson_interval():
    def make_evaluation(correct_count, rows):
        return Evaluation((0, 1), (np.arange(rows) >= correct_count).astype(int), np.tile([0.9, 0.1], (rows, 1)))

    assert make_evaluation(5, 6).accuracy_interval == pytest.approx(
        binomtest(5, 6).proportion_ci(method="wilson"), abs=1e-6
    )
    assert [
        make_evaluation(*counts).formatted_accuracy[0].split()[0] for counts in ((5, 6), (8433, 10_000), (399, 400))
    ] == ["83", "84.3", "99.8"]


@pytest.mark.parametrize("classes", [2, 4])
def test_auc_log_loss_and_curves_agree_with_scikit_learn(classes):
    rng = np.random.default_rng(0)
    proba = rng.dirichlet(np.ones(classes), 40)[rng.integers(40, size=300)]  # with ties
    y_true = (np.log(proba) + rng.gumbel(size=proba.shape)).argmax(axis=1)
    scores = Evaluation(tuple(range(classes)), y_true, proba)
    assert scores.log_loss == pytest.approx(metrics.log_loss(y_true, proba))
    assert scores.auc == pytest.approx(
        metrics.roc_auc_score(y_true, proba[:, 1] if classes == 2 else proba, multi_class="ovr")
    )
    curve = ThresholdCurve.from_scores(proba[:, 1], y_true == 1)
    rates = metrics.roc_curve(y_true == 1, proba[:, 1], drop_intermediate=False)[:2]
    np.testing.assert_allclose([curve.false_positive_rate, curve.recall], rates)
    np.testing.assert_allclose(
        [curve.precision[::-1], curve.recall[::-1]], metrics.precision_recall_curve(y_true == 1, proba[:, 1])[:2]
    )


def test_computed_costs_reproduce_each_curve_point():
    rng = np.random.default_rng(0)
    probabilities, y_true = rng.random(60), rng.integers(2, size=60)
    curve = ThresholdCurve.from_scores(probabilities, y_true == 1)
    for index in range(len(curve.thresholds)):
        false_positive_cost, false_negative_cost = curve.compute_costs(index)
        confusion = Evaluation(
            (0, 1),
            y_true,
            np.column_stack([1 - probabilities, probabilities]),
            np.array([[0, false_positive_cost], [false_negative_cost, 0]]),
        ).confusion
        assert confusion[:, 1].tolist() == [curve.false_positives[index], curve.true_positives[index]]


@pytest.mark.parametrize(("rare_count", "folds", "has_note"), [(3, None, True), (3, 5, False), (100, None, False)])
def test_class_with_few_held_out_rows_gets_a_note_that_suggests_folds(rare_count, folds, has_note):
    labels = np.repeat(["fraud", "ok"], [rare_count, 5500])
    rows = np.random.default_rng(0).normal(size=(len(labels), 3))
    notes = nbgui.train("table", rows, labels, model="textbook", folds=folds).scores.notes
    assert any("scores of fraud." in note and "--folds" in note for note in notes) == has_note
