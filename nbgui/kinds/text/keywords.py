"""Keywords: the features that the user has assigned to a class, and their pseudo-counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from nbgui.bayes.model import Array
from nbgui.bayes.multinomial import SparseMatrix
from nbgui.kinds.text.weighting import ClassTotals

# A pseudo-count is a fraction of its class's total count, so that its effect is the same in a dataset of any size.
KEYWORD_FRACTION, MAX_CLASS_FRACTION = 0.005, 0.05  # for one keyword, and for all of a class
MIN_PSEUDOCOUNT = 2


@dataclass(frozen=True, eq=False)
class KeywordFeatures:
    """Distinct pairs of a feature and a class."""

    features: Array
    class_indices: Array

    @classmethod
    def from_counts(cls, counts: SparseMatrix, class_indices: Sequence[int], unigram_count: int) -> Self:
        """Build from each keyword's `counts` (keywords × features). A phrase gives its bigrams, not its words."""
        pairs = set()
        for row, class_index in enumerate(class_indices):
            features = counts.indices[counts.indptr[row] : counts.indptr[row + 1]].tolist()
            bigrams = [feature for feature in features if feature >= unigram_count]
            pairs |= {(feature, class_index) for feature in bigrams or features}
        return cls(*np.array(sorted(pairs), int).reshape(-1, 2).T)

    def __len__(self) -> int:
        return len(self.features)

    def remap_features(self, sorted_features: Array) -> Self:
        """Return the keywords as indices into `sorted_features`, which includes them all."""
        return type(self)(np.searchsorted(sorted_features, self.features), self.class_indices)

    def build_matrix(self, values: Array, shape: tuple[int, ...]) -> SparseMatrix:
        """Return one of `values` for each keyword, as features × classes."""
        return csr_array((values.astype(float), (self.features, self.class_indices)), shape=shape)

    def compute_pseudocounts(self, feature_counts: Array | SparseMatrix) -> Array:
        """Return a count for each keyword that makes it at least about twice as frequent in its class as elsewhere."""
        totals = feature_counts.sum(axis=0)
        rows = feature_counts[self.features]
        frequencies = (rows if isinstance(rows, np.ndarray) else rows.toarray()) / np.maximum(totals, 1e-9)
        frequencies[np.arange(len(self)), self.class_indices] = 0
        keyword_counts = np.bincount(self.class_indices)[self.class_indices]
        fractions = np.minimum(KEYWORD_FRACTION, MAX_CLASS_FRACTION / keyword_counts) + 2 * frequencies.max(axis=1)
        return np.maximum(np.ceil(fractions * totals[self.class_indices]), MIN_PSEUDOCOUNT)

    def add_to_sums(self, sums: Array) -> Array:
        sums = sums.copy()
        sums[self.features, self.class_indices] += self.compute_pseudocounts(sums)
        return sums

    def add_to_totals(self, totals: ClassTotals, max_counts: Array | None) -> tuple[ClassTotals, SparseMatrix]:
        """Return `totals` with the pseudo-counts, and these alone. No count then exceeds its class's `max_counts`."""
        features = np.union1d(totals.feature_indices, self.features)
        positions, entries = np.searchsorted(features, totals.feature_indices), totals.feature_counts.tocoo()
        shape = len(features), entries.shape[1]
        counts = csr_array((entries.data, (positions[entries.row], entries.col)), shape=shape)
        idf = None
        if totals.idf is not None:
            idf = np.full(len(features), totals.idf.max(initial=1))
            idf[positions] = totals.idf
        keywords = self.remap_features(features)
        values = keywords.compute_pseudocounts(counts)
        if max_counts is not None:
            values = values.clip(max=max_counts[self.class_indices] - counts[keywords.features, self.class_indices])
        pseudocounts = keywords.build_matrix(values, shape)
        return ClassTotals(features, idf, counts + pseudocounts), pseudocounts
