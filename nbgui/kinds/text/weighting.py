"""Term values for each model variant, χ² feature weights, and score calibration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nbgui.bayes.decision import optimize_memory_layout
from nbgui.bayes.model import Array, NaiveBayes
from nbgui.bayes.multinomial import (
    ComplementMultinomial,
    Multinomial,
    SparseBernoulli,
    SparseMatrix,
    drop_empty_columns,
    sum_counts_by_class,
)

LOG_ZERO = -1e30  # a finite substitute for −inf, where scores are added and scaled
SELECTION_ALL, SELECTION_WEIGHTED = "all", "weighted"
BLOCK_TYPES = {
    "set": Multinomial,
    "bag": Multinomial,
    "bernoulli": SparseBernoulli,
    "complement": ComplementMultinomial,
}

type FeatureSelection = str | int  # SELECTION_ALL, SELECTION_WEIGHTED (by χ²), or k for the top k by χ²


@dataclass(frozen=True)
class Calibration:
    """The factor scale / (length^a · spread^b) on scores: long texts and wide spreads are the most overconfident."""

    scale: float = 1.0
    length_power: float = 0.0
    spread_power: float = 0.0

    def compute_scale_factors(self, joint: Array, lengths: Array) -> Array:
        spread = (compute_score_spread(joint) + 1e-3) ** self.spread_power if self.spread_power else 1
        factors = self.scale / ((1 + lengths) ** self.length_power * spread)
        return factors[:, None]


def compute_score_spread(joint: Array) -> Array:
    """Return the standard deviation of each row of `joint`, with log zeros replaced by the row's maximum."""
    joint = optimize_memory_layout(joint)
    finite = np.where(joint > LOG_ZERO, joint, joint.max(axis=1, keepdims=True).clip(LOG_ZERO))
    return finite.std(axis=1, dtype=float)


def compute_idf(counts: SparseMatrix) -> Array:
    """Return the inverse document frequency of each column, smoothed as in scikit-learn."""
    document_frequency = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.log((1 + counts.shape[0]) / (1 + document_frequency)) + 1


def compute_term_values(counts: SparseMatrix, variant: str, idf: Array | None) -> SparseMatrix:
    """Return counts ("bag"), binary presence, or, if `idf` is given, L2-normalized TF-IDF with tf = 1 + ln(count)."""

    def with_data(data: Array) -> SparseMatrix:
        return csr_array((data, counts.indices, counts.indptr), shape=counts.shape)

    if idf is None:
        return counts if variant == "bag" else with_data(np.ones(counts.nnz))
    values = (1 + np.log(counts.data)) * idf[counts.indices]
    norms = np.sqrt(with_data(values**2).sum(axis=1))
    return with_data(values / np.repeat(norms, np.diff(counts.indptr)))


class ClassTotals(NamedTuple):
    feature_indices: Array  # the features that occur
    idf: Array | None
    feature_counts: SparseMatrix  # those features × classes


def compute_class_totals(
    counts: SparseMatrix, variant: str, labels: Array, class_count: int, check_cancelled: Callable[[], None]
) -> ClassTotals:
    """Sum the term values of `counts` (texts × features) by class, dropping the features that do not occur."""
    check_cancelled()
    feature_indices, counts = drop_empty_columns(counts)
    check_cancelled()
    idf = compute_idf(counts) if variant == "complement" else None
    values = compute_term_values(counts, variant, idf)
    check_cancelled()
    return ClassTotals(feature_indices, idf, sum_counts_by_class(values, labels, class_count))


def compute_chi2(feature_counts: SparseMatrix) -> Array:
    """Return the χ² statistic of each row of `feature_counts` (features × classes) against the class totals."""
    class_fractions = feature_counts.sum(axis=0) / (feature_counts.sum() or 1)
    totals = feature_counts.sum(axis=1)
    scaled_squares = feature_counts.data**2 / class_fractions[feature_counts.indices]
    entries = scaled_squares, feature_counts.indices, feature_counts.indptr
    square_sums = csr_array(entries, shape=feature_counts.shape).sum(axis=1)
    # Rounding keeps ties independent of the order of summation.
    return np.round(np.maximum(square_sums / totals - totals, 0), 9)


def compute_chi2_weights(chi2: Array) -> Array:
    return np.asarray(chi2**0.25 + 1e-3)


def compute_feature_weights(chi2: Array, selection: FeatureSelection) -> Array | None:
    """Return each feature's weight at prediction time, where 0 drops it; None means 1 for all."""
    if selection == SELECTION_WEIGHTED:
        return compute_chi2_weights(chi2)
    if isinstance(selection, str) or selection >= len(chi2):
        return None
    cutoff = np.partition(chi2, -selection)[-selection]
    is_selected = chi2 > cutoff
    is_selected[np.flatnonzero(chi2 == cutoff)[: selection - is_selected.sum()]] = True
    return np.asarray(is_selected, float)


def apply_feature_weights(values: SparseMatrix, weights: Array | None) -> SparseMatrix:
    if weights is None:
        return values
    data = weights.take(values.indices)
    data *= values.data
    result = csr_array((data, values.indices, values.indptr), shape=values.shape)
    if not data.all():
        result = result.copy()  # `eliminate_zeros` would modify the indices shared with `values`.
        result.eliminate_zeros()
    return result


def build_word_model(
    variant: str, alpha: float, smooth_prior: bool, feature_counts: SparseMatrix, class_sizes: Array
) -> NaiveBayes:
    prior_alpha = None if variant == "complement" else alpha * smooth_prior
    return NaiveBayes(class_sizes, prior_alpha, (BLOCK_TYPES[variant](alpha, feature_counts, class_sizes),))
