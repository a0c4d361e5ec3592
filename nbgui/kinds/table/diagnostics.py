"""Warnings about a training table: target leakage and unused text columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nbgui.bayes.bins import Axis, CategoryAxis, ColumnFeatures, IntervalAxis
from nbgui.bayes.histograms import Histogram
from nbgui.bayes.model import Array, compute_log
from nbgui.errors import OptionSuggestion
from nbgui.formatting import elide_right, format_list, format_percent
from nbgui.kinds.table.columns import Column, TableRows
from nbgui.pipeline.data_warning import DataWarning
from nbgui.pipeline.dataset import Dataset

SAMPLE_CELL_COUNT = 20_000  # rows × classes
MIN_SAMPLE_ROW_COUNT = 2000
MIN_BASELINE_ERROR_COUNT = 20  # With fewer rows outside the majority class, a column could fit by chance.
MAX_LEAKAGE_ERROR_RATIO = 0.05  # single-column errors / majority-class baseline errors
MAX_DATE_ERROR_RATIO = 0.8  # the same, for a date column that drives the score
MIN_DATE_Z_SCORE = 3  # of the errors that a date column avoids


def sample_rows(dataset: Dataset[TableRows], max_row_count: int) -> Array:
    """Return a sorted sample of labelled row indices, seeded so that views are reproducible."""
    rows = dataset.labeled_rows
    if len(rows) <= max_row_count:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, max_row_count, replace=False))


def detect_target_leakage(dataset: Dataset[TableRows]) -> list[DataWarning]:
    """Return at most one warning, of columns that alone predict the label almost perfectly or, if dates, well."""
    class_count = len(dataset.require_labels().classes)
    rows = sample_rows(dataset, max(SAMPLE_CELL_COUNT // class_count, MIN_SAMPLE_ROW_COUNT))
    labels = dataset.require_labels().codes[rows].astype(np.intp)
    class_sizes = np.bincount(labels, minlength=class_count)
    if (baseline_error_count := len(rows) - class_sizes.max()) < MIN_BASELINE_ERROR_COUNT:
        return []
    error_counts, date_error_counts = {}, {}
    for column, feature in zip(dataset.examples.columns, dataset.examples.features, strict=True):
        if column.is_text:
            continue
        if column.date_order and dataset.time_order_name is None:
            date_error_counts[column.name] = _count_single_column_errors(feature[rows], labels, class_sizes)
        # Cheap prefilter: when rows are sorted by a leaking column, the label rarely changes.
        elif np.count_nonzero(np.diff(labels[np.argsort(feature[rows])])) < 0.6 * baseline_error_count:
            error_counts[column.name] = _count_single_column_errors(feature[rows], labels, class_sizes)
    error_counts |= date_error_counts
    max_date_error_count = min(
        MAX_DATE_ERROR_RATIO * baseline_error_count, baseline_error_count - MIN_DATE_Z_SCORE * baseline_error_count**0.5
    )
    date_names = _find_columns_within(date_error_counts, max_date_error_count)
    leaking_names = _find_columns_within(error_counts, MAX_LEAKAGE_ERROR_RATIO * baseline_error_count)
    if not (names := leaking_names or date_names):
        return []
    name, error_count = elide_right(names[0]), error_counts[names[0]]
    accuracy = format_percent(1 - error_count / len(rows), is_certain=not error_count)
    effect = "all but gives the label away" if leaking_names else "drives the score"
    sentences = [f"“{name}” {effect}: alone, it is right for {accuracy} of rows."]
    if names[1:]:
        sentences.append(f"The same goes for {format_list(names[1:], 4)}.")
    if leaking_names:
        sentences.append("Leave out any column that is not known before the label is.")
    if not date_names:
        return [DataWarning(" ".join(sentences))]
    sentences.append("A score on shuffled rows may not hold for later dates.")
    return [DataWarning(" ".join(sentences), OptionSuggestion("time-order", date_names[:1], "to score on later rows"))]


def _find_columns_within(error_counts: dict[str, int], max_count: float) -> list[str]:
    """Return the names with at most `max_count` errors, in increasing order of errors."""
    return sorted((name for name, count in error_counts.items() if count <= max_count), key=error_counts.__getitem__)


def _count_single_column_errors(values: Array, labels: Array, class_sizes: Array) -> int:
    """Count the leave-one-out misclassifications of a histogram model of `values`."""
    if values.dtype.kind == "f":
        axis: Axis = IntervalAxis.fit(0, values, int(np.clip(len(np.unique(values)) // 5, 10, 200)))
    else:
        axis = CategoryAxis.fit(0, values, len(values))
    features = ColumnFeatures([values])
    block = Histogram.fit((axis,), 1e-3, features, labels, len(class_sizes))
    # The prior must omit the row too, or every tie would go to its true class.
    log_prior = compute_log(class_sizes[:, None] - (np.arange(len(class_sizes))[:, None] == labels))
    scores = replace(block, alpha=0.01).score_leave_one_out(features, labels) + log_prior
    return int(np.count_nonzero(scores.argmax(axis=0) != labels))


def describe_unused_text_columns(columns: Sequence[Column], model_name: str) -> list[str]:
    if not (names := [column.name for column in columns]):
        return []
    if model_name == "auto":
        return [f"The words of {format_list(names)} did not help, and are left out."]
    return [f"The textbook model leaves out the words of {format_list(names)}, unless that role is chosen for it."]
