"""Inspection and conversion of the `data` and `labels` arguments of the Python API."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nbgui.errors import InputError
from nbgui.formatting import elide_right, format_count
from nbgui.io.cells import make_match_key
from nbgui.io.format_detection import FileFormat, detect_format
from nbgui.io.frames import get_frame_column_names
from nbgui.pipeline.data_kind import ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.labels import Labels


def is_same_labeling(first: Labels | None, second: Labels) -> bool:
    if first is None or not np.array_equal(first.codes, second.codes):
        return False
    return list(map(make_match_key, first.classes)) == list(map(make_match_key, second.classes))


def get_series_name(values: Any) -> str | None:
    """Return the name of a series, or of a data frame's first column."""
    names = get_column_names(values) or [getattr(values, "name", None)]
    return None if names[0] is None else str(names[0])


def is_data_file_list(data: Any) -> bool:
    """Return whether `data` is a list of data file paths. In a list, strings and image paths are examples."""
    is_path_list = isinstance(data, list) and bool(data) and all(isinstance(item, PathLike) for item in data)
    return is_path_list and detect_format(resolve_existing_path(data[0])) != FileFormat.IMAGE


def get_column_names(data: Any) -> list[object]:
    if hasattr(data, "columns"):
        return get_frame_column_names(data)
    return list(data) if isinstance(data, dict) else []


def resolve_existing_path(data: str | PathLike[str]) -> Path:
    try:
        path = Path(data).expanduser()
        if not isinstance(data, str) or (data and path.exists()):
            return path.absolute() if str(path) == "-" else path  # A relative "-" would mean standard input.
    except OSError, ValueError, RuntimeError:  # The string is not a valid path.
        pass
    raise InputError("there is no such file; a string is a path, so put a message in a list", elide_right(data, 200))


def convert_labels(values: Labels | Iterable[object], dataset: Dataset, context: ReadContext) -> Labels:
    labels = (
        values if isinstance(values, Labels) else Labels.from_values(values, context.missing_values, context.classes)
    )
    if len(labels.codes) != len(dataset):
        raise InputError(f"got {format_count(len(dataset), 'example')} but {format_count(len(labels.codes), 'label')}")
    return labels
