"""A table of string cells. Columns are Arrow arrays, so cells need no Python objects."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nbgui.errors import InputError
from nbgui.formatting import format_list
from nbgui.io.cells import is_null
from nbgui.io.column_names import find_column, find_columns

# An Arrow array of strings, with no nulls.
type StringArray = pa.LargeStringArray
SMALL_SHEET_ROW_COUNT = 20_000
DURATION_TYPES = (timedelta, np.timedelta64)


def to_string_array(values: Iterable[object]) -> StringArray:
    """Convert `values` to strings; None and NaN become empty."""
    if isinstance(values, pa.Array):
        return values.cast(pa.large_string()).fill_null("")
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf" and values.dtype != np.float16:
        return pa.array(values, mask=np.isnan(values)).cast(pa.large_string()).fill_null("")
    cells = [value if type(value) is str else format_cell(value) for value in values]
    try:
        return pa.array(cells, pa.large_string())
    except UnicodeError:  # A lone surrogate, from a clipboard or a file name.
        return to_string_array(cell.encode(errors="replace").decode() for cell in cells)


def format_cell(value: object) -> str:
    """Return `value` as a cell's text. A null is empty, and a duration is in seconds."""
    if is_null(value):
        return ""
    if isinstance(value, DURATION_TYPES):
        value = value.total_seconds() if isinstance(value, timedelta) else float(value / np.timedelta64(1, "s"))
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def format_probabilities(probabilities: NDArray[Any], is_shown: NDArray[Any]) -> StringArray:
    """Format `probabilities` with six decimals, or as empty where `is_shown` is False."""
    millionths = pc.utf8_lpad(pa.array(np.rint(probabilities * 1e6).astype(np.int32)).cast(pa.large_string()), 7, "0")
    return pc.if_else(is_shown, pc.binary_replace_slice(millionths, 1, 1, "."), to_string_array([""])[0])


def get_cell_offsets(cells: StringArray) -> NDArray[Any]:
    """Return the `len(cells) + 1` cell boundaries, as byte offsets into `get_byte_view(cells)`."""
    offsets = _get_buffer_offsets(cells)
    return offsets - offsets[0]


def _get_buffer_offsets(cells: StringArray) -> NDArray[Any]:
    return np.frombuffer(cells.buffers()[1], np.int64)[cells.offset : cells.offset + len(cells) + 1]


def get_byte_view(cells: StringArray) -> NDArray[Any]:
    """Return the concatenated UTF-8 bytes of `cells` as a zero-copy uint8 array."""
    if not len(cells):
        return np.zeros(0, np.uint8)
    offsets = _get_buffer_offsets(cells)
    return np.frombuffer(cells.buffers()[2], np.uint8)[offsets[0] : offsets[-1]]


def join_cell_bytes(cells: StringArray) -> bytes:
    return get_byte_view(cells).tobytes()


def encode_dictionary(column: StringArray) -> tuple[StringArray, NDArray[Any]]:
    """Return the distinct values of `column`, and each row's index into them."""
    encoded = column.dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def make_unique_names(names: Sequence[str]) -> tuple[str, ...]:
    unique_names: dict[str, None] = {}
    for number, original_name in enumerate(names, 1):
        name = original_name or f"column {number}"
        while name in unique_names:
            name += f" ({number})"
        unique_names[name] = None
    return tuple(unique_names)


