"""Reading and formatting of a date column, whose values are days since 1970-01-01."""

import numpy as np
import pyarrow.compute as pc

from nbgui.bayes.model import Array
from nbgui.errors import InputError, OptionSuggestion
from nbgui.formatting import elide_right
from nbgui.io.sheet import Sheet, encode_dictionary, to_string_array
from nbgui.kinds.table.numbers import NumberFormat, is_missing
from nbgui.pipeline.dates import DAY_FIRST, MONTH_FIRST, SECONDS_PER_DAY, YEAR_FIRST, parse_dates


def parse_date_column(sheet: Sheet, index: int, number_format: NumberFormat, trained_order: str) -> tuple[Array, str]:
    """Return column `index` as days (NaN if missing) and its field order. `trained_order` is YEAR_FIRST if unknown.

    `number_format.date_order` overrides `trained_order`. Raise `InputError` if a date is invalid or contradicts the
    order, or if the order is unknown and every date parses as both DAY_FIRST and MONTH_FIRST.
    """
    given_order = number_format.date_order or trained_order
    dictionary, codes = encode_dictionary(sheet.columns[index])
    missing_mask, name = is_missing(dictionary, number_format.missing_values), sheet.column_names[index]
    cells = pc.if_else(missing_mask, to_string_array([""])[0], dictionary)
    days, order = parse_dates(cells, given_order)
    other_order = MONTH_FIRST if order == DAY_FIRST else DAY_FIRST
    if (is_invalid := (np.isnan(days) & ~missing_mask)[codes]).any():
        row = int(is_invalid.argmax())
        cell = elide_right(sheet.get_cell(row, index))
        if np.isnan(parse_dates(sheet.columns[index][row : row + 1], other_order)[0][0]):
            suggestions = (
                OptionSuggestion("missing", [cell], "if it means no value"),
                OptionSuggestion("ignore", [name], "to leave it out"),
            )
            raise InputError(f"“{cell}” in column {name} is not a date", sheet.source, *suggestions, row=row + 1)
        reference = "the model's dates" if order == trained_order else "the other dates"
        cause = f"“{cell}” in column {name} has the {other_order}, but {reference} have the {order}"
        suggestion = OptionSuggestion("date-order", [other_order.replace(" ", "-")], "if all dates have that order")
        raise InputError(cause, sheet.source, suggestion, row=row + 1)
    if given_order == YEAR_FIRST != order:
        other_days = parse_dates(cells, other_order)[0]
        is_different = (other_days != days) & ~missing_mask
        if is_different.any() and not np.isnan(other_days[is_different]).any():
            row = int(is_different[codes].argmax())
            readings = " or ".join(format_date(reading[codes[row]]) for reading in (days, other_days))
            cause = f"“{sheet.get_cell(row, index)}” in column {name} could be {readings}"
            suggestion = OptionSuggestion("date-order", [each.replace(" ", "-") for each in (order, other_order)])
            raise InputError(cause, sheet.source, suggestion, row=row + 1)
    return days.take(codes), order


def format_date(days: float) -> str:
    """Format `days` as an ISO date, followed by the time unless it is midnight."""
    timestamp = np.datetime64(round(days * SECONDS_PER_DAY), "s")
    return str(timestamp).removesuffix("T00:00:00").replace("T", " ")
