"""Sweeps of one option, compared with scikit-learn's `validation_curve` on the same splits."""

import time
from typing import NamedTuple

lazy import numpy as np
lazy from sklearn.model_selection import validation_curve
lazy from sklearn.naive_bayes import BernoulliNB

from benchmarks.harness import format_speedup, measure_function
from benchmarks.peers import build_bag_of_words, read_pixels, read_texts
lazy from nbgui.api import fit_unscored_run
lazy from nbgui.assets import get_asset_path
lazy from nbgui.kinds.text.tokenizer import iter_token_spans, normalize_token
lazy from nbgui.pipeline.experiments import get_sweep_values, run_sweep
lazy from nbgui.progress import ignore_progress


def benchmark_curves(scratch_directory, corpora_directory):
    yield "Curve", "From files to 20 points", "Greatest difference in correct rows"
    for title, function_name in (
        ("MNIST, pixel threshold", "measure_threshold_sweep"),
        ("Spam mails, λ", "measure_smoothing_sweep"),
    ):
        result = measure_function(f"curves:{function_name}", scratch_directory)
        yield title, format_speedup(result["nbgui"], result["peer"]), str(result["max_difference"])


PARTS = {"curves": benchmark_curves}


class Sweep(NamedTuple):
    splits: list  # (training rows, test rows) of each fold
    values: list
    correct_counts: list  # for each of `values`
    seconds: float  # including reading the file


def _measure_sweep(kind, path, option_name, **options):
    for _ in range(2):  # The first pass does the imports.
        start = time.perf_counter()
        pipeline, run = fit_unscored_run(kind, path, None, ignore_progress, options | {"smooth_prior": False})
        run = pipeline.score_run(run)
        values = get_sweep_values(run, option_name)
        points = run_sweep(pipeline.kind, run, option_name, values, ignore_progress)
        correct_counts = [point.evaluation.correct for point in points]
    splits = [(split.train_rows, split.test_rows) for split in run.validation.plan.splits]
    return Sweep(splits, list(map(float, values)), correct_counts, time.perf_counter() - start)


def _compare_with_peer(sweep, read_examples, estimator, parameter_name):
    compute_curve = validation_curve  # Resolve the lazy import before the timer starts.
    start = time.perf_counter()
    _, accuracies = compute_curve(
        estimator, *read_examples(), param_name=parameter_name, param_range=sweep.values, cv=sweep.splits, n_jobs=-1
    )
    correct_counts = np.rint(accuracies @ [len(test_rows) for _, test_rows in sweep.splits])
    return {
        "nbgui": {"seconds": sweep.seconds},
        "peer": {"seconds": time.perf_counter() - start},
        "max_difference": int(np.abs(correct_counts - sweep.correct_counts).max()),
    }


def measure_threshold_sweep(scratch_directory):
    path = f"{scratch_directory}/mnist_train"
    sweep = _measure_sweep("digits", path, "threshold", model="textbook")
    return _compare_with_peer(sweep, lambda: read_pixels(path), BernoulliNB(), "binarize")


def _tokenize_text(text):
    return [normalize_token(text[start:end]) for start, end in iter_token_spans(text, is_spaced=True)]


def measure_smoothing_sweep(scratch_directory):
    """Time the peer with its own, faster tokenizer, but compare the scores on nbgui's tokens."""
    path, parameter_name = get_asset_path("spam_mail.csv.gz"), "multinomialnb__alpha"
    sweep = _measure_sweep("text", path, "smoothing", model="bag", tokens="spaces")
    texts, labels = read_texts(path)
    timing = _compare_with_peer(sweep, lambda: read_texts(path), build_bag_of_words(), parameter_name)
    estimator = build_bag_of_words().set_params(countvectorizer__analyzer=list)
    scores = _compare_with_peer(sweep, lambda: (list(map(_tokenize_text, texts)), labels), estimator, parameter_name)
    return timing | {"max_difference": scores["max_difference"]}
