"""Detection of header rows besides the column names: subheaders below them, and repeats within the body."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
lazy import pyarrow.compute as pc

from nbgui.io.cells import NUMERIC_MISSING_MARKERS, is_number
from nbgui.io.header import Rows, is_unit_like
lazy from nbgui.io.sheet import StringArray, get_cell_offsets, to_string_array

MAX_SUBHEADER_ROW_COUNT = 3
MIN_MEAN_CATEGORY_SIZE = 5  # rows per value, in a column where a new value is unlikely


def count_qualtrics_subheaders(rows: Rows) -> int:
    """Return the number of rows, after the first, up to the row of import ids that ends a Qualtrics header."""
    return next((index for index, cells in enumerate(rows[:3]) if re.match(r"\{.ImportId.:", cells[0])), 0)


def count_subheaders(body_rows: Rows) -> int:
    """Return the number of leading `body_rows` that describe the columns, such as a row of units."""
    count = 0
    while count < min(MAX_SUBHEADER_ROW_COUNT, len(body_rows) - 1):
        if not _is_subheader(body_rows[count], body_rows[count + 1 :]):
            break
        count += 1
    return count


def _is_subheader(cells: list[str], rows_below: Rows) -> bool:
    """Return whether `cells` has words above columns of numbers or categories, and no value that occurs below."""
    if all(re.fullmatch(r":?-{3,}:?", cell) for cell in cells if cell) and len(cells) > 1:  # Markdown's rule
        return True
    if len(cells) < 2 or any(map(is_number, cells)):
        return False
    other_rows = [row for row in rows_below if row != cells]
    # A dash is the unit of a dimensionless column, unless the body uses it for missing values.
    is_dash_unit = not any("-" in row for row in other_rows)
    filled_cells = {
        index: cell
        for index, cell in enumerate(cells)
        if cell not in NUMERIC_MISSING_MARKERS or (cell == "-" and is_dash_unit)
    }
    word_indices, category_column_count = [], 0
    for index, cell in filled_cells.items():
        values = [row[index] for row in other_rows if index < len(row) and row[index] not in NUMERIC_MISSING_MARKERS]
        if cell in values:
            return False
        # A cell such as "$5" or "5 mm" is a number in another notation.
        if sum(map(is_number, values)) > 0.7 * len(values) and not re.match(r"[^\w\[(]*\d|\.", cell):
            word_indices.append(index)
        elif values and len(values) >= MIN_MEAN_CATEGORY_SIZE * max(len(set(values)), 3):
            category_column_count += 1
    # A sorted table may start with rare categories, so the cells must also be questions or one word such as "Response".
    question_count = sum(cell.endswith(("?", "？")) or len(cell.split()) > 3 for cell in filled_cells.values())
    is_description = 2 * question_count > len(filled_cells) or len(set(filled_cells.values())) == 1
    if is_description and category_column_count > 1 and category_column_count + len(word_indices) > 2:
        return True
    # A single word may be a typo or a missing-value code in a data row.
    if len(word_indices) == 1:
        return len(filled_cells) == 1 or is_unit_like(filled_cells[word_indices[0]])
    return len({filled_cells[index] for index in word_indices}) > 1 or 1 < len(word_indices) == len(filled_cells)


def find_repeated_rows(columns: Sequence[StringArray], cells: Sequence[str]) -> NDArray[np.intp]:
    """Return the indices of the rows in `columns` that repeat the header row `cells`, in any letter case."""
    pairs = [(column, cell) for column, cell in zip(columns, cells, strict=False) if cell]
    if len(pairs) < 2 or all(is_number(cell) for _, cell in pairs):
        return np.zeros(0, np.intp)
    # The length of the last cell excludes most rows cheaply.
    rows = np.flatnonzero(np.diff(get_cell_offsets(pairs[-1][0])) == len(pairs[-1][1].encode()))
    for column, cell in reversed(pairs):
        if not len(rows):
            break
        # A concatenated file may begin with a byte order mark, which makes any quotes after it literal.
        spellings = pc.utf8_lower(to_string_array([cell, f"\ufeff{cell}", f'\ufeff"{cell}"']))
        rows = rows[pc.is_in(pc.utf8_lower(column.take(rows)), spellings).to_numpy(zero_copy_only=False)]
    return rows
