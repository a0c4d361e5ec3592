"""The columns that determine how rows are split for scoring: a group ID and a time order."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbgui.bayes.model import Array
from nbgui.errors import InputError, OptionSuggestion
from nbgui.formatting import elide_right
from nbgui.io.cells import NUMBER_PATTERN, NUMERIC_MISSING_MARKERS, find_missing_markers
from nbgui.io.sheet import Sheet, StringArray, encode_dictionary, to_string_array
from nbgui.pipeline.dates import DAY_FIRST, MONTH_FIRST, parse_dates

MIN_GROUP_COUNT = 11  # With fewer values, an ID column is a category.
MIN_SUBJECT_COUNT = 5  # the same, for a name such as patient_id
MAX_GROUP_FRACTION = 0.9  # distinct values / rows, above which an ID identifies rows and not groups
SAMPLE_ID_COUNT = 100
_SUBJECT_NOUNS = (
    "patient|subject|subj|participant|respondent|person|customer|client|user|student|speaker|household|author|writer"
    "|reviewer|donor|volunteer|employee|mrn|患者|用户"
)
# Without a suffix such as "number", these nouns usually name a category.
_ENTITY_NOUNS = "account|member|player|animal|mouse|family|case|session|device"
_SUBJECT_ID_PATTERN = re.compile(
    rf"(?i)({_SUBJECT_NOUNS}|{_ENTITY_NOUNS})[ _.-]?(id|no\.?|nr\.?|nbr|num(ber)?|code|key|serial|#|编号)"
)
_SUBJECT_NAME_PATTERN = re.compile(rf"{_SUBJECT_ID_PATTERN.pattern}|({_SUBJECT_NOUNS})([ _.-]?name)?")
_KEY_NAME_PATTERN = re.compile(r"(?i:(.*[ _.-])?(id|uuid|guid|no\.?)|id[ _.-].*|.*编号)|.*[a-z]I[dD]")
# Names such as USUBJID and pid, but not words that end in "id".
_WORD_STEMS = r"[ao]|val|ac|flu|liqu|lip|rap|sol|hum|hybr|gr|cov|(\b|_)[bkm]"
_JOINED_KEY_NAME_PATTERN = re.compile(rf"(?i)(?!.*({_WORD_STEMS})id$).+id")
# Rewrites of dates that are too ambiguous to make a column a date feature, but not to order one that the user chose.
_DATE_REWRITES = (
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? | gmt$", ""),
    (r"^(\d\d?)\.(\d\d?)\.(\d\d)\b", r"\1.\2 \3"),
    (r"^(\d\d?)([a-z]{3})(\d)", r"\1 \2 \3"),
    (r"^(\d{4})[-/.年](\d\d?|[a-z]+)月?$", r"\1-\2-1"),
    (r"^(\d\d?|[a-z]+)[-/. ](\d{4})$", r"\2-\1-1"),
    (r"^([a-z]+)[-/ ](\d\d)$", r"1 \1 \2"),
)


def _find_missing_cells(cells: StringArray, missing_values: tuple[str, ...] | None) -> Array:
    markers = find_missing_markers(cells.to_pylist(), missing_values) if missing_values else NUMERIC_MISSING_MARKERS
    return np.asarray(pc.is_in(cells, to_string_array(markers)).to_numpy(zero_copy_only=False))


def is_subject_id_name(name: str) -> bool:
    """Return whether `name` is a subject's noun with an ID suffix, such as patient_id."""
    return _SUBJECT_ID_PATTERN.fullmatch(name) is not None


def is_key_name(name: str) -> bool:
    """Return whether `name` marks an ID of any kind, such as thread_id or PID."""
    return any(
        pattern.fullmatch(name) for pattern in (_SUBJECT_ID_PATTERN, _KEY_NAME_PATTERN, _JOINED_KEY_NAME_PATTERN)
    )


