import math
from dataclasses import replace

import pytest
from query_results import EXERCISES, build_digit_result, build_exercise_result, build_result
from samples import load_mnist
from sklearn.naive_bayes import BernoulliNB

from nbgui.kinds.registry import get_data_kind
from nbgui.progress import ignore_progress
from nbgui.session.answer_matching import Quantity, find_answer_matches
from nbgui.session.typed_number import Agreement

POSTERIOR, SCORE = Quantity.POSTERIOR, Quantity.SCORE
SET, BAG = "set (binary), λ = 1", "bag (multinomial), λ = 1"
UNSMOOTHED = ", prior not smoothed"


def match_answer(result, text):
    return find_answer_matches(get_data_kind(result.classifier.kind_name), result, text, ignore_progress)


@pytest.mark.parametrize(
    ("exercise", "text", "quantity", "class_name", "conventions"),
    [
        ("li_hang", "1/45", SCORE, "1", "textbook, λ = 0"),
        ("li_hang", "1/15", SCORE, "-1", "textbook, λ = 0"),
        ("li_hang", "3/4", POSTERIOR, "-1", "textbook, λ = 0"),
        ("li_hang", "5/153", SCORE, "1", "textbook, λ = 1, prior smoothed"),
        ("li_hang", "0.0610", SCORE, "-1", "textbook, λ = 1, prior smoothed"),
        ("li_hang", "28/43", POSTERIOR, "-1", "textbook, λ = 1, prior smoothed"),
        ("li_hang", "8/135", SCORE, "-1", "textbook, λ = 1" + UNSMOOTHED),
        ("li_hang", "16/25", POSTERIOR, "-1", "textbook, λ = 1" + UNSMOOTHED),
        ("li_hang", "64.0", POSTERIOR, "-1", "textbook, λ = 1" + UNSMOOTHED),
        ("tennis", "18/875", SCORE, "no", "textbook, λ = 0"),
        ("tennis", ".0053", SCORE, "yes", "textbook, λ = 0"),
        ("tennis", "79.5 %", POSTERIOR, "no", "textbook, λ = 0"),
        ("china", "81/268912", SCORE, "c", BAG + UNSMOOTHED),
        ("china", "0.689759", POSTERIOR, "c", BAG + UNSMOOTHED),
        ("china", f"{math.log(8 / 59049):.3f}", Quantity.LOG_SCORE, "j", BAG + UNSMOOTHED),
        ("china", f"{math.log10(8 / 59049):.3f}", Quantity.LOG10_SCORE, "j", BAG + UNSMOOTHED),
        ("china", "16/729", SCORE, "j", "bernoulli, λ = 1" + UNSMOOTHED),
        ("china", "0,809", POSTERIOR, "j", "bernoulli, λ = 1" + UNSMOOTHED),
        ("posts", "0.878554", POSTERIOR, "abusive", SET),
        ("posts", "0.969488", POSTERIOR, "abusive", BAG),
        ("posts", "0.992639", POSTERIOR, "abusive", "bernoulli, λ = 1"),
        ("watermelon", "0.05238", SCORE, "是", "textbook, λ = 0, variance over n − 1"),
        ("watermelon", "6.858×10⁻⁵", SCORE, "否", "textbook, λ = 0, variance over n − 1"),
        ("watermelon", "0.04455", SCORE, "是", "textbook, λ = 0, variance over n"),
        ("watermelon", "4.366e-5", SCORE, "否", "textbook, λ = 0, variance over n"),
    ],
)
def test_best_match_names_the_conventions_of_the_book(exercise, text, quantity, class_name, conventions):
    best = match_answer(build_exercise_result(exercise), text)[0]
    assert (best.quantity, str(best.class_name), ", ".join(best.conventions)) == (quantity, class_name, conventions)


@pytest.mark.parametrize("text", ["3/49130", "4/121945", "0.650541", "6.1e-5", "3.2e-5"])
def test_film_review_numbers_match_the_bag_model_with_an_unsmoothed_prior(text):
    matches = match_answer(build_exercise_result("films"), text)
    assert BAG + UNSMOOTHED in [", ".join(match.conventions) for match in matches]


