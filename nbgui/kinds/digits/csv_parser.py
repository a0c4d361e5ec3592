"""Parse blocks of CSV lines into pixel values."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

import numpy as np

from nbgui.bayes.model import Array
from nbgui.formatting import elide_right, format_count
from nbgui.io.cells import is_number
from nbgui.io.rows import split_rows
from nbgui.kinds.digits.pixel_ranges import UINT8_RANGE, PixelRange


class LineParseError(Exception):
    def __init__(self, message: str, line_number: int) -> None:
        self.message = message
        self.line_number = line_number  # relative to the block, from 1


def parse_uint8_block(block: bytes, separator: str, column_count: int) -> Array | None:
    """Fast path: parse rows of plain integers from 0 to 255, or return None for any other content."""
    text = np.frombuffer(block, np.uint8)
    if (scan := _scan_uint8_values(text)) is None:
        return None
    numbers, is_last_digit = scan
    ends = np.flatnonzero(is_last_digit)
    row_count, remainder = divmod(len(ends), column_count)
    separator_count = np.count_nonzero(text == ord(separator))
    if remainder or not row_count or separator_count != len(ends) - row_count:
        return None
    if (text[ends[column_count - 1 :: column_count] + 1] != ord("\n")).any():
        return None
    return numbers.take(ends).reshape(row_count, column_count)


def _scan_uint8_values(text: Array) -> tuple[Array, Array] | None:
    """Return, for each byte of `text`, the integer that would end there, and a mask of the bytes where one does.

    Return None unless `text` consists of integers up to 255, each followed by exactly one non-digit.
    """
    # Allocation costs more than the arithmetic, so all steps share one scratch buffer.
    scratch = np.empty((5, len(text) + 2), np.uint8)
    scratch[:, :2] = 0
    ones, is_digit, is_continuation, hundreds, numbers = scratch[:, 2:]
    tens, after_digit = scratch[:2, 1:-1]  # `ones` and `is_digit`, shifted by one byte
    np.subtract(text, ord("0"), out=ones)
    np.less(ones, 10, out=is_digit.view(bool))
    ones *= is_digit
    np.bitwise_and(is_digit, after_digit, out=is_continuation)
    np.multiply(scratch[0, :-2], is_continuation, out=hundreds)
    np.multiply(tens, 10, out=numbers)
    numbers += ones
    temporary = ones  # reuses the buffer; `ones` is not read again
    has_four_digits = np.bitwise_and(is_continuation[2:], is_continuation[:-2], out=temporary[2:]).max(initial=0)
    # A value exceeds 255 exactly if hundreds + (value % 100 > 55) > 2.
    np.greater(numbers, 55, out=temporary.view(bool))
    if has_four_digits or np.add(temporary, hundreds, out=temporary).max(initial=0) > 2:
        return None
    hundreds *= 100
    numbers += hundreds
    is_last_digit = np.greater(is_digit[:-1], is_digit[1:], out=temporary[:-1].view(bool))
    if np.count_nonzero(is_digit.view(bool)) + np.count_nonzero(is_last_digit) != len(text):
        return None
    return numbers, is_last_digit


def parse_general_block(
    block: bytes, separator: str, column_count: int, side_columns: Sequence[int], pixel_range: PixelRange = UINT8_RANGE
) -> tuple[Array, Array]:
    """Return the pixel columns as float32, and the ascending `side_columns` as strings."""
    lines = [line.decode("latin-1") for line in block.splitlines()]
    nonblank_lines = [trimmed for line in lines if (trimmed := line.rstrip(separator + " \t"))]
    is_side = np.isin(np.arange(column_count), side_columns)
    if nonblank_lines:
        with suppress(ValueError):
            numbers, side_cells = _load_columns(nonblank_lines, separator, is_side)
            if pixel_range.contains_values(numbers).all():
                return numbers, side_cells
    return _parse_rows_individually(lines, separator, is_side, pixel_range)


def _load_columns(lines: list[str], separator: str, is_side: Array) -> tuple[Array, Array]:
    """Parse `lines` with one structured field for each run of side columns or of pixel columns."""
    runs = [(is_text, len(list(run))) for is_text, run in groupby(is_side.tolist())]
    row_dtype = np.dtype([("", object if is_text else np.float32, (length,)) for is_text, length in runs])
    delimiter = None if separator == " " else separator  # None matches any run of whitespace.
    table = np.loadtxt(lines, row_dtype, comments=None, delimiter=delimiter, quotechar='"', ndmin=1)
    fields = [table[name] for name in row_dtype.names or ()]
    side_fields = [np.zeros((len(table), 0), object), *(field for field in fields if field.dtype == object)]
    return np.hstack([field for field in fields if field.dtype != object]), np.hstack(side_fields)


def parse_number(cell: str) -> float:
    """Return the value of `cell`, accepting a decimal comma, or NaN if it is not a number."""
    return float(cell.replace(",", ".")) if is_number(cell) else np.nan


def describe_pixel_error(cell: str, pixel_range: PixelRange) -> str | None:
    """Return an error message if `cell` is not a number in `pixel_range`, otherwise None."""
    cell = cell.strip()
    if not cell:
        return "a pixel is empty"
    if pixel_range.contains_values(parse_number(cell)):
        return None
    return f"“{elide_right(cell)}” is not a pixel {pixel_range}"


def _parse_rows_individually(
    lines: list[str], separator: str, is_side: Array, pixel_range: PixelRange
) -> tuple[Array, Array]:
    """Slow path: accept decimal commas and irregular quoting, and raise LineParseError at the first invalid line."""
    rows, column_count = [], len(is_side)
    pixel_columns = np.flatnonzero(~is_side).tolist()
    values_by_cell: dict[str, float] = {}
    for line_number, cells in split_rows([line.strip(" ") for line in lines], separator):
        while len(cells) > column_count and not cells[-1].strip():
            cells.pop()
        if len(cells) != column_count:
            raise LineParseError(f"found {format_count(len(cells), 'column')}, expected {column_count}", line_number)
        for index in pixel_columns:
            if (cell := cells[index]) not in values_by_cell:
                if message := describe_pixel_error(cell, pixel_range):
                    raise LineParseError(f"column {index + 1}: {message}", line_number)
                values_by_cell[cell] = parse_number(cell)
        rows.append(cells)
    table = np.array(rows, object).reshape(-1, column_count)
    return np.vectorize(values_by_cell.__getitem__, [np.float32])(table[:, ~is_side]), table[:, is_side]
