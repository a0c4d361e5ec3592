"""Detection of title rows and of the header row."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from statistics import median_high
from typing import Self

from nbgui.io.cells import MISSING_MARKERS, NUMERIC_MISSING_MARKERS, is_number
from nbgui.io.column_names import LABEL_COLUMN_NAMES, TEXT_COLUMN_NAMES

type Rows = Sequence[list[str]]
MAX_TITLE_ROW_COUNT = 15
MIN_BODY_ROW_COUNT = 20
SAMPLE_CELL_COUNT = 1500
MAX_VOTING_COLUMN_COUNT = 50
CELL_PREFIX_LENGTH = 100  # Long cells are compared by prefix.
STRONG_VOTE_WEIGHT = 3  # the weight of evidence that is rarely wrong
HEADER_KEYWORDS = (LABEL_COLUMN_NAMES | TEXT_COLUMN_NAMES) - {"y"}  # y is also a value, for yes


@dataclass(frozen=True)
class KnownTerms:
    """A trained model's column names and values, casefolded. They take precedence over the heuristics."""

    column_names: frozenset[str] = frozenset()
    values: frozenset[str] = frozenset()

    @classmethod
    def from_names_and_values(cls, names: Iterable[str], values: Iterable[object]) -> Self:
        folded_values = frozenset(str(value).casefold() for value in values)
        folded_names = frozenset(name.casefold() for name in names if name and not is_number(name))
        return cls(folded_names - folded_values, folded_values)


