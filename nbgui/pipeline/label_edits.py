"""Corrected labels of a dataset that has no editable sheet, such as a file of images."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nbgui.bayes.metrics import Label
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.labels import Labels
from nbgui.pipeline.review_state import compute_label_keys
lazy from nbgui.io.sheet import Sheet, to_string_array


class LabelEdit(NamedTuple):
    row: int
    digest: str  # of the example, which may be another one after the file has changed
    label: str


def with_labels(dataset: Dataset, labels_by_row: Mapping[int, str], original: Dataset) -> Dataset:
    """Return `dataset` with other labels in some rows. `original`, an earlier version, supplies the sheet."""
    old_labels = dataset.require_labels()
    names = list(dict.fromkeys([*map(str, old_labels.classes), *labels_by_row.values()]))
    spellings: list[Label] = [*old_labels.classes, *names[len(old_labels.classes) :], ""]
    codes = old_labels.codes % np.intp(len(spellings))  # NO_LABEL becomes the index of the empty spelling.
    codes[list(labels_by_row)] = list(map(names.index, labels_by_row.values()))
    labels = Labels.from_codes(spellings, codes, dataset.source_name, (), spellings[:-1])

    def build_sheet() -> Sheet:
        sheet, cells = original.get_sheet(), to_string_array(labels.to_list())
        label_name = dataset.label_name if dataset.label_name in sheet.column_names else "label"
        columns = zip(sheet.column_names, sheet.columns, strict=True)
        return replace(sheet, columns=tuple(cells if name == label_name else column for name, column in columns))

    return replace(dataset, labels=labels, get_sheet=build_sheet)


def find_label_edits(original: Dataset, edited: Dataset) -> tuple[LabelEdit, ...]:
    old_names, new_names = (
        np.array([*map(str, labels.classes), ""], object)[labels.codes]
        for labels in (original.require_labels(), edited.require_labels())
    )
    rows = np.flatnonzero(old_names != new_names)
    return tuple(LabelEdit(row, *key) for row, key in zip(rows.tolist(), compute_label_keys(edited, rows), strict=True))


def select_applicable_edits(dataset: Dataset, edits: Sequence[LabelEdit]) -> dict[int, str]:
    """Return the label of each of `edits` whose row still holds its example."""
    edits = [edit for edit in edits if edit.row < len(dataset)]
    keys = compute_label_keys(dataset, np.array([edit.row for edit in edits], int))
    return {edit.row: edit.label for edit, (digest, _) in zip(edits, keys, strict=True) if digest == edit.digest}
