"""The `auto` model's block search for grouped rows, whose leave-one-out scores would learn from their own group."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import override

import numpy as np

from nbgui.bayes.bins import Axis, ColumnBlock, ColumnFeatures
from nbgui.bayes.clusters import ClusterMixture
from nbgui.bayes.histograms import Histogram
from nbgui.bayes.model import Array, NaiveBayes
from nbgui.bayes.splits import assign_folds, select_effective_sample
from nbgui.bayes.student_t import MultivariateStudentT
from nbgui.bayes.weights import WeightOptimizer
from nbgui.kinds.table import block_search
from nbgui.kinds.table.block_search import BlockSearch, ScoredBlock
from nbgui.progress import Progress

FOLD_COUNT = 5
MAX_FOLD_ROW_COUNT = 30_000  # rows that the blocks of one fold are fitted on

type BlockFitter = Callable[[ColumnFeatures, Array], ColumnBlock]


class GroupedBlockSearch(BlockSearch):
    """Scores each block out of fold, with all rows of a group in one fold."""

    def __init__(
        self, features: ColumnFeatures, labels: Array, groups: Array, class_count: int, progress: Progress
    ) -> None:
        super().__init__(features, labels, class_count, progress)
        indices = self.sample_indices
        self.sample_indices = indices = indices[select_effective_sample(self.labels[indices], groups[indices])]
        self.sample_features, self.sample_labels = features.take_rows(indices), self.labels[indices]
        log_prior = NaiveBayes(np.maximum(self.class_row_counts, 1e-9), block_search.PRIOR_ALPHA, ()).log_prior
        self.weights = WeightOptimizer(log_prior, self.sample_labels)
        self.folds = []
        for train_mask, test_mask in self._list_fold_masks(groups):
            train_rows = np.flatnonzero(train_mask)
            train_rows = np.random.default_rng(0).choice(train_rows, min(len(train_rows), MAX_FOLD_ROW_COUNT), False)
            train_features, test_features = features.take_rows(train_rows), features.take_rows(indices[test_mask])
            self.folds.append((train_features, self.labels[train_rows], test_features, test_mask))

    def _list_fold_masks(self, groups: Array) -> list[tuple[Array, Array]]:
        """Return pairs of a training mask over all rows and a test mask over the sample, which share no group."""
        is_unsampled = ~np.isin(groups, groups[self.sample_indices])
        class_sizes = np.bincount(self.labels[is_unsampled], minlength=self.class_count)
        if class_sizes.sum() >= MAX_FOLD_ROW_COUNT and (2 * class_sizes >= self.class_row_counts).all():
            return [(is_unsampled, np.ones(len(self.sample_indices), bool))]  # One fit scores the whole sample.
        folds = assign_folds(self.labels, FOLD_COUNT, groups)
        sample_folds = folds[self.sample_indices]
        return [(folds != fold, sample_folds == fold) for fold in np.unique(sample_folds)]

    def _score_out_of_fold(self, fit_block: BlockFitter) -> Array:
        """Return the scores of the sampled rows, as classes × rows."""
        scores = np.zeros((self.class_count, len(self.sample_indices)), np.float32)
        for train_features, train_labels, test_features, test_mask in self.folds:
            if len(train_labels):
                scores[:, test_mask] = fit_block(train_features, train_labels).compute_log_likelihood(test_features).T
        return scores

    @override
    def _fit_histogram_term(self, axes: tuple[Axis, ...], bandwidth: float) -> ScoredBlock:
        def fit_block(features: ColumnFeatures, labels: Array) -> ColumnBlock:
            return Histogram.fit(axes, bandwidth, features, labels, self.class_count)

        features, labels = (self.features, self.labels) if len(axes) == 1 else (self.joint_features, self.joint_labels)
        scores = self._score_out_of_fold(fit_block)
        return ScoredBlock(fit_block(features, labels), scores, self.weights.estimate_gain(scores))

    @override
    def _fit_cluster_term(self, axes: tuple[Axis, ...]) -> ScoredBlock:
        max_count = min(
            block_search.CLUSTERS_PER_CLASS * self.class_count,
            block_search.MAX_CLUSTER_COUNT,
            block_search.MAX_CLUSTER_CELL_COUNT // (FOLD_COUNT * len(self.labels)) + 2,
        )

        def fit_block(features: ColumnFeatures, labels: Array) -> ColumnBlock:
            bandwidth = block_search.COARSE_BANDWIDTH
            return ClusterMixture.fit(
                axes,
                bandwidth,
                features,
                labels,
                self.class_count,
                max_count,
                self.progress,
                block_search.CLUSTER_STAGE,
            )[0]

        return ScoredBlock(fit_block(self.joint_features, self.joint_labels), self._score_out_of_fold(fit_block))

    @override
    def _fit_student_t_terms(self, axes: Sequence[Axis]) -> list[ScoredBlock]:
        def score_term_out_of_fold(term: ScoredBlock) -> ScoredBlock:
            def fit_block(features: ColumnFeatures, labels: Array) -> ColumnBlock:
                return MultivariateStudentT.fit(term.block.columns, features, labels, self.class_count)

            return replace(term, scores=self._score_out_of_fold(fit_block))

        return list(map(score_term_out_of_fold, super()._fit_student_t_terms(axes)))
