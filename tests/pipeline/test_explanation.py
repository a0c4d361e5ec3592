"""For every model, the prior is the classes' prior alone, and the contributions add up to the log-odds."""

import math
from collections import Counter

import pytest
from imbalanced_samples import each_model, make_imbalanced_data, train_imbalanced

import nbgui


def explain_queries(kind, model_name):
    model = train_imbalanced(kind, model_name)
    return [model.explain(example) for example in make_imbalanced_data(kind, seed=1)[0][:12]]


@each_model
def test_prior_is_log_ratio_of_class_frequencies(kind, model_name):
    counts = Counter(make_imbalanced_data(kind)[1])
    for explanation in explain_queries(kind, model_name):
        ratio = 1 if model_name == "complement" else counts[explanation.prediction] / counts[explanation.rival]
        assert explanation.prior == pytest.approx(math.log(ratio), abs=0.04)  # λ may smooth the counts.


@each_model
def test_prior_does_not_depend_on_query(kind, model_name):
    priors = {(item.prediction, item.rival, item.prior) for item in explain_queries(kind, model_name)}
    assert len(priors) == len({(prediction, rival) for prediction, rival, _ in priors})


@each_model
def test_prior_and_contributions_sum_to_posterior_log_odds(kind, model_name):
    for explanation in explain_queries(kind, model_name):
        expected = math.log(explanation.confidence) - math.log(explanation.probabilities[explanation.rival])
        totals = [
            explanation.log_odds,
            explanation.prior + sum(explanation.contributions.values()),
            sum(value for _, value in explanation.get_summands(2)),
        ]
        assert totals == pytest.approx([expected] * 3, abs=2e-3)


@pytest.mark.parametrize(
    ("kind", "model_name", "expected"),
    [
        ("digits", "styles", ["(mixture weights and calibration)"]),
        ("digits", "textbook", []),
        ("text", "auto", ["(calibration)"]),
        ("text", "bag", []),
        ("text", "complement", []),
        ("table", "textbook", []),
    ],
)
def test_model_terms_follow_feature_terms(kind, model_name, expected):
    explanation = explain_queries(kind, model_name)[0]
    assert list(explanation.contributions) == [*explanation.term_names, *expected]


def test_prior_is_smoothed_estimate():
    model = nbgui.train("table", {"x": list("aaab")}, ["p", "p", "p", "q"], smoothing=2)
    assert model.explain({"x": "a"}).prior == pytest.approx(math.log(5 / 3))
