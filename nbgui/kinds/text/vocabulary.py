"""The mapping from unigrams and bigrams to the columns of a sparse count matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from nbgui.bayes.model import Array
from nbgui.bayes.multinomial import SparseMatrix
from nbgui.kinds.text.counting import (
    BigramCounts,
    compute_bigram_keys,
    count_bigrams,
    count_words,
    find_key_indices,
    find_run_starts,
    remap_columns,
    stack_rows,
)
from nbgui.kinds.text.tokenizer import UNSPACED_SCRIPT_PATTERN, TokenBatch, TokenizedTexts
from nbgui.progress import Progress, make_batch_slices, map_in_parallel

WORD_BATCH_SIZE = 10_000  # A single call for all words would hold the GIL for several frames.


@dataclass(frozen=True, eq=False)
class Vocabulary:
    words: tuple[str, ...]
    keys: Array  # one per feature, sorted; see `compute_bigram_keys`
    is_spaced: bool = False  # whether scripts such as Chinese have spaces between words

    @classmethod
    def fit_transform(cls, tokens: TokenizedTexts, ngrams: int, progress: Progress) -> tuple[Self, SparseMatrix]:
        """Return the vocabulary of `tokens` and their counts, as texts × features."""
        words = tuple(tokens.words)
        can_pair = np.ones(len(words), bool) if ngrams == 2 else _mask_unspaced_characters(words, tokens.is_spaced)
        unigram_keys = np.arange(len(words))

        def count_batch_unigrams(batch: TokenBatch) -> SparseMatrix:
            return count_words(*batch, len(words))

        def count_batch_bigrams(batch: TokenBatch) -> BigramCounts:
            return count_bigrams(*batch, len(words), can_pair.take(batch.word_ids))

        if not can_pair.any():
            counts = map_in_parallel(count_batch_unigrams, tokens.batches, progress, "Counting words")
            return cls(words, unigram_keys, tokens.is_spaced), stack_rows(counts)
        bigram_counts = map_in_parallel(count_batch_bigrams, tokens.batches, progress, "Counting pairs")
        bigram_keys = np.sort(np.concatenate([batch_counts.keys for batch_counts in bigram_counts]))
        bigram_keys = bigram_keys[find_run_starts(bigram_keys)]

        def count_batch_features(index: int) -> SparseMatrix:
            unigram_counts = count_batch_unigrams(tokens.batches[index])
            return hstack([unigram_counts, remap_columns(*bigram_counts[index], bigram_keys)], "csr")

        counts = map_in_parallel(count_batch_features, range(len(bigram_counts)), progress, "Counting words")
        return cls(words, np.concatenate([unigram_keys, bigram_keys]), tokens.is_spaced), stack_rows(counts)

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _word_ids(self) -> dict[str, int]:
        word_ids: dict[str, int] = {}
        for batch in make_batch_slices(len(self.words), WORD_BATCH_SIZE):
            word_ids.update(zip(self.words[batch], count(batch.start)))
        return word_ids

    @cached_property
    def unigram_count(self) -> int:
        """The number of unigram features, which precede the bigrams."""
        return int(np.searchsorted(self.keys, len(self.words)))

    def get_word_ids(self, words: Sequence[str]) -> Array:
        """Return the ID of each of `words`, or −1 if it is unknown."""
        batches = (words[indices] for indices in make_batch_slices(len(words), WORD_BATCH_SIZE))
        return np.concatenate([np.fromiter(map(self._word_ids.get, batch, repeat(-1)), np.int32) for batch in batches])

    def count_features(self, tokens: TokenizedTexts, progress: Progress) -> SparseMatrix:
        """Return the counts as texts × features."""
        counter = FeatureCounter(self, tokens.words)
        return stack_rows(map_in_parallel(lambda batch: counter(batch)[0], tokens.batches, progress, "Counting words"))

    @cached_property
    def bigram_word_mask(self) -> Array:
        """A mask of the words that occur in any bigram, followed by False for the unknown word ID −1."""
        mask = np.zeros(len(self.words) + 1, bool)
        for word_ids in self.decode_keys(slice(self.unigram_count, None)):
            mask[word_ids] = True
        return mask

    def find_token_features(self, words: Sequence[str]) -> tuple[Array, Array]:
        """Return the feature index of each of one text's `words`, and of each adjacent pair; −1 if there is none."""
        word_ids = self.get_word_ids(words)
        both_known = np.minimum(word_ids[:-1], word_ids[1:]) >= 0
        bigram_keys = np.where(both_known, compute_bigram_keys(word_ids[:-1], word_ids[1:], len(self.words)), -1)
        return find_key_indices(word_ids, self.keys), find_key_indices(bigram_keys, self.keys)

    def decode_keys(self, columns: Array | slice = slice(None)) -> tuple[Array, Array]:
        """Return the IDs of each feature's first word (−1 for a unigram) and last word."""
        first, last = np.divmod(self.keys[columns], len(self.words))
        return first - 1, last

    def get_feature_names(self, columns: Array) -> list[str]:
        def format_name(first: int, last: int) -> str:
            if first < 0:
                return self.words[last]
            pair = self.words[first], self.words[last]
            return ("" if not self.is_spaced and all(map(UNSPACED_SCRIPT_PATTERN.match, pair)) else " ").join(pair)

        return list(map(format_name, *(word_ids.tolist() for word_ids in self.decode_keys(columns)), strict=True))

    def compute_unigram_mask(self) -> Array:
        """Return a mask of the features for `ngrams=1`: unigrams, and bigrams of characters of unspaced scripts."""
        is_unspaced = _mask_unspaced_characters(self.words, self.is_spaced)
        first, last = self.decode_keys()
        return (first < 0) | (is_unspaced[first] & is_unspaced[last])


