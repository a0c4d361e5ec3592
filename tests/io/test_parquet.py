import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from sheet_helpers import list_rows, read_file, save_to_bytes

from nbgui.errors import InputError


@pytest.fixture
def read_table(write_file):
    return lambda table, **options: read_file(
        write_file(save_to_bytes(lambda file: parquet.write_table(table, file, **options)))
    )


@pytest.mark.parametrize("categories", [[75001, 13002, 75001], ["NA", "na", "NA"]])
@pytest.mark.parametrize("has_pandas_metadata", [False, True])
def test_categories_are_declared(read_table, categories, has_pandas_metadata):
    table = pa.Table.from_pandas(pd.DataFrame({"zone": pd.Categorical(categories), "count": [1, 2, 3]}))
    sheet = read_table(table if has_pandas_metadata else table.replace_schema_metadata(), row_group_size=2)
    assert sheet.declared_types == {"zone": "categorical"}
    assert set(sheet.get_declared_values(0)) == set(map(str, categories))


def test_structs_are_flattened_and_string_lists_joined(read_table):
    table = pa.table({"user": [{"age": 30, "tags": ["a", "b"]}, None], "label": ["x", "y"]})
    assert list_rows(read_table(table)) == [("user.age", "user.tags", "label"), ("30", "a b", "x"), ("", "", "y")]


def test_numeric_list_column_is_left_out_and_reported(read_table):
    sheet = read_table(pa.table({"vector": [[0.5, 1.5], [2.5]], "label": ["x", "y"]}))
    assert (sheet.column_names, sheet.notes) == (("label",), ("Left out vector, whose cells are nested lists.",))


def test_nested_label_column_is_rejected_by_name(read_table):
    with pytest.raises(InputError, match="cells of labels are nested"):
        read_table(pa.table({"size": [1, 2], "labels": [[0, 1], [2]]}))


@pytest.mark.parametrize("is_dictionary", [False, True])
def test_size_limit_applies_to_decoded_strings(read_table, monkeypatch, is_dictionary):
    monkeypatch.setattr("nbgui.io.parquet.MAX_UNCOMPRESSED_SIZE", 10**6)
    column = pa.array(["x" * 1000] * 2000)
    with pytest.raises(InputError, match="limit"):
        read_table(pa.table({"text": column.dictionary_encode() if is_dictionary else column}))
