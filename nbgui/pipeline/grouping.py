"""Groups of rows that must share a fold: duplicates, near-duplicates, and rows with the same group ID."""

from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

import numpy as np

from nbgui.bayes.model import Array
from nbgui.bayes.splits import find_connected_components, group_duplicates
from nbgui.progress import Progress

# A larger chain of linked rows is a pattern of the population, such as a template, and new rows have it too.
MAX_COMPONENT_FRACTION = 0.1
MIN_COMPONENT_SIZE_LIMIT = 10


@runtime_checkable
class SupportsNearDuplicates(Protocol):
    def find_near_duplicates(self, rows: Array, progress: Progress) -> Array:
        """Return pairs of indices into the sorted `rows`, of shape (2, pairs), that chance cannot explain."""


@dataclass(frozen=True, eq=False)
class RowGroups:
    """For each row, the index of the first row of its group."""

    duplicate_ids: Array  # of duplicates and near-duplicates
    ids: Array  # of those and of the group column

    @classmethod
    def from_examples(
        cls,
        examples: object,
        fingerprints: Array,
        column_ids: Array | None,
        rows: Array,
        progress: Progress,
        label_codes: Array,
    ) -> Self:
        """Group the sorted `rows` of `examples`; every other row is a group of its own.

        `fingerprints` and `column_ids` have an entry for each example, and 0 matches no other entry. So has
        `label_codes`, which prevents a small, tight class from being grouped as the near-duplicates of one row.
        """
        duplicate_ids = group_duplicates(fingerprints[rows])
        if isinstance(examples, SupportsNearDuplicates):
            distinct_indices = np.flatnonzero(duplicate_ids == np.arange(len(rows)))
            pairs = examples.find_near_duplicates(rows[distinct_indices], progress)
            merged_ids = _merge_groups(duplicate_ids, distinct_indices[pairs])
            if pairs.size:
                is_class = np.isin(merged_ids, _find_class_groups(merged_ids, label_codes[rows]))
                merged_ids = np.where(is_class, duplicate_ids, merged_ids)
            duplicate_ids = merged_ids
        ids = duplicate_ids
        if column_ids is not None:
            ids = _merge_groups(group_duplicates(column_ids[rows]), np.array([np.arange(len(rows)), duplicate_ids]))

        def expand_to_all_rows(group_ids: Array) -> Array:
            if len(rows) == len(fingerprints):
                return group_ids
            all_ids = np.arange(len(fingerprints))
            all_ids[rows] = rows[group_ids]
            return all_ids

        return cls(expand_to_all_rows(duplicate_ids), expand_to_all_rows(ids))


def _find_class_groups(group_ids: Array, label_codes: Array) -> Array:
    """Return the IDs of the groups that hold over half the rows of a class, whose new rows would resemble them too."""
    class_sizes = np.bincount(label_codes)
    keys, counts = np.unique(group_ids * len(class_sizes) + label_codes, return_counts=True)
    ids, class_indices = np.divmod(keys, len(class_sizes))
    return ids[2 * counts > class_sizes[class_indices]]


def _merge_groups(group_ids: Array, pairs: Array) -> Array:
    """Merge the groups that `pairs` of rows link, except in a component that would exceed the size limit."""
    if not pairs.size:
        return group_ids
    merged_ids = find_connected_components(len(group_ids), group_ids[pairs])[group_ids]
    max_size = max(MAX_COMPONENT_FRACTION * len(group_ids), MIN_COMPONENT_SIZE_LIMIT)
    return np.where(np.bincount(merged_ids)[merged_ids] <= max_size, merged_ids, group_ids)
