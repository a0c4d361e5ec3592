"""Priors that the user sets: their effect on the posterior, the scores and saved models."""

import csv
import io
import json
import math
from collections import Counter

import numpy as np
import pytest
from imbalanced_samples import each_model, make_imbalanced_data, train_imbalanced
from samples import LI_HANG_PATH
from sklearn import metrics
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB

import nbgui
from nbgui.api import fit_unscored_run
from nbgui.bayes.metrics import compute_wilson_interval
from nbgui.pipeline.experiments import compare_runs, run_sweep
from nbgui.pipeline.options import DecisionOptions, parse_priors
from nbgui.pipeline.queries import Drawing, UserExample
from nbgui.pipeline.user_examples import apply_user_examples, remove_user_examples
from nbgui.progress import ignore_progress
from nbgui.sklearn import TableClassifier, TextClassifier

PRIORS = {3: 0.05, 5: 0.25, 8: 0.7}
PRIOR_VALUES = list(PRIORS.values())


def train_with_priors(kind, model_name, **options):
    return nbgui.train(kind, *make_imbalanced_data(kind), model=model_name, priors=PRIORS, **options)


@pytest.mark.parametrize(
    ("model_name", "oracle_class", "is_binary"),
    [("bag", MultinomialNB, False), ("set", MultinomialNB, True), ("bernoulli", BernoulliNB, True)],
)
def test_text_posterior_matches_sklearn_class_prior(model_name, oracle_class, is_binary):
    texts, labels = make_imbalanced_data("text")
    counts = CountVectorizer(binary=is_binary).fit_transform(texts)
    expected = oracle_class(class_prior=PRIOR_VALUES).fit(counts, labels).predict_proba(counts)
    assert train_with_priors("text", model_name).predict_proba(texts) == pytest.approx(expected, abs=1e-9)


def test_digit_posterior_matches_sklearn_class_prior():
    images, labels = make_imbalanced_data("digits")
    expected = BernoulliNB(binarize=128, class_prior=PRIOR_VALUES).fit(images, labels).predict_proba(images)
    assert train_with_priors("digits", "textbook").predict_proba(images) == pytest.approx(expected, abs=1e-4)


def test_categorical_posterior_matches_sklearn_class_prior():
    rows, labels = make_imbalanced_data("table")
    codes = np.digitize(rows, [2, 6])
    expected = CategoricalNB(class_prior=PRIOR_VALUES).fit(codes, labels).predict_proba(codes)
    cells = np.array(list("abc"))[codes]
    model = nbgui.train("table", cells, labels, model="textbook", priors=PRIORS)
    assert model.predict_proba(cells) == pytest.approx(expected)


@pytest.mark.parametrize("priors", [PRIORS, PRIOR_VALUES, np.array(PRIOR_VALUES)])
def test_estimator_matches_sklearn_gaussian_priors(priors):
    rows, labels = make_imbalanced_data("table")
    expected = GaussianNB(priors=PRIOR_VALUES).fit(rows, labels).predict_proba(rows)
    estimator = TableClassifier(model="textbook", priors=priors).fit(rows, labels)
    assert estimator.predict_proba(rows) == pytest.approx(expected, abs=1e-6)


def test_estimator_falls_back_to_user_priors():
    estimator = TextClassifier(priors={"b": 0.9}).fit(["cash", "lunch"], ["a", "b"])
    assert estimator.predict_proba(["unknown"])[0] == pytest.approx([0.1, 0.9])


@each_model
def test_posterior_is_reweighted_by_prior_ratio(kind, model_name):
    model, examples = train_imbalanced(kind, model_name), make_imbalanced_data(kind, seed=1)[0][:20]
    weighted = model.predict_proba(examples) * PRIOR_VALUES / model.classifier.estimated_priors
    expected = weighted / weighted.sum(axis=1, keepdims=True)
    assert model.predict_proba(examples, priors=PRIORS) == pytest.approx(expected, abs=1e-4)


@each_model
def test_priors_change_only_the_prior_of_an_explanation(kind, model_name):
    model, example = train_imbalanced(kind, model_name), make_imbalanced_data(kind, seed=1)[0][0]
    before = model.explain(example)
    after = model.explain(example, before.rival, priors={before.prediction: 0.9, before.rival: 0.01})
    assert after.prior == pytest.approx(math.log(90))
    assert after.contributions == pytest.approx(before.contributions)
    assert after.log_odds == pytest.approx(math.log(after.confidence / after.probabilities[after.rival]), abs=2e-3)