@dataclass(frozen=True, eq=False)
class Sheet:
    column_names: tuple[str, ...]
    columns: tuple[StringArray, ...]
    source: str = ""
    has_header: bool = True  # False if the column names are generated
    notes: tuple[str, ...] = ()
    separator: str = ""
    decimal_mark: str | None = None  # set if the file format determines it
    declared_types: Mapping[str, str] = field(default_factory=dict)  # by column name, if the file declares them
    is_partial: bool = False  # Rows given as dicts may leave columns out.
    declared_values: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the categories, by column name
    worksheet_name: str = ""  # empty unless the source is a workbook
    worksheet_names: tuple[str, ...] = ()  # the workbook's visible, non-empty worksheets
    duration_names: frozenset[str] = frozenset()  # the columns whose durations were converted to seconds
    date_order: str | None = None  # the order of day and month, if the user gave it

    @classmethod
    def from_columns(cls, names: Sequence[str], columns: Iterable[Iterable[object]], source: str = "") -> Sheet:
        trimmed_columns = tuple(pc.utf8_trim_whitespace(to_string_array(cells)) for cells in columns)
        return cls(make_unique_names(names), trimmed_columns, source)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def __getitem__(self, rows: slice | NDArray[Any]) -> Sheet:
        columns = (column[rows] if isinstance(rows, slice) else column.take(rows) for column in self.columns)
        return replace(self, columns=tuple(columns))

    @property
    def is_small(self) -> bool:
        return len(self) < SMALL_SHEET_ROW_COUNT

    def get_cell(self, row: int, column: int) -> str:
        return str(self.columns[column][row].as_py())

    def get_row(self, row: int) -> list[str]:
        return [self.get_cell(row, column) for column in range(len(self.column_names))]

    def get_declared_values(self, column: int) -> Sequence[str]:
        """Return the categories that the file declares for `column`. They are neither merged nor missing by default."""
        return self.declared_values.get(self.column_names[column], ())

    def get_column_index(self, name_or_number: str | int) -> int:
        if (index := find_column(self.column_names, name_or_number)) is None:
            names = format_list(self.column_names, 40)
            raise InputError(f"there is no column “{name_or_number}”; the columns are {names}", self.source)
        return index

    def with_cells(self, row: int, column: int, block: Sequence[Sequence[str]]) -> Sheet:
        """Return a copy with `block` written at (`row`, `column`), adding rows and columns as needed."""
        height, width = max(len(self), row + len(block)), max(len(self.column_names), column + max(map(len, block)))
        columns = [*self.columns, *[to_string_array([])] * (width - len(self.column_names))]
        columns = [concatenate_strings([cells, to_string_array([""] * (height - len(cells)))]) for cells in columns]
        for offset in range(max(map(len, block))):
            old_cells = columns[column + offset]
            new_cells = to_string_array(cells[offset].strip() if offset < len(cells) else "" for cells in block)
            columns[column + offset] = concatenate_strings([old_cells[:row], new_cells, old_cells[row + len(block) :]])
        names = make_unique_names([*self.column_names, *[""] * (width - len(self.column_names))])
        return replace(self, column_names=names, columns=tuple(columns))

    def with_column_names(self, names: Sequence[str]) -> Sheet:
        renamed = dict(zip(self.column_names, make_unique_names(names), strict=True))
        types = {renamed[name]: column_type for name, column_type in self.declared_types.items() if name in renamed}
        values = {renamed[name]: categories for name, categories in self.declared_values.items() if name in renamed}
        return replace(
            self, column_names=tuple(renamed.values()), has_header=True, declared_types=types, declared_values=values
        )

    def with_empty_column(self, index: int, name: str) -> Sheet:
        names, columns, empty_column = self.column_names, self.columns, to_string_array([""] * len(self))
        return replace(
            self,
            column_names=make_unique_names([*names[:index], name, *names[index:]]),
            columns=(*columns[:index], empty_column, *columns[index:]),
        )

    def with_columns_last(self, names: Sequence[str]) -> Sheet:
        """Return a copy with the columns in `names` moved to the end."""
        last_names = set(names)
        order = sorted(range(len(self.column_names)), key=lambda index: self.column_names[index] in last_names)
        return replace(
            self,
            column_names=tuple(self.column_names[index] for index in order),
            columns=tuple(self.columns[index] for index in order),
        )

    def without_column(self, index: int) -> Sheet:
        names, columns = self.column_names, self.columns
        return replace(
            self, column_names=names[:index] + names[index + 1 :], columns=columns[:index] + columns[index + 1 :]
        )


def concatenate_strings(arrays: Sequence[StringArray]) -> StringArray:
    nonempty_arrays = [part for part in arrays if len(part)] or [to_string_array([])]
    return nonempty_arrays[0] if len(nonempty_arrays) == 1 else pa.concat_arrays(nonempty_arrays)


def concatenate_sheets(sheets: Sequence[Sheet]) -> Sheet:
    """Stack `sheets` vertically. Columns are matched by name, and are empty where a sheet lacks them."""
    if len(sheets) == 1:
        return sheets[0]
    names: list[str] = []
    for sheet in sheets:
        matches = zip(sheet.column_names, find_columns(names, sheet.column_names), strict=True)
        names += [name for name, index in matches if index is None]
    indices_by_sheet = [find_columns(sheet.column_names, names) for sheet in sheets]

    def concatenate_column(source_indices: Sequence[int | None]) -> StringArray:
        arrays = [
            to_string_array([""] * len(sheet)) if index is None else sheet.columns[index]
            for sheet, index in zip(sheets, source_indices, strict=True)
        ]
        return concatenate_strings(arrays)

    columns = tuple(map(concatenate_column, zip(*indices_by_sheet, strict=True)))
    declared_values: dict[str, Sequence[str]] = {}
    for sheet, indices in zip(sheets, indices_by_sheet, strict=True):
        for name, index in zip(names, indices, strict=True):
            if index is not None and (values := sheet.get_declared_values(index)):
                declared_values[name] = tuple(dict.fromkeys([*declared_values.get(name, ()), *values]))
    return replace(sheets[0], column_names=tuple(names), columns=columns, declared_values=declared_values)
