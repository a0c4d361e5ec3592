"""The `auto` model for few labels: Gaussians over TF-IDF and embeddings, fitted to the unlabeled rows too."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nbgui.bayes.discriminant import SparseGaussian, compute_directions, compute_whitening
from nbgui.bayes.model import Array, Block, NaiveBayes
from nbgui.bayes.multinomial import SparseMatrix, sum_counts_by_class
from nbgui.bayes.semi_supervised import FeatureGroup, SemiSupervisedFitter, fit_from_keywords
from nbgui.kinds.text.embeddings import EmbeddedTexts, EmbeddingBlock, TokenEmbeddings
from nbgui.kinds.text.keywords import KeywordFeatures
from nbgui.kinds.text.weighting import apply_feature_weights, compute_idf, compute_term_values

# Measured on training files: with more labels, the cross-validated supervised model is the better one.
MAX_LABELS_PER_CLASS = 100
MAX_CLASS_COUNT = 100  # The class means are dense.
MIN_UNLABELED_ROW_COUNT, MAX_UNLABELED_ROW_COUNT = 100, 5000
EMBEDDING_SHRINKAGE = 3.0
ALPHA = 0.1  # only for the word probabilities that are displayed


class WordModel(NamedTuple):
    naive_bayes: NaiveBayes
    feature_indices: Array  # the columns of the counts that the model knows
    idf: Array | None
    feature_weights: Array | None
    keyword_counts: SparseMatrix | None  # those features × classes


def is_semi_supervision_useful(labeled_count: int, unlabeled_count: int, class_count: int) -> bool:
    has_few_labels = labeled_count <= MAX_LABELS_PER_CLASS * class_count and class_count <= MAX_CLASS_COUNT
    return has_few_labels and unlabeled_count >= max(MIN_UNLABELED_ROW_COUNT, labeled_count)


def sample_unlabeled_rows(rows: Array) -> Array:
    return np.sort(np.random.default_rng(0).permutation(rows)[:MAX_UNLABELED_ROW_COUNT])


def _compute_seed(counts: SparseMatrix, labels: Array, keywords: KeywordFeatures, class_count: int) -> Array | None:
    """Return the unlabeled rows' responsibilities from `keywords`; None if the labels are the better start.

    The first rows of `counts` have `labels`, and stand in for the keywords of a class that has none.
    """
    has_keywords = np.isin(np.arange(class_count), keywords.class_indices)
    if not has_keywords.all() and np.isin(keywords.class_indices, labels).all():
        return None
    presence = compute_term_values(counts, "set", None)
    rows = np.flatnonzero(~has_keywords[labels])
    seed_counts = sum_counts_by_class(presence[rows], labels[rows], class_count).toarray()
    seed_counts /= np.maximum(seed_counts.sum(axis=0) / len(keywords), 1)
    seed_counts[keywords.features, keywords.class_indices] = 1
    return fit_from_keywords(presence[len(labels) :], seed_counts)


def fit_semi_supervised(
    counts: SparseMatrix,
    labels: Array,
    group_ids: Array,
    class_count: int,
    keywords: KeywordFeatures,
    embeddings: tuple[TokenEmbeddings, EmbeddedTexts] | None,
    check_cancelled: Callable[[], None],
) -> WordModel:
    """Fit on `counts` (texts × features), whose first rows have `labels` and whose other rows have none."""
    labeled_count = len(labels)
    is_known = np.bincount(counts.indices, minlength=counts.shape[1]) > 1  # A word of one text links no two rows.
    is_known[counts.indices[: counts.indptr[labeled_count]]] = is_known[keywords.features] = True
    features = np.flatnonzero(is_known)
    counts, keywords = counts[:, features], keywords.remap_features(features)
    idf = compute_idf(counts)
    # A rare word has a small variance, so the Gaussian weights it by the IDF a second time.
    values = apply_feature_weights(compute_term_values(counts, "complement", idf), idf).astype(np.float32)
    groups = [FeatureGroup(values[:labeled_count], values[labeled_count:], 1, keywords.add_to_sums)]
    if embeddings:
        vectors, coverage = embeddings[1]
        mean = vectors.mean(axis=0)
        whitening = compute_whitening(vectors - mean, EMBEDDING_SHRINKAGE).astype(np.float32)
        whitened = vectors @ whitening
        groups.append(FeatureGroup(whitened[:labeled_count], whitened[labeled_count:], coverage))
    seed = _compute_seed(counts, labels, keywords, class_count)
    model = SemiSupervisedFitter(groups, labels, group_ids, class_count, seed, check_cancelled).fit()

    block_sizes, class_sizes = np.ceil(model.class_sizes).astype(int), np.bincount(labels, minlength=class_count)
    class_sizes = np.maximum(class_sizes, np.isin(np.arange(class_count), keywords.class_indices))
    if not labeled_count:
        class_sizes = np.maximum(np.rint(block_sizes * counts.shape[0] / block_sizes.sum()).astype(int), class_sizes)
    log_prior = np.nan_to_num(NaiveBayes(class_sizes, 0, ()).log_prior, neginf=0)
    # The stored sizes are integers, so rescale the sums to keep their means.
    factors = block_sizes / np.maximum(model.class_sizes, 1e-9)
    feature_counts = csr_array(keywords.add_to_sums(model.sums[0]) * factors)
    pseudocounts = keywords.compute_pseudocounts(model.sums[0]) * factors[keywords.class_indices]
    offsets = (model.offsets - log_prior) / model.weights[0]
    blocks: list[Block] = [SparseGaussian(ALPHA, feature_counts, block_sizes, groups[0].center, offsets)]
    if embeddings:
        directions = compute_directions(model.sums[1], model.class_sizes, groups[1].center)
        blocks.append(EmbeddingBlock(embeddings[0], whitening @ directions, np.zeros(class_count)))
    naive_bayes = NaiveBayes(class_sizes, 0, tuple(blocks), tuple(model.weights))
    keyword_counts = keywords.build_matrix(pseudocounts, feature_counts.shape) if keywords else None
    return WordModel(naive_bayes, features, idf, idf, keyword_counts)
