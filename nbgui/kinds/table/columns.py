"""Table columns and their encoding as feature arrays."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Self

import numpy as np

from nbgui.bayes.bins import MISSING_CODE, UNSEEN_CODE, has_value
from nbgui.bayes.model import Array
from nbgui.errors import InputError, OptionSuggestion
from nbgui.io.cells import NUMERIC_MISSING_MARKERS, find_missing_markers, make_match_key
from nbgui.io.column_role import ColumnRole
from nbgui.io.sheet import Sheet, encode_dictionary
from nbgui.kinds.table.booleans import get_boolean_codes, normalize_boolean_spellings, parse_boolean
from nbgui.kinds.table.dates import format_date, parse_date_column
from nbgui.kinds.table.duplicates import find_near_duplicate_rows
from nbgui.kinds.table.numbers import NumberFormat, fit_number_column, parse_number_column
from nbgui.kinds.table.times import TIME_UNITS, format_time
from nbgui.pipeline.dates import YEAR_FIRST
from nbgui.pipeline.labels import ValueIndex, merge_spellings
from nbgui.progress import Progress, make_batch_slices, map_in_parallel

FEATURE_ROLES = (ColumnRole.CATEGORICAL, ColumnRole.NUMERIC, ColumnRole.DATE, ColumnRole.TEXT)
MAX_CATEGORY_COUNT = 50_000
SAMPLE_ROW_COUNT = 20_000
CELL_BATCH_SIZE = 1_000_000
MIN_CHANCE_REPEAT_COUNT = 3  # A row expected this many times by chance is not treated as a duplicate.
_PLAIN_NUMBER_PATTERNS = {".": re.compile(r"-?[0-9]{1,99}(\.[0-9]*)?"), ",": re.compile(r"-?[0-9]{1,99}(,[0-9]*)?")}


@dataclass(frozen=True, eq=False)
class Column:
    """A column's encoding: floats for numbers and dates, integer codes for categories, and strings for text."""

    name: str
    position: int  # in the training table
    values: tuple[str, ...] | None  # the categories; None for the other roles
    decimal: str | None = None  # the decimal mark in the training table
    date_order: str | None = None  # None unless it holds dates
    is_text: bool = False
    unit: str | None = None  # of a numeric column; empty for no unit, and None if the model file does not say
    is_role_inferred: bool = False  # set neither by the user nor by the file; used only in training

    @classmethod
    def fit_transform(cls, sheet: Sheet, index: int, role: str, number_format: NumberFormat) -> tuple[Self, Array]:
        """Fit the encoding of column `index` of a training sheet, and return it with the encoded feature."""
        name = sheet.column_names[index]
        if role == ColumnRole.NUMERIC:
            numbers, decimal_mark, unit = fit_number_column(sheet, index, number_format)
            return cls(name, index, None, decimal_mark, unit=unit), numbers
        if role == ColumnRole.DATE:
            days, order = parse_date_column(sheet, index, number_format, YEAR_FIRST)
            return cls(name, index, None, date_order=order), days
        if role == ColumnRole.TEXT:
            return cls(name, index, None, is_text=True), _read_texts(sheet, index, number_format)
        dictionary, codes = encode_dictionary(sheet.columns[index])
        if len(dictionary) > MAX_CATEGORY_COUNT:
            cause = f"column {name} has {len(dictionary):,} categories, and the limit is {MAX_CATEGORY_COUNT:,}"
            raise InputError(cause, sheet.source, OptionSuggestion("ignore", [name], "to leave it out"))
        spellings = dictionary.to_pylist()
        declared_values = sheet.get_declared_values(index)
        missing_markers = find_missing_markers(spellings, number_format.missing_values, declared_values)
        if not declared_values:
            spellings = normalize_boolean_spellings(spellings, missing_markers)
        values, indices, _ = merge_spellings(spellings, codes, missing_markers, declared_values)
        return cls(name, index, tuple(map(str, values))), indices.take(codes)

    @property
    def role(self) -> str:
        if self.values is not None:
            return ColumnRole.CATEGORICAL
        return ColumnRole.TEXT if self.is_text else ColumnRole.DATE if self.date_order else ColumnRole.NUMERIC

    @property
    def is_optional(self) -> bool:
        """Whether this is an inferred text column, which only `auto` uses, and only if it lowers the log loss."""
        return self.is_text and self.is_role_inferred

    def format_cell(self, feature: Array, row: int) -> str:
        """Decode `feature[row]` to text."""
        value = feature[row]
        if self.values is not None:
            return "" if value < 0 else self.values[int(value)]
        if self.is_text:
            return str(value)
        if np.isnan(value):
            return ""
        if self.date_order:
            return format_date(value)
        if self.unit in TIME_UNITS:
            return format_time(value)
        return str(value).removesuffix(".0").replace(".", self.decimal or ".")

    @cached_property
    def _category_index(self) -> ValueIndex:
        return ValueIndex(self.values or ())

    @cached_property
    def _boolean_codes(self) -> dict[bool | None, int]:
        return get_boolean_codes(self.values or ())

    def encode(self, sheet: Sheet, index: int, number_format: NumberFormat) -> Array:
        """Encode column `index` of `sheet` with the fitted encoding."""
        if self.is_text:
            return _read_texts(sheet, index, number_format)
        if self.date_order:
            return parse_date_column(sheet, index, number_format, self.date_order)[0]
        if self.values is None:
            trained_format = replace(number_format, trained_decimal=self.decimal, unit=self.unit)
            return parse_number_column(sheet, index, trained_format)[0]
        dictionary, codes = encode_dictionary(sheet.columns[index])
        return self._encode_categories(dictionary.to_pylist(), number_format.missing_values).take(codes)

    def encode_cell(self, cell: str, missing_values: tuple[str, ...] | None) -> Array:
        """Encode one cell. Common cases bypass Arrow, whose call overhead adds up over thousands of columns."""
        if self.values is not None:
            return self._encode_categories([cell], missing_values)
        is_plain = not cell or (missing_values is None and _PLAIN_NUMBER_PATTERNS[self.decimal or "."].fullmatch(cell))
        if self.role == ColumnRole.NUMERIC and is_plain and self.unit not in TIME_UNITS:
            return np.array([float(cell.replace(",", ".") or "nan")])
        return self.encode(Sheet.from_columns([self.name], [[cell]]), 0, NumberFormat(missing_values=missing_values))

    def remap_codes(self, source_column: Column, feature: Array) -> Array:
        """Convert `feature` from the category codes of `source_column` to this column's."""
        if source_column.values is None or source_column.values == self.values:
            return feature
        codes = self._encode_categories(source_column.values, ())
        if (known_values := set(self.values or ())) <= set(source_column.values):
            # A fold's column lacks some values, which must not match others that differ only in spelling.
            codes[np.array([value not in known_values for value in source_column.values], bool)] = UNSEEN_CODE
        # UNSEEN_CODE and MISSING_CODE are −2 and −1, so they index the two appended entries.
        return np.append(codes, [UNSEEN_CODE, MISSING_CODE])[feature]

    def _encode_categories(self, spellings: Sequence[str], missing_values: tuple[str, ...] | None) -> Array:
        """Return the code of each spelling. A default missing marker is a category if it was one in training."""
        explicit_markers = find_missing_markers(spellings, missing_values) if missing_values else ()
        default_markers = NUMERIC_MISSING_MARKERS if missing_values is None else ("",)

        def get_code(cell: str) -> int:
            if cell in explicit_markers:
                return MISSING_CODE
            if (index := self._category_index.find_index(cell)) >= 0:
                return index
            if self._boolean_codes and (code := self._boolean_codes.get(parse_boolean(cell))) is not None:
                return code
            return MISSING_CODE if cell in default_markers else UNSEEN_CODE

        return np.array(list(map(get_code, spellings)), np.int32)