@each_model
def test_priors_are_saved_with_the_model(kind, model_name, tmp_path):
    model, examples = train_imbalanced(kind, model_name), make_imbalanced_data(kind, seed=1)[0][:20]
    classifier = model.classifier.with_decision_options(DecisionOptions(priors=PRIORS))
    nbgui.Model(classifier, None, "", set()).save(tmp_path / "model")
    loaded = nbgui.load(tmp_path / "model")
    assert loaded.predict_proba(examples) == pytest.approx(model.predict_proba(examples, priors=PRIORS))


def test_reference_classifier_takes_the_priors():
    classifier = train_imbalanced("digits", "styles").classifier.with_decision_options(DecisionOptions(priors=PRIORS))
    assert classifier.reference_classifier.class_priors == pytest.approx(PRIOR_VALUES)


def test_unnamed_classes_divide_the_rest_as_in_training():
    model = nbgui.train("table", *make_imbalanced_data("table"), model="textbook", smooth_prior=False, priors={8: 0.4})
    assert model.classifier.class_priors == pytest.approx([0.4, 0.2, 0.4])


def test_priors_of_a_call_replace_all_saved_priors():
    model = nbgui.train("table", LI_HANG_PATH, smoothing=0, priors={1: 0.9})
    # Li Hang's example 4.1, whose likelihoods are 1/6 and 1/27.
    assert model.predict_proba([[2, "S"]], priors={-1: 0.5})[0] == pytest.approx([9 / 11, 2 / 11])
    assert model.predict_proba([[2, "S"]])[0] == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize("value", [0.25, "0,25", "1/4", "25%", " 25 % ", np.float32(0.25)])
def test_probability_notations_are_equivalent(value):
    assert parse_priors({"a": value}) == (("a", 0.25),)


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        *(({3: value}, "priors must be") for value in (0, 1, -0.1, 10, math.nan, "1/0", "1/", "rare", None)),
        (0.5, "priors must be"),
        ({4: 0.5}, "there is no class “4”"),
        ({3: 0.5, 5: 0.5}, "leaves nothing for 8"),
        ({3: 0.7, 5: 0.7}, "sum to 1.4"),
        ({3: 0.2, 5: 0.2, 8: 0.2}, "sum to 0.6, not 1"),
    ],
)
def test_invalid_priors_are_refused(priors, message):
    with pytest.raises(ValueError, match=message):
        train_imbalanced("table", "textbook").predict([[0, 0, 0]], priors=priors)


def test_scores_match_sklearn_with_sample_weights():
    rows, labels = make_imbalanced_data("table", seed=1)
    model, counts = train_imbalanced("table", "textbook"), Counter(labels)
    scores = model.evaluate(rows, labels, priors=PRIORS)
    y_pred, proba = model.predict(rows, priors=PRIORS), model.predict_proba(rows, priors=PRIORS)
    weights = np.array([PRIORS[label] / counts[label] for label in labels])
    accuracy = metrics.accuracy_score(labels, y_pred, sample_weight=weights)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        labels, y_pred, average=None, sample_weight=weights
    )
    expected = {
        "accuracy": accuracy,
        "accuracy_interval": compute_wilson_interval(accuracy, 1 / (weights @ weights)),
        "effective_rows": 1 / (weights @ weights),
        "baseline": 0.7,
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "macro_f1": f1.mean(),
        "log_loss": metrics.log_loss(labels, proba, sample_weight=weights),
        "auc": metrics.roc_auc_score(labels, proba, sample_weight=weights, multi_class="ovr"),
        "total_cost": (1 - accuracy) * len(labels),
        "correct": metrics.accuracy_score(labels, y_pred, normalize=False),
        "priors": PRIOR_VALUES,
    }
    for name, value in expected.items():
        assert getattr(scores, name) == pytest.approx(value), name
    assert "weighted to your prior" in scores.accuracy_summary


