from dataclasses import replace

import numpy as np
import pytest
from digit_samples import LETTER_STROKES, compute_posterior_log_odds, explain_strokes, make_strokes, write_photo

from nbgui.bayes.decision import compute_posterior
from nbgui.kinds.digits.edge_features import compute_edge_bits
from nbgui.kinds.digits.images import DigitImages
from nbgui.kinds.digits.strokes import render_strokes

LETTER_IMAGES = np.array([render_strokes(strokes) for strokes in LETTER_STROKES.values()])


def compute_unshrunk_posterior(classifier, images):
    return compute_posterior(classifier.naive_bayes.compute_joint_log_likelihood([compute_edge_bits(images), None]))


@pytest.mark.parametrize("letter", LETTER_STROKES)
def test_letter_photo_has_low_confidence(styles_model, tmp_path, letter):
    assert styles_model.explain(write_photo(tmp_path / "a.png", LETTER_STROKES[letter])).confidence < 0.9


@pytest.mark.parametrize("letter", LETTER_STROKES)
def test_letter_drawing_has_low_confidence(styles_model, letter):
    assert explain_strokes(styles_model.classifier, LETTER_STROKES[letter]).confidence < 0.9


@pytest.mark.parametrize("letter", LETTER_STROKES)
def test_outlier_log_odds_match_posterior(styles_model, letter):
    explanation = explain_strokes(styles_model.classifier, LETTER_STROKES[letter])
    assert explanation.log_odds == pytest.approx(compute_posterior_log_odds(explanation), abs=1e-3)


def test_unfitted_calibration_leaves_scores_unchanged(styles_model):
    calibration = replace(styles_model.classifier.outlier_calibration, is_fitted=False)
    classifier = replace(styles_model.classifier, outlier_calibration=calibration)
    expected = compute_unshrunk_posterior(classifier, LETTER_IMAGES)
    np.testing.assert_allclose(classifier.predict_proba(DigitImages(LETTER_IMAGES)), expected, atol=1e-6)


def test_shrinkage_preserves_top_class(styles_model):
    expected = compute_unshrunk_posterior(styles_model.classifier, LETTER_IMAGES).argmax(axis=1)
    assert (styles_model.predict_proba(LETTER_IMAGES).argmax(axis=1) == expected).all()


def test_dot_is_predicted_with_uncertainty_note(styles_model):
    explanation = styles_model.explain(render_strokes(make_strokes([9, 9])))
    assert explanation.prediction is not None
    assert "Not sure" in "".join(explanation.notes)


def test_most_random_strokes_are_predicted_with_uncertainty_note(styles_model):
    strokes = np.random.default_rng(0).uniform(3, 25, (30, 14, 2))
    explanations = [styles_model.explain(render_strokes([stroke])) for stroke in strokes]
    assert None not in [explanation.prediction for explanation in explanations]
    assert np.mean(["Not sure" in "".join(explanation.notes) for explanation in explanations]) > 0.8
