"""Parsing of dates, which are represented as days since 1970-01-01."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbgui.bayes.model import Array
from nbgui.io.sheet import StringArray, to_string_array

YEAR_FIRST, MONTH_FIRST, DAY_FIRST = "year first", "month first", "day first"
SECONDS_PER_DAY = 86_400

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY = r"(?P<day>\d\d?)"
_MONTH = rf"(?P<month>\d\d?|(?:{'|'.join(_MONTHS)})[a-z]*)"
_YEAR = r"(?P<year>[-/. ]\d{4}|[-/ ]\d\d)"  # No two-digit year after a point: 1.2.10 is more likely a version.
_TIME = (
    r"(?:[t, ]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|(?P<sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_PATTERNS = {
    YEAR_FIRST: rf"(?P<year>\d{{4}})[-/.年]{_MONTH}[-/.月]{_DAY}日?",
    MONTH_FIRST: rf"{_MONTH}[-/ ]{_DAY},?{_YEAR}",
    DAY_FIRST: rf"{_DAY}[-/. ]{_MONTH}{_YEAR}",
}
_ORDER_DEPENDENT_PATTERN = r"^\d\d?[-/ ]\d\d?\D"  # such as 02/11/2023, unlike 2 Nov 2023 and 02.11.2023


def _parse_with_order(cells: StringArray, order: str) -> Array:
    """Return days since 1970, with NaN for a cell that is not a date in `order`."""
    matches = pc.extract_regex(pc.utf8_lower(cells), f"^{_PATTERNS[order]}{_TIME}$")
    is_match = matches.is_valid().to_numpy(zero_copy_only=False)
    days = np.full(len(cells), np.nan)
    if not is_match.any():
        return days
    matches = matches.filter(is_match)

    def parse_field(name: str) -> Array:
        digits = pc.utf8_lpad(pc.utf8_trim(matches.field(name), "-/. abcdefghijklmnopqrstuvwxyz"), 1, "0")
        return digits.cast(pa.float64()).to_numpy()

    def has_value(name: str, value: str) -> Array:
        return np.asarray(pc.equal(matches.field(name), value).to_numpy(zero_copy_only=False))

    month_name_index = pc.index_in(pc.utf8_slice_codeunits(matches.field("month"), 0, 3), to_string_array(_MONTHS))
    month = parse_field("month") + month_name_index.fill_null(-1).to_numpy() + 1
    year, day, hour = parse_field("year"), parse_field("day"), parse_field("hour")
    minute, second = parse_field("minute"), parse_field("second")
    # Test the length, not the value: the year 0001 is not 2001.
    is_two_digit_year = pc.utf8_length(matches.field("year")).to_numpy() < 4
    year = np.where(is_two_digit_year, (year - 69) % 100 + 1969, year)  # the POSIX pivot for two-digit years
    months = ((year - 1970) * 12 + month - 1).astype(int).astype("datetime64[M]")
    month_start = months.astype("datetime64[D]").astype(int)
    month_end = (months + np.timedelta64(1, "M")).astype("datetime64[D]").astype(int)
    hour = np.where(has_value("half", ""), hour, hour % 12 + 12 * has_value("half", "pm"))
    offset_sign = np.where(has_value("sign", "-"), -1, 1)
    offset_minutes = (60 * parse_field("zone_hour") + parse_field("zone_minute")) * offset_sign
    seconds = 60 * (60 * hour + minute - offset_minutes) + second
    is_valid_day = (month >= 1) & (month <= 12) & (day >= 1) & (day <= month_end - month_start)
    is_valid_time = (hour <= 24) & (minute < 60) & (second < 61)  # allows a leap second
    days[is_match] = np.where(is_valid_day & is_valid_time, month_start + day - 1 + seconds / SECONDS_PER_DAY, np.nan)
    return days


def parse_dates(cells: StringArray, order: str = YEAR_FIRST) -> tuple[Array, str]:
    """Return days (NaN if invalid) and the order of day and month, which is YEAR_FIRST if no cell depends on one.

    `order` applies to cells such as 02/11/2023. If it is YEAR_FIRST, the order that parses most cells applies.
    """
    days = _parse_with_order(cells, YEAR_FIRST)
    unparsed_indices = np.flatnonzero(np.isnan(days))
    cells = cells.take(unparsed_indices)
    days_by_order = {candidate: _parse_with_order(cells, candidate) for candidate in (MONTH_FIRST, DAY_FIRST)}
    any_order_days = np.fmax(days_by_order[MONTH_FIRST], days_by_order[DAY_FIRST])
    is_dependent = pc.match_substring_regex(cells, _ORDER_DEPENDENT_PATTERN).to_numpy(zero_copy_only=False)
    starts_with_number = pc.match_substring_regex(cells, r"^\d+\D\d").to_numpy(zero_copy_only=False)
    if order == YEAR_FIRST and not np.isnan(any_order_days[starts_with_number]).all():
        order = min(days_by_order, key=lambda candidate: np.isnan(days_by_order[candidate][starts_with_number]).sum())
    days[unparsed_indices] = np.where(is_dependent, days_by_order.get(order, np.nan), any_order_days)
    return days, order