def _read_texts(sheet: Sheet, index: int, number_format: NumberFormat) -> Array:
    dictionary, codes = encode_dictionary(sheet.columns[index])
    spellings = dictionary.to_pylist()
    missing_markers = find_missing_markers(spellings, number_format.missing_values)
    return np.array(["" if cell in missing_markers else cell for cell in spellings], object).take(codes)


@dataclass(frozen=True, eq=False)
class TableRows:
    """Encoded table rows, with one feature array per used column."""

    columns: tuple[Column, ...]
    features: tuple[Array, ...]
    raw_cells: tuple[str, ...] = ()  # the original text of a single row, for its explanation
    _fingerprints: list[Array] = field(default_factory=list, init=False)

    @classmethod
    def from_cells(
        cls, columns: tuple[Column, ...], cells: tuple[str, ...], missing_values: tuple[str, ...] | None
    ) -> Self:
        """Encode a single row, given one cell per column."""
        features = tuple(column.encode_cell(cell, missing_values) for column, cell in zip(columns, cells, strict=True))
        return cls(columns, features, cells)

    @cached_property
    def first_row_value_mask(self) -> Array:
        """For each column, whether the first row has a value that is neither missing nor unseen."""
        return np.array([has_value(feature[:1])[0] for feature in self.features])

    def __len__(self) -> int:
        return len(self.features[0])

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(self.columns, tuple(feature[rows] for feature in self.features))

    def format_cells(self, row: int) -> dict[str, str]:
        """Decode `row`, keyed by the fitted column names, since the source file may have other names or none."""
        pairs = zip(self.columns, self.features, strict=True)
        return {column.name: column.format_cell(feature, row) for column, feature in pairs}

    def get_preview(self, row: int) -> str:
        pairs = zip(self.columns[:30], self.features, strict=False)
        return ", ".join(column.format_cell(feature, row) or "?" for column, feature in pairs)

    def compute_fingerprints(self, progress: Progress) -> Array:
        """Return a hash of each row, cached because both training and scoring need it."""
        if not self._fingerprints:
            self._fingerprints.append(self._hash_rows(progress))
        return self._fingerprints[0]

    def find_near_duplicates(self, rows: Array, progress: Progress) -> Array:
        return find_near_duplicate_rows(self.features, rows, progress)

    def _hash_rows(self, progress: Progress) -> Array:
        """Hash each row, or give it 0 if it is expected to repeat by chance, assuming independent columns."""
        pairs = sorted(zip(self.columns, self.features, strict=True), key=lambda pair: pair[0].position)
        features = [_hash_texts(feature) if column.is_text else feature for column, feature in pairs]
        category_hashes = [_hash_categories(column) for column, _ in pairs]

        @cache  # Built on demand: the loop below usually exits after a few columns.
        def get_log_frequency_lookup(index: int) -> Callable[[Array], Array]:
            sample = features[index][:: len(self) // SAMPLE_ROW_COUNT + 1]
            return _build_log_frequency_lookup(sample, category_hashes[index])

        def hash_batch(rows: slice) -> Array:
            batch_features = [feature[rows] for feature in features]
            hashes = np.zeros(len(batch_features[0]), np.uint64)
            for code_hashes, feature in zip(category_hashes, batch_features, strict=True):
                if code_hashes is None:
                    # Equal numbers must have equal bits: π replaces every NaN, and adding 0 turns −0 into 0.
                    hashes += np.where(np.isnan(feature), np.pi, feature + 0.0).view(np.uint64)
                else:
                    hashes += code_hashes.take(feature)
                hashes ^= hashes >> np.uint64(29)
                hashes *= np.uint64(0x9E3779B97F4A7C15)
            log_expected_count = np.full(len(hashes), np.log(len(self) / MIN_CHANCE_REPEAT_COUNT))
            for index, feature in enumerate(batch_features):
                if log_expected_count.max(initial=-1) < 0:
                    break
                log_expected_count += get_log_frequency_lookup(index)(feature)
            return np.where(log_expected_count < 0, hashes, np.uint64(0))

        batches = make_batch_slices(len(self), CELL_BATCH_SIZE // len(features) + 1)
        return np.concatenate(map_in_parallel(hash_batch, batches, progress, "Looking for duplicates"))


def _build_log_frequency_lookup(sample: Array, category_hashes: Array | None) -> Callable[[Array], Array]:
    """Return a function from cells to log relative frequencies in `sample`. An absent value uses its neighbour's."""
    values, counts = np.unique(sample, return_counts=True)
    log_frequencies = np.log(counts / counts.sum())

    def get_log_frequencies(cells: Array) -> Array:
        return log_frequencies.take(np.searchsorted(values, cells), mode="clip")

    if category_hashes is None:
        return get_log_frequencies
    # Precompute every code, since indexing is faster than a binary search.
    return get_log_frequencies(np.array([*range(len(category_hashes) - 2), UNSEEN_CODE, MISSING_CODE])).take


def _hash_categories(column: Column) -> Array | None:
    """Return a hash for each code, based on the spelling alone, since another file may assign other codes."""
    if column.values is None:
        return None
    return np.array([hash(make_match_key(value)) for value in (*column.values, "?", "")], np.int64).view(np.uint64)


def _hash_texts(texts: Array) -> Array:
    return np.array(list(map(hash, texts)), float)
