"""Access to pandas, polars and Arrow data frames that imports none of those libraries."""

from typing import Any


def collect_frame(values: Any) -> Any:
    """Return a polars LazyFrame as a DataFrame, and any other `values` unchanged."""
    return values.collect() if hasattr(type(values), "collect_schema") and hasattr(type(values), "collect") else values


def get_frame_column_names(frame: Any) -> list[Any]:
    """Return the column names of `frame`. An Arrow table's `columns` holds its arrays instead."""
    return list(frame.column_names if hasattr(type(frame), "column_names") else frame.columns)
