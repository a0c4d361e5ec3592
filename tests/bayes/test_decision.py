import numpy as np
import pytest
from scipy import special

from nbgui.bayes.decision import NO_PREDICTION, compute_posterior, fit_calibration_scale, predict_classes


def test_posterior_matches_softmax_for_large_magnitudes():
    joint = np.random.default_rng(0).normal(-1e5, 3, (20, 4))
    assert compute_posterior(joint) == pytest.approx(special.softmax(joint, axis=1))


def test_zero_likelihood_in_every_class_gives_no_prediction():
    probabilities = compute_posterior(np.array([[-np.inf, -np.inf], [-np.inf, -900]]))
    assert predict_classes(probabilities, None).tolist() == [NO_PREDICTION, 1]


def test_tenfold_cost_moves_threshold_to_ten_elevenths():
    p_spam = np.array([10 / 11 - 1e-6, 10 / 11 + 1e-6])
    assert predict_classes(np.column_stack([1 - p_spam, p_spam]), np.array([[0, 10], [1, 0]])).tolist() == [0, 1]


def test_calibration_recovers_inverse_of_score_scale():
    logits = np.random.default_rng(1).normal(0, 2, (20_000, 3))
    y_true = (logits + np.random.default_rng(2).gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_calibration_scale(7 * logits, y_true)[0] == pytest.approx(1 / 7, rel=0.05)
