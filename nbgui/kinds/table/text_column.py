"""A likelihood block for a text column, built from the text kind's tokenizer and weighting."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nbgui.bayes.bins import ColumnBlock, ColumnFeatures
from nbgui.bayes.model import Array
from nbgui.bayes.multinomial import Multinomial, SparseMatrix
from nbgui.bayes.splits import assign_folds
from nbgui.io.sheet import to_string_array
from nbgui.kinds.table.block_search import BlockSearch, ScoredBlock
from nbgui.kinds.text.tokenizer import tokenize_texts
from nbgui.kinds.text.vocabulary import Vocabulary
from nbgui.kinds.text.weighting import BLOCK_TYPES, compute_class_totals, compute_term_values
from nbgui.progress import Progress, ignore_progress

FOLD_COUNT = 5
AUTO_VARIANTS = ("set", "complement")  # Each variant is a separately weighted block.
AUTO_ALPHA = 0.1


@dataclass(frozen=True, eq=False)
class TextColumnBlock(ColumnBlock):
    column: int
    variant: str
    vocabulary: Vocabulary
    idf: Array | None
    likelihood: Multinomial

    @property
    def columns(self) -> tuple[int, ...]:
        return (self.column,)

    def compute_log_likelihood(self, features: ColumnFeatures) -> Array:
        texts = to_string_array(features.get_column(self.column))
        tokens = tokenize_texts(texts, self.vocabulary.is_spaced, ignore_progress)
        return self.score_counts(self.vocabulary.count_features(tokens, ignore_progress))

    def score_counts(self, counts: SparseMatrix) -> Array:
        values = compute_term_values(counts, self.variant, self.idf)
        scores = self.likelihood.compute_log_likelihood(values)
        if self.variant == "set":  # Words are correlated, so the sum overstates a long text's evidence.
            scores /= np.sqrt(1 + values.sum(axis=1))[:, None]
        return scores

    def with_smoothing(self, alpha: float) -> Self:
        return replace(self, likelihood=self.likelihood.with_smoothing(alpha))


class TextColumnTrainer:
    """Counts a column's tokens once, and fits blocks on any subset of its rows."""

    def __init__(
        self, column: int, cells: Array, labels: Array, class_count: int, ngrams: int, progress: Progress
    ) -> None:
        self.column, self.labels, self.class_count, self.progress = column, labels, class_count, progress
        tokens = tokenize_texts(to_string_array(cells), False, progress)
        self.vocabulary, self.counts = Vocabulary.fit_transform(tokens, ngrams, progress)

    def fit(self, rows: Array, variant: str, alpha: float) -> TextColumnBlock:
        return self._fit_block(rows, variant, alpha)[0]

    def build_scored_blocks(self, rows: Array, groups: Array, search: BlockSearch) -> list[ScoredBlock]:
        """Fit each variant on `rows`, with out-of-fold scores for the sample of `search`."""
        return [
            ScoredBlock(
                self.fit(rows, variant, AUTO_ALPHA),
                self._score_out_of_fold(rows, groups, search.sample_indices, variant),
            )
            for variant in AUTO_VARIANTS
        ]

    def _score_out_of_fold(self, rows: Array, groups: Array, sample_indices: Array, variant: str) -> Array:
        """Score `rows[sample_indices]` with blocks fitted on the other folds. Return classes × sampled rows."""
        folds = assign_folds(self.labels[rows], FOLD_COUNT, groups)
        scores = np.zeros((len(sample_indices), self.class_count))
        for fold in np.unique(folds[sample_indices]):
            block, seen_features = self._fit_block(rows[folds != fold], variant, AUTO_ALPHA)
            is_held_out = folds[sample_indices] == fold
            scores[is_held_out] = block.score_counts(self.counts[rows[sample_indices[is_held_out]]][:, seen_features])
        return (scores.T - scores.max(axis=1)).astype(np.float32, order="C")

    def _fit_block(self, rows: Array, variant: str, alpha: float) -> tuple[TextColumnBlock, Array]:
        """Return the block and the indices of the vocabulary features that occur in `rows`."""

        def check_cancelled() -> None:
            self.progress("Counting words", 0.5)

        labels = self.labels[rows]
        seen_features, idf, feature_count = compute_class_totals(
            self.counts[rows], variant, labels, self.class_count, check_cancelled
        )
        likelihood = BLOCK_TYPES[variant](alpha, feature_count, np.bincount(labels, minlength=self.class_count))
        vocabulary = replace(self.vocabulary, keys=self.vocabulary.keys[seen_features])
        return TextColumnBlock(self.column, variant, vocabulary, idf, likelihood), seen_features
