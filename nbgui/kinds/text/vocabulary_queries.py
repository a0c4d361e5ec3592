"""Sorting, searching and ranking of a classifier's vocabulary, vectorized for up to millions of features."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array

from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array, compute_log
from nbgui.io.sheet import StringArray, concatenate_strings, to_string_array
from nbgui.kinds.text.classifier import TextClassifier
from nbgui.progress import make_batch_slices

TYPICALITY_FLOOR = 5e-4  # is added to both frequencies of a word, so that the ratio of a much rarer word is near 1


def get_feature_counts(classifier: TextClassifier, class_index: int) -> Array:
    class_indicator = (np.arange(len(classifier.classes)) == class_index).astype(float)
    return classifier.word_block.feature_counts @ class_indicator


def compute_log_ratios(classifier: TextClassifier, class_index: int) -> Array:
    """Return log P(word|class) − log P(word|all other classes pooled), using the word block's estimator."""
    block = classifier.word_block
    class_counts = get_feature_counts(classifier, class_index)
    counts = np.column_stack([class_counts, np.maximum(block.feature_counts.sum(axis=1) - class_counts, 0)])
    class_size = block.class_sizes[class_index]
    class_sizes = np.array([class_size, classifier.train_row_count - class_size])
    one_vs_rest = replace(block, feature_counts=csr_array(counts), class_sizes=class_sizes)
    log_prob = compute_log(one_vs_rest.compute_feature_prob(counts))
    return log_prob[:, 0] - log_prob[:, 1]


def compute_typicality(classifier: TextClassifier, class_index: int) -> Array:
    """Like `compute_log_ratios`, but shrunk toward 0 for rare words, whose ratios are mostly chance."""
    class_counts = get_feature_counts(classifier, class_index)
    other_counts = np.maximum(classifier.word_block.feature_counts.sum(axis=1) - class_counts, 0)
    frequencies, other_frequencies = (counts / (counts.sum() or 1) for counts in (class_counts, other_counts))
    return np.log((frequencies + TYPICALITY_FLOOR) / (other_frequencies + TYPICALITY_FLOOR))


def suggest_keywords(classifier: TextClassifier, count: int = 10) -> list[tuple[Label, str]]:
    """Return up to `count` typical words that are not yet keywords, each with its class, taking the classes in turn."""
    is_candidate = np.ones(len(classifier.selected_features), bool)
    if classifier.keyword_counts is not None:
        is_candidate = np.diff(classifier.keyword_counts.indptr)[classifier.selected_features] == 0
    class_indices = range(min(count, len(classifier.classes)))
    typicalities = {index: compute_typicality(classifier, index) for index in class_indices}
    suggestions: list[tuple[Label, str]] = []
    for class_index in [*class_indices] * count:
        scores = typicalities[class_index] * is_candidate
        if len(suggestions) < count and scores.max(initial=0) > 0:
            is_candidate[best := scores.argmax()] = False
            (name,) = classifier.vocabulary.get_feature_names(classifier.selected_features[[best]])
            suggestions.append((classifier.classes[class_index], name))
    return suggestions


def _build_word_array(classifier: TextClassifier) -> StringArray:
    words = classifier.vocabulary.words
    return concatenate_strings([to_string_array(words[batch]) for batch in make_batch_slices(len(words), 20_000)])


def compute_sort_keys(classifier: TextClassifier) -> Array:
    """Return an integer for each selected feature that sorts as its name does."""
    ranks = pc.rank(_build_word_array(classifier)).to_numpy().astype(np.int64)
    first, last = classifier.vocabulary.decode_keys(classifier.selected_features)
    return np.where(first < 0, ranks[last] << 31, (ranks[first] << 31) + ranks[last])


def find_matching_features(classifier: TextClassifier, query: str) -> Array:
    """Return the indices of the selected features that contain every token of `query` as a substring."""
    first, last = classifier.vocabulary.decode_keys(classifier.selected_features)
    is_match = np.ones(len(last), bool)
    _, terms = replace(classifier.token_rules, punctuation=True, stop_words=()).split_tokens(query)
    words = _build_word_array(classifier) if terms else None
    for term in terms:
        contains_term = pc.match_substring(words, term).to_numpy(zero_copy_only=False)
        is_match &= contains_term[last] | (contains_term[first] & (first >= 0))
    return np.flatnonzero(is_match)
