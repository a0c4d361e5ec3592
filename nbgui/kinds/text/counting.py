"""Vectorized counting of unigrams and bigrams in a batch of texts, whose words are given as integer IDs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from nbgui.bayes.model import Array
from nbgui.bayes.multinomial import SparseMatrix

TEXT_INDEX_BITS = 18  # enough for a text's index in its batch


class BigramCounts(NamedTuple):
    keys: Array  # sorted
    counts: SparseMatrix  # texts × keys


def compute_bigram_keys(first_ids: Array, second_ids: Array, word_count: int) -> Array:
    """Return one key per bigram. A unigram's key is its word ID, so bigram keys start at `word_count`."""
    return (first_ids.astype(np.int64) + 1) * word_count + second_ids


def find_run_starts(values: Array) -> Array:
    """Return the index at which each run of equal `values` starts."""
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]])[: len(values)])


def _count_unique(values: Array) -> tuple[Array, Array]:
    """Sort `values` in place, and return the unique values and their counts."""
    values.sort()
    run_starts = find_run_starts(values)
    return values[run_starts], np.diff(run_starts, append=len(values)).astype(float)


def count_words(word_ids: Array, text_starts: Array, word_count: int) -> SparseMatrix:
    """Return the counts as texts × words. Each token becomes a flat cell index, so that one sort counts them all."""
    text_count = len(text_starts) - 1
    dtype = np.int32 if text_count * word_count < 2**31 else np.int64  # int32 sorts twice as fast.
    row_offsets = np.arange(text_count + 1, dtype=dtype) * word_count
    cells, counts = _count_unique(np.repeat(row_offsets[:-1], np.diff(text_starts)) + word_ids)
    row_starts = np.searchsorted(cells, row_offsets).astype(np.int32)
    cells -= np.repeat(row_offsets[:-1], np.diff(row_starts))
    return csr_array((counts, cells.astype(np.int32, copy=False), row_starts), shape=(text_count, word_count))


def count_bigrams(word_ids: Array, text_starts: Array, word_count: int, token_mask: Array) -> BigramCounts:
    """Count the pairs of adjacent tokens within a text that are both in `token_mask`."""
    is_second = np.zeros(len(word_ids) + 1, bool)
    is_second[1:-1] = token_mask[:-1] & token_mask[1:]
    is_second[text_starts] = False
    second_positions = np.flatnonzero(is_second)
    keys = compute_bigram_keys(word_ids[second_positions - 1], word_ids[second_positions], word_count)
    text_indices = np.repeat(np.arange(len(text_starts) - 1), np.diff(np.searchsorted(second_positions, text_starts)))
    # Beyond 2²² words, a key and a text index do not fit in 63 bits, so use the key's rank instead.
    long_keys, keys = np.unique(keys, return_inverse=True) if word_count > 1 << 22 else (None, keys)
    cells, counts = _count_unique(keys << TEXT_INDEX_BITS | text_indices)
    keys, text_indices = cells >> TEXT_INDEX_BITS, cells & (1 << TEXT_INDEX_BITS) - 1
    key_starts = find_run_starts(keys)
    entries = counts, text_indices.astype(np.int32), np.append(key_starts, len(cells)).astype(np.int32)
    by_key = csr_array(entries, shape=(len(key_starts), len(text_starts) - 1))
    return BigramCounts(keys[key_starts] if long_keys is None else long_keys, by_key.T.tocsr())


def stack_rows(matrices: Sequence[SparseMatrix]) -> SparseMatrix:
    return matrices[0] if len(matrices) == 1 else vstack(matrices, "csr")


def find_key_indices(keys: Array, sorted_keys: Array) -> Array:
    """Return the index of each of `keys` in `sorted_keys`, or −1 if it is absent."""
    if not len(sorted_keys):
        return np.full(len(keys), -1, np.int32)
    indices = np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)
    return np.where(sorted_keys[indices] == keys, indices, -1).astype(np.int32)


def remap_columns(keys: Array, counts: SparseMatrix, sorted_keys: Array) -> SparseMatrix:
    """Convert `counts` from one column per `keys` to one per `sorted_keys`, dropping the keys that are absent."""
    columns = find_key_indices(keys, sorted_keys).take(counts.indices)
    data, row_starts = counts.data, counts.indptr
    if len(unknown := np.flatnonzero(columns < 0)):
        data, columns = np.delete(data, unknown), np.delete(columns, unknown)
        row_starts = row_starts - np.searchsorted(unknown, row_starts)
    return csr_array((data, columns, row_starts.astype(np.int32)), shape=(counts.shape[0], len(sorted_keys)))
