"""Examples with their labels, and a summary of how they were read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self

import numpy as np

from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array
from nbgui.bayes.splits import draw_stratified_sample
from nbgui.errors import InputError, OptionSuggestion
from nbgui.formatting import elide_middle, format_count, format_list
from nbgui.io.column_names import score_label_name
from nbgui.io.column_role import ColumnRole
from nbgui.pipeline.grouping import RowGroups
from nbgui.pipeline.labels import LABEL_COLUMN_SUGGESTION, NO_LABEL, Labels, ValueIndex
from nbgui.pipeline.options import ReadOptions
from nbgui.progress import Progress
lazy from nbgui.pipeline.split_columns import read_group_ids, read_times

if TYPE_CHECKING:  # Not lazy, because a dataclass would import Arrow to evaluate the field's annotation.
    from nbgui.io.sheet import Sheet


class Examples(Protocol):
    """Images, texts or the rows of a table."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Array | slice, /) -> Self: ...

    def compute_fingerprints(self, progress: Progress) -> Array:
        """Return a hash of each row, which its duplicates share; 0 for a row that is expected to repeat by chance."""

    def get_preview(self, row: int) -> str | Array:
        """Return a line of text or a grayscale image."""


@dataclass(frozen=True, eq=False)
class Dataset[ExamplesT: Examples = Examples]:
    examples: ExamplesT
    labels: Labels | None
    # Returns the input columns of an output file. It is a function because digits need no sheet until then.
    get_sheet: Callable[[], Sheet]
    source_name: str = ""
    label_name: str = ""
    notes: tuple[str, ...] = ()
    column_roles: Mapping[str, str] = field(default_factory=dict)  # of a sheet's columns, by name
    label_candidates: tuple[str, ...] = ()  # other possible label columns, if the label was chosen by position
    missing_values: tuple[str, ...] | None = None  # as the user gave them
    test_dataset: Dataset[ExamplesT] | None = None  # the test set, if the file includes one
    companion_paths: tuple[Path, ...] = ()  # additional files that were read, such as a label file
    group_name: str | None = None  # the sheet's column of group IDs
    time_order_name: str | None = None  # the sheet's column that orders the rows in time
    label_error: InputError | None = None  # why no label column was found
    _row_groups: list[RowGroups] = field(default_factory=list, init=False)

    def __len__(self) -> int:
        return len(self.examples)

    def require_labels(self) -> Labels:
        if self.labels is None or not self.labels.classes:
            raise self.label_error or InputError(
                "there are no labels to train on or to score against", self.source_name
            )
        return self.labels

    @cached_property
    def labeled_rows(self) -> Array:
        return np.flatnonzero(self.require_labels().codes != NO_LABEL)

    def with_keyword_classes(self, names: Sequence[Label], is_label_explicit: bool) -> Self:
        """Add those of the classes `names` that no row has. Without a label column, every row is unlabeled."""
        dataset, labels = self, self.labels
        is_guess = bool(self.label_name) and not is_label_explicit and not score_label_name(self.label_name)
        if labels is None or (is_guess and max(map(ValueIndex(labels.classes).find_index, names)) < 0):
            labels = Labels((), np.full(len(self), NO_LABEL, np.int32))
            roles = {name: role for name, role in self.column_roles.items() if role != ColumnRole.LABEL}
            dataset = replace(self, label_name="", column_roles=roles, label_error=None)
        classes = labels.classes
        for name in names:
            if ValueIndex(classes).find_index(name) < 0:
                if (labels.codes != NO_LABEL).all():
                    cause = f"there is no class “{name}” for the keywords; the classes are {format_list(classes)}"
                    raise InputError(cause, self.source_name)
                classes += (name,)
        if len(classes) < 2:
            cause = f"the keywords and labels name only the class “{classes[0]}”, and training needs two"
            raise InputError(cause, self.source_name)
        return self if classes == labels.classes else replace(dataset, labels=replace(labels, classes=classes))

    def with_split_columns(self, read_options: ReadOptions) -> Self:
        """Resolve `group` and `time_order` in the sheet. Raise InputError if either names no usable column."""
        dataset = self
        if read_options.group is not None and self.group_name is None:
            dataset = replace(dataset, group_name=self._find_split_column(read_options.group))
        if read_options.time_order is not None and self.time_order_name is None:
            dataset = replace(dataset, time_order_name=self._find_split_column(read_options.time_order))
        if read_options.group is not None and dataset.group_name == dataset.time_order_name:
            dataset = replace(dataset, group_name=None)  # Rows with equal times already share a split.
        return dataset

    def _find_split_column(self, name_or_number: str | int) -> str:
        sheet = self.get_sheet()
        name = sheet.column_names[sheet.get_column_index(name_or_number)]
        if name == self.label_name:
            raise InputError(f"column {name} is the label, so it cannot also split the rows", self.source_name)
        return name

    def get_row_groups(self, progress: Progress) -> RowGroups:
        """Group the labeled rows on first use and cache the result, which training and scoring share."""
        if not self._row_groups:
            name, fingerprints = self.group_name, self.examples.compute_fingerprints(progress)
            column_ids = None if name is None else read_group_ids(self.get_sheet(), name, self.missing_values)
            rows, label_codes = self.labeled_rows, self.require_labels().codes
            groups = RowGroups.from_examples(self.examples, fingerprints, column_ids, rows, progress, label_codes)
            self._row_groups.append(groups)
        return self._row_groups[0]

    @cached_property
    def time_ranks(self) -> Array | None:
        """Each row's rank in the time order, or −1 if it has no time; None if there is no time order."""
        name = self.time_order_name
        return None if name is None else read_times(self.get_sheet(), name, self.missing_values)

    def sample_rows(self, rows: Array, size: int | None) -> Array:
        """Return a stratified sample of at most `size` of the labeled `rows`, or all of them if `size` is None."""
        if size is None or size >= len(rows):
            return rows
        return rows[draw_stratified_sample(self.require_labels().codes[rows], size)]

    def check_trainable(self) -> None:
        classes, row_count = self.require_labels().classes, len(self.labeled_rows)
        if len(classes) < 2:
            suggestion = OptionSuggestion("label", self.label_candidates, "to train on another column")
            suggestions = [suggestion] if self.label_candidates else []
            cause = f"every row has the label “{classes[0]}”, and training needs two classes"
            raise InputError(cause, self.source_name, *suggestions)
        if row_count > 50 and len(classes) > 0.9 * row_count:
            raise InputError("nearly every row has a label of its own", self.source_name, LABEL_COLUMN_SUGGESTION)

    @property
    def summary(self) -> str:
        """The row and class counts, in a sentence."""
        row_count_text = format_count(len(self), "row")
        if self.labels is None or not self.labels.classes:
            return f"{row_count_text}."
        sizes = zip(self.labels.classes, self.labels.class_sizes, strict=True)
        names = [f"{elide_middle(name, 28)} ({size:,})" for name, size in sizes]
        return f"{row_count_text} in {format_count(len(names), 'class')}: {format_list(names, 10)}."

    @property
    def read_notes(self) -> tuple[str, ...]:
        """Notes on anything that was skipped, merged or converted."""
        return (*self.notes, *(self.labels.notes if self.labels else ()))

    @property
    def read_summary(self) -> tuple[str, ...]:
        """The summary, the column roles and the notes, as sentences."""
        candidates = format_list(self.label_candidates)
        candidate_notes = [f"The label is a guess; it could also be {candidates}."] if self.label_candidates else []
        columns_by_role: dict[str, list[str]] = {}
        for name, role in self.column_roles.items():
            columns_by_role.setdefault(role, []).append(name)
        role_notes = [
            f"{role.replace('_', ' ').capitalize()}: {format_list(names)}."
            for role, names in columns_by_role.items()
            if role != ColumnRole.LABEL
        ]
        label_notes = [f"Label: {self.label_name}."] if self.labels and self.label_name else []
        return (self.summary, *label_notes, *candidate_notes, *role_notes, *self.read_notes)
