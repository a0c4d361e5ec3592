"""Detection of a table's layout: separator, title rows, header and column count."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from statistics import median_low, mode

from nbgui.errors import InputError, OptionSuggestion
from nbgui.formatting import elide_right, format_count
from nbgui.io.column_names import TEXT_COLUMN_NAMES
from nbgui.io.header import MAX_TITLE_ROW_COUNT, KnownTerms, Rows, find_header
from nbgui.io.header_rows import count_qualtrics_subheaders, count_subheaders
from nbgui.io.rows import (
    SEPARATOR_SAMPLE_ROW_COUNT,
    SINGLE_COLUMN_SEPARATOR,
    NumberedRow,
    get_trimmed_width,
    sample_rows,
    split_rows,
)

MAX_COLUMN_COUNT = 20_000


@dataclass(frozen=True)
class LayoutHints:
    """Prior knowledge of a file's layout, from the user, the data kind and a trained model."""

    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    sheet: str | int | None = None  # a workbook's worksheet, by name or by number from 1
    known_terms: KnownTerms = field(default_factory=KnownTerms)
    has_free_text: bool = False  # Rejoin text that an unquoted separator split into several cells.
    # Given the first lines and the detected separator, return whether to read one column regardless.
    is_single_column: Callable[[list[str], str | None], bool] = lambda lines, separator: False


@dataclass(frozen=True)
class TableLayout:
    separator: str
    title_row_count: int
    column_names: list[str] | None
    body_rows: list[NumberedRow]  # the first rows below the header
    column_count: int
    free_text_column: int | None  # the column into which a row's surplus cells are joined
    subheader_rows: Rows = ()  # the rows between the column names and the body, such as units

    @property
    def first_data_line(self) -> int:
        return self.body_rows[0][0]

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if self.title_row_count:
            notes.append(f"Skipped {format_count(self.title_row_count, 'title line')} above the table.")
        if self.subheader_rows:
            row_count = format_count(len(self.subheader_rows), "row")
            excerpt = elide_right(", ".join(filter(None, self.subheader_rows[0])), 40)
            notes.append(f"Skipped {row_count} of units or descriptions below the header: “{excerpt}”.")
        return tuple(notes)


def detect_separator(lines: Sequence[str], candidates: str = "\t;,|") -> str | None:
    """Return the candidate that splits the most rows consistently. Commas also occur in cells, so they lose ties."""

    def score_separator(separator: str) -> float:
        widths = [len(cells) for _, cells in islice(split_rows(lines, separator), SEPARATOR_SAMPLE_ROW_COUNT)]
        split_widths = [width for width in widths if width > 1]
        if 2 * len(split_widths) < len(widths) or not split_widths:
            return 0
        return (2 * len(split_widths) + Counter(split_widths).most_common(1)[0][1]) / len(widths)

    text = "".join(lines)
    scores = {separator: score_separator(separator) for separator in candidates if separator in text}
    return max(filter(scores.get, scores), key=scores.__getitem__, default=None)


