"""Detection and removal of the unit that a column's numbers share, such as mm, $ or %."""

import re
from collections import Counter

import pyarrow.compute as pc

from nbgui.io.cells import WIDTH_NORMALIZATION_TABLE
from nbgui.io.sheet import StringArray, join_cell_bytes, to_string_array

SAMPLE_CELL_COUNT = 200
_MAX_CELL_LENGTH = 60
_CURRENCY_SIGN = "[$¢£¥₠-₿฿]"
_PREFIX = rf"[A-Z]{{0,3}}{_CURRENCY_SIGN}|USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|INR|Rs\.?"
_SUFFIX = rf"(?!(?:st|nd|rd|th)$)(?:[^\W\d_]|[°%‰℃℉\"']|{_CURRENCY_SIGN})(?:[^\W\d_]|[°/^.· ]){{0,11}}[23]?"
_QUANTITY = re.compile(rf"[+-]?({_PREFIX})?\s?[+-]?(?>[.,]?\d[\d.,\s]*(?:[eE][+-]?\d+)?)({_SUFFIX})?")
_ASCII_TABLE = WIDTH_NORMALIZATION_TABLE | {ord("−"): ord("-"), ord("￥"): ord("¥")}


def get_cell_unit(cell: str) -> str:
    """Return the unit of `cell`, or an empty string if it is not a number with a unit."""
    match = len(cell) <= _MAX_CELL_LENGTH and _QUANTITY.fullmatch(cell.translate(_ASCII_TABLE))
    return (match[1] or match[2] or "") if match else ""


def has_only_number_characters(cells: StringArray) -> bool:
    return not join_cell_bytes(cells).translate(None, b"0123456789.,+-")


def count_units(cells: StringArray) -> Counter[str]:
    """Count the units in the first `SAMPLE_CELL_COUNT` of the distinct `cells`."""
    sample = cells[:SAMPLE_CELL_COUNT]
    return Counter(() if has_only_number_characters(sample) else filter(None, map(get_cell_unit, sample.to_pylist())))


def infer_unit(cells: StringArray) -> str:
    """Return the most frequent unit of the distinct, non-missing `cells`, or an empty string if there is none."""
    counts = count_units(cells)
    unit = max(counts, key=counts.__getitem__, default="")
    # Letters after a few of the numbers are typos, whereas a sign is deliberate.
    is_typo = any(map(str.isalpha, unit)) and 2 * counts.total() < min(len(cells), SAMPLE_CELL_COUNT)
    return "" if is_typo else unit


def _escape_pattern(text: str) -> str:
    """Return an RE2 pattern that matches `text` literally."""
    return "".join(rf"\x{{{ord(character):x}}}" for character in text)


def strip_unit(cells: StringArray, unit: str | None) -> StringArray:
    """Remove `unit`, in any letter case, and convert full-width characters and minus signs to ASCII.

    An empty `unit` removes currency signs, which do not scale a number. None also removes percent signs.
    """
    if has_only_number_characters(cells):
        return cells
    if not join_cell_bytes(cells).isascii():
        cells = to_string_array(cell.translate(_ASCII_TABLE) for cell in cells.to_pylist())
    if not unit:
        pattern = _CURRENCY_SIGN + ("|%" if unit is None else "")
    elif len(unit) > 2:  # A longer unit may be a word with a plural.
        pattern = _escape_pattern(unit.removesuffix("s")) + "s?"
    else:
        pattern = _escape_pattern(unit)
    return pc.replace_substring_regex(cells, rf"(?i)^([+-]?)(?:{pattern})\pZ?|\pZ?(?:{pattern})$", r"\1")
