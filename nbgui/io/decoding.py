"""Encoding detection and decoding."""

import codecs
import re
import sys
from collections.abc import Iterator
from itertools import filterfalse, islice

lazy from chardet import EncodingEra, detect_all

from nbgui.errors import InputError, OptionSuggestion
from nbgui.progress import make_batch_slices

# On short tables, chardet's errors have a confidence below the first value, and nearly all have a rival that
# reaches this fraction of it.
MAX_AMBIGUOUS_CONFIDENCE = 0.05
NEAR_TIE_RATIO = 0.75
MAX_CHECKED_CONFIDENCE = 0.2  # Above this, the file has enough prose to decide.
EXCERPT_BYTE_COUNT = 200_000
MAX_SUGGESTION_COUNT = 3
# The second byte of a character in Big5, GBK or Shift JIS may be in the range @ to ~.
_NON_ASCII_WORD = re.compile(rb"[A-Za-z]{0,20}+[\x80-\xff][@-~\x80-\xff]*")
_CELL_EXCERPT = re.compile(r"[^,;\t\r\n]{1,40}")


def _rank_encodings(raw: bytes) -> list[tuple[str, float]]:
    """Return (encoding, confidence) pairs, best first."""
    # Windows' Korean and Thai code pages are supersets of these two.
    subset_encodings = ("euc_kr", "tis-620")
    # Examine every byte. With a smaller max_bytes, even len(raw), chardet would copy the input twice.
    detections = detect_all(
        raw,
        ignore_threshold=True,
        max_bytes=sys.maxsize,
        encoding_era=EncodingEra.MODERN_WEB,
        exclude_encodings=subset_encodings,
    )
    # chardet returns None for text with control characters.
    return [(detection["encoding"] or "utf-8", detection["confidence"]) for detection in detections]


def _extract_non_ascii_words(raw: bytes) -> bytes:
    """Return the distinct words with a non-ASCII byte, from `EXCERPT_BYTE_COUNT` bytes of the chunks that have any."""
    chunks = (raw[span] for span in make_batch_slices(len(raw), EXCERPT_BYTE_COUNT // 2))
    words: list[bytes] = []
    for chunk in islice(filterfalse(bytes.isascii, chunks), 2):
        if len(raw) > len(chunk):  # A chunk's first and last lines may hold part of a multibyte character.
            chunk = chunk.partition(b"\n")[2].rpartition(b"\n")[0]
        words += _NON_ASCII_WORD.findall(chunk)
    return b" ".join(dict.fromkeys(words))


def _decode_or_none(raw: bytes, encoding: str) -> str | None:
    try:
        return raw.decode(encoding)
    except UnicodeError:
        return None


def _find_near_ties(raw: bytes, ranking: list[tuple[str, float]]) -> dict[str, str]:
    """Map each reading of `raw` that is nearly as probable as the best valid one in `ranking` to its encoding."""
    readings: dict[str, str] = {}
    best_confidence = 0.0
    for encoding, confidence in ranking:
        if readings and (best_confidence >= MAX_AMBIGUOUS_CONFIDENCE or confidence <= NEAR_TIE_RATIO * best_confidence):
            break
        if (text := _decode_or_none(raw, encoding)) is not None:
            readings.setdefault(text, encoding)
            best_confidence = max(best_confidence, confidence)
    return readings


def _list_plausible_encodings(raw: bytes) -> list[str]:
    """Return the most probable encoding, followed by those that decode differently and are nearly as probable.

    Numbers and English column names mislead chardet, so a weak result is checked against the non-ASCII words alone.
    """
    ranking = _rank_encodings(raw)
    encoding, confidence = ranking[0]
    if codecs.lookup(encoding).name.startswith("utf") or confidence >= MAX_CHECKED_CONFIDENCE or raw.isascii():
        return [encoding]
    words = _extract_non_ascii_words(raw)
    word_ranking = _rank_encodings(words) if words else ranking
    file_readings, word_readings = _find_near_ties(raw, ranking), _find_near_ties(raw, word_ranking)
    file_text = next(iter(file_readings), None)
    if file_text is None or (file_text in word_readings and min(len(file_readings), len(word_readings)) == 1):
        return [encoding]
    word_encoding, word_confidence = word_ranking[0]
    # A ranking of one encoding is chardet's fallback for symbols such as £, which does not settle a near tie.
    is_decisive = word_confidence >= MAX_AMBIGUOUS_CONFIDENCE and (len(word_ranking) > 1 or len(file_readings) == 1)
    if is_decisive and word_encoding in word_readings.values():
        return [word_encoding]
    return list((word_readings | file_readings).values())[:MAX_SUGGESTION_COUNT]


def detect_encoding(raw: bytes) -> str:
    """Return the most probable encoding, even if it is ambiguous."""
    return _list_plausible_encodings(raw)[0]


def detect_unambiguous_encoding(raw: bytes, source: object) -> str:
    """Return the most probable encoding. Raise InputError if one that decodes differently is nearly as probable."""
    encodings = _list_plausible_encodings(raw)
    if len(encodings) == 1:
        return encodings[0]
    encoding, rival = encodings[:2]
    text, rival_text = raw.decode(encoding), raw.decode(rival)
    pairs = zip(_CELL_EXCERPT.finditer(text), _CELL_EXCERPT.finditer(rival_text), strict=False)
    cell, rival_cell = next(((one[0], other[0]) for one, other in pairs if one[0] != other[0]), ("", ""))
    cause = f"the encoding is ambiguous: a cell is “{cell}” in {encoding} and “{rival_cell}” in {rival}"
    suggestion = OptionSuggestion("encoding", encodings)
    raise InputError(f"{cause}, unless the file has a third encoding", source, suggestion)


def build_encoding_notes(raw: bytes, encoding: str) -> tuple[str, ...]:
    if codecs.lookup(encoding).name.startswith("utf-8") or (raw.isascii() and b"\0" not in raw):
        return ()
    return (f"The encoding is {encoding}.",)


def iter_decoded_chunks(raw: bytes, source: object, encoding: str) -> Iterator[str]:
    """Decode `raw` in chunks, since one long call would hold the GIL and freeze the window."""
    suggestion = OptionSuggestion("encoding", purpose="if it is text")
    try:
        "".encode(encoding)  # Raises LookupError for non-text codecs.
        chunks = codecs.iterdecode((raw[span] for span in make_batch_slices(len(raw), 1 << 19)), encoding)
        first_chunk = next(chunks, "").removeprefix("\ufeff").rstrip("\0")
        if "\0" in first_chunk[:1000]:
            raise InputError(f"holds NUL bytes, so it is not text in {encoding}", source, suggestion)
        yield first_chunk
        yield from chunks
    except (LookupError, UnicodeError) as error:
        raise InputError(f"this is not text in {encoding} ({error})", source, suggestion) from error


def decode_text(raw: bytes, source: object, encoding: str | None = None) -> tuple[str, tuple[str, ...]]:
    """Return the decoded text, and a note if the encoding is not UTF-8."""
    encoding = encoding or detect_unambiguous_encoding(raw, source)
    return "".join(iter_decoded_chunks(raw, source, encoding)), build_encoding_notes(raw, encoding)
