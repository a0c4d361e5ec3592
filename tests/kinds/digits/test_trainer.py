import pytest
from digit_samples import IMAGES, LABELS, TEST_IMAGES, TEST_LABELS, TRAIN_IMAGES, TRAIN_LABELS

import nbgui


def test_styles_model_is_more_accurate_than_textbook_model(styles_model):
    textbook_model = nbgui.train(
        "digits", TRAIN_IMAGES, TRAIN_LABELS, test=(TEST_IMAGES, TEST_LABELS), model="textbook"
    )
    assert styles_model.scores.accuracy > 0.96 > textbook_model.scores.accuracy


def test_styles_model_is_calibrated(styles_model):
    assert styles_model.scores.calibration_error < 0.02


def test_training_is_deterministic():
    first, second = (nbgui.train("digits", TRAIN_IMAGES[:100], TRAIN_LABELS[:100]) for _ in range(2))
    assert (first.predict_proba(TEST_IMAGES[:50]) == second.predict_proba(TEST_IMAGES[:50])).all()


def test_extra_forms_are_off_by_default_for_user_data():
    assert not nbgui.train("digits", IMAGES, LABELS, test=(IMAGES, LABELS)).classifier.options.extra_forms


def test_extra_forms_do_not_affect_reference_classifier(styles_model):
    feature_counts = styles_model.classifier.reference_classifier.block.feature_counts
    assert (feature_counts.sum(axis=1) == (TRAIN_IMAGES > 128).sum(axis=0)).all()


def test_extra_forms_require_decimal_digit_classes():
    with pytest.raises(ValueError, match="0 to 9"):
        nbgui.train("digits", IMAGES[:4], list("abab"), extra_forms=True)


def test_training_accepts_one_image_per_class():
    assert nbgui.train("digits", IMAGES[:3], list("abc")).predict(IMAGES[:3]) == list("abc")
