"""Reader for Parquet files."""

from base64 import b64decode
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from nbgui.errors import InputError
from nbgui.io.conversion import to_sheet
from nbgui.io.sheet import Sheet
from nbgui.io.streams import MAX_UNCOMPRESSED_SIZE, make_size_limit_error, read_bytes
from nbgui.progress import Progress

PROBE_ROW_COUNT = 16  # rows decoded to estimate the size of a row
BATCH_BYTE_COUNT = 1 << 25
MAX_BATCH_ROW_COUNT = 1 << 16


def read_parquet(path: Path, progress: Progress) -> Sheet:
    content = read_bytes(path, progress)
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        table = _read_table(file, path, progress)
        categorical_names = _find_categorical_columns(file)
        indices = [index for index, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
        names = [table.column_names[index] for index in indices]
        columns = [
            table[index].dictionary_encode() if name in categorical_names else table[index]
            for index, name in zip(indices, names, strict=True)
        ]
    except InputError:
        raise
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"the Parquet file is cut off or damaged ({error})", path) from error
    try:
        return to_sheet(pa.table(columns, names))
    except InputError as error:
        raise InputError(error.cause, path) from error


def _read_table(file: parquet.ParquetFile, path: Path, progress: Progress) -> pa.Table:
    """Decode `file` in batches. Its metadata gives only encoded sizes, and a repeated value is encoded once."""
    row_groups = map(file.metadata.row_group, range(file.num_row_groups))
    if sum(group.total_byte_size for group in row_groups) > MAX_UNCOMPRESSED_SIZE:
        raise make_size_limit_error(path, MAX_UNCOMPRESSED_SIZE)
    if (probe := next(file.iter_batches(PROBE_ROW_COUNT), None)) is None:
        return file.schema_arrow.empty_table()
    batch_row_count = min(MAX_BATCH_ROW_COUNT, 1 + BATCH_BYTE_COUNT * len(probe) // (1 + _compute_decoded_size(probe)))
    batches, decoded_size, row_count = [], 0, 0
    for batch in file.iter_batches(batch_row_count):
        batches.append(batch)
        decoded_size, row_count = decoded_size + _compute_decoded_size(batch), row_count + len(batch)
        fraction_read = row_count / file.metadata.num_rows
        # Extrapolate, to reject an oversized file before it exhausts memory.
        if decoded_size > MAX_UNCOMPRESSED_SIZE * max(fraction_read, 0.1):
            raise make_size_limit_error(path, MAX_UNCOMPRESSED_SIZE)
        progress("Reading rows", fraction_read)
    return pa.Table.from_batches(batches)


def _compute_decoded_size(batch: pa.RecordBatch) -> int:
    """Return the size of `batch` in bytes, with dictionaries expanded and at least one byte for each cell."""

    def compute_column_size(column: pa.Array) -> int:
        if isinstance(column, pa.DictionaryArray):
            return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices), min_count=0).as_py())
        return int(column.nbytes)

    return sum(max(compute_column_size(column), len(column)) for column in batch.columns)


def _find_categorical_columns(file: parquet.ParquetFile) -> set[str]:
    """Return the columns that the writer's metadata declares categorical. Arrow restores only those of strings."""
    pandas_columns = (file.schema_arrow.pandas_metadata or {}).get("columns", ())
    names = {column.get("field_name") for column in pandas_columns if column.get("pandas_type") == "categorical"}
    if encoded_schema := (file.metadata.metadata or {}).get(b"ARROW:schema"):
        schema = pa.ipc.read_schema(pa.py_buffer(b64decode(encoded_schema)))
        names |= {field.name for field in schema if pa.types.is_dictionary(field.type)}
    # Arrow cannot dictionary-encode nested or extension types, such as pandas' intervals.
    return names & {
        field.name
        for field in file.schema_arrow
        if not pa.types.is_nested(field.type) and not isinstance(field.type, pa.BaseExtensionType)
    }
