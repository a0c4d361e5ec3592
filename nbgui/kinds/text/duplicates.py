"""Near-duplicate texts: MinHash signatures propose pairs, and their word sets confirm them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from nbgui.bayes.model import Array
from nbgui.bayes.multinomial import SparseMatrix
from nbgui.kinds.text.counting import count_words, find_run_starts, stack_rows
from nbgui.kinds.text.tokenizer import TokenBatch, TokenizedTexts
from nbgui.progress import Progress, make_batch_slices, map_in_parallel

SIGNATURE_LENGTH = 16
KEY_LENGTH = 4  # 16-bit signature entries in one sort key
MIN_EQUAL_ENTRY_COUNT = 8  # in the signatures of a candidate pair
MIN_SHARED_WORD_FRACTION = 2 / 3  # of the distinct words of the longer text
PAIR_BATCH_SIZE = 5000


def find_near_duplicate_texts(tokens: TokenizedTexts, rows: Array, progress: Progress) -> Array:
    """Return pairs of indices into the sorted `rows`, of shape (2, pairs), whose texts share most of their words.

    The shared words must be so rare that no pair of the texts is expected to share them by chance.
    """
    word_counts = np.zeros(len(tokens.words), np.int64)
    for batch in tokens.batches:
        np.add.at(word_counts, batch.word_ids, 1)
    words = pa.array(tokens.words, pa.large_string())
    has_digit = pc.match_substring_regex(words, r"\d").to_numpy(zero_copy_only=False)
    # Reference numbers and timestamps differ between the instances of one message.
    is_reference = pc.utf8_is_digit(words).to_numpy(zero_copy_only=False) | (has_digit & (word_counts == 1))
    signatures = _compute_signatures(tokens, ~is_reference & (word_counts > 1), progress)
    pairs = _find_candidate_pairs(signatures[rows])
    if not pairs.size:
        return pairs
    is_paired = np.bincount(pairs.ravel(), minlength=len(rows)) > 0
    word_sets, matrix_rows = _build_word_sets(tokens, rows[is_paired], progress), (is_paired.cumsum() - 1)[pairs]
    word_weights = (~is_reference).astype(np.float32)
    set_sizes = word_sets @ word_weights
    surprisals = np.log(np.maximum(len(signatures) / np.maximum(word_counts, 1), 1)) * word_weights

    def confirm_batch(batch: slice) -> Array:
        first, second = matrix_rows[:, batch]
        shared = word_sets[first].multiply(word_sets[second])
        is_similar = shared @ word_weights >= MIN_SHARED_WORD_FRACTION * np.maximum(set_sizes[first], set_sizes[second])
        return np.asarray(is_similar & (shared @ surprisals > 2 * np.log(len(rows))))

    batches = make_batch_slices(pairs.shape[1], PAIR_BATCH_SIZE)
    return pairs[:, np.concatenate(map_in_parallel(confirm_batch, batches, progress, "Finding duplicates"))]


def _compute_signatures(tokens: TokenizedTexts, word_mask: Array, progress: Progress) -> Array:
    """Return the MinHash signatures (texts × SIGNATURE_LENGTH) of the words in `word_mask`; zeros if there is none."""
    rng = np.random.default_rng(0)
    # A hash of 0 stays 0 under every multiplier, so the extremum is a maximum.
    word_hashes = rng.integers(1, 2**32, len(word_mask), np.uint32) * word_mask
    multipliers = rng.integers(2**32, size=SIGNATURE_LENGTH, dtype=np.uint32) | np.uint32(1)

    def compute_batch(batch: TokenBatch) -> Array:
        hashes = word_hashes.take(batch.word_ids[: batch.text_starts[-1]])
        is_nonempty = np.diff(batch.text_starts) > 0
        starts = batch.text_starts[:-1][is_nonempty]
        maxima = np.array([np.maximum.reduceat(hashes * multiplier, starts) for multiplier in multipliers])
        signatures = np.zeros((len(is_nonempty), SIGNATURE_LENGTH), np.uint16)
        signatures[is_nonempty] = (maxima ^ (maxima >> 16)).T.astype(np.uint16)
        return signatures

    return np.vstack(map_in_parallel(compute_batch, tokens.batches, progress, "Finding duplicates"))


def _find_candidate_pairs(signatures: Array) -> Array:
    """Return the pairs of similar `signatures` that are adjacent when sorted by a window of their entries."""
    pair_keys = []
    for start in range(0, SIGNATURE_LENGTH, 2):
        window = np.arange(start, start + KEY_LENGTH) % SIGNATURE_LENGTH
        keys = signatures.take(window, axis=1).view(np.uint64).ravel()
        order = np.argsort(keys)
        keys = keys[order]
        positions = np.flatnonzero((keys[1:] >> np.uint64(32) == keys[:-1] >> np.uint64(32)) & (keys[:-1] != 0))
        first, second = order[positions], order[positions + 1]
        is_equal = signatures.take(first, axis=0) == signatures.take(second, axis=0)
        is_similar = is_equal.view(np.uint8) @ np.ones(SIGNATURE_LENGTH, np.uint8) >= MIN_EQUAL_ENTRY_COUNT
        pair_keys.append((np.minimum(first, second) * len(signatures) + np.maximum(first, second))[is_similar])
    sorted_keys = np.sort(np.concatenate(pair_keys))
    return np.array(np.divmod(sorted_keys[find_run_starts(sorted_keys)], len(signatures)))


def _build_word_sets(tokens: TokenizedTexts, rows: Array, progress: Progress) -> SparseMatrix:
    """Return the binary matrix of the sorted `rows` × words."""
    batch_starts = np.cumsum([0, *(len(batch.text_starts) - 1 for batch in tokens.batches)])
    rows_by_batch = np.split(rows, np.searchsorted(rows, batch_starts[1:-1]))

    def count_batch(index: int) -> SparseMatrix:
        word_ids, text_starts = tokens.batches[index]
        texts = pa.LargeListArray.from_arrays(text_starts, word_ids).take(rows_by_batch[index] - batch_starts[index])
        return count_words(texts.values.to_numpy(), texts.offsets.to_numpy(), len(tokens.words))

    indices = [index for index, batch_rows in enumerate(rows_by_batch) if len(batch_rows)]
    counts = stack_rows(map_in_parallel(count_batch, indices, progress, "Finding duplicates"))
    return csr_array((np.ones(counts.nnz, np.float32), counts.indices, counts.indptr), shape=counts.shape)
