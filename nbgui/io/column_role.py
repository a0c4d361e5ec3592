"""The `ColumnRole` enumeration."""

from enum import StrEnum


class ColumnRole(StrEnum):
    """A column's role. Project files store these values in `Sheet.declared_types`, so they must not change."""

    LABEL = "label"
    CATEGORICAL = "categorical"
    NUMERIC = "numeric"
    DATE = "date"
    TEXT = "text"
    GROUP = "group"
    TIME_ORDER = "time_order"
    IGNORED = "ignored"
