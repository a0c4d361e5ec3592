import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from nbgui.bayes.weights import WeightOptimizer
from nbgui.progress import ignore_progress


def test_weights_match_non_negative_logistic_regression():
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(3, 20_000))
    labels = (rng.logistic(size=20_000) < np.array([1.5, 0.5, -1]) @ terms).astype(int)
    optimizer = WeightOptimizer(np.zeros(2), labels)
    optimizer.allocate_terms(3)
    optimizer.add_terms([np.stack([0 * term, term]) for term in terms], ignore_progress, "")
    # A sample weight of 1/6 is equivalent to an L2 penalty of 6.
    oracle = LogisticRegression(fit_intercept=False).fit(terms[:2].T, labels, sample_weight=1 / 6)
    assert optimizer.weights == pytest.approx([*oracle.coef_[0], 0], abs=0.01)
