"""Data sources, opened from files or Python values, and their conversion to datasets."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nbgui.errors import InputError
from nbgui.io.format_detection import detect_format
from nbgui.io.frames import collect_frame
from nbgui.io.streams import translate_read_errors
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.data_kind import DataKind, ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.label_map import apply_label_map, validate_label_map
from nbgui.pipeline.labels import MAX_CLASS_COUNT
from nbgui.pipeline.options import ReadOptions
from nbgui.pipeline.python_values import (
    convert_labels,
    get_column_names,
    get_series_name,
    is_data_file_list,
    is_same_labeling,
    resolve_existing_path,
)
lazy from nbgui.io.sheet import Sheet, to_string_array
lazy from nbgui.pipeline.sheets import join_sheets

STANDARD_INPUT = Path("-")
type RowData = Sheet | Dataset


@dataclass(frozen=True, eq=False)
class SavedModel:
    classifier: Classifier
    score_summary: str = ""  # the score at the time of saving, in a sentence


@dataclass(frozen=True, eq=False)
class DataSource:
    """Rows and their origin."""

    rows: RowData | None  # None only in a `ModelSource`
    paths: tuple[Path, ...] = ()  # empty for data that was typed, drawn or passed in Python
    read_options: ReadOptions = field(default_factory=ReadOptions)
    checksums: tuple[int, ...] = ()  # of the files at read time, if a project may need them
    original_content: RowData | None = None  # the rows before any edit; None if they have never been edited
    title: str = ""  # the name of a source that has no file
    has_uncertainty_sampled_rows: bool = False  # whether some rows were labeled because of their low margin

    @property
    def name(self) -> str:
        if not self.paths:
            return self.title
        return self.paths[0].name + (f" and {len(self.paths) - 1} more" if len(self.paths) > 1 else "")

    @property
    def content(self) -> object:
        """The object whose identity changes when the data does, but not when its read options do."""
        return self.rows

    @property
    def sheet(self) -> Sheet | None:
        return None if isinstance(self.rows, Dataset) else self.rows

    @property
    def is_edited(self) -> bool:
        return self.original_content is not None and self.original_content is not self.rows

    @property
    def input_paths(self) -> tuple[Path, ...]:
        """Every file and directory that was read for this source."""
        return self.paths + (self.rows.companion_paths if isinstance(self.rows, Dataset) else ())

    def is_version_of(self, other: DataSource) -> bool:
        """Return whether `other` is the same data, possibly edited or read with other options."""
        return (self.paths[:1], self.title) == (other.paths[:1], other.title)

    def with_rows(self, rows: RowData) -> DataSource:
        return replace(
            self, rows=rows, original_content=self.rows if self.original_content is None else self.original_content
        )

    def to_dataset(self, kind: DataKind, context: ReadContext) -> Dataset:
        """Read the rows under the label map of `context.classifier`, or else that of the read options."""
        dataset = self.to_unmapped_dataset(kind, context)
        if context.classifier:
            return apply_label_map(dataset, context.classifier.options.label_map)
        label_map = self.read_options.label_map
        return apply_label_map(validate_label_map(dataset, label_map), label_map)

    def to_unmapped_dataset(self, kind: DataKind, context: ReadContext) -> Dataset:
        assert self.rows is not None
        if isinstance(self.rows, Dataset):
            return self.rows
        return kind.read_sheet(self.rows, replace(context, read_options=self.read_options))


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelSource(DataSource):
    """A model file, which has counts instead of rows."""

    saved_model: SavedModel
    rows: None = None

    @property
    def content(self) -> object:
        return self.saved_model


def open_files(kind: DataKind, paths: Sequence[Path], context: ReadContext) -> DataSource:
    parts = [_read_file(kind, path, context) for path in paths]
    return DataSource(concatenate_rows(kind, parts), tuple(paths), context.read_options)


def concatenate_rows(kind: DataKind, parts: Sequence[RowData]) -> RowData:
    if len(parts) == 1:
        return parts[0]
    if not all(isinstance(part, Dataset) for part in parts):
        return join_sheets(*(kind.to_sheet(part) if isinstance(part, Dataset) else part for part in parts))
    return kind.concatenate_datasets([part for part in parts if isinstance(part, Dataset)])


def _read_file(kind: DataKind, path: Path, context: ReadContext) -> RowData:
    if path != STANDARD_INPUT and not path.is_fifo() and not path.is_char_device():
        return kind.read_file(path, detect_format(path), context)
    # A pipe can be read only once, but format detection must read it before the reader does.
    source_name = "standard input" if path == STANDARD_INPUT else str(path)
    with TemporaryDirectory() as directory:
        copy_path = Path(directory, "input")
        with translate_read_errors(path), copy_path.open("wb") as file:
            if path == STANDARD_INPUT:
                shutil.copyfileobj(sys.stdin.buffer, file)
            else:
                file.write(path.read_bytes())
        try:
            if path == STANDARD_INPUT:
                content = kind.read_stream(copy_path, context)
            else:
                content = kind.read_file(copy_path, detect_format(copy_path), context)
            return (
                replace(content, source_name=source_name)
                if isinstance(content, Dataset)
                else replace(content, source=source_name)
            )
        except InputError as error:
            error.source = source_name
            raise


def open_values(kind: DataKind, data: Any, labels: Any, context: ReadContext) -> DataSource:
    """Open a path, examples, or a pair of examples and labels. `labels` is None, a column's name, or the labels."""
    if data is None or isinstance(data, int | float):
        raise InputError(f"expected a path or examples, and got {data}")
    if context.is_labeled and labels is None and isinstance(data, tuple) and len(data) == 2:
        data, labels = data
    data, labels = collect_frame(data), collect_frame(labels)
    if isinstance(labels, str):
        context = _with_label_column(context, labels)
    elif labels is not None:
        return _open_with_labels(kind, data, labels, context)
    source = _open_examples(kind, data, context)
    dataset = source.to_unmapped_dataset(kind, context)
    if dataset.labels and dataset.label_name in get_column_names(data):  # The labels keep their types.
        dataset = replace(dataset, labels=convert_labels(data[dataset.label_name], dataset, context))
    return replace(source, rows=dataset)


