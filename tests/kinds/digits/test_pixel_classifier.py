import json
import math

import numpy as np
import pytest
from samples import MNIST_TEST_PATH, MNIST_TRAIN_PATH, load_mnist
from sklearn.naive_bayes import BernoulliNB

import nbgui


def test_mnist_matches_reference_values(run_cli, tmp_path):
    model_path = tmp_path / "model"
    status, stdout, _ = run_cli(
        "train",
        "digits",
        MNIST_TRAIN_PATH,
        "--test",
        MNIST_TEST_PATH,
        "--model",
        "textbook",
        "--json",
        "--out",
        model_path,
    )
    result = json.loads(stdout)
    assert (status, result["correct"], result["train_rows"], result["test_rows"]) == (0, 8433, 60_000, 10_000)
    feature_prob = nbgui.load(model_path).classifier.block.feature_prob.reshape(28, 28, 10)
    assert [feature_prob[14, 14, 1], feature_prob[14, 14, 0], feature_prob[8, 10, 7]] == [
        6626 / 6744,
        107 / 5925,
        3778 / 6267,
    ]


@pytest.mark.parametrize(("threshold", "smoothing"), [(128, 1), (0, 0.01), (200, 30)])
def test_probabilities_match_scikit_learn(threshold, smoothing):
    rng = np.random.default_rng(0)
    images, labels = rng.integers(256, size=(300, 784)), rng.choice(3, 300, p=[0.6, 0.3, 0.1])
    model = nbgui.train(
        "digits", images[:200], labels[:200], model="textbook", threshold=threshold, smoothing=smoothing
    )
    prior = (np.bincount(labels[:200]) + smoothing) / (200 + 3 * smoothing)
    oracle = BernoulliNB(alpha=smoothing, binarize=threshold, class_prior=prior).fit(images[:200], labels[:200])
    np.testing.assert_allclose(model.predict_proba(images[200:]), oracle.predict_proba(images[200:]), atol=1e-9)


def test_zero_count_excludes_class_without_smoothing():
    images = np.eye(784)[:2] * 255
    model = nbgui.train("digits", images, ["a", "b"], model="textbook", smoothing=0)
    assert model.predict([images[1], images[0] + images[1], np.zeros(784)]) == ["b", None, None]
    assert model.explain(images[1]).log_odds == math.inf


def test_contributions_and_prior_sum_to_log_odds():
    images, labels = load_mnist(300)
    explanation = nbgui.train("digits", images, labels, model="textbook", smoothing=50).explain(images[0], rival=8)
    assert (explanation.rival, len(explanation.contributions)) == (8, 784)
    assert explanation.log_odds == pytest.approx(math.log(explanation.confidence / explanation.probabilities[8]))


def test_final_model_is_trained_on_all_rows_after_validation():
    model = nbgui.train("digits", *load_mnist(300), model="textbook")
    assert (model.classifier.train_row_count, model.scores.test_rows, model.scores.held_out) == (300, 300, True)
