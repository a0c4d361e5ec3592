"""Training of the `auto` model. Separate from `trainer` because it imports scipy."""

from dataclasses import replace

import numpy as np

from nbgui.bayes.bins import ColumnFeatures
from nbgui.bayes.model import Array, NaiveBayes
from nbgui.io.cells import is_number
from nbgui.io.column_role import ColumnRole
from nbgui.kinds.table.auto_classifier import AutoClassifier
from nbgui.kinds.table.block_search import BlockSearch, ColumnCandidate, ScoredBlock
from nbgui.kinds.table.classifier import TableClassifier
from nbgui.kinds.table.columns import Column, TableRows
from nbgui.kinds.table.grouped_search import GroupedBlockSearch
from nbgui.kinds.table.trainer import TableTrainer
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.options import TrainingOptions
from nbgui.progress import Progress, limit_blas_threads
lazy from nbgui.kinds.table.text_column import TextColumnBlock, TextColumnTrainer

# If a larger fraction of repeated rows has conflicting labels, repeats are independent observations.
MAX_LABEL_CONFLICT_FRACTION = 0.1
# If more near-duplicates remain because their labels conflict, leave-one-out scores are too optimistic.
MAX_NEAR_DUPLICATE_FRACTION = 0.3


class AutoTrainer(TableTrainer):
    def __init__(self, dataset: Dataset[TableRows], options: TrainingOptions, progress: Progress) -> None:
        super().__init__(dataset, options, progress)
        self.row_groups = dataset.get_row_groups(progress)
        fingerprints = dataset.examples.compute_fingerprints(progress)
        self.is_near_duplicate = fingerprints != fingerprints[self.row_groups.duplicate_ids]
        self.candidates: list[ColumnCandidate] = []
        self.text_trainers: dict[int, TextColumnTrainer] = {}
        for index, column in enumerate(self.columns):
            progress("Counting", 0)
            if column.is_text:
                self.text_trainers[index] = self._build_text_trainer(index, ngrams=2)
            else:
                is_ambiguous = column.is_role_inferred and _contains_only_integers(column, self.features[index])
                is_categorical = column.role == ColumnRole.CATEGORICAL
                candidate = ColumnCandidate(
                    index, is_numeric=is_ambiguous or not is_categorical, is_categorical=is_ambiguous or is_categorical
                )
                self.candidates.append(candidate)

    def __call__(self, rows: Array) -> TableClassifier:
        unique_rows = rows[_compute_deduplication_mask(self.row_groups.duplicate_ids[rows], self.labels[rows])]
        features = ColumnFeatures(self.features, slice(None) if len(unique_rows) == len(self.dataset) else unique_rows)
        labels, groups = self.labels[unique_rows], self.row_groups.ids[unique_rows]
        if (
            self.dataset.group_name is None
            and self.is_near_duplicate[unique_rows].mean() <= MAX_NEAR_DUPLICATE_FRACTION
        ):
            search = BlockSearch(features, labels, self.class_count, self.progress)
        else:
            search = GroupedBlockSearch(features, labels, groups, self.class_count, self.progress)
        required_terms: list[ScoredBlock] = []
        optional_terms: list[ScoredBlock] = []
        for index, trainer in self.text_trainers.items():
            terms = optional_terms if self.columns[index].is_optional else required_terms
            terms += trainer.build_scored_blocks(unique_rows, groups, search)
        with limit_blas_threads():
            naive_bayes = search.run(self.candidates, required_terms, optional_terms)
        # The class sizes include duplicates.
        naive_bayes = replace(naive_bayes, class_sizes=np.bincount(self.labels[rows], minlength=self.class_count))
        if optional_terms:
            return self._build_pruned_classifier(naive_bayes)
        return self._build_classifier(AutoClassifier, naive_bayes, self.columns)

    def _build_pruned_classifier(self, naive_bayes: NaiveBayes) -> TableClassifier:
        """Drop optional text columns that have no block. They come last, so only text blocks need reindexing."""
        used_text_indices = {block.column for block in naive_bayes.blocks if isinstance(block, TextColumnBlock)}
        kept_indices = [
            index for index, column in enumerate(self.columns) if index in used_text_indices or not column.is_optional
        ]
        blocks = (
            replace(block, column=kept_indices.index(block.column)) if isinstance(block, TextColumnBlock) else block
            for block in naive_bayes.blocks
        )
        columns = tuple(self.columns[index] for index in kept_indices)
        return self._build_classifier(AutoClassifier, replace(naive_bayes, blocks=tuple(blocks)), columns)


def _contains_only_integers(column: Column, feature: Array) -> bool:
    if column.values is not None:
        return all(map(is_number, column.values))
    return column.role == ColumnRole.NUMERIC and not (feature > np.floor(feature)).any()


def _compute_deduplication_mask(duplicate_ids: Array, labels: Array) -> Array:
    """Return a mask that excludes duplicate rows, which would leak into each other's leave-one-out scores."""
    mask = np.ones(len(labels), bool)
    is_repeated_id = np.bincount(duplicate_ids) > 1
    repeated_rows = np.flatnonzero(is_repeated_id[duplicate_ids])
    # Keep the first row of each (ID, label) combination.
    combination_keys = duplicate_ids[repeated_rows] * (int(labels.max()) + 1) + labels[repeated_rows]
    _, first_indices = np.unique(combination_keys, return_index=True)
    if len(first_indices) <= (1 + MAX_LABEL_CONFLICT_FRACTION) * np.count_nonzero(is_repeated_id):
        mask[repeated_rows] = False
        mask[repeated_rows[first_indices]] = True
    return mask
