"""Parse the data rows of a pixel CSV, block by block, into one uint8 array."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nbgui.bayes.model import Array
from nbgui.errors import InputError
from nbgui.io.layout import TableLayout
from nbgui.kinds.digits import MAX_IMAGE_COUNT, PIXEL_COUNT
from nbgui.kinds.digits.csv_layout import list_side_columns
from nbgui.kinds.digits.csv_parser import LineParseError, parse_general_block, parse_uint8_block
from nbgui.kinds.digits.pixel_ranges import UINT8_RANGE, PixelRange, convert_to_uint8, rescale_from_common_range
from nbgui.progress import iter_parallel_results

INITIAL_BUFFER_BYTES = 1 << 26


@dataclass(frozen=True, eq=False)
class CsvBody:
    cells: Array  # uint8, shape (row_count, column_count); the side columns may still be unset
    side_blocks: list[Array]  # the original values of the side columns, one array per block
    pixel_range: PixelRange  # the range of the pixels in the file


class _ParsedBlock(NamedTuple):
    cells: Array
    side_cells: Array
    rescaled_mask: Array  # rows that were rescaled from [0, 1]
    line_count: int  # including blank lines


def read_csv_body(blocks: Iterator[bytes], layout: TableLayout, allowed_range: PixelRange, path: Path) -> CsvBody:
    """Parse `blocks`, each of which ends at a line break. A pixel outside `allowed_range` raises InputError."""
    column_count = layout.column_count
    side_columns = list_side_columns(layout)
    pixel_indices = np.delete(np.arange(column_count), side_columns)
    is_contiguous = np.ptp(pixel_indices) == len(pixel_indices) - 1  # A slice avoids a copy of the images.
    pixel_columns = slice(pixel_indices[0], pixel_indices[-1] + 1) if is_contiguous else pixel_indices

    def parse_block(text: bytes) -> _ParsedBlock | LineParseError:
        cells = parse_uint8_block(text, layout.separator, column_count) if allowed_range == UINT8_RANGE else None
        if cells is not None:
            return _ParsedBlock(cells, cells[:, side_columns], np.zeros(len(cells), bool), len(cells))
        try:
            numbers, side_cells = parse_general_block(text, layout.separator, column_count, side_columns, allowed_range)
        except LineParseError as error:  # Raised below in file order, where the line offset is known.
            return error
        cells = np.zeros((len(numbers), column_count), np.uint8)
        cells[:, pixel_columns], rescaled_mask = convert_to_uint8(numbers, allowed_range)
        return _ParsedBlock(cells, side_cells, rescaled_mask, text.count(b"\n"))

    max_row_count = MAX_IMAGE_COUNT * PIXEL_COUNT // max(len(pixel_indices), PIXEL_COUNT)
    # Untouched pages of the buffer use no memory, whereas concatenating the blocks would double the peak.
    buffer = np.empty((INITIAL_BUFFER_BYTES // column_count, column_count), np.uint8)
    row_count = 0
    side_blocks, rescaled_masks = [], []
    line_offset = layout.first_data_line - 1
    for block in iter_parallel_results(parse_block, blocks):
        if isinstance(block, LineParseError):
            raise InputError(block.message, path, line=line_offset + block.line_number)
        end = row_count + len(block.cells)
        if end > max_row_count:
            raise InputError(f"holds more than {max_row_count:,} images, which is the limit", path)
        if end > len(buffer):
            buffer = _resize_buffer(buffer[:row_count], min(4 * end, max_row_count))
        buffer[row_count:end] = block.cells
        row_count = end
        if len(block.side_cells):
            side_blocks.append(block.side_cells)
        rescaled_masks.append(block.rescaled_mask)
        line_offset += block.line_count
    if not row_count:
        raise InputError("has a header and no rows below it", path)
    buffer.resize((row_count, column_count), refcheck=False)
    rescaled_mask = np.concatenate(rescaled_masks)
    pixels = buffer[:, pixel_columns]
    pixel_range = rescale_from_common_range(pixels, rescaled_mask, allowed_range, path)
    if not is_contiguous:
        buffer[:, pixel_columns] = pixels
    return CsvBody(buffer, side_blocks, pixel_range)


def _resize_buffer(rows: Array, capacity: int) -> Array:
    buffer = np.empty((capacity, rows.shape[1]), np.uint8)
    buffer[: len(rows)] = rows
    return buffer
