"""The tokenizer that training, prediction and highlighting share."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from nbgui.bayes.model import Array
from nbgui.io.sheet import (
    StringArray,
    concatenate_strings,
    encode_dictionary,
    get_cell_offsets,
    join_cell_bytes,
    to_string_array,
)
from nbgui.progress import Progress, compute_chunk_size, make_batch_slices, map_in_parallel

# Scripts without spaces between words; their features are single characters and character bigrams.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_ZERO_WIDTH = "\u00ad\u200b\u200c\u200d\u2060\ufeff"  # Spam inserts these into words to evade filters.
_MARKS = rf"\p{{M}}{_ZERO_WIDTH}ﾞﾟ"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_WORD_CHARACTER = rf"[[\p{{L}}\p{{N}}{_MARKS}]--[{_UNSPACED}]]"
_WORD = rf"{_LETTER}{_WORD_CHARACTER}*+(?:['’]{_LETTER}{_WORD_CHARACTER}*+)*+"
_ESCAPE = "\ufdd0"  # a Unicode noncharacter, which starts a token that extends to the next space
_SYMBOL = r"(?=[\p{S}!?%#@&*¡¿！？％‼⁉])\X"
# Keyed by `is_spaced`: whether text in those scripts is pre-segmented with spaces, as in exercises.
_PATTERNS = {False: rf"{_WORD}|[{_UNSPACED}][{_MARKS}]*", True: rf"{_WORD}|[{_UNSPACED}][{_UNSPACED}{_MARKS}]*"}
UNSPACED_SCRIPT_PATTERN = regex.compile(f"[{_UNSPACED}]")
_LONG_MARK_RUN_PATTERN = regex.compile(r"([\p{M}ﾞﾟ]{30})[\p{M}ﾞﾟ]+")
# Symbols keep U+200D (zero width joiner), which combines several emoji into one.
_SYMBOL_TRANSLATION = str.maketrans(dict.fromkeys(f"\u00ad\u200c\ufe0e\ufe0f{_ESCAPE}"))
_WORD_TRANSLATION = _SYMBOL_TRANSLATION | str.maketrans({"’": "'"} | dict.fromkeys(_ZERO_WIDTH))
_FULLWIDTH_TRANSLATION = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)}
BATCH_BYTES = 1 << 19
MAX_SPACED_WORD_LENGTH = 4


@cache
def _compile_token_pattern(is_spaced: bool, punctuation: bool = True, line_breaks: bool = False) -> regex.Pattern[str]:
    pattern = f"{_PATTERNS[is_spaced]}|{_ESCAPE}[！-～]+" + f"|{_SYMBOL}" * punctuation
    return regex.compile(r"\n|" * line_breaks + pattern, regex.V1)


def escape_token(token: str) -> str:
    """Return text that tokenizes to the ASCII `token` alone, whatever its punctuation. NFKC restores the characters."""
    return f" {_ESCAPE}{token.translate(_FULLWIDTH_TRANSLATION)} "


def normalize_token(token: str) -> str:
    """Apply case folding and NFKC, and remove zero-width characters."""
    if token.isascii():
        return token.lower()
    token = token.translate(_WORD_TRANSLATION if token[0].isalnum() else _SYMBOL_TRANSLATION)
    if len(token) > 30:  # Normalization takes quadratic time in the length of a run of combining marks.
        token = _LONG_MARK_RUN_PATTERN.sub(r"\1", token)
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", token).casefold())


def iter_token_spans(text: str, is_spaced: bool = False, punctuation: bool = True) -> Iterator[tuple[int, int]]:
    return (match.span() for match in _compile_token_pattern(is_spaced, punctuation).finditer(text))


def detect_word_spacing(texts: StringArray) -> bool:
    """Return whether text in a script such as Chinese is already segmented with spaces, judging by a sample."""
    sample = [text[:500] for text in texts[:: len(texts) // 200 + 1].to_pylist() if not text.isascii()]
    runs_by_text = [
        runs for text in sample if (runs := [run for run in text.split() if UNSPACED_SCRIPT_PATTERN.search(run)])
    ]
    is_short = [len(run) <= MAX_SPACED_WORD_LENGTH for runs in runs_by_text for run in runs]
    return len(is_short) > len(runs_by_text) and sum(is_short) >= 0.9 * len(is_short)


def _normalize_byte(code: int) -> int:
    """Lowercase an ASCII byte, or map it to a space if no token can contain it. Return other bytes unchanged."""
    if code > 127:
        return code
    character = chr(code)
    is_token_character = character in "".join(_compile_token_pattern(False).findall(f"a{character}a"))
    return ord(normalize_token(character) if is_token_character else " ")


_BYTE_TRANSLATION = bytes(map(_normalize_byte, range(256)))


def _split_chunks(texts: StringArray) -> tuple[StringArray, Array]:
    """Split `texts` into chunks that no token crosses; return them and the index of each text's first chunk.

    ASCII letters are lowercased, and ASCII characters that no token contains become trailing spaces.
    Most chunks are then a single token, and few are distinct.
    """
    buffer = np.frombuffer(join_cell_bytes(texts).translate(_BYTE_TRANSLATION), np.uint8)
    is_space, is_non_ascii = buffer == ord(" "), buffer > 127
    in_word = (buffer - ord("a") < 26) | (buffer - ord("0") < 10) | (buffer == ord("'")) | is_non_ascii
    is_boundary = np.ones(len(buffer) + 1, bool)
    # A non-ASCII byte may start a combining mark that belongs to the preceding symbol.
    is_boundary[1:-1] = ~(is_space[1:] | (in_word[1:] & in_word[:-1]) | (is_non_ascii[1:] & ~is_space[:-1]))
    text_starts = get_cell_offsets(texts)
    is_boundary[text_starts] = True
    offsets = np.flatnonzero(is_boundary)
    chunks = pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(buffer))
    return chunks, np.searchsorted(offsets, text_starts)


class TokenBatch(NamedTuple):
    word_ids: Array  # the tokens of consecutive texts, concatenated
    text_starts: Array  # offsets into `word_ids`, including the end of the last text


@dataclass(frozen=True)
class TokenizedTexts:
    words: list[str]
    batches: list[TokenBatch]
    is_spaced: bool
    stop_words: tuple[str, ...] = ()  # those that were removed from these texts


def tokenize_texts(texts: StringArray, is_spaced: bool, progress: Progress, punctuation: bool = True) -> TokenizedTexts:
    """Convert `texts` to batches of word IDs. The regular expression is slow, so it runs once per distinct chunk."""

    def split_batch(rows: slice) -> tuple[StringArray, Array, Array]:
        chunks, text_starts = _split_chunks(texts[rows])
        distinct_chunks, codes = encode_dictionary(chunks)
        return pc.ascii_rtrim(distinct_chunks, " "), codes, text_starts

    byte_ends = np.cumsum(pc.binary_length(texts).to_numpy() + 16)
    batch_bytes = compute_chunk_size(int(byte_ends.max(initial=0)), BATCH_BYTES)
    boundaries = [0, *(np.flatnonzero(np.diff(byte_ends // batch_bytes)) + 1).tolist(), len(texts)]
    row_slices = [slice(*pair) for pair in pairwise(boundaries)]
    batches = map_in_parallel(split_batch, row_slices, progress, "Splitting texts")
    chunks, chunk_ids = encode_dictionary(concatenate_strings([batch[0] for batch in batches]))
    pattern = _compile_token_pattern(is_spaced, punctuation, line_breaks=True)
    words, chunk_words, chunk_starts = _tokenize_chunks(chunks, pattern, progress)
    chunk_ids_by_batch = np.split(chunk_ids, np.cumsum([len(batch[0]) for batch in batches]))
    word_lists = pa.LargeListArray.from_arrays(chunk_starts, chunk_words)

    def build_token_batch(index: int) -> TokenBatch:
        _, codes, text_starts = batches[index]
        tokens = word_lists.take(chunk_ids_by_batch[index].take(codes))
        return TokenBatch(tokens.values.to_numpy(), tokens.offsets.to_numpy()[text_starts])

    token_batches = map_in_parallel(build_token_batch, range(len(batches)), progress, "Indexing words")
    return TokenizedTexts(words, token_batches, is_spaced)


def _tokenize_chunks(
    chunks: StringArray, pattern: regex.Pattern[str], progress: Progress
) -> tuple[list[str], Array, Array]:
    """Return the distinct words, the concatenated word IDs of all `chunks`, and each chunk's offset into those."""
    is_simple = pc.ascii_is_alnum(chunks).to_numpy(zero_copy_only=False)  # Each is already one normalized word.
    complex_chunks, matches = chunks.filter(~is_simple), []
    for rows in make_batch_slices(len(complex_chunks), 300):  # Small batches, since matching holds the GIL.
        progress("Finding words", rows.start / max(len(complex_chunks), 1))
        lines = "\n".join(["", *complex_chunks[rows].to_pylist()])
        matches.append(pa.array(pattern.findall(lines, concurrent=False), pa.large_string()))
    tokens, codes = encode_dictionary(concatenate_strings([to_string_array(["\n"]), *matches]))
    words, word_ids = encode_dictionary(concatenate_strings([_normalize_tokens(tokens), chunks.filter(is_simple)]))
    # Word 0 is the line break that precedes each complex chunk; it is dropped, and the other IDs shift down.
    matched_ids = word_ids[codes[1:]]
    matched_chunks = np.flatnonzero(~is_simple)[np.cumsum(codes[1:] == 0) - 1]
    token_ids = np.concatenate([matched_ids[matched_ids > 0], word_ids[len(tokens) :]])
    token_chunks = np.concatenate([matched_chunks[matched_ids > 0], np.flatnonzero(is_simple)])
    chunk_starts = np.concatenate([[0], np.cumsum(np.bincount(token_chunks, minlength=len(chunks)))])
    word_list = [word for rows in make_batch_slices(len(words) - 1, 20_000) for word in words[1:][rows].to_pylist()]
    return word_list, token_ids[np.argsort(token_chunks, kind="stable")] - 1, chunk_starts


def _normalize_tokens(tokens: StringArray) -> StringArray:
    """Normalize the non-ASCII `tokens`; `_split_chunks` has already lowercased the others."""
    is_non_ascii = pc.invert(pc.string_is_ascii(tokens))
    non_ascii = tokens.filter(is_non_ascii)
    batches = make_batch_slices(len(non_ascii), 5000)
    normalized = [to_string_array(map(normalize_token, non_ascii[rows].to_pylist())) for rows in batches]
    return pc.replace_with_mask(tokens, is_non_ascii, concatenate_strings(normalized))
