"""Saving an edited sheet in the dialect of its file. Only the edited cells' bytes change."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from nbgui.errors import InputError
from nbgui.io.cells import is_number
from nbgui.io.csv_records import Record, RecordParser
from nbgui.io.csv_writer import FORMULA_PATTERN
from nbgui.io.decoding import detect_encoding
from nbgui.io.format_detection import FileFormat, detect_format
from nbgui.io.rows import SINGLE_COLUMN_SEPARATOR, split_lines
from nbgui.io.sheet import Sheet
from nbgui.io.sheet_alignment import NO_ORIGIN, align_columns, align_rows
from nbgui.io.streams import ZIP_MAGIC, translate_read_errors
from nbgui.progress import Progress, ignore_progress

ENCODINGS_BY_BOM = {  # UTF-32's little-endian mark starts with UTF-16's, so it comes first.
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
ARCHIVE_MAGICS = (b"\x1f\x8b", ZIP_MAGIC)
SAVE_AS_ADVICE = "save under another name"


def patch_csv(
    path: Path, original: Sheet, edited: Sheet, encoding: str | None = None, progress: Progress = ignore_progress
) -> bytes:
    """Return the content of `path`, which was read as `original`, with the changes that lead to `edited`.

    Raise InputError if the file is not delimited text, or cannot represent a new value.
    """
    with translate_read_errors(path):
        raw = path.read_bytes()
        if raw.startswith(ARCHIVE_MAGICS) or detect_format(path) != FileFormat.TEXT:
            raise InputError(f"is not a plain CSV file, and edited rows are saved as CSV; {SAVE_AS_ADVICE}", path)
        bom = next(filter(raw.startswith, ENCODINGS_BY_BOM), b"")
        is_ascii = raw.isascii() and b"\0" not in raw and b"\x1b" not in raw
        encoding = ENCODINGS_BY_BOM.get(bom) or encoding or ("utf-8" if is_ascii else detect_encoding(raw))
        encoding = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le"}.get(codecs.lookup(encoding).name, encoding)
        raw = raw.removeprefix(bom)
        text = raw.decode(encoding)
    patched_text = _TextPatcher(path, text, original, edited, progress).build_text()
    try:
        if text.encode(encoding) == raw:
            return bom + patched_text.encode(encoding)
        # Encodings such as cp932 have two byte sequences for some characters.
        raw_lines = dict(zip(split_lines(text), raw.splitlines(keepends=True), strict=False))
        return bom + b"".join(raw_lines.get(line) or line.encode(encoding) for line in split_lines(patched_text))
    except UnicodeEncodeError as error:
        cause = f"its encoding, {encoding}, lacks “{error.object[error.start]}”; {SAVE_AS_ADVICE}"
        raise InputError(cause, path) from error


class _TextPatcher:
    def __init__(self, path: Path, text: str, original: Sheet, edited: Sheet, progress: Progress) -> None:
        self.path, self.text, self.original, self.edited = path, text, original, edited
        self.separator = original.separator or ","
        self.parser = parser = RecordParser(text, self.separator)
        if (spans := parser.find_row_spans(original, progress)) is None:
            raise InputError(f"does not hold the rows as they were opened; {SAVE_AS_ADVICE}", path)
        self.spans = spans
        self.body_start = int(spans[0, 0]) if len(spans) else len(text)
        self.header = parser.find_header(original.column_names, self.body_start) if original.has_header else None
        self.column_origins = align_columns(original, edited)
        self.has_same_columns = self.column_origins == list(range(len(original.column_names)))
        self.gap_counts: list[int] = []
        # New rows and formerly empty cells are quoted and padded like the row with the fewest empty cells.
        self.template = self.header
        if len(spans):
            filled_counts = sum(np.asarray(pc.binary_length(column)) > 0 for column in original.columns)
            self.template = self._parse_row(int(np.argmax(filled_counts)))
        if self.template:
            is_header_complete = self.header and all(map(str.strip, self.header.fields))
            reference = self.header if self.header and is_header_complete else self.template
            self.gap_counts = [prefix.count(self.separator) for prefix in reference.prefixes]
            self.gap_counts[:0] = [0] * (len(original.column_names) - len(self.gap_counts))
        self.line_ending = (self.template and self.template.line_ending) or parser.match_line(0)[2] or "\n"

    def _parse_row(self, row: int) -> Record:
        start, values = int(self.spans[row, 0]), self.original.get_row(row)
        record = self.parser.match_record(start, values, self.gap_counts) or self.parser.match_record(start, values)
        if record is None:
            raise InputError(f"has quotes that cannot be preserved; {SAVE_AS_ADVICE}", self.path, row=row + 1)
        return record

    def build_text(self) -> str:
        parts, position = [], 0
        for start, end, replacement in self._iter_replacements():
            parts += [self.text[position:start], replacement]
            position = end
        text = "".join([*parts, self.text[position:]])
        return text if self.text.endswith(("\r", "\n")) else text.removesuffix(self.line_ending)

    def _iter_replacements(self) -> Iterator[tuple[int, int, str]]:
        """Yield (start, end, new text) in the order of the file."""
        original, edited = self.original, self.edited
        has_new_names = edited.column_names != original.column_names
        if edited.has_header and (has_new_names or not original.has_header):
            yield self._replace_header()
        row_origins = align_rows(original, edited, self.column_origins)
        kept_rows = np.flatnonzero(row_origins != NO_ORIGIN)
        is_changed = np.full(len(kept_rows), not self.has_same_columns)
        if self.has_same_columns:
            for old_column, new_column in zip(original.columns, edited.columns, strict=True):
                if old_column is new_column:
                    continue
                old_cells, new_cells = old_column.take(row_origins[kept_rows]), new_column.take(kept_rows)
                is_changed |= pc.not_equal(old_cells, new_cells).to_numpy(zero_copy_only=False)
        replacements = list(self._iter_skipped_row_replacements()) if has_new_names else []
        for row in kept_rows[is_changed].tolist():
            record = self._parse_row(origin := int(row_origins[row]))
            new_text = self._format_record(record, original.get_row(origin), edited.get_row(row))
            replacements.append((record.start, record.end, new_text))
        is_deleted = np.ones(len(original), bool)
        is_deleted[row_origins[kept_rows]] = False
        replacements += [(start, end, "") for start, end in self.spans[is_deleted].tolist()]
        previous_origins = np.maximum.accumulate(row_origins)
        for row in np.flatnonzero(row_origins == NO_ORIGIN).tolist():
            origin = previous_origins[row]
            position = self.body_start if origin == NO_ORIGIN else int(self.spans[origin, 1])
            replacements.append((position, position, self._format_new_record(edited.get_row(row))))
        replacements.sort(key=lambda replacement: replacement[:2])
        is_line_open = not self.text.endswith(("\r", "\n"))  # whether the last line still lacks its ending
        for start, end, new_text in replacements:
            needs_break = is_line_open and start == len(self.text)
            is_line_open = is_line_open and end < len(self.text)
            yield start, end, self.line_ending * needs_break + new_text

    def _replace_header(self) -> tuple[int, int, str]:
        header, old_names, new_names = self.header, self.original.column_names, self.edited.column_names
        if not self.original.has_header:
            return self.body_start, self.body_start, self._format_new_record(new_names)
        if header is None:
            raise InputError(f"has a header that cannot be edited in place; {SAVE_AS_ADVICE}", self.path)
        if len(header.fields) < len(old_names):  # R writes no field above its row names.
            header = replace(header, prefixes=["", *header.prefixes], fields=["", *header.fields])
        return header.start, header.end, self._format_record(header, old_names, new_names)

    def _iter_skipped_row_replacements(self) -> Iterator[tuple[int, int, str]]:
        """Apply the column changes to the rows that the reader skipped: units, totals and repeats of the header."""
        first_start = self.header.end if self.header else self.body_start
        gaps = np.concatenate([[first_start], self.spans.ravel(), [len(self.text)]]).reshape(-1, 2)
        wildcards = [None] * len(self.original.column_names)
        for position, end in gaps[gaps[:, 0] < gaps[:, 1]].tolist():
            while position < end:
                record = self.parser.match_record(position, wildcards, self.gap_counts)
                if record is None or record.end > end:
                    position = self.parser.match_line(position).end()
                    continue
                if self.header and record.fields == self.header.fields:
                    new_text = self._format_record(record, self.original.column_names, self.edited.column_names)
                else:
                    values = ["" if origin == NO_ORIGIN else record.fields[origin] for origin in self.column_origins]
                    new_text = self._format_record(record, record.fields, values)
                yield record.start, record.end, new_text
                position = record.end

    def _format_new_record(self, values: Sequence[str]) -> str:
        column_count = len(self.original.column_names)
        prefixes = [self.separator * count for count in self.gap_counts] or [""] * column_count
        suffix = self.template.suffix if self.template else ""
        return self._format_record(Record(0, 0, prefixes, [""] * column_count, suffix, ""), None, values)

    def _format_record(self, record: Record, old_values: Sequence[str] | None, new_values: Sequence[str]) -> str:
        """Return the text of `record` with `new_values`. A cell whose value is unchanged keeps its text."""
        fields = []
        for origin, value in zip(self.column_origins, new_values, strict=True):
            if origin == NO_ORIGIN:
                fields.append(self._format_field(value, "", origin))
            elif old_values and old_values[origin] == value:
                fields.append(record.prefixes[origin] + record.fields[origin])
            else:
                fields.append(record.prefixes[origin] + self._format_field(value, record.fields[origin], origin))
        return self.separator.join(fields) + record.suffix + (record.line_ending or self.line_ending)

    def _format_field(self, value: str, old_field: str, column: int) -> str:
        """Return `value` with the quoting and leading spaces of `old_field`, or else of the template's field."""
        if not old_field and self.template and 0 <= column < len(self.template.fields):
            old_field = self.template.fields[column]
        if re.match(FORMULA_PATTERN, value) and not is_number(value) and not self._has_bare_prefix(column, value[0]):
            value = f"'{value}"
        if self.separator == SINGLE_COLUMN_SEPARATOR:
            if len(self.column_origins) > 1 or re.search("[\r\n]", value):
                raise InputError(f"holds one value on each line, which these rows exceed; {SAVE_AS_ADVICE}", self.path)
            return value
        stripped = old_field.lstrip(" ")
        padding = old_field.removesuffix(stripped) if stripped else ""
        quoted = '"' + value.replace('"', '""') + '"'
        if stripped.startswith('"') and stripped.rstrip().endswith('"'):
            return padding + quoted
        has_quote = value.startswith('"') if self.separator == "\t" else '"' in value
        if has_quote or re.search(f"[{re.escape(self.separator)}\r\n]", value) or (self.separator == " " and not value):
            return quoted
        return padding + value

    def _has_bare_prefix(self, column: int, character: str) -> bool:
        """Return whether the file starts cells of `column` with `character` and no apostrophe, as in +44 20."""
        if column == NO_ORIGIN or character == "=" or f"'{character}" in self.text:
            return False
        return bool(pc.starts_with(self.original.columns[column], character).true_count)