class FeatureCounter:
    """Counts a vocabulary's features in token batches whose word IDs index `words`, not the vocabulary."""

    def __init__(self, vocabulary: Vocabulary, words: Sequence[str]) -> None:
        self.vocabulary, self.word_ids = vocabulary, vocabulary.get_word_ids(words)
        self.word_features = find_key_indices(self.word_ids, vocabulary.keys)  # −1 for a word that is not a feature
        # Known words take their feature's column, and unknown words the columns after the unigrams.
        local_ids = np.arange(len(words), dtype=np.int32)
        unknown_columns = vocabulary.unigram_count + local_ids
        self.word_to_column = np.where(self.word_features >= 0, self.word_features, unknown_columns)
        self.column_to_word = np.empty(vocabulary.unigram_count + len(words), np.int32)
        self.column_to_word[self.word_to_column] = local_ids
        self.bigram_word_mask = vocabulary.bigram_word_mask[self.word_ids]

    def __call__(self, batch: TokenBatch) -> tuple[SparseMatrix, SparseMatrix]:
        """Return the counts as texts × features, and as texts × `words`, which includes unknown words."""
        vocabulary, (local_ids, text_starts) = self.vocabulary, batch
        word_counts = count_words(self.word_to_column.take(local_ids), text_starts, len(self.column_to_word))
        features = word_counts[:, : vocabulary.unigram_count]
        if len(bigram_keys := vocabulary.keys[vocabulary.unigram_count :]):
            can_pair = self.bigram_word_mask.take(local_ids)
            word_ids = self.word_ids.take(local_ids)
            bigram_counts = count_bigrams(word_ids, text_starts, len(vocabulary.words), can_pair)
            features = hstack([features, remap_columns(*bigram_counts, bigram_keys)], "csr")
        entries = word_counts.data, self.column_to_word.take(word_counts.indices), word_counts.indptr
        return features, csr_array(entries, shape=(word_counts.shape[0], len(self.word_to_column)))


def _mask_unspaced_characters(words: Sequence[str], is_spaced: bool) -> Array:
    """Return a mask of the `words` that are characters of a script such as Chinese, which always form bigrams."""
    mask = np.zeros(len(words), bool)
    if not is_spaced:
        non_ascii = np.flatnonzero(~np.fromiter(map(str.isascii, words), bool, len(words)))
        mask[non_ascii] = [UNSPACED_SCRIPT_PATTERN.match(words[index]) is not None for index in non_ascii.tolist()]
    return mask
