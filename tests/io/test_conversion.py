import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sheet_helpers import list_rows

from nbgui.io.conversion import to_sheet


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("make_table", [dict, pd.DataFrame, pa.table])
def test_durations_are_seconds_in_any_unit(make_table, unit):
    durations = np.array([90, 86_401, "NaT"], "timedelta64[s]").astype(f"timedelta64[{unit}]")
    assert to_sheet(make_table({"wait": durations})).columns[0].to_pylist() == ["90", "86401", ""]


def test_lazy_frame_is_collected():
    assert list_rows(to_sheet(pl.LazyFrame({"size": [1, 2], "label": ["a", "b"]}))) == [
        ("size", "label"),
        ("1", "a"),
        ("2", "b"),
    ]