def test_weighted_calibration_error_equals_that_of_repeated_rows():
    probabilities = np.random.default_rng(0).dirichlet([1, 1], 100)
    y_true, rows = np.arange(100) % 2, np.repeat(np.arange(100), [1, 3] * 50)
    weighted = nbgui.Evaluation((0, 1), y_true, probabilities, class_priors=np.array([0.25, 0.75]))
    repeated = nbgui.Evaluation((0, 1), y_true[rows], probabilities[rows])
    assert weighted.calibration_error == pytest.approx(repeated.calibration_error)


def test_costs_do_not_change_calibration_error():
    model, data = train_imbalanced("table", "textbook"), make_imbalanced_data("table", seed=1)
    plain, costly = model.evaluate(*data), model.evaluate(*data, costs={(8, 3): 50, (8, 5): 50})
    assert costly.correct < plain.correct
    assert costly.calibration_error == plain.calibration_error


def test_scores_name_classes_without_test_rows():
    model = train_imbalanced("table", "textbook")
    scores = model.evaluate([[-9, -9, -9], [-8, -9, -9], [-7, -9, -9]], [3, 5, 99], priors=PRIORS)
    assert scores.row_weights == pytest.approx([1 / 3, 5 / 3, 1])
    assert "They leave out 8" in scores.count_summary


@pytest.fixture(scope="module")
def scored_run():
    pipeline, run = fit_unscored_run("text", *make_imbalanced_data("text"), ignore_progress, {"model": "bag"})
    return pipeline.kind, pipeline.score_run(run)


def test_rescored_rows_match_their_holdout_classifiers(scored_run):
    run = scored_run[1].with_adjustments(DecisionOptions(priors={8: 0.9}), ())
    for row in range(10):
        expected = run.get_holdout_classifier(row).predict_proba(run.dataset.examples[np.array([row])])[0]
        assert run.evaluation.probabilities[row] == pytest.approx(expected)


def test_removing_priors_restores_scores(scored_run):
    _, run = scored_run
    restored = run.with_adjustments(DecisionOptions(priors=PRIORS), ()).with_adjustments(DecisionOptions(), ())
    assert restored.evaluation.to_dict() == run.evaluation.to_dict()


@pytest.mark.parametrize(("option_name", "value"), [("smoothing", 1), ("rows", 1000)])
def test_sweep_uses_the_priors(scored_run, option_name, value):
    kind, run = scored_run
    run = run.with_adjustments(DecisionOptions(priors={8: 0.9}), ())
    (point,) = run_sweep(kind, run, option_name, [value], ignore_progress)
    assert point.evaluation.accuracy == pytest.approx(run.evaluation.accuracy)


def test_run_comparison_is_weighted(scored_run):
    _, run = scored_run
    weighted = run.with_adjustments(DecisionOptions(priors={8: 0.9}), ())
    comparison = compare_runs(weighted, run)
    assert "weighted to your prior" in comparison.format_summary("A", "B")
    assert comparison.p_value != compare_runs(run, weighted).p_value


def test_commands_save_and_override_the_prior(run_cli, write_file, tmp_path):
    model_path, query_path = tmp_path / "model.nbgui", write_file("X1,X2\n2,S\n")
    arguments = "--smoothing", 0, "--prior", 1, "90%", "--out", model_path, "--json"
    assert json.loads(run_cli("train", "table", LI_HANG_PATH, *arguments)[1])["priors"] == pytest.approx([0.1, 0.9])
    assert "weighted to your prior" in run_cli("evaluate", model_path, LI_HANG_PATH)[1]
    for flags, expected in (((), 2 / 3), (("--prior", -1, 0.5, "--prior", 1, 0.5), 9 / 11)):
        (row,) = csv.DictReader(io.StringIO(run_cli("predict", model_path, query_path, *flags)[1]))
        assert float(row["confidence"]) == pytest.approx(expected, abs=1e-4)


def test_priors_remain_valid_when_user_examples_add_or_remove_a_class():
    classifier = train_imbalanced("digits", "styles").classifier.with_decision_options(DecisionOptions(priors=PRIORS))
    drawing = Drawing((np.array([[0.2, 0.2], [0.8, 0.8]]),))
    extended = apply_user_examples(classifier, (UserExample(drawing, "K"),))
    # The new class has the mean class size, and so an estimate of 1/4.
    assert extended.class_priors == pytest.approx([0.04, 0.2, 0.56, 0.2], abs=1e-3)
    assert dict(remove_user_examples(extended).priors) == pytest.approx(PRIORS)