def _open_with_labels(kind: DataKind, data: Any, labels: Any, context: ReadContext) -> DataSource:
    """Open `data` with the values of `labels`.

    A series keeps its name through a computation such as `frame.species == "Adelie"`. The column of that name would
    leak the label, so it is not a feature unless an option makes it one.
    """
    options = context.read_options
    name = get_series_name(labels)
    if name in (*options.text, *options.categorical, *options.numeric):
        name = None
    context = replace(context, is_labeled=False)
    if name is not None and name in map(str, get_column_names(data)):
        context = _with_label_column(context, name)
    source = _open_examples(kind, data, context)
    if context.classifier is None and source.sheet is not None:
        column = name if name in source.sheet.column_names else options.label
        if column is not None:
            source, context = _assign_label_column(source, column), replace(context, is_labeled=True)
    dataset = source.to_unmapped_dataset(kind, context)
    given_labels = convert_labels(labels, dataset, context)
    # `evaluate` reads the column `label_name` by default, which is right only if it holds the same labels.
    label_name = dataset.label_name if is_same_labeling(dataset.labels, given_labels) else ""
    return replace(source, rows=replace(dataset, labels=given_labels, label_name=label_name))


def _open_examples(kind: DataKind, data: Any, context: ReadContext) -> DataSource:
    if isinstance(data, str | PathLike):
        return open_files(kind, [resolve_existing_path(data)], context)
    if is_data_file_list(data):
        return open_files(kind, list(map(resolve_existing_path, data)), context)
    return DataSource(kind.read_values(data, context), read_options=context.read_options)


def _with_label_column(context: ReadContext, name: str) -> ReadContext:
    return replace(context, read_options=replace(context.read_options, label=name))


def _assign_label_column(source: DataSource, column: str | int) -> DataSource:
    """Give `column` the label's role. Its cells are cleared if they have too many values to be read as classes."""
    sheet = source.sheet
    assert sheet is not None
    index, columns = sheet.get_column_index(column), list(sheet.columns)
    if len(columns[index].unique()) > MAX_CLASS_COUNT:
        columns[index] = to_string_array([""] * len(sheet))
    rows = replace(sheet, columns=tuple(columns))
    return replace(source, rows=rows, read_options=replace(source.read_options, label=column))
