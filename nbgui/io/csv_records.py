"""The raw text of a sheet's cells in the delimited file that it was read from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from nbgui.io.sheet import Sheet, to_string_array
from nbgui.progress import Progress

LINE_PATTERN = re.compile(r"([^\r\n]*)(\r\n?|\n|)")
ROW_BATCH_SIZE = 500


@dataclass(frozen=True)
class Record:
    """One row's text: `prefixes[0] + fields[0] + separator + prefixes[1] + … + suffix + line_ending`."""

    start: int
    end: int
    prefixes: list[str]  # the blank fields before each cell, with their separators; the reader drops such columns
    fields: list[str]
    suffix: str
    line_ending: str


def _normalize_field(text: str) -> str:
    """Remove the characters that the reader may remove: whitespace, quotes and the formula-escape prefix `'`."""
    return "".join(text.split()).replace('"', "").replace("'", "")


class RecordParser:
    """Parse records by matching the cell values that the reader produced, so that its heuristics are not repeated."""

    def __init__(self, text: str, separator: str) -> None:
        self.text, self.separator = text, separator
        escaped = re.escape(separator)
        padding = "" if separator == " " else " *"
        plain = rf" *[^{escaped}\r\n]*"
        quoted = rf' *"(?:[^"]++|"")*+"{padding}(?=[{escaped}\r\n]|\Z)'
        # A file may also treat quotes as literal text.
        self._token_patterns = re.compile(f"{quoted}|{plain}"), re.compile(plain)
        self._blank_field_pattern = re.compile(rf'{padding}(?:"{padding}")?{padding}{escaped}')
        self._tail_pattern = re.compile(rf'((?:[ \t{escaped}]|"")*)(\r\n?|\n|\Z)')

    def match_line(self, start: int) -> re.Match[str]:
        match = LINE_PATTERN.match(self.text, start)
        assert match is not None
        return match

    def _match_field(self, start: int, value: str | None) -> int | None:
        """Return the end of the field at `start` if it holds `value`. None matches any field."""
        for pattern in self._token_patterns:
            position = start
            for _ in range((value or "").count(self.separator) + 1):  # Free text may hold unquoted separators.
                token = pattern.match(self.text, position)
                assert token is not None
                field = self.text[start : token.end()]
                if value is None or field == value or _normalize_field(field) == _normalize_field(value):
                    return token.end()
                if not self.text.startswith(self.separator, token.end()):
                    break
                position = token.end() + 1
        return None

    def match_record(self, start: int, values: Sequence[str | None], gap_counts: Sequence[int] = ()) -> Record | None:
        """Return the record at `start` if it holds `values`. At least `gap_counts` blank fields precede each."""
        prefixes, fields, position = [], [], start
        for index, value in enumerate(values):
            if index and not self.text.startswith(self.separator, position):
                return None
            prefix_start = position = position + bool(index)
            gap_count = gap_counts[index] if gap_counts else 0
            while gap_count > 0 or (end := self._match_field(position, value)) is None:
                if not (blank := self._blank_field_pattern.match(self.text, position)):
                    return None
                position, gap_count = blank.end(), gap_count - 1
            prefixes.append(self.text[prefix_start:position])
            fields.append(self.text[position:end])
            position = end
        tail = self._tail_pattern.match(self.text, position)
        return Record(start, tail.end(), prefixes, fields, tail[1], tail[2]) if tail else None

    def find_record(self, start: int, values: Sequence[str]) -> Record | None:
        """Return the first record that holds `values` and begins a line at or after `start`."""
        while start < len(self.text):
            if record := self.match_record(start, values):
                return record
            start = self.match_line(start).end()
        return None

    def find_header(self, names: Sequence[str], end: int) -> Record | None:
        """Return the header before offset `end`. It has one field fewer than `names` if the rows have R's row names."""
        written_names = [
            "" if name == f"column {number}" else name.removesuffix(f" ({number})")
            for number, name in enumerate(names, 1)
        ]
        spellings = [list(names), written_names, *([] if written_names[0] else [written_names[1:]])]
        parser = RecordParser(self.text[:end], self.separator)
        return next(filter(None, (parser.find_record(0, values) for values in spellings if any(values))), None)

    def _match_plain_lines(self, start: int, plain_rows: list[str]) -> NDArray[Any] | None:
        """Fast path: return the lines' end offsets if those at `start` equal `plain_rows` apart from quotes."""
        expected = "\n".join(plain_rows)
        *lines, _ = self.text[start : start + 3 * len(expected) + 8].split("\n", len(plain_rows))
        content = "\n".join(lines)
        is_match = content.replace("\r\n", "\n").removesuffix("\r").replace('"', "") == expected
        if not is_match or len(lines) != len(plain_rows) or content.count('"') % 2:
            return None
        return start + np.cumsum(np.fromiter(map(len, lines), np.int64) + 1)

    def find_row_spans(self, sheet: Sheet, progress: Progress) -> NDArray[Any] | None:
        """Return each row's start and end offset, with shape (row_count, 2), or None if the text lacks a row."""
        spans = np.zeros((len(sheet), 2), np.int64)
        joined_rows = pc.binary_join_element_wise(*sheet.columns, to_string_array([self.separator])[0])
        position = 0
        # Title and header lines precede row 0 and would fail the fast path, so row 0 is a separate batch.
        for start, stop in pairwise(sorted({0, *range(1, len(sheet), ROW_BATCH_SIZE), len(sheet)})):
            progress("Writing", start / len(sheet))
            if (ends := self._match_plain_lines(position, joined_rows[start:stop].to_pylist())) is not None:
                spans[start:stop] = np.column_stack([np.append(position, ends)[:-1], ends])
                position = int(ends[-1])
                continue
            rows = zip(*(column[start:stop].to_pylist() for column in sheet.columns), strict=True)
            for row, values in enumerate(rows, start):
                if (record := self.find_record(position, values)) is None:
                    return None
                spans[row], position = (record.start, record.end), record.end
        return spans
