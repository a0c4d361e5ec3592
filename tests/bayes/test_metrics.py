import numpy as np
import pytest
from sklearn import metrics

from nbgui.pipeline.evaluation import Evaluation


@pytest.fixture
def evaluation():
    """Two correct predictions, one misclassification, and one row without a prediction."""
    probabilities = np.array([[0.95, 0.05], [0.95, 0.05], [0.35, 0.65], [0, 0]])
    return Evaluation(("a", "b"), np.array([0, 1, 1, 1]), probabilities)


def test_metrics_match_scikit_learn():
    rng = np.random.default_rng(0)
    probabilities, y_true = rng.dirichlet(np.ones(4), 300), rng.integers(4, size=300)
    scores, y_pred = Evaluation((0, 1, 2, 3), y_true, probabilities), probabilities.argmax(axis=1)
    actual = [scores.precision, scores.recall, scores.f1, scores.support]
    np.testing.assert_allclose(actual, metrics.precision_recall_fscore_support(y_true, y_pred, average=None))
    assert (scores.confusion == metrics.confusion_matrix(y_true, y_pred)).all()
    assert scores.macro_f1 == pytest.approx(metrics.f1_score(y_true, y_pred, average="macro"))


def test_row_without_prediction_counts_as_incorrect(evaluation):
    assert (evaluation.correct, evaluation.unanswered, evaluation.accuracy, evaluation.baseline) == (2, 1, 0.5, 0.75)


def test_calibration_error_weights_bins_by_row_count(evaluation):
    assert evaluation.calibration_error == pytest.approx((2 * 0.45 + 0.35) / 3)