def _choose_separator(lines: list[str], hints: LayoutHints) -> str:
    separator = detect_separator(lines)
    if not hints.is_single_column(lines, separator):
        if separator:
            return separator
        # Spaces also separate words, so accept them only if all rows below any titles have equal width.
        widths = [width for line in lines if (width := len(line.split()))]
        is_regular = len(set(widths[len(widths) // 4 :])) == 1
        min_width = 4 if hints.known_terms.values else 1
        if is_regular and not hints.has_free_text and widths[-1] >= min_width and detect_separator(lines, " "):
            return " "
    # A spreadsheet saves a single column as CSV, quoting the cells that contain commas.
    is_one_column = all(len(cells) == 1 for _, cells in sample_rows(lines, ","))
    return "," if is_one_column and any(line.startswith('"') for line in lines) else SINGLE_COLUMN_SEPARATOR


def detect_layout_from_lines(lines: list[str], source: str, hints: LayoutHints) -> TableLayout:
    separator = hints.separator or _choose_separator(lines, hints)
    if separator == " ":
        lines = [line.strip() + "\n" for line in lines]
    starts_with_quote = bool(lines) and lines[0].startswith('"')
    return detect_layout_from_rows(sample_rows(lines, separator), source, hints, separator, starts_with_quote)


def detect_layout_from_rows(
    sample: list[NumberedRow], source: str, hints: LayoutHints, separator: str = ",", starts_with_quote: bool = False
) -> TableLayout:
    if not sample:
        raise InputError("the file is empty", source)
    rows = [cells for _, cells in sample]
    if len(rows[-1]) > MAX_COLUMN_COUNT:
        raise InputError(f"has {len(rows[-1]):,} columns, and the limit is {MAX_COLUMN_COUNT:,}", source)
    if _has_row_names(rows, starts_with_quote, separator):
        rows[0] = ["", *rows[0]]
    if subheader_count := count_qualtrics_subheaders(rows):
        title_count, header = 0, True
    elif hints.has_free_text and max(map(len, rows)) == 1:
        title_count, header = _find_single_column_header(sample, hints.known_terms)
    else:
        title_count, header = find_header(rows, hints.known_terms)
    rows = rows[title_count:]
    names = rows.pop(0) if (header if hints.header is None else hints.header) else None
    subheader_count = 0 if names is None else subheader_count or count_subheaders(rows)
    subheader_rows, rows = rows[:subheader_count], rows[subheader_count:]
    if not rows:
        suggestion = OptionSuggestion("header", ["no"], "if that line is data")
        raise InputError("has a header and no rows below it", source, suggestion)
    median_width = median_low(map(get_trimmed_width, rows))
    if names is not None:
        width = max(get_trimmed_width(names), min(median_width, len(names)))
    elif hints.has_free_text:
        width = min(median_width, max(2, min(map(len, rows))))
    else:
        width = mode(map(len, rows))
    free_text_column = _find_longest_column(rows, width) if hints.has_free_text else None
    return TableLayout(separator, title_count, names, sample[-len(rows) :], width, free_text_column, subheader_rows)


def _find_single_column_header(sample: list[NumberedRow], known_terms: KnownTerms) -> tuple[int, bool]:
    """Like `find_header`, for one column of messages. Any message may repeat, so only a known name is a header."""
    names = known_terms.column_names | TEXT_COLUMN_NAMES
    index = next(
        (index for index, (_, cells) in enumerate(sample[:MAX_TITLE_ROW_COUNT]) if cells[0].casefold() in names), None
    )
    if index is None:
        return 0, False
    # The name may also be a message, so the lines above it must be comments, or be set off by the only blank line.
    are_comments = all(cells[0].startswith(("#", "sep=")) for _, cells in sample[:index])
    line_gaps = [second[0] - first[0] for first, second in pairwise(sample[max(index - 1, 0) : index + 2])]
    is_set_off = len(line_gaps) == 2 and line_gaps[0] > line_gaps[1] == 1
    return (index, True) if are_comments or is_set_off else (0, False)


def _has_row_names(rows: list[list[str]], starts_with_quote: bool, separator: str) -> bool:
    """Detect R's row names: a unique first column, quoted or numbered, that has no header cell."""
    if len(rows) < 3 or len(rows[0]) == 1 or any(get_trimmed_width(row) != len(rows[0]) + 1 for row in rows[1:]):
        return False
    first_cells = {row[0] for row in rows[1:]}
    is_numbered = all(map(str.isdecimal, first_cells)) and (separator != "," or len(rows[0]) > 100)
    return len(first_cells) == len(rows) - 1 and (starts_with_quote or is_numbered)


def _find_longest_column(rows: list[list[str]], width: int) -> int:
    regular_rows = [row for row in rows if get_trimmed_width(row) <= width] or rows
    lengths = [sum(len(row[index]) for row in regular_rows if index < len(row)) for index in range(width)]
    return max(reversed(range(width)), key=lengths.__getitem__)
