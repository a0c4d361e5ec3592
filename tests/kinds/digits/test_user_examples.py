from dataclasses import replace

import pytest
from digit_samples import (
    LETTER_STROKES,
    PERTURBED_SEVEN_STROKES,
    TEST_IMAGES,
    TEST_LABELS,
    explain_strokes,
    join_symbols,
)
from samples import SEVEN_STROKES, ZERO_STROKES

import nbgui
from nbgui.kinds.digits.strokes import render_strokes
from nbgui.pipeline.queries import Drawing, UserExample

SEVEN_AS_FOUR = UserExample(Drawing(tuple(SEVEN_STROKES)), 4)
K_STROKES = LETTER_STROKES["K"]


def save_and_load(model, classifier, tmp_path_factory):
    path = tmp_path_factory.mktemp("user_examples") / "model"
    replace(model, classifier=classifier).save(path)
    return nbgui.load(path)


@pytest.fixture(scope="module")
def relabeled_model(styles_model, tmp_path_factory):
    """A reloaded model with a user example that labels a 7 as 4."""
    return save_and_load(styles_model, styles_model.classifier.with_user_examples((SEVEN_AS_FOUR,)), tmp_path_factory)


@pytest.fixture(
    scope="module",
    params=[Drawing(tuple(K_STROKES)), Drawing(image=render_strokes(K_STROKES))],
    ids=["strokes", "image"],
)
def new_class_model(request, styles_model, tmp_path_factory):
    """A reloaded model with a user example and a cost for the new class K."""
    classifier = styles_model.classifier.with_user_examples((UserExample(request.param, "K"),))
    return save_and_load(styles_model, classifier.with_costs((("K", 8, 2.0),)), tmp_path_factory)


def test_user_example_applies_only_to_similar_images(styles_model, relabeled_model):
    images = [render_strokes(strokes) for strokes in (SEVEN_STROKES, PERTURBED_SEVEN_STROKES, ZERO_STROKES)]
    assert styles_model.predict(images[1]) == [7]
    assert relabeled_model.predict(images) == [4, 4, 0]


def test_user_example_adds_pen_styles(styles_model):
    classifier = styles_model.classifier.with_user_examples((SEVEN_AS_FOUR,))
    explanation = explain_strokes(classifier, PERTURBED_SEVEN_STROKES)
    assert explanation.prediction == 4
    assert explanation.term_values[784:].sum() > 0


def test_evaluation_ignores_user_examples(styles_model, relabeled_model):
    assert relabeled_model.evaluate(TEST_IMAGES, TEST_LABELS).correct == styles_model.scores.correct


def test_new_class_is_predicted(new_class_model):
    assert new_class_model.predict([render_strokes(K_STROKES), render_strokes(SEVEN_STROKES)]) == ["K", 7]


def test_new_class_is_predicted_within_sequence(new_class_model):
    assert explain_strokes(new_class_model.classifier, join_symbols(SEVEN_STROKES, K_STROKES)).prediction == "7K"


def test_removing_user_examples_removes_new_class_and_its_costs(styles_model, new_class_model):
    classifier = new_class_model.classifier.without_user_examples()
    assert (classifier.classes, classifier.costs) == (styles_model.classes, ())


def test_evaluation_ignores_new_class(styles_model, new_class_model):
    assert new_class_model.evaluate(TEST_IMAGES, TEST_LABELS).correct == styles_model.scores.correct
