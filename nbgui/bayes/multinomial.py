"""Likelihoods of sparse word counts. Probabilities are computed only for the words that are being scored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from nbgui.bayes.likelihoods import Bernoulli
from nbgui.bayes.model import Array, CountBlock, compute_log, decode_log_zeros, encode_log_zeros, estimate_probability
from nbgui.progress import make_batch_slices

type SparseMatrix = csr_array
CELL_BATCH_SIZE = 1 << 22


def sum_counts_by_class(matrix: SparseMatrix, labels: Array, class_count: int) -> SparseMatrix:
    """Sum `matrix` (examples × features) by class, as features × classes."""
    class_indicator = csr_array(
        (np.ones(len(labels)), (labels, np.arange(len(labels)))), shape=(class_count, len(labels))
    )
    return (class_indicator @ matrix).T.tocsr()


def slice_rows(matrix: SparseMatrix, rows: slice) -> SparseMatrix:
    """Return `matrix[rows]`, avoiding the copy if that is every row: for one text, it costs more than scoring."""
    return matrix if len(range(matrix.shape[0])[rows]) == matrix.shape[0] else matrix[rows]


def drop_empty_columns(matrix: SparseMatrix) -> tuple[Array, SparseMatrix]:
    """Return the indices of the non-empty columns, and `matrix` restricted to them."""
    if matrix.nnz < matrix.shape[1] // 20:
        used_columns, columns = np.unique(matrix.indices, return_inverse=True)
    else:  # With many entries, a mask is faster than a sort.
        is_used = np.zeros(matrix.shape[1], bool)
        is_used[matrix.indices] = True
        if len(used_columns := np.flatnonzero(is_used)) == len(is_used):
            return used_columns, matrix
        columns = (np.cumsum(is_used, dtype=np.int32) - 1).take(matrix.indices)
    return used_columns, csr_array((matrix.data, columns, matrix.indptr), shape=(matrix.shape[0], len(used_columns)))


def make_row_batches(class_count: int, *matrices: SparseMatrix) -> list[slice]:
    """Split the rows into batches whose dense log-probabilities (words × classes) have a bounded size."""
    matrix = max(matrices, key=lambda matrix: matrix.nnz)
    cell_count = min(matrix.nnz, matrix.shape[1]) * class_count
    batch_count = 1 if cell_count < CELL_BATCH_SIZE // 4 else matrix.nnz * class_count // (2 * CELL_BATCH_SIZE) + 1
    return make_batch_slices(matrix.shape[0], matrix.shape[0] // batch_count + 1)


@dataclass(frozen=True, eq=False)
class Multinomial(CountBlock[SparseMatrix]):
    feature_counts: SparseMatrix  # features × classes
    class_sizes: Array  # texts per class

    @cached_property
    def class_totals(self) -> Array:
        """The total word count of each class."""
        return np.bincount(self.feature_counts.indices, self.feature_counts.data, len(self.class_sizes))

    def get_dense_counts(self, columns: Array | slice) -> Array:
        return self.feature_counts[columns].toarray()

    def compute_feature_prob(self, counts: Array) -> Array:
        """Return P(word|class) for `counts` (words × classes)."""
        return estimate_probability(counts, self.class_totals, self.feature_counts.shape[0], self.alpha)

    def compute_coefficients(self, counts: Array) -> Array:
        """Return the score of one occurrence of each word (words × classes), encoded by `encode_log_zeros`."""
        return encode_log_zeros(compute_log(self.compute_feature_prob(counts)))

    def get_coefficients(self, columns: Array) -> Array:
        """Like `compute_coefficients`, for the words in `columns`."""
        return self.compute_coefficients(self.get_dense_counts(columns))

    @cached_property
    def intercept(self) -> Array:
        """The score of an empty text in each class."""
        return np.zeros(len(self.class_sizes))

    def compute_log_likelihood(self, features: SparseMatrix) -> Array:
        def score_batch(rows: slice) -> Array:
            columns, values = drop_empty_columns(slice_rows(features, rows))
            return decode_log_zeros(values @ self.get_coefficients(columns) + self.intercept)

        return np.vstack([score_batch(rows) for rows in make_row_batches(len(self.class_sizes), features)])

    def compute_word_scores(self, columns: Array) -> Array:
        """Return the score of one occurrence of each word in `columns`, as words × classes."""
        return decode_log_zeros(self.get_coefficients(columns))

    def compute_terms(self, features: SparseMatrix, classes: list[int]) -> Array:
        """Return one term per stored entry of `features`, in storage order."""
        return features.data[:, None] * self.compute_word_scores(features.indices)[:, classes]


@dataclass(frozen=True, eq=False)
class ComplementMultinomial(Multinomial):
    """Complement naive Bayes: a word scores −log P(word|all other classes)."""

    def compute_coefficients(self, counts: Array) -> Array:
        other_counts = np.maximum(counts.sum(axis=1, keepdims=True) - counts, 0)
        other_totals = self.class_totals.sum() - self.class_totals
        coef = -compute_log(estimate_probability(other_counts, other_totals, self.feature_counts.shape[0], self.alpha))
        if self.alpha:
            return coef
        # Without smoothing, a word that is exclusive to one class gives all the others probability 0.
        is_exclusive = np.isposinf(coef)
        exclusive_coef = compute_log(is_exclusive.astype(float))
        return encode_log_zeros(np.where(is_exclusive.any(axis=1, keepdims=True), exclusive_coef, coef))


@dataclass(frozen=True, eq=False)
class SparseBernoulli(Multinomial):
    """A Bernoulli likelihood over the vocabulary, to which absent words contribute too."""

    def compute_feature_prob(self, counts: Array) -> Array:
        return self._build_bernoulli(counts).feature_prob

    def compute_coefficients(self, counts: Array) -> Array:
        return self._build_bernoulli(counts).linear_form[0]

    @cached_property
    def intercept(self) -> Array:
        batches = make_batch_slices(self.feature_counts.shape[0], CELL_BATCH_SIZE // len(self.class_sizes))
        intercepts = (self._build_bernoulli(self.get_dense_counts(columns)).linear_form[1] for columns in batches)
        return sum(intercepts, np.zeros(len(self.class_sizes)))

    def compute_word_scores(self, columns: Array) -> Array:
        return compute_log(self.compute_feature_prob(self.get_dense_counts(columns)))

    def compute_terms(self, features: SparseMatrix, classes: list[int]) -> Array:
        """Return one term per word of the text, and a last one for all absent words."""
        _, present_intercept = self._build_bernoulli(self.get_dense_counts(features.indices)).linear_form
        absent = decode_log_zeros(self.intercept - present_intercept)
        return np.vstack([super().compute_terms(features, classes), absent[classes]])

    def _build_bernoulli(self, counts: Array) -> Bernoulli:
        return Bernoulli(self.alpha, counts, self.class_sizes)
