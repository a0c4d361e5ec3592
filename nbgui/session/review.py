"""Uncertainty sampling, detection of suspect labels, and the queue in which a user reviews either."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
lazy import pyarrow.compute as pc

from nbgui.bayes.decision import NO_PREDICTION
from nbgui.bayes.model import Array
from nbgui.pipeline.data_kind import DataKind
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.label_edits import with_labels
from nbgui.pipeline.labels import NO_LABEL, Labels
from nbgui.pipeline.options import DEFAULT_DECISION_OPTIONS
from nbgui.pipeline.source import RowData
from nbgui.pipeline.training import TrainingPipeline, TrainingRun
from nbgui.progress import Progress
lazy from nbgui.io.sheet import encode_dictionary, to_string_array

MAX_RANKED_ROW_COUNT = 5000  # A sample of this size has enough low-margin rows, and is ranked between keystrokes.
LOW_MARGIN_FRACTION = 0.05


def sample_unlabeled_rows(dataset: Dataset, rng: np.random.Generator) -> Array:
    assert dataset.labels is not None
    return rng.permutation(np.flatnonzero(dataset.labels.codes == NO_LABEL))[:MAX_RANKED_ROW_COUNT]


def rank_unlabeled_rows(run: TrainingRun, progress: Progress) -> Array:
    """Return unlabeled row indices in order of increasing margin between the two most probable classes."""
    assert run.dataset is not None
    rng = np.random.default_rng(len(run.dataset.labeled_rows))
    rows = sample_unlabeled_rows(run.dataset, rng)
    if not len(rows):
        return rows
    proba = run.classifier.predict_proba(run.dataset.examples[rows], progress)
    second_best, best = np.partition(proba, -2, axis=1)[:, -2:].T
    # A row with no prediction shares no feature with the labeled rows and is uninformative, so it goes last.
    order: Array = rows[np.argsort(np.where(best > 0, best - second_best, 1), kind="stable")]
    # The rows of lowest margin are outliers and resemble each other; a random order among them is more informative.
    rng.shuffle(order[: int(LOW_MARGIN_FRACTION * len(order))])
    return order


def ensure_cross_validated(kind: DataKind, run: TrainingRun, progress: Progress) -> TrainingRun:
    """Return `run` with every labeled row scored by a classifier that was trained without it."""
    if run.evaluation and run.evaluation.folds:
        return run
    return TrainingPipeline(kind, run.inputs, progress, run.dataset).cross_validate_run(run)


def find_suspect_label_rows(run: TrainingRun) -> Array:
    """Return the rows that a cross-validated run misclassifies, in order of decreasing confidence."""
    if run.validation is None or not run.validation.plan.is_held_out:
        return np.zeros(0, int)
    # Costs and priors describe the model's use, not the labels of its training rows.
    classifier = run.trained_classifier.with_decision_options(DEFAULT_DECISION_OPTIONS)
    evaluation = run.validation.with_decisions_of(classifier).evaluation
    suspect_indices = evaluation.misclassification_indices[
        evaluation.y_pred[evaluation.misclassification_indices] != NO_PREDICTION
    ]
    return run.validation.plan.scored_rows[suspect_indices]


def get_row_label(rows: RowData, dataset: Dataset, row: int) -> str:
    """Return the label of `row` as text. `dataset` was read from a version of `rows` with the same examples."""
    if isinstance(rows, Dataset):
        labels = rows.require_labels()
        return str((*labels.classes, "")[labels.codes[row]])
    return rows.get_cell(row, rows.get_column_index(dataset.label_name))


def read_row_labels(rows: RowData, dataset: Dataset) -> Labels:
    """Return the unmapped labels of `rows`, which may have been edited since they were read as `dataset`."""
    if isinstance(rows, Dataset):
        return rows.require_labels()
    index = rows.get_column_index(dataset.label_name)
    spellings, codes = encode_dictionary(rows.columns[index])
    return Labels.from_codes(
        spellings.to_pylist(), codes, "", dataset.missing_values, (), rows.get_declared_values(index)
    )


def select_unlabeled_rows(rows: RowData, dataset: Dataset, indices: Array) -> Array:
    return indices[read_row_labels(rows, dataset).codes[indices] == NO_LABEL]


def with_row_labels(rows: RowData, dataset: Dataset, indices: Collection[int], label: str) -> RowData:
    if isinstance(rows, Dataset):
        return with_labels(rows, dict.fromkeys(map(int, indices), label), dataset)
    mask, columns = np.zeros(len(rows), bool), list(rows.columns)
    mask[np.asarray(indices, int)] = True
    label_index = rows.get_column_index(dataset.label_name)
    columns[label_index] = pc.if_else(mask, to_string_array([label.strip()])[0], columns[label_index])
    return replace(rows, columns=tuple(columns))


class ReviewStep(NamedTuple):
    row: int
    previous_label: str | None  # the overwritten label; None if the row was not changed


@dataclass(eq=False)
class ReviewQueue:
    """Rows to review one at a time. Reordering the queue does not change `current_row`."""

    current_row: int | None = None
    steps: list[ReviewStep] = field(default_factory=list)
    _order: Array = field(default_factory=lambda: np.zeros(0, int))

    @property
    def change_count(self) -> int:
        return sum(step.previous_label is not None for step in self.steps)

    @property
    def pending_rows(self) -> Array:
        return self._order[~np.isin(self._order, [step.row for step in self.steps])]

    def _find_next_row(self) -> int | None:
        return next(map(int, self.pending_rows), None)

    def reorder_rows(self, rows: Array) -> None:
        self._order = rows
        if self.current_row is None:
            self.current_row = self._find_next_row()

    def record_step(self, previous_label: str | None) -> None:
        assert self.current_row is not None
        self.steps.append(ReviewStep(self.current_row, previous_label))
        self.current_row = self._find_next_row()

    def undo_step(self) -> ReviewStep:
        """Return to the previous row, and put the current row first in the queue."""
        step = self.steps.pop()
        if self.current_row is not None:
            self._order = np.append(self.current_row, self._order[self._order != self.current_row])
        self.current_row = step.row
        return step
