"""Parsing of dates in a pattern of Java's SimpleDateFormat, which ARFF files declare."""

import re
from datetime import datetime
from pathlib import Path

from nbgui.errors import InputError
from nbgui.formatting import elide_right
from nbgui.io.sheet import StringArray, encode_dictionary, to_string_array

# The strptime directive for each run of pattern letters.
_DIRECTIVES = {
    "yy": "%y",
    "y+": "%Y",
    "MM?": "%m",
    "MMM": "%b",
    "M+": "%B",
    "d+": "%d",
    "D+": "%j",
    "E{1,3}": "%a",
    "E+": "%A",
    "H+": "%H",
    "h+": "%I",
    "m+": "%M",
    "s+": "%S",
    "S+": "%f",
    "a+": "%p",
    "[XZ]+": "%z",
    "z+": "%Z",
}
_DEFAULT_YEAR = 1972  # for a pattern without a year: the first leap year after the epoch


def _convert_to_strptime_format(pattern: str) -> str:
    def convert_token(token: re.Match[str]) -> str:
        if token[1] is None:
            return token[0].strip("'").replace("%", "%%") or "'"
        directives = (directive for letters, directive in _DIRECTIVES.items() if re.fullmatch(letters, token[0]))
        return next(directives, token[0])

    return re.sub(r"([A-Za-z])\1*|'[^']*'|%", convert_token, pattern)


def convert_to_iso_dates(cells: StringArray, pattern: str, column_name: str, path: Path) -> StringArray:
    """Rewrite the dates in `cells` in ISO 8601, whose field order is unambiguous. Empty cells stay empty."""
    strptime_format, prefix = _convert_to_strptime_format(pattern), ""
    if "%y" not in strptime_format.lower():
        strptime_format, prefix = f"%Y {strptime_format}", f"{_DEFAULT_YEAR} "

    def convert_cell(cell: str) -> str:
        try:
            return datetime.strptime(prefix + cell, strptime_format).isoformat(" ").removesuffix(" 00:00:00")
        except (ValueError, re.PatternError) as error:
            cause = f"“{elide_right(cell, 40)}” in column {column_name} cannot be read in its date format, {pattern}"
            raise InputError(cause, path, row=cells.index(cell).as_py() + 1) from error

    dictionary, codes = encode_dictionary(cells)
    return to_string_array([cell.strip() and convert_cell(cell) for cell in dictionary.to_pylist()]).take(codes)
