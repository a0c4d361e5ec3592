"""The sections that every model's calculation has: Bayes' rule, the normalization and the decision."""

import math
import re
from functools import cache

import pytest
from query_results import build_digit_result, build_exercise_result, build_result
from samples import generate_texts

from nbgui.calculation.export import format_line, to_latex, to_plain_text
from nbgui.calculation.typesetting import build_calculation
from nbgui.pipeline.model_specs import MODELS_BY_KIND

MODELS = [(kind_name, model_name) for kind_name, models in MODELS_BY_KIND.items() for model_name in models]
LOG_SPACE_MODELS = [model for model in MODELS if model != ("table", "textbook")]


@cache
def build_model_result(kind_name, model_name):
    if kind_name == "digits":
        return build_digit_result(model=model_name)
    if kind_name == "table":
        return build_exercise_result("penguins", model=model_name)
    texts, labels = generate_texts(60)
    # More than 40 distinct words, so that the calculation adds logarithms.
    rare_words = " ".join(f"rare{index}" for index in range(45))
    return build_result(
        "text", [f"{text} {rare_words}" for text in texts], f"{texts[0]} {rare_words}", labels, model=model_name
    )


@pytest.mark.parametrize("model", MODELS)
def test_calculation_starts_with_bayes_rule_and_the_independence_assumption(model):
    first_line, second_line = map(format_line, build_model_result(*model).calculation.lines[:2])
    assert first_line.startswith("P(y | x) = (P(y) · P(x | y))/P(x)")
    assert re.match(r"P\(x \| .\) = P\(.₁ \| .\) · … · P\(.ₙ \| .\), if .* independent given", second_line)


@pytest.mark.parametrize(
    ("model", "fragment"),
    [
        (("digits", "styles"), "Σₛ P(s | y)"),
        (("table", "auto"), "weights each term"),
        (("text", "complement"), "¬y the other classes"),
        (("text", "bernoulli"), "present or absent"),
    ],
)
def test_model_states_how_it_differs_from_the_plain_product(model, fragment):
    assert fragment in to_plain_text(build_model_result(*model).calculation)


@pytest.mark.parametrize("model", MODELS)
def test_last_line_states_the_prediction(model):
    result = build_model_result(*model)
    assert re.match(rf"(.* = )?{result.explanation.prediction}, by", format_line(result.calculation.lines[-1]))


def test_notes_precede_the_last_line():
    *_, note, decision = map(format_line, build_exercise_result("posts", "stupid zebra").calculation.lines)
    assert "zebra" in note
    assert decision.startswith("abusive, by the greatest posterior")


@pytest.mark.parametrize("model", LOG_SPACE_MODELS)
def test_displayed_normalization_gives_the_posteriors(model):
    result = build_model_result(*model)
    text = to_plain_text(result.calculation).replace("−", "-")
    total = float(re.search(r"Z = .* ≈ (\S+)", text)[1])
    lines = re.findall(r"P\((?:\S+ = )?(\S+) \| x\) = (?:1|exp\((\S+)\)) ÷ Z", text)
    expected = {str(name): value for name, value in result.explanation.probabilities.items()}
    assert "underflow" in text
    assert len(lines) >= 2
    for name, exponent in lines:
        assert math.exp(float(exponent or 0)) / total == pytest.approx(expected[name], rel=2e-3)


def test_class_order_does_not_depend_on_the_prediction():
    titles = set()
    for query in ("love my dalmation", "stupid garbage"):
        result = build_exercise_result("posts", query, model="complement")
        calculation = build_calculation(result.classifier, result.features, result.explanation, in_class_order=True)
        titles.add(calculation.sections[1].title)
        odds = result.explanation.probabilities["abusive"] / result.explanation.probabilities["normal"]
        assert f"≈ {math.log(odds):.3f}" in to_plain_text(calculation).replace("−", "-")
    assert titles == {"Contributions for abusive against normal"}


@pytest.mark.parametrize("model", MODELS)
def test_latex_of_ascii_data_is_ascii(model):
    assert set(to_latex(build_model_result(*model).calculation)) - set(map(chr, range(128))) == set()


def test_given_prior_replaces_the_counted_one():
    calculation = build_exercise_result("li_hang", smoothing=0, priors={1: "1/3"}).calculation
    text = to_plain_text(calculation)
    assert "P(Y = 1) = 1/3 ≈ 0.3333, given" in text
    assert "2/3 · 2/6 · 3/6 = 1/9" in text
    assert all(estimate.feature_index is not None for estimate in calculation.estimate_labels)


def test_unnamed_classes_divide_the_rest_as_in_training():
    labels = ["a", "b", "b", "c", "c", "c"]
    result = build_result("table", {"x": list("uvuvuv"), "y": labels}, {"x": "u"}, smoothing=0, priors={"a": 0.1})
    assert "P(y = b) = 9/25 = 0.36, from the rest" in to_plain_text(result.calculation)


def test_weighted_model_states_the_given_prior():
    result = build_exercise_result("posts", model="complement", priors={"abusive": 0.01})
    text = to_plain_text(result.calculation)
    assert "P(abusive) = 1/100 = 0.01, given" in text
    assert f"{math.log(99):.2f}   the prior" in text


def test_latex_separates_a_contribution_from_its_name():
    assert r"\quad \text{stupid}" in to_latex(build_exercise_result("posts", model="complement").calculation)