def infer_group_column(sheet: Sheet, eligible_indices: Iterable[int]) -> int | None:
    """Return a column that identifies subjects or else, if named like an ID, has more groups than rows per group."""

    def is_group_id(index: int) -> bool:
        name, column = sheet.column_names[index], sheet.columns[index]
        is_subject_name = _SUBJECT_NAME_PATTERN.fullmatch(name)
        if not (is_subject_name or is_key_name(name)):
            return False
        counts = column.value_counts()  # A sample would miss most repeats in a large table.
        counts = counts.filter(~_find_missing_cells(counts.field("values"), None))
        group_count, row_count = len(counts), int(counts.field("counts").to_numpy().sum())
        ids = counts.field("values")[:SAMPLE_ID_COUNT].to_pylist()
        min_group_count = MIN_SUBJECT_COUNT if is_subject_id_name(name) else MIN_GROUP_COUNT
        if not min_group_count <= group_count <= MAX_GROUP_FRACTION * row_count:
            return False
        # A name that merely ends in "id" may be a measurement's.
        if not is_subject_name and not _KEY_NAME_PATTERN.fullmatch(name) and any("." in cell for cell in ids):
            return False
        # A column named "subject" may hold school subjects, which are not numbered.
        is_numbered_subject = is_subject_name and all(re.search(r"\d", cell) for cell in ids)
        return bool(is_numbered_subject) or is_subject_id_name(name) or row_count <= group_count**2

    indices = sorted(eligible_indices, key=lambda index: not _SUBJECT_NAME_PATTERN.fullmatch(sheet.column_names[index]))
    return next(filter(is_group_id, indices), None)


def read_group_ids(sheet: Sheet, name: str, missing_values: tuple[str, ...] | None) -> Array:
    """Return a positive code for each cell of the column `name`, or 0 for a missing cell."""
    cells, codes = encode_dictionary(sheet.columns[sheet.get_column_index(name)])
    return np.where(_find_missing_cells(cells, missing_values)[codes], 0, codes + 1)


def read_times(sheet: Sheet, name: str, missing_values: tuple[str, ...] | None) -> Array:
    """Return the rank of each date or number in the column `name`, or −1 for a missing cell."""
    cells, codes = encode_dictionary(sheet.columns[sheet.get_column_index(name)])
    is_present = ~_find_missing_cells(cells, missing_values)
    present_cells = cells.filter(is_present)
    readings = [_parse_numbers(present_cells)]
    if np.isnan(readings[0]).any():
        dates = pc.utf8_lower(present_cells)
        for pattern, replacement in _DATE_REWRITES:
            dates = pc.replace_substring_regex(dates, pattern, replacement)
        orders = [sheet.date_order] if sheet.date_order else [MONTH_FIRST, DAY_FIRST]
        readings += [parse_dates(dates, order)[0] for order in orders]
    if (is_invalid := min(map(np.isnan, readings), key=np.count_nonzero)).any():
        cell = elide_right(present_cells[int(is_invalid.argmax())].as_py())
        cause = f"the time order needs dates or numbers, and column {name} has “{cell}”"
        raise InputError(cause, sheet.source, OptionSuggestion("missing", [cell], "if it means no value"))
    first_ranks, *other_ranks = (
        np.unique(reading, return_inverse=True)[1] for reading in readings if not np.isnan(reading).any()
    )
    if any(not np.array_equal(first_ranks, ranks) for ranks in other_ranks):
        cause = f"the dates in column {name} could have the day or the month first"
        raise InputError(cause, sheet.source, OptionSuggestion("date-order", ["day-first", "month-first"]))
    ranks = np.full(len(cells), -1)
    ranks[is_present] = first_ranks
    return ranks[codes]


def _parse_numbers(cells: StringArray) -> Array:
    """Return `cells` as numbers, with NaN for one that is neither a number nor an ISO 8601 timestamp."""
    for data_type in (pa.int64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            return np.asarray(cells.cast(data_type).cast(pa.int64()).to_numpy())
    # A comma before exactly three digits separates thousands, unless another cell shows that it is the decimal mark.
    has_decimal_comma = pc.any(pc.match_substring_regex(cells, r"^-?\d+,(\d\d?|\d{4,})$")).as_py()
    cells = pc.replace_substring(cells, ",", "." if has_decimal_comma else "")
    numbers = pc.if_else(pc.match_substring_regex(cells, f"^{NUMBER_PATTERN}$"), cells, None)
    return np.asarray(numbers.cast(pa.float64()).to_numpy(zero_copy_only=False))
