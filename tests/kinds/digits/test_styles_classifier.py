import pytest
from digit_samples import FIVE_STROKES, FOUR_STROKES, TEST_IMAGES, compute_posterior_log_odds, explain_strokes
from samples import ONE_STROKES, SEVEN_STROKES, ZERO_STROKES

from nbgui.kinds.digits.strokes import render_strokes


@pytest.mark.parametrize(
    ("strokes", "digit"),
    [(ZERO_STROKES, 0), (ONE_STROKES, 1), (FOUR_STROKES, 4), (FIVE_STROKES, 5), (SEVEN_STROKES, 7)],
)
def test_prediction_is_invariant_to_stroke_direction(styles_model, strokes, digit):
    forward = explain_strokes(styles_model.classifier, strokes)
    backward = explain_strokes(styles_model.classifier, [stroke[::-1] for stroke in strokes])
    assert (forward.prediction, backward.prediction, forward.notes) == (digit, digit, ())
    assert backward.log_odds == pytest.approx(forward.log_odds, rel=0.1)


def test_pen_contributions_lie_on_stroke(styles_model):
    pen_terms = explain_strokes(styles_model.classifier, SEVEN_STROKES).term_values[784:]
    assert pen_terms.sum() > 0
    assert not pen_terms[render_strokes(SEVEN_STROKES) == 0].any()


def test_image_has_no_pen_contributions(styles_model):
    assert len(styles_model.explain(render_strokes(SEVEN_STROKES)).term_values) == 784


def test_drawing_log_odds_match_posterior(styles_model):
    explanation = explain_strokes(styles_model.classifier, SEVEN_STROKES)
    assert explanation.log_odds == pytest.approx(compute_posterior_log_odds(explanation), abs=1e-3)


@pytest.mark.parametrize("row", range(-5, 0))
def test_image_log_odds_match_posterior(styles_model, row):
    explanation = styles_model.explain(TEST_IMAGES[row])
    assert explanation.log_odds == pytest.approx(compute_posterior_log_odds(explanation), abs=1e-3)


@pytest.mark.parametrize("row", range(-5, 0))
def test_contributions_outweigh_prior(styles_model, row):
    explanation = styles_model.explain(TEST_IMAGES[row])
    assert explanation.term_values.sum() > abs(explanation.prior)
