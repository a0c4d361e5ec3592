"""Formats are detected by content, so the files' suffixes here need not match their formats."""

import bz2
import contextlib
import gzip
import json
import pickle

import pyarrow as pa
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pyarrow import feather, parquet
from samples import (
    LI_HANG_PATH,
    POSTS_PATH,
    WEATHER_CSV,
    format_csv,
    load_dataset,
    load_pixel_rows,
    make_npy_bytes,
    make_xlsx_bytes,
    make_zip_bytes,
)
from sheet_helpers import WEATHER_TABLE, load_columns, save_to_bytes

import nbgui
from nbgui.errors import InputError

NAMES, *ROWS = WEATHER_TABLE
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
COLUMNS = {name: [record[name] for record in RECORDS] for name in NAMES}
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
ARFF = "% Weather\n@RELATION weather\n" + "".join(
    f"@attribute {name} {{{', '.join(sorted(set(cells)))}}}\n" for name, cells in COLUMNS.items()
)
CONTENT_BY_FORMAT = {
    "ARFF": ARFF + "@data\n" + WEATHER_CSV.partition("\n")[2],
    "ARFF with quotes and comments": ARFF
    + "\n@DATA\r\n% rows\r\n"
    + "".join(", ".join(map(repr, row)) + "\r\n" for row in ROWS),
    "array": json.dumps(RECORDS, indent=2),
    "array in UTF-16": json.dumps(RECORDS).encode("utf-16"),
    "array under a key": json.dumps({"version": 1, "data": RECORDS}),
    "columns": json.dumps(COLUMNS),
    "pandas' columns": json.dumps({name: dict(enumerate(column)) for name, column in COLUMNS.items()}),
    "pandas' split": json.dumps({"columns": NAMES, "index": list(range(14)), "data": ROWS}),
    "lines": JSON_LINES,
    "gzipped lines": gzip.compress(JSON_LINES.encode()),
    "Parquet": save_to_bytes(parquet.write_table, pa.table(COLUMNS)),
}


@pytest.mark.parametrize("format_name", CONTENT_BY_FORMAT)
def test_each_format_gives_the_same_table(write_file, format_name):
    assert load_columns(write_file(CONTENT_BY_FORMAT[format_name], "data")) == COLUMNS


def test_parquet_preserves_categories_and_nulls(write_file):
    table = pa.table({"zone": pa.array([101, 250, 999]).dictionary_encode(), "x": [1.125, None, 2.5], "y": [1, 0, 1]})
    path = write_file(save_to_bytes(parquet.write_table, table), "data")
    assert load_columns(path) == {"zone": ["101", "250", "999"], "x": ["1.125", "", "2.5"], "y": ["1", "0", "1"]}


def test_json_lines_load_as_text_dataset(write_file):
    rows = [{"text": 'say "hi", 你好', "label": "pos"}, {"label": "neg", "text": "one\u2028two"}, {"text": "no label"}]
    dataset = load_dataset("text", write_file("\n".join(json.dumps(row, ensure_ascii=False) for row in rows), "data"))
    assert dataset.examples.cells.to_pylist() == [row["text"] for row in rows]
    assert dataset.labels.to_list() == ["pos", "neg", ""]


CONTENT_BY_ERROR = {
    "fastText": "__label__pos a fine film\n__label__neg a dull one\n",
    "Orange": "sky\tmass\tplay\nd\tc\td\n\t\tclass\nsun\t1.5\tyes\n",
    "LIBSVM": "1 1:0.5 7:1\n-1 2:0.25 3:1\n",
    "sparse ARFF": ARFF + "@data\n{0 sunny, 4 no}\n",
    "PDF": b"%PDF-1.7\n",
    "SQLite": b"SQLite format 3\0",
    "pickle": pickle.dumps(COLUMNS),
    "Feather": save_to_bytes(feather.write_feather, pa.table(COLUMNS)),
    "bzip2": bz2.compress(WEATHER_CSV.encode()),
    "Word": make_zip_bytes({"word/document.xml": "<w/>", "[Content_Types].xml": ""}),
    "line 3: the JSON is broken": '{"a": 1}\n{"a": 2}\n{"a": \n',
    "line 1: the JSON is broken": "// exported today\n" + JSON_LINES,
    "no table": "[[1, 2], [3]]",
    "Parquet file is cut off": CONTENT_BY_FORMAT["Parquet"][:-20],
    "not an array of plain values": make_npy_bytes([{}]),
    "line 9: found 2 values, expected 5": ARFF + "@data\nsunny,hot\n",
}


@pytest.mark.parametrize("kind", ["digits", "text", "table"])
@pytest.mark.parametrize("message", CONTENT_BY_ERROR)
def test_unreadable_file_raises_error_naming_its_format_or_defect(write_file, kind, message):
    with pytest.raises(InputError, match=message):
        nbgui.train(kind, write_file(CONTENT_BY_ERROR[message], "data"))


@pytest.mark.parametrize("kind", ["text", "table"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("label,text\n", "no rows"),
        ("label,text\na,x y\nb,y z\nb\na,z z\n", "line 4: found 1 column, expected 2"),
        (gzip.compress(WEATHER_CSV.encode())[:-9], "cut off"),
        ("label,text\na,x y\na,y z\n", "two classes"),
        (bytes(range(256)), "not text"),
    ],
    ids=range(6),
)
def test_invalid_file_raises_input_error_with_path_and_cause(write_file, kind, content, message):
    with pytest.raises(InputError, match=rf"data\.csv.*{message}"):
        nbgui.train(kind, write_file(content))


VALID_FILES = {
    "digits": ("digits", format_csv(load_pixel_rows(4)).encode()),
    "text": ("text", POSTS_PATH.read_bytes()),
    "table": ("table", LI_HANG_PATH.read_bytes()),
    "workbook": ("table", make_xlsx_bytes(WEATHER_TABLE)),
    "zip": ("text", make_zip_bytes({"a/1": "x", "b/2": "y"})),
}


@pytest.mark.parametrize("name", VALID_FILES)
def test_corrupted_file_trains_a_model_or_raises_input_error(write_file, name):
    kind, content = VALID_FILES[name]
    assert len(nbgui.train(kind, write_file(content)).classes) > 1
    class_counts = []

    @given(
        start=st.integers(0, len(content)),
        deleted_count=st.sampled_from([0, 1, 40, len(content)]),
        inserted=st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b",", b"\r"]),
    )
    def train_on_corrupted_file(start, deleted_count, inserted):
        corrupted = content[:start] + inserted + content[start + deleted_count :]
        assume(corrupted != content)
        with contextlib.suppress(InputError):
            class_counts.append(len(nbgui.train(kind, write_file(corrupted)).classes))

    train_on_corrupted_file()
    assert all(count > 1 for count in class_counts)
    # Almost any corruption invalidates a zip, but delimited text must often stay readable.
    assert class_counts or name in ("workbook", "zip")
