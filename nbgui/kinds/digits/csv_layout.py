"""Detect from the first lines of a CSV file whether it contains images, their size and their pixel range."""

import math
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import median_high

import numpy as np

from nbgui.bayes.model import Array
from nbgui.errors import InputError
from nbgui.formatting import format_count
from nbgui.io.cells import is_number
from nbgui.io.layout import LayoutHints, TableLayout, detect_layout_from_lines
from nbgui.io.rows import SINGLE_COLUMN_SEPARATOR, get_trimmed_width, split_lines
from nbgui.kinds.digits import PIXEL_COUNT
from nbgui.kinds.digits.column_inference import find_named_pixel_columns
from nbgui.kinds.digits.csv_parser import parse_number
from nbgui.kinds.digits.pixel_ranges import PixelRange, infer_allowed_range
from nbgui.kinds.digits.resizing import EXPECTED_SIZE_DESCRIPTION, has_spatial_correlation, is_supported_pixel_count
from nbgui.pipeline.data_kind import ReadContext

MAX_METADATA_COLUMN_COUNT = 4  # non-pixel columns of a file whose pixel columns are not named
SAMPLE_LINE_COUNT, SAMPLE_IMAGE_COUNT = 16, 5
SAMPLE_CELL_COUNT = 1500
SAMPLE_BYTES = 20_000  # sample size for a file with short lines


def infer_pixel_count(column_count: int) -> int:
    """Return the largest perfect square that is at most `column_count`."""
    return math.isqrt(column_count) ** 2


def find_pixels_by_name(layout: TableLayout) -> list[int] | None:
    """Return the pixel columns' indices in pixel order, or None unless the header names a whole image."""
    indices = find_named_pixel_columns(layout.column_names) if layout.column_names else None
    return indices if indices and is_supported_pixel_count(len(indices)) else None


def list_side_columns(layout: TableLayout) -> list[int]:
    """Return the indices of the columns that may be metadata, such as the label, and are therefore parsed as text.

    Without named pixel columns, these are the leading and trailing columns.
    """
    column_count = layout.column_count
    if pixel_indices := find_pixels_by_name(layout):
        return sorted(set(range(column_count)) - set(pixel_indices))
    pixel_count = infer_pixel_count(column_count)
    return [*range(column_count - pixel_count), *range(pixel_count, column_count)]


def detect_pixel_layout(head: bytes, path: Path, context: ReadContext) -> tuple[TableLayout, PixelRange]:
    """Return the table layout and the allowed pixel range, given the file's first bytes `head`.

    Cells are read as Latin-1 (one character per byte), because only column names and labels need real decoding.
    """
    lines = split_lines(_extract_sample_lines(head).decode("latin-1"))
    if max(map(len, lines), default=0) < PIXEL_COUNT:  # Possibly another data kind; detection needs more lines.
        end = head.find(b"\n", SAMPLE_BYTES) + 1 or len(head)
        lines = split_lines(head[:end].decode("latin-1"))
    hints = LayoutHints(separator=context.read_options.separator, header=context.read_options.header)
    layout = detect_layout_from_lines(lines, str(path), hints)
    rows = [cells for _, cells in layout.body_rows]
    if layout.column_names:
        column_count = get_trimmed_width(layout.column_names)
    else:
        column_count = median_high(map(get_trimmed_width, rows))
    column_names = layout.column_names and layout.column_names[:column_count]
    layout = replace(layout, column_count=column_count, column_names=column_names)
    if not (pixel_indices := find_pixels_by_name(layout)):
        pixel_count = infer_pixel_count(column_count)
        if not is_supported_pixel_count(pixel_count) or column_count - pixel_count > MAX_METADATA_COLUMN_COUNT:
            raise _build_column_count_error(rows, column_count, layout, path)
        pixel_indices = list(range(column_count - pixel_count, column_count))
    pixel_count = len(pixel_indices)
    sample = _parse_sample_images(rows, pixel_indices)
    # An ordinary table can have 65 columns, so check the content unless a trained model or 784 pixels imply images.
    if pixel_count != PIXEL_COUNT and not context.classifier and len(sample) and not has_spatial_correlation(sample):
        raise InputError(f"found {column_count} columns whose rows do not look like images", path, kind="table")
    return layout, infer_allowed_range(sample)


def _extract_sample_lines(head: bytes) -> bytes:
    """Return any title lines plus enough rows to detect the layout; a few suffice if the rows are long."""
    end = long_line_count = 0
    for _ in range(SAMPLE_LINE_COUNT):
        start = end
        end = head.find(b"\n", start) + 1 or len(head)
        long_line_count += end - start > PIXEL_COUNT
        if long_line_count == SAMPLE_IMAGE_COUNT:
            break
    return head[:end]


def _build_column_count_error(rows: list[list[str]], column_count: int, layout: TableLayout, path: Path) -> InputError:
    """Build an error that suggests the likelier data kind, unless the rows look like truncated images."""
    message = f"found {format_count(column_count, 'column')}, expected {EXPECTED_SIZE_DESCRIPTION}, and a label"
    if column_count > 100 or (column_count > 30 and all(map(is_number, rows[-1][1:]))):
        return InputError(message, path, line=layout.first_data_line)
    longest_cell_length = median_high(max(map(len, cells)) for cells in rows)
    # A wide table with names and addresses is not a text corpus, so it needs longer cells to count as one.
    is_prose = longest_cell_length > (12 if column_count < 4 else 55)
    kind = "text" if is_prose or layout.separator == SINGLE_COLUMN_SEPARATOR else "table"
    return InputError(message, path, kind=kind)


def _parse_sample_images(rows: list[list[str]], pixel_indices: list[int]) -> Array:
    """Parse the columns `pixel_indices` of the first `rows` as images. Non-numeric cells become 0."""
    pixel_count, last_index = len(pixel_indices), max(pixel_indices)
    images = [[cells[index] for index in pixel_indices] for cells in rows if len(cells) > last_index]
    cells = list(chain.from_iterable(images[: SAMPLE_CELL_COUNT // pixel_count + 1]))
    values = {cell: parse_number(cell.strip()) for cell in set(cells)}
    numbers = np.array([values[cell] for cell in cells]).reshape(-1, pixel_count)
    return np.where(np.isfinite(numbers), numbers, 0)
