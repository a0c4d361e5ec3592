"""Splitting of text into lines, and of lines into cells."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from threading import Lock

SAMPLE_ROW_COUNT = 300
SEPARATOR_SAMPLE_ROW_COUNT = 60  # rows examined to detect the separator
SINGLE_COLUMN_SEPARATOR = "\x1f"  # The ASCII unit separator, which does not occur in text.
_FIELD_SIZE_LIMIT_LOCK = Lock()

# The 1-based number of a row's first line, and its cells.
type NumberedRow = tuple[int, list[str]]


def split_lines(text: str) -> list[str]:
    """Split at CR and LF only; `str.splitlines` would also split at form feeds and similar characters."""
    return list(io.StringIO(text, newline=""))


@contextmanager
def _disable_field_size_limit() -> Iterator[None]:
    """Disable `csv.field_size_limit` temporarily, since it is global to the process."""
    with _FIELD_SIZE_LIMIT_LOCK:
        previous_limit = csv.field_size_limit(2**31 - 1)
        try:
            yield
        finally:
            csv.field_size_limit(previous_limit)


def split_rows(lines: Sequence[str], separator: str, keep_blank: bool = False) -> Iterator[NumberedRow]:
    rows = _parse_rows(lines, separator)
    while True:
        with _disable_field_size_limit():
            batch = list(islice(rows, SEPARATOR_SAMPLE_ROW_COUNT))
        if not batch:
            return
        yield from (row for row in batch if keep_blank or any(map(str.strip, row[1])))


def _parse_rows(lines: Sequence[str], separator: str) -> Iterator[NumberedRow]:
    """Parse CSV leniently: an invalid quote is literal text, and consumes no following lines."""
    quoted_lines = (line for line in lines[:SAMPLE_ROW_COUNT] if ' "' in line)
    skip_spaces = separator == " " or any(re.match(f'[^"]*[{separator}] +"', line) for line in quoted_lines)
    make_reader = partial(csv.reader, delimiter=separator, strict=True, skipinitialspace=skip_spaces)
    line_index = 0
    while line_index < len(lines):
        start = line_index
        reader = make_reader(map(lines.__getitem__, range(line_index, len(lines))))
        try:
            for cells in reader:
                yield line_index + 1, cells
                line_index = start + reader.line_num
        except csv.Error:
            line = lines[line_index].rstrip("\r\n")
            try:  # Retry without the spaces after closing quotes.
                cells = next(make_reader([re.sub(f'" +(?=[{separator}]|$)', '"', line)]))
            except csv.Error:
                cells = line.split(separator)
            line_index += 1
            yield line_index, cells


def sample_rows(lines: Sequence[str], separator: str) -> list[NumberedRow]:
    rows = islice(split_rows(lines, separator), SAMPLE_ROW_COUNT)
    return [(line, list(map(str.strip, cells))) for line, cells in rows]


def get_trimmed_width(cells: list[str]) -> int:
    """Return the number of cells, excluding trailing blank ones."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width
