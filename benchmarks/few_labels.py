"""Text `auto` with few labels, with keywords and with embeddings. The embedding model is downloaded on first use."""

import time

lazy import numpy as np

from benchmarks.harness import measure_function
from benchmarks.review import read_corpus
lazy from nbgui.api import Model, fit_unscored_run
lazy from nbgui.pipeline.options import DEFAULT_EMBEDDING_MODEL
lazy from nbgui.progress import ignore_progress
lazy from nbgui.session.review import rank_unlabeled_rows

CORPORA = ("sms", "tweets", "reviews", "newsgroups")
SEED_COUNT = 5
POOL_ROW_COUNT, LABEL_COUNT = 5000, 100
INITIAL_LABEL_COUNT, LABEL_BATCH_SIZE = 20, 10  # The window retrains after each label, which would take too long.
METHODS = {
    "random": "100 at random",
    "embeddings": "100 at random, with embeddings",
    "queue": "100 from the queue, with embeddings",
}
# Written by a language model from general knowledge of spam.
SMS_KEYWORDS = {"ham": ["ok", "home", "later", "love", "sorry"], "spam": ["free", "prize", "claim", "win", "txt"]}


def _evaluate_run(run, test):
    return Model(run.classifier, None, "", set()).evaluate(test)


def measure_few_labels(train, test, method, seed):
    """Return the macro-F1, the calibration error and the seconds of the last fit, for one pool of rows."""
    pool = train.sample(min(len(train), POOL_ROW_COUNT), random_state=seed).reset_index(drop=True)
    options = {} if method == "random" else {"embeddings": DEFAULT_EMBEDDING_MODEL}
    rows = list(range(INITIAL_LABEL_COUNT if method == "queue" else LABEL_COUNT))
    while len(rows) < LABEL_COUNT and pool.label[rows].nunique() < 2:
        rows.append(len(rows))
    while True:
        labels, start = pool.label.where(pool.index.isin(rows), ""), time.perf_counter()
        _, run = fit_unscored_run("text", pool.text, labels, ignore_progress, options)
        if len(rows) == LABEL_COUNT:
            seconds, scores = time.perf_counter() - start, _evaluate_run(run, test)
            return scores.macro_f1, scores.calibration_error, seconds
        rows += list(rank_unlabeled_rows(run, ignore_progress)[: min(LABEL_BATCH_SIZE, LABEL_COUNT - len(rows))])


def simulate_few_labels(directory, corpus, method):
    train, test = read_corpus(directory, f"{corpus}_train"), read_corpus(directory, f"{corpus}_test")
    return {"means": np.mean([measure_few_labels(train, test, method, seed) for seed in range(SEED_COUNT)], 0).tolist()}


def score_all_labels(directory, corpus):
    train, test = read_corpus(directory, f"{corpus}_train"), read_corpus(directory, f"{corpus}_test")
    option_sets = {}, {"embeddings": DEFAULT_EMBEDDING_MODEL}
    runs = (fit_unscored_run("text", train, None, ignore_progress, options)[1] for options in option_sets)
    return {"macro_f1": [_evaluate_run(run, test).macro_f1 for run in runs]}


def score_keywords(directory):
    texts = read_corpus(directory, "sms_train").text
    _, run = fit_unscored_run("text", texts, None, ignore_progress, {"keywords": SMS_KEYWORDS})
    return {"macro_f1": _evaluate_run(run, read_corpus(directory, "sms_test")).macro_f1}


def benchmark_few_labels(scratch_directory, corpora_directory):
    yield "Labels: macro-F1 (calibration error, seconds)", *CORPORA, "mean"
    for method, title in METHODS.items() if corpora_directory else ():
        directory = corpora_directory / "text-splits"
        means = [
            measure_function("few_labels:simulate_few_labels", directory, name, method)["means"] for name in CORPORA
        ]
        yield title, *("{:.3f} ({:.2f}, {:.1f})".format(*values) for values in (*means, np.mean(means, axis=0)))


def benchmark_embeddings(scratch_directory, corpora_directory):
    yield "Macro-F1 with all labels", "`auto`", "with embeddings"
    for name in (*CORPORA, "waimai") if corpora_directory else ():
        scores = measure_function("few_labels:score_all_labels", corpora_directory / "text-splits", name)["macro_f1"]
        yield name, *(f"{score:.3f}" for score in scores)


def benchmark_keywords(scratch_directory, corpora_directory):
    yield "Ten keywords and no labels", "Macro-F1"
    if corpora_directory:
        score = measure_function("few_labels:score_keywords", corpora_directory / "text-splits")["macro_f1"]
        yield "sms", f"{score:.3f}"


PARTS = {"few-labels": benchmark_few_labels, "embeddings": benchmark_embeddings, "keywords": benchmark_keywords}
