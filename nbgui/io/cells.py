"""Classification of cell values: numbers, missing values and equivalent spellings."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable

import numpy as np

NUMBER_PATTERN = r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?"
_NUMBER = re.compile(NUMBER_PATTERN)
_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")


def _expand_case_variants(*words: str) -> frozenset[str]:
    return frozenset(variant for word in words for variant in (word, word.lower(), word.upper(), word.capitalize()))


MISSING_MARKERS = _expand_case_variants("", "?", "NA", "N/A", "NaN", *_SPREADSHEET_ERRORS)
NUMERIC_MISSING_MARKERS = MISSING_MARKERS | _expand_case_variants("-", ".", "None", "null")
# Chinese input methods produce full-width letters and digits, and web pages insert zero-width characters.
_ZERO_WIDTH_CODES = tuple(map(ord, "\u200b\u2060\ufeff"))
WIDTH_NORMALIZATION_TABLE = {code + 0xFEE0: code for code in range(33, 127)} | dict.fromkeys(_ZERO_WIDTH_CODES)
_MAX_NORMALIZED_LENGTH = 1000  # NFC takes quadratic time on a long run of combining marks.


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_null(value: object) -> bool:
    """Return whether `value` is None, NaN, NaT or pandas' NA."""
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or (not isinstance(value, str) and str(value) in ("<NA>", "NaT"))


def make_match_key(value: object) -> str:
    """Return a key shared by equivalent spellings: Spam and spam, 7 and 7.0, but not the single letters a and A."""
    text = str(value)
    if not text.isascii() and len(text) < _MAX_NORMALIZED_LENGTH:
        text = unicodedata.normalize("NFC", text).translate(WIDTH_NORMALIZATION_TABLE)
    text = " ".join(text.split())
    if not is_number(text):
        return text if len(text) == 1 else text.casefold()
    if re.search(r"[.,]0*$|[.,]\d+[eE]|[eE][+-]", text) and abs(number := float(text.replace(",", "."))) < 1e15:
        return str(int(number)) if number.is_integer() else text
    return text.replace(",", ".")


def find_missing_markers(
    spellings: Iterable[str], custom_markers: Collection[str] | None, declared_values: Collection[str] = ()
) -> set[str]:
    """Return the `spellings` of a column that denote a missing value.

    `custom_markers` replaces the default markers. Of the defaults, those in `declared_values` do not apply.
    """
    cells = set(spellings)
    if custom_markers is not None:
        keys = {"", *map(make_match_key, custom_markers)}
        return {cell for cell in cells if make_match_key(cell) in keys}
    cells -= set(declared_values) - {""}
    if (values := cells - NUMERIC_MISSING_MARKERS) and all(map(is_number, values)):
        return cells & NUMERIC_MISSING_MARKERS
    if values and all(re.fullmatch("[A-Z]{2}", value) for value in values):
        return cells & MISSING_MARKERS - {"NA"}  # Among two-letter codes such as EU, NA is North America.
    return cells & MISSING_MARKERS