@pytest.mark.parametrize(("query", "text"), [("love my dalmation", "0.076420"), ("stupid garbage", "0.906064")])
def test_every_model_that_gives_the_number_is_listed(query, text):
    matches = match_answer(build_exercise_result("posts", query), text)
    assert [", ".join(match.conventions) for match in matches] == [SET, BAG]


def test_match_of_the_current_options_has_no_changes():
    (match,) = match_answer(build_exercise_result("li_hang"), "28/43")
    assert match.changes == {}


@pytest.mark.parametrize(("exercise", "text"), [("china", "0.808933"), ("tennis", "0.795417")])
def test_training_with_the_changes_gives_the_number(exercise, text):
    (match,) = match_answer(build_exercise_result(exercise), text)
    changes = {name: value for name, value in match.changes.items() if name in ("model", "smoothing", "smooth_prior")}
    assert f"{build_exercise_result(exercise, **changes).explanation.confidence:.6f}" == text


def test_product_of_rounded_factors_is_a_close_match():
    best = match_answer(build_exercise_result("watermelon"), "6.80e-5")[0]  # as Zhou's book prints it
    assert (best.agreement, best.changes["sample_variance"], best.changes["smoothing"]) == (Agreement.CLOSE, True, 0)


def test_number_without_the_prior_matches_the_likelihood():
    (match,) = match_answer(build_exercise_result("tennis"), "36/625")  # 3/5 · 1/5 · 4/5 · 3/5
    assert (match.quantity, match.class_name) == (Quantity.LIKELIHOOD, "no")


def test_unrelated_number_has_no_match():
    assert match_answer(build_exercise_result("li_hang"), "11/97") == []


def test_saved_model_is_matched_by_changing_its_smoothing():
    result = build_exercise_result("li_hang")
    (match,) = match_answer(replace(result, run=replace(result.run, dataset=None)), "1/45")
    assert match.changes["smoothing"] == 0


def test_weighted_model_offers_the_textbook_model():
    expected = build_exercise_result("penguins", model="textbook", smoothing=0, sample_variance=True).explanation
    result = build_exercise_result("penguins", EXERCISES["penguins"][2], model="auto")
    (match,) = match_answer(result, f"{expected.confidence:.7f}")
    assert (match.changes["model"], match.changes["sample_variance"]) == ("textbook", True)


def test_digit_score_matches_scikit_learn():
    images, labels = load_mnist(320)
    bits = images.reshape(320, -1) > 128
    log_score = BernoulliNB().fit(bits[:300], labels[:300]).predict_joint_log_proba(bits[300:301])[0, 3]
    (match,) = match_answer(build_digit_result(model="textbook", smoothing=3), f"{log_score:.5f}")
    assert (match.class_name, match.conventions) == (3, ("textbook", "λ = 1", "prior not smoothed"))


@pytest.mark.parametrize(("text", "phrase"), [("1/5", "without punctuation"), ("2/49", "with punctuation")])
def test_punctuation_is_named_if_it_changes_the_number(text, phrase):
    # Without symbols, 1/2 · (1 + 1)/(2 + 3). With them, 1/2 · (1 + 1)/(3 + 4) · (1 + 1)/(3 + 4).
    result = build_result("text", ["buy now !", "hello now"], "buy !", ["spam", "ham"], model="bag")
    best = match_answer(result, text)[0]
    assert (best.class_name, best.conventions) == ("spam", ("bag (multinomial)", "λ = 1", phrase))


def test_given_prior_applies_to_every_convention():
    (match,) = match_answer(build_exercise_result("li_hang", priors={1: "1/4"}), "1/108")  # 1/4 · 3/9 · 1/9
    assert (match.quantity, match.conventions) == (SCORE, ("textbook", "λ = 0"))


@pytest.mark.parametrize(
    ("cells", "text"),
    [("sunny hot high FALSE", "0.704"), ("sunny hot high TRUE", "0.847"), ("overcast hot high FALSE", "0.737")],
)
def test_weka_confidence_matches_laplace_smoothing_of_the_prior(cells, text):
    query = dict(zip(EXERCISES["tennis"][2], cells.split(), strict=True))
    best = match_answer(build_exercise_result("tennis", query, smoothing=0), text)[0]
    assert best.conventions == ("textbook", "λ = 1", "prior smoothed")
