"""The labelling effort that the Review view saves, with each corpus's labels simulating the user."""

from statistics import mean

lazy import numpy as np
lazy import pandas as pd

from benchmarks.harness import measure_function
lazy from nbgui.api import Model, fit_unscored_run
lazy from nbgui.progress import ignore_progress
lazy from nbgui.session.review import ensure_cross_validated, find_suspect_label_rows, rank_unlabeled_rows

CORPORA = ("sms", "tweets", "waimai")
SEED_COUNT = 10
INITIAL_LABEL_COUNT, QUEUE_LABEL_COUNT, RANDOM_LABEL_COUNT = 30, 200, 400
LABEL_BATCH_SIZE = 5  # The window retrains after each label, which would make this take an hour.
FLIPPED_FRACTION = 0.03


def read_corpus(directory, name):
    return pd.read_csv(f"{directory}/{name}.csv.gz", keep_default_na=False, dtype=str)


def simulate_labeling(directory, corpus):
    """Return the mean test macro-F1 after labelling from the queue, and after labelling two random samples."""
    train, test = read_corpus(directory, f"{corpus}_train"), read_corpus(directory, f"{corpus}_test")

    def fit_run(labeled_rows):
        labels = train.label.where(train.index.isin(labeled_rows), "")
        return fit_unscored_run("text", train.text, labels, ignore_progress, {})[1]

    def compute_macro_f1(labeled_rows):
        return Model(fit_run(labeled_rows).classifier, None, "", set()).evaluate(test).macro_f1

    scores = []
    for seed in range(SEED_COUNT):
        shuffled_rows = np.random.default_rng(seed).permutation(len(train))
        queued_rows = list(shuffled_rows[:INITIAL_LABEL_COUNT])
        while len(queued_rows) < QUEUE_LABEL_COUNT:
            queued_rows += list(rank_unlabeled_rows(fit_run(queued_rows), ignore_progress)[:LABEL_BATCH_SIZE])
        samples = queued_rows, shuffled_rows[:QUEUE_LABEL_COUNT], shuffled_rows[:RANDOM_LABEL_COUNT]
        scores.append(list(map(compute_macro_f1, samples)))
    return {"macro_f1": np.mean(scores, axis=0).tolist()}


def simulate_label_noise(directory):
    """Flip k labels, and return for each seed the fraction of flipped rows among the top k suspects."""
    train, precisions = read_corpus(directory, "sms_train"), []
    flip_count = round(FLIPPED_FRACTION * len(train))
    for seed in range(SEED_COUNT):
        flipped_rows = np.random.default_rng(seed).choice(len(train), flip_count, replace=False)
        labels = train.label.mask(train.index.isin(flipped_rows), train.label.map({"ham": "spam", "spam": "ham"}))
        pipeline, run = fit_unscored_run("text", train.text, labels, ignore_progress, {})
        suspect_rows = find_suspect_label_rows(ensure_cross_validated(pipeline.kind, run, ignore_progress))
        precisions.append(float(np.isin(suspect_rows[:flip_count], flipped_rows).mean()))
    return {"precisions": precisions}


def benchmark_queue(scratch_directory, corpora_directory):
    random_titles = (f"{count} at random" for count in (QUEUE_LABEL_COUNT, RANDOM_LABEL_COUNT))
    yield "Corpus", f"{QUEUE_LABEL_COUNT} from the queue", *random_titles
    if corpora_directory:
        directory = corpora_directory / "text-splits"
        scores = {name: measure_function("review:simulate_labeling", directory, name)["macro_f1"] for name in CORPORA}
        scores["mean"] = list(map(mean, zip(*scores.values(), strict=True)))
        for name, row in scores.items():
            yield name, *(f"{score:.3f}" for score in row)


def benchmark_suspect_labels(scratch_directory, corpora_directory):
    yield "Flipped labels of sms at the top of the list", "Mean", "Worst seed"
    if corpora_directory:
        precisions = measure_function("review:simulate_label_noise", corpora_directory / "text-splits")["precisions"]
        yield f"{FLIPPED_FRACTION:.0%} flipped", f"{mean(precisions):.1%}", f"{min(precisions):.1%}"


PARTS = {"queue": benchmark_queue, "disputes": benchmark_suspect_labels}
