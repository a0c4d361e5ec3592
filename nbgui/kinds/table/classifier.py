"""The base class of the table classifiers."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from nbgui.bayes.bins import UNSEEN_CODE, ColumnContributions
from nbgui.bayes.model import Array
from nbgui.formatting import elide_right, format_count, format_list, join_with_and
from nbgui.kinds.table.columns import FEATURE_ROLES, Column, TableRows
from nbgui.kinds.table.diagnostics import describe_unused_text_columns, detect_target_leakage
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.dataset import Dataset
from nbgui.progress import Progress, ignore_progress, limit_blas_threads, make_batch_slices, map_in_parallel

SCORE_BATCH_SIZE = 100_000  # rows × classes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TableClassifier(Classifier[TableRows, TableRows]):
    kind_name = "table"
    term_name = "columns"

    columns: tuple[Column, ...]
    training_column_names: tuple[str, ...]  # including the label and ignored columns
    unused_text_columns: tuple[Column, ...] = ()  # not persisted

    @abstractmethod
    def score_batch(self, features: TableRows) -> Array:
        """Return the joint log-likelihood, rows × classes."""

    @abstractmethod
    def compute_contributions(self, features: TableRows) -> ColumnContributions:
        """Return what each column or column pair adds to the log prior, as rows × classes."""

    @property
    def interaction_pairs(self) -> list[tuple[int, ...]]:
        return []

    @property
    def column_summary(self) -> str:
        role_counts = Counter(column.role for column in self.columns)
        phrases = [format_count(role_counts[role], f"{role} column") for role in FEATURE_ROLES if role_counts[role]]
        return join_with_and(phrases)

    def format_contribution_name(self, column_indices: tuple[int, ...]) -> str:
        return " × ".join(self.columns[index].name for index in column_indices)

    def encode(self, examples: TableRows, progress: Progress = ignore_progress) -> TableRows:
        """Select the classifier's columns from `examples`, which may have extra text columns, and remap their codes."""
        if examples.columns is self.columns:
            return examples
        index_by_position = {column.position: index for index, column in enumerate(examples.columns)}
        indices = [index_by_position[column.position] for column in self.columns]
        features = tuple(
            column.remap_codes(examples.columns[index], examples.features[index])
            for column, index in zip(self.columns, indices, strict=True)
        )
        raw_cells = tuple(examples.raw_cells[index] for index in indices if examples.raw_cells)
        return TableRows(self.columns, features, raw_cells)

    def compute_joint_log_likelihood(self, features: TableRows, progress: Progress = ignore_progress) -> Array:
        if len(features) == 1:
            return self.score_batch(features)
        batches = make_batch_slices(len(features), SCORE_BATCH_SIZE // len(self.classes))
        with limit_blas_threads() if len(batches) > 1 else nullcontext():
            scores = map_in_parallel(lambda rows: self.score_batch(features[rows]), batches, progress, "Classifying")
        return np.vstack(scores)

    def describe_events(self, features: TableRows) -> dict[str, str]:
        return {name: f"{name} = {elide_right(cell, 30)}" for name, cell in features.format_cells(0).items() if cell}

    def detect_data_warnings(self, dataset: Dataset[TableRows]) -> tuple[str, ...]:
        unused_text_warnings = describe_unused_text_columns(self.unused_text_columns, self.model_name)
        return (*detect_target_leakage(dataset), *unused_text_warnings)

    def find_missing_and_unseen(self, features: TableRows) -> tuple[list[int], list[str]]:
        """Return the indices of a single row's missing columns, and a note for each value unseen in training."""
        missing_indices, notes = [], []
        for index in np.flatnonzero(~features.first_row_value_mask).tolist():
            column = self.columns[index]
            if column.values is not None and features.features[index][0] == UNSEEN_CODE:
                subject = (
                    f"{column.name} = {elide_right(features.raw_cells[index])}"
                    if features.raw_cells
                    else f"This {column.name}"
                )
                notes.append(f"{subject} was never seen in training, so it is left out.")
            else:
                missing_indices.append(index)
        return missing_indices, notes

    def format_missing_notes(self, indices: Sequence[int]) -> list[str]:
        return [f"Unknown, and so left out: {format_list(self.get_column_names(indices), 6)}."] if indices else []

    def get_column_names(self, indices: Sequence[int]) -> list[str]:
        return [self.columns[index].name for index in indices]

    def validate_state(self) -> None:
        for column in self.columns:
            if (column.values is not None) + column.is_text + bool(column.date_order) + bool(column.unit) > 1:
                raise ValueError(f"column {column.name!r} has more than one of values, is_text, date_order and unit")
            if (name := self.training_column_names[column.position]) != column.name:
                raise ValueError(f"training_column_names[{column.position}] is {name!r}, expected {column.name!r}")
