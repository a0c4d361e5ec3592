"""Parsing of numbers with decimal commas, thousands separators, and units."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from string import ascii_letters

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbgui.bayes.model import Array
from nbgui.errors import InputError, OptionSuggestion
from nbgui.formatting import elide_right, format_list
from nbgui.io.cells import NUMBER_PATTERN, NUMERIC_MISSING_MARKERS, find_missing_markers
from nbgui.io.sheet import Sheet, StringArray, encode_dictionary, join_cell_bytes, to_string_array
from nbgui.kinds.table.booleans import parse_boolean
from nbgui.kinds.table.times import HOURS_MINUTES, TIME_UNITS, infer_time_unit, parse_times
from nbgui.kinds.table.units import get_cell_unit, has_only_number_characters, infer_unit, strip_unit

BOOLEAN_UNIT = "0/1"  # the unit of a numeric column of zeros and ones, which also accepts true and false
SECONDS_UNIT = "seconds"  # the unit of a column of durations, which also accepts times such as 01:30:00
MAX_MAGNITUDE = 1e150  # Its square must stay finite.
# {0} or a space is the thousands separator, and {1} is the decimal mark.
_GROUPED_TEMPLATE = r"[+-]?[1-9][0-9]{{0,2}}([{0}\pZ][0-9]{{3}})+([{1}][0-9]*)?"
_ANY_NUMBER_PATTERN = f"{NUMBER_PATTERN}|{_GROUPED_TEMPLATE.format(',', '.')}|{_GROUPED_TEMPLATE.format('.', ',')}"
_AMBIGUOUS_PATTERN = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"  # such as 1,500
# Numbers in which M can only be the decimal mark. G is the thousands separator.
_UNAMBIGUOUS_TEMPLATE = r"[+-]?((0?|\d{4,})M\d+|\d+M(\d\d?|\d{4,})|\d+(G\d{3})+(M\d+|G\d{3}))([eE][+-]?\d+)?"
_UNAMBIGUOUS_PATTERNS = {
    mark: _UNAMBIGUOUS_TEMPLATE.replace("M", f"[{mark}]").replace("G", rf"[{group_mark}\pZ]")
    for mark, group_mark in (".,", ",.")
}
_STATISTICAL_MISSING_CODES = [f".{letter}" for letter in f"{ascii_letters}_"]  # Stata's and SAS's
_PLACEHOLDERS = ["--", "---", "–", "—", "..", "...", "…", "*", "n.a.", "N.A.", "n.d.", "N.D.", "<NA>", "NaT", "\\N"]
MISSING_CODES = NUMERIC_MISSING_MARKERS.union(_STATISTICAL_MISSING_CODES, _PLACEHOLDERS)
_MISSING_CELLS = to_string_array(MISSING_CODES)
SAMPLE_ROW_COUNT = 5000


def _match_cells(cells: StringArray, pattern: str) -> Array:
    return pc.match_substring_regex(cells, f"^({pattern})$").to_numpy(zero_copy_only=False)


def is_in(cells: StringArray, values: Collection[str]) -> Array:
    return pc.is_in(cells, to_string_array(values)).to_numpy(zero_copy_only=False)


def is_missing(cells: StringArray, missing_values: tuple[str, ...] | None) -> Array:
    """Return a mask of the missing numeric or date cells. `missing_values` replaces the default markers."""
    if missing_values is not None:
        return is_in(cells, find_missing_markers(cells.to_pylist(), missing_values))
    return pc.is_in(cells, _MISSING_CELLS).to_numpy(zero_copy_only=False)


def infer_column_unit(cells: StringArray) -> str:
    """Return the unit of the distinct, non-missing `cells`: one of `TIME_UNITS`, a symbol, or an empty string."""
    return "" if has_only_number_characters(cells) else infer_time_unit(cells) or infer_unit(cells)


def is_numeric(cells: StringArray, unit: str) -> Array:
    """Return a mask of the `cells` that are numbers in `unit`."""
    if unit in TIME_UNITS:
        return ~np.isnan(parse_times(cells, unit))
    cells = strip_unit(cells, unit)
    if not join_cell_bytes(cells).translate(None, b"0123456789.-"):
        with suppress(pa.ArrowInvalid):  # A cast is much faster than compiling the pattern.
            return np.ones(len(cells.cast(pa.float64())), bool)
    return _match_cells(cells, _ANY_NUMBER_PATTERN)


@dataclass(frozen=True)
class NumberFormat:
    """The parsing options for a column of numbers or dates."""

    decimal: str | None = None  # the decimal mark that the user specified
    trained_decimal: str | None = None  # the training file's decimal mark, which decides a cell such as 1,500
    missing_values: tuple[str, ...] | None = None  # None for the default missing markers
    unit: str | None = None  # empty for no unit; None if it is unknown
    date_order: str | None = None  # the order of day and month that the user specified


def _detect_decimal_marks(cells: StringArray) -> set[str]:
    return {mark for mark, pattern in _UNAMBIGUOUS_PATTERNS.items() if _match_cells(cells, pattern).any()}


def _infer_decimal_mark(cells: StringArray, sheet: Sheet, name: str, number_format: NumberFormat) -> str | None:
    """Return the decimal mark, or None if no cell has one. Raise `InputError` if it is ambiguous, as in 1,500."""
    if number_format.decimal or not any(mark in join_cell_bytes(cells) for mark in b".,"):
        return number_format.decimal
    marks, trained_mark = _detect_decimal_marks(cells), number_format.trained_decimal
    column_mark = max(marks, default=None)  # The point sorts after the comma.
    if column_mark and trained_mark in (None, column_mark):
        return column_mark
    ambiguous_cells = cells.filter(_match_cells(cells, _AMBIGUOUS_PATTERN))
    if not len(ambiguous_cells):
        return column_mark
    cell = str(ambiguous_cells[0])
    has_comma = "," in cell
    # A number with a trailing zero was entered as text, so the workbook's decimal mark does not apply.
    if sheet.decimal_mark and not has_comma and not _match_cells(ambiguous_cells, ".*0").any():
        return sheet.decimal_mark
    marks = marks or {
        mark
        for column in sheet.columns
        for mark in _detect_decimal_marks(strip_unit(column[:SAMPLE_ROW_COUNT], unit=None))
    }
    file_mark = marks.pop() if len(marks) == 1 else None
    cause = f"in column {name}, “{cell}” could have a decimal mark or a thousands mark"
    if trained_mark:
        if file_mark in (None, trained_mark):
            return trained_mark
        cause += f": the decimal mark was “{trained_mark}” in training, and this file seems to use the other"
    elif file_mark:
        return file_mark
    # A semicolon separator implies decimal commas, and any other separator decimal points.
    elif has_comma == (sheet.separator == ";"):
        return "," if has_comma else "."
    raise InputError(cause, sheet.source, OptionSuggestion("decimal", [",", "."]))


def _cast_plain_numbers(column: StringArray) -> Array | None:
    """Cast with Arrow, the fast path for most columns. Return None if a cell is not a plain number in range."""
    nullable_cells = pc.if_else(pc.is_in(column, _MISSING_CELLS), None, column)
    try:
        numbers = nullable_cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return None if (np.abs(numbers) > MAX_MAGNITUDE).any() else numbers


def fit_number_column(sheet: Sheet, index: int, number_format: NumberFormat) -> tuple[Array, str | None, str]:
    """Return column `index` of a training sheet as floats, with its decimal mark and its unit."""
    sample = sheet.columns[index][:SAMPLE_ROW_COUNT]
    unit = ""
    if sheet.column_names[index] in sheet.duration_names:
        unit = SECONDS_UNIT
    elif not (has_only_number_characters(sample) and join_cell_bytes(sample)):
        cells = sample.unique()
        if is_missing(cells, number_format.missing_values).all():
            cells = sheet.columns[index].unique()
        unit = infer_column_unit(cells.filter(~is_missing(cells, number_format.missing_values)))
    numbers, mark = parse_number_column(sheet, index, replace(number_format, unit=unit))
    is_boolean = not unit and not any((np.abs(part * (part - 1)) > 0).any() for part in (numbers[:50], numbers))
    return numbers, mark, BOOLEAN_UNIT if is_boolean else unit


def parse_number_column(sheet: Sheet, index: int, number_format: NumberFormat) -> tuple[Array, str | None]:
    """Return column `index` as floats (NaN if missing), and its decimal mark if it has one."""
    column, name, unit = sheet.columns[index], sheet.column_names[index], number_format.unit
    if name in sheet.duration_names and unit in (*TIME_UNITS, SECONDS_UNIT):
        unit, number_format = SECONDS_UNIT, replace(number_format, decimal=".", trained_decimal=None)
    if number_format.missing_values is None and number_format.trained_decimal != "," and unit not in TIME_UNITS:
        mark = _infer_decimal_mark(column[:SAMPLE_ROW_COUNT], sheet, name, number_format)
        if mark != "," and (numbers := _cast_plain_numbers(column)) is not None:
            return numbers, mark
    dictionary, codes = encode_dictionary(column)
    missing_mask = is_missing(dictionary, number_format.missing_values)
    cells = pc.if_else(missing_mask, to_string_array([""])[0], dictionary)
    if unit in TIME_UNITS:
        numbers, mark = parse_times(cells, unit), None
    else:
        cells = _convert_booleans(cells) if unit == BOOLEAN_UNIT else strip_unit(cells, unit)
        mark = _infer_decimal_mark(cells, sheet, name, number_format)
        numbers = _parse_numbers(cells, mark)
        if unit == SECONDS_UNIT:  # A time with two fields is invalid, since it could start with hours or minutes.
            has_three_fields = _match_cells(cells, ".*:.*:.*")
            numbers = np.where(has_three_fields, parse_times(cells, HOURS_MINUTES), numbers)
    if (is_invalid := ~(np.abs(numbers) <= MAX_MAGNITUDE) & ~missing_mask).any():
        raise _build_invalid_cell_error(sheet, index, is_invalid[codes], unit)
    return numbers.take(codes), mark


def _convert_booleans(cells: StringArray) -> StringArray:
    return to_string_array(cell if (value := parse_boolean(cell)) is None else int(value) for cell in cells.to_pylist())


def _parse_numbers(cells: StringArray, mark: str | None) -> Array:
    """Return floats, with NaN for a cell that is not a number with the decimal mark `mark`."""
    group_mark = "." if mark == "," else ","
    ungrouped = pc.replace_substring_regex(cells, rf"[{group_mark}\pZ]", "")
    cells = pc.if_else(_match_cells(cells, _GROUPED_TEMPLATE.format(group_mark, mark or ".")), ungrouped, cells)
    valid_cells = pc.if_else(_match_cells(cells, NUMBER_PATTERN), pc.replace_substring(cells, ",", "."), None)
    return valid_cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _build_invalid_cell_error(sheet: Sheet, index: int, is_invalid: Array, unit: str | None) -> InputError:
    """Describe the first row of the mask `is_invalid`, and name the other invalid cells."""
    name, invalid_cells = sheet.column_names[index], sheet.columns[index].filter(is_invalid).unique()
    cell, *other_cells = map(elide_right, invalid_cells[:6].to_pylist())
    if unit in TIME_UNITS:
        problem = "is not a time such as 08:30:00"
    elif unit and unit != BOOLEAN_UNIT:
        problem = f"is not a number in {unit}, the column's unit"
    elif cell_unit := get_cell_unit(cell):
        problem = f"is not a number: it has “{cell_unit}”, and the column has no unit"
    else:
        problem = "is not a number within ±1e150"
    others = f" (likewise {format_list(other_cells, 5)})" if other_cells else ""
    suggestions = (
        OptionSuggestion("missing", [cell], "if it means no value"),
        OptionSuggestion("categorical", [name], "for categories"),
    )
    cause = f"“{cell}” in column {name} {problem}{others}"
    return InputError(cause, sheet.source, *suggestions, row=int(is_invalid.argmax()) + 1)
