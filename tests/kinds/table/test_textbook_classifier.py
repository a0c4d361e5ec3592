import numpy as np
import pytest
from samples import LI_HANG_PATH, PENGUINS_PATH, WEATHER_CSV
from sklearn.naive_bayes import CategoricalNB, GaussianNB

import nbgui


def test_weather_scores_match_weka(write_file):
    model = nbgui.train("table", path := write_file(WEATHER_CSV), test=path)
    assert model.scores.correct == 13
    assert model.scores.confidence[:3] == pytest.approx([0.704, 0.847, 0.737], abs=5e-4)


@pytest.mark.parametrize("is_numeric", [True, False])
def test_probabilities_match_scikit_learn(is_numeric):
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 400, p=[0.5, 0.3, 0.2])
    rows = (
        rng.normal(labels[:, None], size=(400, 4)) * [1e-6, 1, 50, 1e9]
        if is_numeric
        else rng.binomial(3, 0.3 + labels[:, None] / 9, (400, 4))
    )
    oracle = (GaussianNB(var_smoothing=0) if is_numeric else CategoricalNB()).fit(rows[:300], labels[:300])
    model = nbgui.train("table", rows[:300], labels[:300], smooth_prior=False)
    np.testing.assert_allclose(model.predict_proba(rows[300:]), oracle.predict_proba(rows[300:]), atol=1e-9)


@pytest.mark.parametrize("cell", ["4", "", "?", "NA", None])
def test_unseen_or_missing_value_is_equivalent_to_ignoring_the_column(cell):
    explanation = nbgui.train("table", LI_HANG_PATH).explain([cell, "S"])
    assert (
        explanation.probabilities == nbgui.train("table", LI_HANG_PATH, ignore="X1").explain({"X2": "S"}).probabilities
    )
    assert "X1" in explanation.notes[0]
    assert "left out" in explanation.notes[0]


def test_missing_cells_are_excluded_from_numerator_and_denominator():
    model = nbgui.train("table", PENGUINS_PATH, model="textbook")
    # 73 of the 146 Adelie penguins of known sex are male, and 61 of 119 Gentoos.
    odds = (153 * 74 / 148) / (125 * 62 / 121)
    probabilities = model.explain({"sex": "male"}).probabilities
    assert probabilities["Adelie"] / probabilities["Gentoo"] == pytest.approx(odds)


def test_prediction_is_none_if_every_likelihood_is_zero():
    explanation = nbgui.train("table", [["a", "x"], ["b", "y"]], [0, 1], smoothing=0).explain(["a", "y"])
    assert explanation.prediction is None
    assert "zero counts rule out every class" in explanation.notes[0]


def test_constant_column_and_singleton_class_give_valid_predictions():
    rows = [[1.5, 7.5], [1.5, 7.5], [4.0, 7.5], [5.0, 7.5], [9.5, 7.5]]
    model = nbgui.train("table", rows, list("aabbc"))
    assert model.predict([[1.6, 7.5], [4.4, 80], [9.4, 7.5]]) == list("abc")
    assert model.predict_proba([1e100, 0]).sum() == pytest.approx(1)


def test_tie_is_reported_in_notes():
    assert nbgui.train("table", [["a"], ["a"]], ["x", "y"]).explain(["a"]).notes == ("These classes tie: x, y.",)
