"""The decisions made in Review that outlast its lists: kept labels and the classes' shortcut keys."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Self

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array
from nbgui.pipeline.dataset import Dataset
lazy from nbgui.io.sheet import Sheet, to_string_array

SHORTCUT_KEYS = "1234567890"

# The digest of a row's cells, and the label that the user confirmed. Unlike an index, it survives moving the row.
type KeptLabel = tuple[str, str]


def _compute_row_digests(sheet: Sheet) -> list[str]:
    """Return a hash of each row's cells. Projects store these, so the function must not change."""
    rows = pc.binary_join_element_wise(*sheet.columns, to_string_array(["\x1f"])[0])
    return [blake2b(row, digest_size=8).hexdigest() for row in rows.cast(pa.large_binary()).to_pylist()]


def compute_label_keys(dataset: Dataset, rows: Array) -> list[KeptLabel]:
    """Return the key under which the label of each of the labeled `rows` is kept."""
    labels = dataset.require_labels()
    names = (str(labels.classes[code]) for code in labels.codes[rows])
    if len(rows) and not isinstance(dataset.examples.get_preview(0), str):  # The sheet of images lacks their pixels.
        images = (np.asarray(dataset.examples.get_preview(row)).tobytes() for row in rows.tolist())
        digests = [blake2b(image, digest_size=8).hexdigest() for image in images]
    else:
        digests = _compute_row_digests(dataset.get_sheet()[rows])
    return list(zip(digests, names, strict=True))


def _find_changed_rows(before: Sheet, after: Sheet) -> Array:
    """Return the rows of `before` that differ from the row at the same index of `after`, which is no shorter."""
    if len(before.columns) != len(after.columns):
        return np.arange(len(before))
    is_changed = np.zeros(len(before), bool)
    for old_cells, new_cells in zip(before.columns, after.columns, strict=True):
        if old_cells is not new_cells:
            is_changed |= pc.not_equal(old_cells, new_cells[: len(before)]).to_numpy(zero_copy_only=False)
    return np.flatnonzero(is_changed)


@dataclass(frozen=True)
class ReviewState:
    kept_labels: frozenset[KeptLabel] = frozenset()
    class_keys: tuple[tuple[str, str], ...] = ()  # (shortcut key, class name) pairs
    class_names: tuple[str, ...] = ()  # those that the user has named, whether or not a row has them

    def with_kept_label(self, label: KeptLabel, is_kept: bool = True) -> Self:
        return replace(self, kept_labels=self.kept_labels | {label} if is_kept else self.kept_labels - {label})

    def without_kept_labels(self) -> Self:
        return replace(self, kept_labels=frozenset())

    def exclude_kept_rows(self, dataset: Dataset, rows: Array) -> Array:
        if not self.kept_labels or not len(rows):
            return rows
        return rows[[label not in self.kept_labels for label in compute_label_keys(dataset, rows)]]

    def with_sheet_edit(self, before: Sheet, after: Sheet) -> Self:
        """Extend each kept label to the edited cells of its row. The old entries stay, for undo."""
        if not self.kept_labels or len(after) < len(before):  # Deleting rows changes no cell.
            return self
        rows = _find_changed_rows(before, after)
        new_digests = _compute_row_digests(after[np.append(rows, np.arange(len(before), len(after)))])
        successors = dict(zip(_compute_row_digests(before[rows]), new_digests, strict=False))
        moved_digests = set(new_digests)  # Undoing a deletion shifts rows without editing them.
        inherited = {
            (successors[digest], label)
            for digest, label in self.kept_labels
            if digest in successors and digest not in moved_digests
        }
        return replace(self, kept_labels=self.kept_labels | inherited)

    def with_classes(self, classes: Iterable[Label]) -> Self:
        """Give each class without a key a free one, if there are enough. Classes that are all digits are their own."""
        names = list(dict.fromkeys(map(str, classes)))
        if len(names) > len(SHORTCUT_KEYS):
            return self
        keys = {name: key for key, name in self.class_keys}
        # An absent class may return by undo, so it holds its key unless the key is needed or all classes changed.
        if keys.keys().isdisjoint(names) or len(keys.keys() | names) > len(SHORTCUT_KEYS):
            keys = {name: key for name, key in keys.items() if name in names}
        for name in (name for name in names if name not in keys):
            free_keys = [key for key in SHORTCUT_KEYS if key not in keys.values()]
            keys[name] = name if set(names) <= set(SHORTCUT_KEYS) and name in free_keys else free_keys[0]
        return replace(self, class_keys=tuple((key, name) for name, key in keys.items()))

    def get_classes_by_key(self, classes: Collection[Label]) -> dict[str, Label]:
        """Return the shortcut key of each of `classes`, or of the first ten if there are more classes than keys."""
        if len(classes) > len(SHORTCUT_KEYS):
            return dict(zip(SHORTCUT_KEYS, classes, strict=False))
        classes_by_name = {str(name): name for name in classes}
        class_keys = self.with_classes(classes).class_keys
        return {key: classes_by_name[name] for key, name in class_keys if name in classes_by_name}