def find_header(rows: Rows, known_terms: KnownTerms) -> tuple[int, bool]:
    """Return the number of title rows, and whether the row after them is a header."""
    rows = rows[: max(2 * MIN_BODY_ROW_COUNT, SAMPLE_CELL_COUNT // len(rows[-1]))]
    if sum(map(bool, rows[0])) > 1 and not known_terms.column_names.isdisjoint(map(str.casefold, set(rows[0]))):
        return 0, True  # The common case skips the slow title detection.
    title_count, has_column_names = _count_titles(rows)
    for row_index, cells in enumerate(rows[:MAX_TITLE_ROW_COUNT]):
        folded_cells = {cell.casefold() for cell in set(cells)}
        if folded_cells & known_terms.column_names and (row_index >= title_count or sum(map(bool, cells)) > 1):
            return row_index, True
        if folded_cells & known_terms.values and row_index <= title_count and len(cells) == len(rows[-1]):
            return row_index, False
        if folded_cells & known_terms.values:
            break
    return title_count, has_column_names or has_header(rows[title_count:])


def has_header(rows: Rows) -> bool:
    first_row, rows_below = rows[0], rows[1:]
    if _is_numbered(first_row) or _has_header_keywords(first_row, rows_below):
        return True
    if votes := sum(_compute_header_votes(first_row, rows_below)):
        return votes > 0
    return len(first_row) > 1 and not any(is_number(cell) or len(cell.split()) > 2 for cell in first_row)


def is_unit_like(cell: str) -> bool:
    """Return whether `cell` is in brackets, or starts with a degree or percent sign."""
    return re.fullmatch(r"[\[(].+[\])]|[°%].{0,3}", cell) is not None


def _drop_header_repeats(cells: list[str], rows_below: Rows) -> Rows:
    """Return `rows_below` without the copies of `cells`, if they may be the headers of joined files."""

    def is_repeat(row: list[str]) -> bool:
        if row[0].strip('\ufeff"').casefold() != first_cell:
            return False
        return list(map(str.casefold, row[1:])) == list(map(str.casefold, cells[1:]))

    first_cell = cells[0].casefold()
    other_rows = list(filterfalse(is_repeat, rows_below))
    if len(other_rows) == len(rows_below):
        return rows_below
    if len(cells) > 2 and not any(is_number(cell) or cell in NUMERIC_MISSING_MARKERS for cell in cells):
        columns = zip(*other_rows, strict=False)
        if any(all(map(is_number, column)) and len(set(column)) > 2 for column in columns):
            return other_rows  # A word among numbers marks a header, however often it is repeated.
    # In two columns with few distinct rows, a data row too may be the only one with its values.
    has_varied_rows = len(cells) > 2 or 2 * len(set(map(tuple, other_rows))) > len(other_rows)
    min_fraction = 0.7 if has_varied_rows or not HEADER_KEYWORDS.isdisjoint(map(str.casefold, cells)) else 0.9
    return other_rows if len(cells) > 1 and len(other_rows) >= min_fraction * len(rows_below) else rows_below


def _is_numbered(cells: list[str]) -> bool:
    """Return whether `cells` are 0, 1, 2…, or 0, 0.1, 0.2… (a data row that pandas deduplicated as a header)."""
    names = [cell for cell in cells if cell]
    if len(cells) > 3 and names == list(map(str, range(len(names)))):
        return True
    # A row of measurements is very unlikely to contain the whole sequence 1 to 29.
    has_sequence = any({f"{prefix}{suffix}" for suffix in range(1, 30)} <= set(names) for prefix in ("", "0."))
    return has_sequence and len(set(names)) == len(names)


def _count_titles(rows: Rows) -> tuple[int, bool]:
    """Return the number of title rows, and whether the row after them has header keywords."""
    filled_counts = [sum(map(bool, cells)) for cells in rows]
    median_filled = median_high(filled_counts)
    for row_index, cells in enumerate(rows[: MAX_TITLE_ROW_COUNT * (median_filled > 1)]):
        rows_below = rows[row_index + 1 :]
        has_column_names = filled_counts[row_index] > median_filled / 2 and _has_header_keywords(cells, rows_below)
        is_wider = filled_counts[row_index] > max(filled_counts[:row_index], default=len(cells))
        # A title that contains a comma is as wide as a two-column table, so also accept one-word cells below it.
        has_short_cells = len(rows_below) >= MIN_BODY_ROW_COUNT and all(len(cell.split()) == 1 for cell in cells)
        has_two_names = len(cells) == 2 and not any(map(is_unit_like, cells))
        follows_title = row_index > 0 and has_short_cells and has_two_names and " " in rows[0][0]
        is_candidate = filled_counts[row_index] >= median_filled and (is_wider or follows_title)
        if has_column_names or (is_candidate and min(_compute_header_votes(cells, rows_below), default=0) > 0):
            # An earlier row that resembles the body is data, so this row cannot be the header.
            wide_rows = (rows[index] for index in range(row_index) if filled_counts[index] > median_filled / 2)
            if any(sum(_compute_header_votes(row, rows_below)) < 0 for row in wide_rows):
                break
            return row_index, has_column_names

    def is_title(row_index: int) -> bool:
        cells = rows[row_index]
        return (
            filled_counts[row_index] <= median_filled / 2
            and not set(cells) <= MISSING_MARKERS
            and -STRONG_VOTE_WEIGHT not in _compute_header_votes(cells, rows[row_index + 1 :])
        )

    return next(row_index for row_index in range(len(rows)) if not is_title(row_index)), False


def _has_header_keywords(cells: list[str], rows_below: Rows) -> bool:
    if HEADER_KEYWORDS.isdisjoint(map(str.casefold, set(cells))):
        return False
    rows_below = _drop_header_repeats(cells, rows_below)
    keywords = ((index, name) for index, name in enumerate(map(str.casefold, cells)) if name in HEADER_KEYWORDS)
    names = {name for index, name in keywords if name not in _count_column_values(rows_below, index)}
    # Beside a "text" column, the label column may be named after one of its values, such as "spam".
    is_lenient = bool(names & TEXT_COLUMN_NAMES) and all(len(cell.split()) < 3 for cell in cells)
    return bool(names) and sum(_compute_header_votes(cells, rows_below)) >= -STRONG_VOTE_WEIGHT * is_lenient


def _count_column_values(rows: Rows, index: int) -> Counter[str]:
    """Count the casefolded prefixes of the non-missing values in column `index`."""
    prefixes = [cells[index][:CELL_PREFIX_LENGTH] for cells in rows if index < len(cells)]
    return Counter(map(str.casefold, filterfalse(MISSING_MARKERS.__contains__, prefixes)))


def _compute_header_votes(cells: list[str], rows_below: Rows) -> list[int]:
    """Return a vote for each informative column: positive (header) if its cell is unlike the rest, else negative."""
    rows_below = _drop_header_repeats(cells, rows_below)
    votes, years = [], [cell for cell in cells if len(cell) == 4 and re.fullmatch(r"(19|20)\d\d", cell)]
    has_consecutive_years = len(years) > 1 and years == [str(int(years[0]) + step) for step in range(len(years))]
    for index, cell in enumerate(cells[:MAX_VOTING_COLUMN_COUNT]):
        if cell in MISSING_MARKERS or not (values := _count_column_values(rows_below, index)):
            continue
        if sum(count for value, count in values.items() if is_number(value)) > 0.8 * values.total():
            is_year = has_consecutive_years and cell in years and cell not in values
            votes.append(-STRONG_VOTE_WEIGHT if is_number(cell) and not is_year else STRONG_VOTE_WEIGHT)
        elif cell[:CELL_PREFIX_LENGTH].casefold() in values:
            votes.append(-STRONG_VOTE_WEIGHT)
        elif len(values) < 0.8 * values.total():
            votes.append(1)  # Weak evidence: the cell may be a rare category.
    return votes
