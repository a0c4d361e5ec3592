"""The accuracy of the table model `auto`, and its speed compared with tree ensembles."""

import timeit
from pathlib import Path
from statistics import mean

lazy import numpy as np
lazy import pandas as pd
lazy import polars as pl
lazy from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from benchmarks.harness import (
    REPEAT_COUNT,
    format_memory_and_correct,
    format_speedup,
    get_input_paths,
    iter_corpus_splits,
    measure_function,
    measure_train_command,
)
lazy import nbgui
lazy from nbgui.calculation.arithmetic import compute_solution
lazy from nbgui.kinds.table.kind import KIND

METRICS = ("accuracy", "log_loss", "calibration_error")


def benchmark_tables(scratch_directory, corpora_directory):
    yield "Table", "Accuracy", "Log loss", "Calibration error", "The textbook model's accuracy"
    scores = {}
    for name, paths in iter_corpus_splits(corpora_directory, "table-splits/*"):
        auto = measure_function("inputs:train_model", "table", *paths)
        textbook = measure_function("inputs:train_model", "table", *paths, "model=textbook")
        scores[name] = [*(auto[metric] for metric in METRICS), textbook["accuracy"]]
    if scores:
        scores["mean"] = list(map(mean, zip(*scores.values(), strict=True)))
    for name, (accuracy, log_loss, calibration_error, textbook_accuracy) in scores.items():
        yield name, f"{accuracy:.1%}", f"{log_loss:.3f}", f"{calibration_error:.3f}", f"{textbook_accuracy:.1%}"


def benchmark_trees(scratch_directory, corpora_directory):
    yield "Table", "Peer", "Command line", "Peak MB", "Correct"
    measure_function("tables:write_numeric_tables", scratch_directory)
    for title, paths, peer in (
        *((name, paths, "forest") for name, paths in iter_corpus_splits(corpora_directory, "table-splits/adult")),
        ("a million rows by 20 categories", get_input_paths(scratch_directory, "million"), "boosting"),
        ("a million rows by 20 numbers", get_input_paths(scratch_directory, "numbers"), "boosting"),
    ):
        cold = measure_train_command("table", paths)
        peer_cold = measure_function(f"tables:train_{peer}", *paths, repeat_count=REPEAT_COUNT)
        yield title, peer, format_speedup(cold, peer_cold), *format_memory_and_correct(cold, peer_cold)


PARTS = {"tables": benchmark_tables, "trees": benchmark_trees}


def write_numeric_tables(scratch_directory):
    for split, row_count in (("train", 1_000_000), ("test", 200_000)):
        rng = np.random.default_rng(row_count)
        values = rng.normal(size=(row_count, 20)).round(3)
        log_odds = values[:, :10].sum(axis=1) / 2 + values[:, 10] * values[:, 11] + np.sin(2 * values[:, 12])
        labels = np.where(rng.logistic(size=row_count) < log_odds, "yes", "no")
        pl.DataFrame(values).with_columns(label=labels).write_csv(Path(scratch_directory, f"numbers_{split}"))
    return {}


def _read_table(path):
    table = pd.read_csv(path)
    return table.iloc[:, :-1], table.iloc[:, -1]


def train_forest(train_path, test_path):
    (x_train, y_train), (x_test, y_true) = _read_table(train_path), _read_table(test_path)
    x_train = pd.get_dummies(x_train)
    estimator = RandomForestClassifier(n_jobs=-1, random_state=0).fit(x_train, y_train)
    y_pred = estimator.predict(pd.get_dummies(x_test).reindex(columns=x_train.columns, fill_value=False))
    return {"correct": int((y_pred == y_true).sum())}


def train_boosting(train_path, test_path):
    (x_train, y_train), (x_test, y_true) = _read_table(train_path), _read_table(test_path)
    dtypes = dict.fromkeys(x_train.select_dtypes(exclude="number"), "category")
    estimator = HistGradientBoostingClassifier(random_state=0).fit(x_train.astype(dtypes), y_train)
    return {"correct": int((estimator.predict(x_test.astype(dtypes)) == y_true).sum())}


def measure_wide_table(scratch_directory, model_name, column_count):
    """Time the prediction of 100 rows, half numeric and half categorical, and one query as the window runs it."""
    column_count, labels = int(column_count), np.arange(100) % 2
    values = (np.random.default_rng(0).normal(size=(100, column_count)) + labels[:, None] / 3).round(3)
    cells = np.where(np.arange(column_count) % 2, values.astype(str), np.where(values > 0, "up", "down"))
    column_names = [f"c{index}" for index in range(column_count)]
    path = Path(scratch_directory, "wide.csv")
    path.write_text("".join(",".join(row) + "\n" for row in [column_names, *cells]))
    model = nbgui.train("table", path, labels, test=(path, labels), model=model_name)
    rows = iter(cells)

    def run_query():
        features = KIND.make_examples(dict(zip(column_names, next(rows).tolist(), strict=True)), model.classifier)
        compute_solution(model.classifier, features, model.classifier.explain(features))

    jobs = {"predict_seconds": lambda: model.predict(path), "query_seconds": run_query}
    # timeit disables garbage collection, which a caller of the API would have enabled.
    setup = "import gc; gc.enable()"
    return {key: min(timeit.repeat(job, setup, repeat=REPEAT_COUNT, number=1)) for key, job in jobs.items()}
