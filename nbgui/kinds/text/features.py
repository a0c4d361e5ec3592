"""The encoded features of texts, and the words that contribute most to each prediction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array

from nbgui.bayes.decision import NO_PREDICTION
from nbgui.bayes.model import Array, NaiveBayes
from nbgui.bayes.multinomial import Multinomial, SparseMatrix, drop_empty_columns, make_row_batches, slice_rows
from nbgui.io.sheet import StringArray, to_string_array
from nbgui.kinds.text.subword_block import SubwordBlock, SubwordFeatures
from nbgui.kinds.text.vocabulary import Vocabulary
from nbgui.progress import Progress, map_in_parallel

TOP_WORD_COUNT = 3


@dataclass(frozen=True, eq=False)
class TextFeatures:
    """Encoded texts. A term ID is a feature's index, or len(vocabulary) + the index in `words` of an unknown word."""

    values: SparseMatrix  # texts × selected features
    feature_terms: Array  # the term ID of each selected feature
    subwords: Sequence[SubwordFeatures]  # for each block after the word block
    words: Sequence[str]  # the distinct words of these texts
    word_terms: Array  # the term ID of each of `words`
    has_known_word: Array  # a mask of the texts that contain a word that the model can score
    vocabulary: Vocabulary
    stop_words: Sequence[str]  # those that were removed from these texts

    def split_batches(self, class_count: int) -> list[slice]:
        return make_row_batches(class_count, self.values, *(features.values for features in self.subwords))

    def get_block_features(self, rows: slice = slice(None)) -> list[SparseMatrix | SubwordFeatures]:
        return [slice_rows(self.values, rows), *(features[rows] for features in self.subwords)]

    def get_term_names(self, sorted_terms: Array) -> list[str]:
        known, unknown = np.split(sorted_terms, [np.searchsorted(sorted_terms, len(self.vocabulary))])
        unknown_words = [self.words[index] for index in unknown - len(self.vocabulary)]
        return [*self.vocabulary.get_feature_names(known), *unknown_words]


class _BlockScorer(NamedTuple):
    """One block's features and scoring function."""

    values: SparseMatrix  # texts × columns
    terms: Array  # the term ID of each column
    score_words: Callable[[Array], Array]
    weight: float

    def compute_contributions(self, rows: slice, y_pred: Array, rivals: Array, term_count: int) -> SparseMatrix:
        """Return each term's contribution to the log-odds of `y_pred` against `rivals`, as `rows` × terms."""
        columns, values = drop_empty_columns(slice_rows(self.values, rows))
        entry_rows = _get_entry_rows(values)
        scores = self.score_words(columns).clip(-1e30)
        margins = scores[values.indices, y_pred[rows][entry_rows]] - scores[values.indices, rivals[rows][entry_rows]]
        entries = self.weight * values.data * margins, self.terms[columns][values.indices], values.indptr
        return csr_array(entries, shape=(values.shape[0], term_count))


def find_top_words(
    naive_bayes: NaiveBayes, features: TextFeatures, y_pred: Array, rivals: Array, progress: Progress
) -> StringArray:
    """Return, for each text, up to TOP_WORD_COUNT comma-separated terms with the largest positive contributions."""
    scorers = []
    for index, block in enumerate(naive_bayes.blocks):
        weight = naive_bayes.get_block_weight(index)
        if isinstance(block, Multinomial):
            scorers.append(_BlockScorer(features.values, features.feature_terms, block.compute_word_scores, weight))
        elif isinstance(block, SubwordBlock):
            score_words = partial(block.score_words, subwords := features.subwords[index - 1])
            scorers.append(_BlockScorer(subwords.values, features.word_terms, score_words, weight))

    def find_top_terms(rows: slice) -> Array:
        term_count = len(features.vocabulary) + len(features.words)
        scores = reduce(add, (scorer.compute_contributions(rows, y_pred, rivals, term_count) for scorer in scorers))
        entry_rows = _get_entry_rows(scores)
        top_terms = np.full((scores.shape[0], TOP_WORD_COUNT), -1)
        for rank in range(TOP_WORD_COUNT):
            row_max = np.full(len(top_terms), 1e-9)
            np.maximum.at(row_max, entry_rows, scores.data)
            max_entries = np.flatnonzero(scores.data == row_max[entry_rows])
            max_entries = max_entries[np.diff(entry_rows[max_entries], prepend=-1) > 0]
            top_terms[entry_rows[max_entries], rank] = scores.indices[max_entries]
            scores.data[max_entries] = 0
        return top_terms

    batches = features.split_batches(len(naive_bayes.class_sizes))
    top_terms = np.vstack(map_in_parallel(find_top_terms, batches, progress, "Finding the top words"))
    top_terms[y_pred == NO_PREDICTION] = -1
    terms, inverse = np.unique(top_terms, return_inverse=True)
    names = to_string_array([*[""] * int((terms < 0).sum()), *features.get_term_names(terms[terms >= 0])])
    words = (names.take(column) for column in inverse.reshape(top_terms.shape).T)
    return pc.utf8_rtrim(pc.binary_join_element_wise(*words, to_string_array([", "])[0]), ", ")


def _get_entry_rows(matrix: SparseMatrix) -> Array:
    """Return the row index of each stored entry of `matrix`."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
