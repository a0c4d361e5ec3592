"""Parsing and formatting of times of day and durations, which are represented as seconds."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbgui.bayes.model import Array
from nbgui.io.sheet import StringArray, join_cell_bytes

# The units of a time column. They differ in the meaning of a cell with two fields. Model files store them.
HOURS_MINUTES, MINUTES_SECONDS = "h:mm", "m:ss"
TIME_UNITS = (HOURS_MINUTES, MINUTES_SECONDS)
SAMPLE_CELL_COUNT = 200

_PATTERN = (
    r"^(?:(?P<days>-?\d{1,6}) days?,? \+?)?(?P<first>\d{1,6}):(?P<second>[0-5]\d(?:\.\d{1,9})?)"
    r"(?::(?P<third>[0-5]\d(?:\.\d{1,9})?))?\pZ?(?:(?P<half>[ap])\.?m\.?)?$"
)


def parse_times(cells: StringArray, unit: str) -> Array:
    """Return seconds, with NaN for a cell that is not a time such as 08:11, 8:11:30 PM or 2 days 01:00:00."""
    matches = pc.extract_regex(pc.utf8_lower(cells), _PATTERN)
    days, first, second, third = (
        pc.utf8_lpad(matches.field(name), 1, "0").fill_null("0").cast(pa.float64()).to_numpy()
        for name in ("days", "first", "second", "third")
    )
    has_third, has_half = (
        pc.utf8_length(matches.field(name)).fill_null(0).to_numpy() > 0 for name in ("third", "half")
    )
    is_afternoon = pc.equal(matches.field("half"), "p").fill_null(False).to_numpy(zero_copy_only=False)
    hours = 24 * days + np.where(has_half, first % 12 + 12 * is_afternoon, first)
    starts_with_hours = has_third | has_half | (unit == HOURS_MINUTES)
    seconds = np.where(starts_with_hours, 3600 * hours + 60 * second + third, 60 * first + second)
    return np.where(matches.is_valid().to_numpy(zero_copy_only=False), seconds, np.nan)


def infer_time_unit(cells: StringArray) -> str | None:
    """Return one of `TIME_UNITS` if most of the distinct, non-missing `cells` are times, and otherwise None."""
    sample = cells[:SAMPLE_CELL_COUNT]
    if b":" not in join_cell_bytes(sample) or np.isnan(parse_times(sample, HOURS_MINUTES)).mean() >= 0.5:
        return None
    # A first field of 25 to 59 is no hour of the day, as in a race time of 45:30.
    return (
        MINUTES_SECONDS
        if pc.any(pc.match_substring_regex(cells, r"^(2[5-9]|[3-5]\d):[\d.]+$")).as_py()
        else HOURS_MINUTES
    )


def format_time(seconds: float) -> str:
    if seconds < 0:  # pandas' notation, in which only the days are negative
        days, seconds = divmod(seconds, 86_400)
        return f"{days:.0f} days +{format_time(seconds)}"
    minutes, microseconds = divmod(round(seconds * 1e6), 60_000_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{microseconds / 1e6:09.6f}".rstrip("0").removesuffix(".")
