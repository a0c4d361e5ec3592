"""Conversion of Python values, data frames and Arrow tables to sheets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbgui.errors import InputError
from nbgui.formatting import format_list
from nbgui.io.column_names import score_label_name
from nbgui.io.column_role import ColumnRole
from nbgui.io.frames import collect_frame
from nbgui.io.sheet import DURATION_TYPES, Sheet, to_string_array

_TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_FRACTIONAL_TYPES = (float, np.floating, *DURATION_TYPES)
_STRING_TYPES = (pa.string(), pa.large_string(), pa.string_view())


def to_sheet(values: Any) -> Sheet:
    """Convert a data frame, a dict of columns, one row or a list of rows. A row is a dict or a list."""
    values = collect_frame(values)
    if isinstance(values, pa.Table):
        return _build_sheet(values.column_names, list(map(_combine_chunks, values.columns)))
    if hasattr(values, "columns"):
        columns = values.get_columns() if hasattr(values, "get_columns") else [column for _, column in values.items()]
        return _build_sheet(values.columns, list(map(_convert_frame_column, columns)))
    if isinstance(values, np.ndarray) and values.dtype.names:
        return _build_sheet(values.dtype.names, [values[name] for name in values.dtype.names])
    if hasattr(values, "to_dict"):  # one row of a data frame
        values = values.to_dict()
    if isinstance(values, Mapping) and values and all(np.ndim(column) == 1 for column in values.values()):
        if len(lengths := set(map(len, values.values()))) > 1:
            raise InputError(f"the columns differ in length, from {min(lengths):,} to {max(lengths):,} values")
        return _build_sheet(values, list(values.values()))
    is_row = isinstance(values, Mapping) or (len(values) and (values[0] is None or np.isscalar(values[0])))
    return _convert_rows([values] if is_row else values)


def _convert_rows(rows: Any) -> Sheet:
    if len(rows) and all(isinstance(row, Mapping) for row in rows):
        # The fullest row sets the column order, so that a key which the first row lacks does not become the label.
        names = list(dict.fromkeys(name for row in (max(rows, key=len), *rows) for name in row)) or [""]
        return replace(_build_sheet(names, [[row.get(name) for row in rows] for name in names]), is_partial=True)
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        columns = list(rows.T)
    elif any(isinstance(row, Mapping) or np.ndim(row) != 1 for row in rows[:1]) or len(set(map(len, rows))) > 1:
        raise InputError("each row must be a flat list of cells, and all of one length")
    else:
        columns = list(zip(*rows, strict=True))
    return replace(_build_sheet([""] * len(columns), columns), has_header=False)


def _convert_frame_column(column: Any) -> Iterable[object]:
    try:
        array = column.to_arrow() if hasattr(column, "to_arrow") else pa.array(column)
    except pa.ArrowException:  # Values of mixed types.
        return list(column)
    return _combine_chunks(array) if isinstance(array, pa.ChunkedArray) else array


def _combine_chunks(column: pa.ChunkedArray) -> pa.Array:
    """Concatenate the chunks. Strings get 64-bit offsets first, since 32-bit ones overflow at 2 GiB."""
    return (column.cast(pa.large_string()) if column.type == pa.string() else column).combine_chunks()


def _build_sheet(names: Iterable[object], columns: Sequence[Iterable[object]]) -> Sheet:
    """Build a sheet that declares the categories of dictionary columns, and '.' as the decimal mark of floats."""
    fields = [field for pair in zip(map(str, names), columns, strict=True) for field in _flatten_column(*pair)]
    nested_names = [name for name, column in fields if _is_nested(column)]
    fields = [(name, column) for name, column in fields if not _is_nested(column)]
    if nested_names and (not fields or any(map(score_label_name, nested_names))):
        raise InputError(f"the cells of {format_list(nested_names)} are nested lists; each cell must be one value")
    sheet = Sheet.from_columns([name for name, _ in fields], (_convert_arrow_column(column) for _, column in fields))
    declared_values = {
        name: tuple(cells.unique().to_pylist())
        for name, cells, (_, column) in zip(sheet.column_names, sheet.columns, fields, strict=True)
        if isinstance(column, pa.DictionaryArray)
    }
    return replace(
        sheet,
        notes=(f"Left out {format_list(nested_names)}, whose cells are nested lists.",) if nested_names else (),
        decimal_mark="." if any(_has_floats(column) for _, column in fields) else None,
        declared_types=dict.fromkeys(declared_values, ColumnRole.CATEGORICAL),
        declared_values=declared_values,
        duration_names=frozenset(
            name for name, (_, column) in zip(sheet.column_names, fields, strict=True) if _has_durations(column)
        ),
    )


def _flatten_column(name: str, column: Iterable[object]) -> Iterator[tuple[str, Iterable[object]]]:
    """Yield (name, column) pairs: one for each field of a struct, with each list of strings joined by spaces."""
    if isinstance(column, pa.StructArray):
        for field, child in zip(column.type, column.flatten(), strict=True):
            yield from _flatten_column(f"{name}.{field.name}", child)
    elif isinstance(column, pa.ListArray | pa.LargeListArray) and column.values.type in _STRING_TYPES:
        yield name, [" ".join(filter(None, words or ())) for words in column.to_pylist()]
    else:
        yield name, column


def _is_nested(column: Iterable[object]) -> bool:
    return isinstance(column, pa.Array) and bool(pa.types.is_nested(column.type))


def _convert_arrow_column(column: Iterable[object]) -> Iterable[object]:
    if not isinstance(column, pa.Array):
        return column
    if isinstance(column, pa.DictionaryArray) and pa.types.is_duration(column.type.value_type):
        return _convert_arrow_column(column.dictionary_decode())
    if pa.types.is_duration(column.type):
        ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
        return to_string_array(pc.divide(ticks, _TICKS_PER_SECOND[column.type.unit]))
    try:
        return to_string_array(column)
    except pa.ArrowException:  # Bytes that are not UTF-8, and extension types, cannot be cast to strings.
        return list(column.to_pylist())


def _has_durations(column: Iterable[object]) -> bool:
    if isinstance(column, pa.Array):
        return bool(pa.types.is_duration(column.type))
    return isinstance(next((value for value in column if value is not None), None), DURATION_TYPES)


def _has_floats(column: Iterable[object]) -> bool:
    if isinstance(column, pa.Array):
        predicates = (pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration)
        return any(predicate(column.type) for predicate in predicates)
    return any(isinstance(value, _FRACTIONAL_TYPES) and value == value for value in column)
