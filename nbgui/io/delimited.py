"""Readers for delimited text and workbooks."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial, reduce
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbgui.errors import InputError
from nbgui.formatting import format_count, format_list
from nbgui.io.arrow_csv import parse_strict_csv
from nbgui.io.cells import is_number
from nbgui.io.csv_writer import unescape_formulas
from nbgui.io.header_rows import find_repeated_rows
from nbgui.io.layout import LayoutHints, TableLayout, detect_layout_from_lines, detect_layout_from_rows
from nbgui.io.rows import SAMPLE_ROW_COUNT, NumberedRow, get_trimmed_width, split_lines, split_rows
from nbgui.io.sheet import Sheet, StringArray, concatenate_strings, get_byte_view, make_unique_names, to_string_array
from nbgui.io.streams import read_utf8
from nbgui.io.workbook import read_worksheet
from nbgui.progress import Progress, map_in_parallel

SAMPLE_BYTE_COUNT = 200_000
MIN_MESSAGE_WORD_COUNT = 4  # a median word count above this indicates messages
# The group keeps the first line break, and thus the line numbers.
_FENCED_BLOCK = re.compile(rb"```\w* *(\r?\n.*\n)```\s*", re.DOTALL)
_TOTALS_LABEL = re.compile(r"(?i)(grand )?totals?:?|sum:?|合计|总计")


class _TrimmedColumn(NamedTuple):
    cells: StringArray
    is_filled: pa.BooleanArray


def read_delimited(path: Path, hints: LayoutHints, progress: Progress) -> Sheet:
    content, notes = read_utf8(path, progress, hints.encoding)
    if content.startswith(b"```") and (fenced := _FENCED_BLOCK.fullmatch(content)):
        content, notes = fenced[1], (*notes, "Skipped the Markdown fences.")
    sample_lines = _sample_lines(content)
    layout = detect_layout_from_lines(sample_lines, str(path), hints)
    start = len("".join(sample_lines[: layout.first_data_line - 1]).encode())
    width = max(layout.column_count, len(layout.body_rows[0][1]))
    columns = parse_strict_csv(content, start, layout.separator, width, progress)
    if columns is None or any(pc.any(pc.not_equal(extra, "")).as_py() for extra in columns[layout.column_count :]):
        rows = split_rows(split_lines(content.decode()), layout.separator)
        columns = _build_columns_from_rows(rows, layout, path, progress)
    del content
    return _build_sheet(columns[: layout.column_count], layout, path, progress, notes)


def read_workbook(path: Path, hints: LayoutHints, progress: Progress) -> Sheet:
    name, rows, available_names = read_worksheet(path, hints)
    other_names = [other_name for other_name in available_names if other_name != name]
    notes = (f"Read the worksheet “{name}” and left out {format_list(other_names)}.",) if other_names else ()
    layout = detect_layout_from_rows(rows[:SAMPLE_ROW_COUNT], str(path), hints)
    if layout.free_text_column != layout.column_count - 1:
        # In a workbook, an extra cell cannot have shifted the others, so it is a separate column.
        max_width = max(get_trimmed_width(cells) for _, cells in rows[layout.title_row_count :])
        layout = replace(layout, column_count=max(layout.column_count, max_width), free_text_column=None)
    columns = _build_columns_from_rows(rows, layout, path, progress)
    empty_row_count = rows[-1][0] - layout.first_data_line + 1 - len(columns[0])
    sheet = _build_sheet(columns, layout, path, progress, notes, empty_row_count)
    return replace(sheet, decimal_mark=".", worksheet_name=name, worksheet_names=available_names)


def _sample_lines(content: bytes) -> list[str]:
    """Return the first lines of `content`. The sample is enlarged if it holds fewer than three complete lines."""
    lines = split_lines(content[:SAMPLE_BYTE_COUNT].decode(errors="ignore")) or [""]
    if len(content) <= SAMPLE_BYTE_COUNT:
        return lines
    if len(lines) > 3:
        return lines[:-1]
    return split_lines(content[: 20 * SAMPLE_BYTE_COUNT].decode(errors="ignore"))[:20]


def _fit_row_width(line: int, cells: list[str], layout: TableLayout, path: Path) -> list[str]:
    """Return exactly `layout.column_count` cells, joining surplus cells into the free-text column if there is one."""
    surplus = get_trimmed_width(cells) - layout.column_count
    if surplus <= 0 and len(cells) >= layout.column_count:
        return cells[: layout.column_count]
    start = layout.free_text_column
    if surplus > 0 and start is not None and not _is_known_column_value(cells, start + 1, layout):
        end = start + 1 + surplus
        return [*cells[:start], layout.separator.join(cells[start:end]), *cells[end : layout.column_count + surplus]]
    kind = "text" if surplus > 0 and layout.free_text_column is None and _has_message_rows(layout) else None
    message = f"found {format_count(len(cells), 'column')}, expected {layout.column_count}"
    raise InputError(message, path, line=line, kind=kind)


def _has_message_rows(layout: TableLayout) -> bool:
    """Return whether the rows are a label and a message, which the text reader accepts with unquoted separators."""
    median_word_count = median(len(" ".join(cells).split()) for _, cells in layout.body_rows)
    return layout.column_count == 2 and median_word_count > MIN_MESSAGE_WORD_COUNT


def _is_known_column_value(cells: list[str], column: int, layout: TableLayout) -> bool:
    """Return whether `cells[column]` occurs in that column of the sample, so the preceding text did not overflow."""
    regular_rows = (row for _, row in layout.body_rows if column < get_trimmed_width(row) <= layout.column_count)
    return column < layout.column_count and any(row[column] == cells[column].strip() for row in regular_rows)


def _build_columns_from_rows(
    rows: Iterable[NumberedRow], layout: TableLayout, path: Path, progress: Progress
) -> list[StringArray]:
    """Slow path: repair irregular rows, and raise InputError with the line number of one that cannot be repaired."""
    body = (_fit_row_width(line, cells, layout, path) for line, cells in rows if line >= layout.first_data_line)
    batches: list[list[StringArray]] = []
    while batch := list(islice(body, 2000)):
        progress("Reading row by row", len(batches) % 50 / 50)
        batches.append([to_string_array(column) for column in zip(*batch, strict=True)])
    return [pa.chunked_array(column) for column in zip(*batches, strict=True)]


def _trim_column(column: StringArray, empty_cell: pa.Scalar) -> _TrimmedColumn:
    cells = concatenate_strings(column.chunks)
    # One scan skips most columns: as int8, whitespace, apostrophes and non-ASCII bytes are all <= ord("'").
    if get_byte_view(cells).view(np.int8).min(initial=127) <= ord("'"):
        cells = unescape_formulas(pc.utf8_trim_whitespace(cells))
    return _TrimmedColumn(cells, pc.not_equal(cells, empty_cell))


def _build_sheet(
    columns: list[StringArray],
    layout: TableLayout,
    path: Path,
    progress: Progress,
    notes: tuple[str, ...],
    empty_row_count: int = 0,
) -> Sheet:
    """Trim the cells, and drop empty rows, repeated headers, a totals row and unnamed empty columns.

    `empty_row_count` is the number of empty rows that the caller has already dropped.
    """
    trim = partial(_trim_column, empty_cell=to_string_array([""])[0])
    trimmed_columns = map_in_parallel(trim, columns, progress, "Reading cells", columns[0].nbytes < 1 << 18)
    padded_names = [*(layout.column_names or []), *[""] * layout.column_count]
    named_columns = zip(padded_names, trimmed_columns, strict=False)
    kept_pairs = [(name, column) for name, column in named_columns if name or column.is_filled.true_count]
    names, kept_columns = zip(*kept_pairs, strict=True)
    is_row_filled = reduce(pc.or_, (column.is_filled for column in kept_columns))
    rows = np.flatnonzero(is_row_filled.to_numpy(zero_copy_only=False))
    notes += layout.notes
    has_header = layout.column_names is not None
    if not has_header:
        notes += ("There is no header row.",)
    if empty_row_count := empty_row_count + is_row_filled.false_count:
        notes += (f"Skipped {format_count(empty_row_count, 'empty row')}.",)
    all_cells = [column.cells for column in trimmed_columns]
    header_rows = [layout.column_names or [], *layout.subheader_rows]
    if len(repeated_rows := np.concatenate([find_repeated_rows(all_cells, cells) for cells in header_rows])):
        rows = np.setdiff1d(rows, repeated_rows)
        notes += (f"Skipped {format_count(len(repeated_rows), 'repeated header row')}.",)
    if len(rows) > 1 and _is_totals_row([column.cells for column in kept_columns], int(rows[-1])):
        rows = rows[:-1]
        notes += ("Skipped the last row, which holds totals.",)
    sheet_columns = tuple(cells if len(rows) == len(cells) else cells.take(rows) for cells, _ in kept_columns)
    names = make_unique_names(unescape_formulas(to_string_array(names)).to_pylist())
    return Sheet(names, sheet_columns, str(path), has_header, notes, layout.separator)


def _is_totals_row(columns: list[StringArray], row: int) -> bool:
    """Return whether `row` is a label such as Total, unique in its column, followed only by numbers."""
    nonempty_cells = [(column, cell) for column in columns if (cell := column[row].as_py())]
    if len(nonempty_cells) < 2 or not _TOTALS_LABEL.fullmatch(nonempty_cells[0][1]):
        return False
    (column, label), *sums = nonempty_cells
    return pc.equal(column, label).true_count == 1 and all(is_number(cell) for _, cell in sums)
