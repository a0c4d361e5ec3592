import json

import pandas as pd
import pytest
from sheet_helpers import list_rows, read_file

TABLE = [("size", "shape", "label"), ("3", "round", "a"), ("5", "flat", "b")]


@pytest.mark.parametrize("orient", ["index", "columns"])
@pytest.mark.parametrize("index", [[0, 1], ["first", "second"]])
def test_orientation_of_nested_objects_is_detected(write_file, orient, index):
    content = pd.DataFrame(TABLE[1:], index, TABLE[0]).to_json(orient=orient)
    assert list_rows(read_file(write_file(content))) == TABLE


@pytest.mark.parametrize("first_value", [7, -0.5, True, None])
def test_lines_of_arrays_are_rows(write_file, first_value):
    sheet = read_file(write_file(f'[{json.dumps(first_value)}, "x"]\n[8, "y"]\n'))
    assert (sheet.has_header, sheet.columns[1].to_pylist()) == (False, ["x", "y"])


def test_first_array_may_be_the_header(write_file):
    assert list_rows(read_file(write_file("\n".join(map(json.dumps, TABLE))))) == TABLE


def test_key_missing_from_the_first_row_keeps_its_position(write_file):
    content = json.dumps([{"size": 3, "kind": "a"}, {"size": 5, "shape": "flat", "kind": "b"}])
    assert read_file(write_file(content)).column_names == ("size", "shape", "kind")
