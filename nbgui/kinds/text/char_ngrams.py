"""Character 4-gram features, which share evidence between “boring” and “bored” and cover out-of-vocabulary words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from nbgui.bayes.model import Array
from nbgui.bayes.multinomial import Multinomial, SparseMatrix, sum_counts_by_class
from nbgui.kinds.text.counting import remap_columns, stack_rows
from nbgui.kinds.text.subword_block import SubwordBlock, SubwordFeatures
from nbgui.kinds.text.weighting import BLOCK_TYPES, compute_chi2, compute_chi2_weights, compute_term_values
from nbgui.progress import Progress, make_batch_slices, map_in_parallel

ALPHA = 0.3
MIN_WORD_LENGTH = 3  # The only n-gram of a shorter word is the word itself.
MAX_WORD_LENGTH = 40  # A longer token is usually an identifier, whose n-grams would dominate its text.
WORD_BOUNDARY = "\n"
WORD_BATCH_SIZE = 5000


def extract_char_ngrams(words: Sequence[str]) -> tuple[Array, SparseMatrix]:
    """Return the sorted keys of the 4-grams of `words`, and their counts as words × keys.

    Each word is padded with WORD_BOUNDARY at both ends.
    """
    # Four UTF-16 code units form one 64-bit key, so no Python string is created for an n-gram.
    code_units = np.frombuffer(WORD_BOUNDARY.join(["", *words, ""]).encode("utf-16-le"), "<u2")
    boundaries = np.flatnonzero(code_units == ord(WORD_BOUNDARY))
    lengths = np.diff(boundaries) - 1
    ngram_counts = np.where((lengths >= MIN_WORD_LENGTH) & (lengths <= MAX_WORD_LENGTH), lengths - 1, 0)
    row_starts = np.concatenate([[0], np.cumsum(ngram_counts)])
    positions = np.repeat(boundaries[:-1] - row_starts[:-1], ngram_counts) + np.arange(row_starts[-1])
    windows = np.ndarray(max(len(code_units) - 3, 0), "<u8", code_units, strides=code_units.strides)
    keys, columns = np.unique(windows[positions], return_inverse=True)
    return keys, csr_array((np.ones(len(columns)), columns, row_starts), shape=(len(words), len(keys)))


@dataclass(frozen=True, eq=False)
class CharNgramFeatures(SubwordFeatures):
    """The texts × n-grams matrix in factored form: `values` @ `word_ngrams`."""

    keys: Array  # of the n-grams
    word_ngrams: SparseMatrix  # words × n-grams

    def to_term_values(self, variant: str) -> Self:
        """Convert counts to the term values of `variant`, with an idf of 1: an out-of-vocabulary word has none."""
        idf = np.ones(self.values.shape[1]) if variant == "complement" else None
        return replace(self, values=compute_term_values(self.values, variant, idf))


@dataclass(frozen=True, eq=False)
class CharNgramBlock(SubwordBlock[CharNgramFeatures]):
    """A likelihood of character n-grams, of the same variant as the word block. Each inherits its word's value."""

    keys: Array
    feature_weights: Array
    likelihood: Multinomial

    @property
    def intercept(self) -> Array:
        return self.likelihood.intercept

    @classmethod
    def fit(cls, features: CharNgramFeatures, labels: Array, class_count: int, variant: str) -> Self:
        word_totals = sum_counts_by_class(features.to_term_values(variant).values, labels, class_count)
        totals = (features.word_ngrams.T @ word_totals).tocsr()
        seen_ngrams = np.flatnonzero(np.diff(totals.indptr))
        likelihood = BLOCK_TYPES[variant](ALPHA, totals[seen_ngrams], np.bincount(labels, minlength=class_count))
        weights = compute_chi2_weights(compute_chi2(likelihood.feature_counts))
        return cls(features.keys[seen_ngrams], weights, likelihood)

    def encode(self, counts: SparseMatrix, words: Sequence[str], variant: str, progress: Progress) -> CharNgramFeatures:
        """Return the features of `counts` (texts × `words`) over this block's n-grams."""

        def encode_batch(batch: slice) -> SparseMatrix:
            return self._select_known_ngrams(*extract_char_ngrams(words[batch]))

        batches = make_batch_slices(len(words), WORD_BATCH_SIZE)
        word_ngrams = stack_rows(map_in_parallel(encode_batch, batches, progress, "Extracting character n-grams"))
        return CharNgramFeatures(counts, self.keys, word_ngrams).to_term_values(variant)

    def encode_features(self, features: CharNgramFeatures, variant: str) -> CharNgramFeatures:
        """Like `encode`, for counts whose n-grams are already extracted."""
        word_ngrams = self._select_known_ngrams(features.keys, features.word_ngrams)
        return CharNgramFeatures(features.values, self.keys, word_ngrams).to_term_values(variant)

    def _select_known_ngrams(self, keys: Array, word_ngrams: SparseMatrix) -> SparseMatrix:
        """Map `word_ngrams` (words × `keys`) to words × `self.keys`, with the feature weights as entries."""
        weighted = remap_columns(keys, word_ngrams, self.keys)
        weighted.data = self.feature_weights.take(weighted.indices)
        return weighted

    def score_words(self, features: CharNgramFeatures, word_ids: Array) -> Array:
        """Return the summed scores of each word's known n-grams, as `word_ids` × classes."""
        is_every_word = np.array_equal(word_ids, np.arange(features.word_ngrams.shape[0]))
        word_ngrams = features.word_ngrams if is_every_word else features.word_ngrams[word_ids]
        return self.likelihood.compute_log_likelihood(word_ngrams)
