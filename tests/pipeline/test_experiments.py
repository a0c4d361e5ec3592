from fractions import Fraction

import numpy as np
import pytest
from samples import generate_texts, load_mnist
from scipy.stats import binomtest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import validation_curve
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.pipeline import make_pipeline

from nbgui.api import fit_unscored_run
from nbgui.pipeline.experiments import compare_runs, run_sweep
from nbgui.progress import ignore_progress


def train_and_score(kind, data, labels, **options):
    pipeline, run = fit_unscored_run(kind, data, labels, ignore_progress, options)
    return pipeline.kind, pipeline.score_run(run)


@pytest.mark.parametrize("option_name", ["smoothing", "threshold"])
def test_sweep_matches_sklearn_validation_curve(option_name):
    if option_name == "smoothing":
        (examples, labels), values = generate_texts(200), [Fraction(1, 100), Fraction(1), Fraction(30)]
        kind, run = train_and_score("text", examples, labels, model="bag", smooth_prior=False)
        peer, name = make_pipeline(CountVectorizer(), MultinomialNB()), "multinomialnb__alpha"
    else:
        (examples, labels), values = load_mnist(300), [10, 128, 240]
        kind, run = train_and_score("digits", examples, labels, model="textbook", smooth_prior=False)
        peer, name = BernoulliNB(), "binarize"
    splits = [(split.train_rows, split.test_rows) for split in run.validation.plan.splits]
    _, peer_scores = validation_curve(
        peer, examples, labels, param_name=name, param_range=list(map(float, values)), cv=splits
    )
    expected = np.rint(peer_scores @ [len(test) for _, test in splits])
    assert [
        point.evaluation.correct for point in run_sweep(kind, run, option_name, values, ignore_progress)
    ] == expected.tolist()


def test_two_runs_are_compared_by_mcnemars_exact_test():
    texts, labels = generate_texts(300)
    first, second, other = (
        train_and_score("text", texts[:rows], labels[:rows], model="bag", smoothing=smoothing)[1]
        for rows, smoothing in ((300, 1), (300, 300), (200, 1))
    )
    comparison = compare_runs(first, second)
    assert (
        comparison.first_only_count - comparison.second_only_count
        == first.evaluation.correct - second.evaluation.correct
    )
    trials = comparison.first_only_count + comparison.second_only_count
    assert comparison.p_value == pytest.approx(binomtest(comparison.first_only_count, trials).pvalue)
    assert compare_runs(first, other) is None
