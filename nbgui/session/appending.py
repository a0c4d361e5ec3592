"""Matching the columns of an added sheet to those of the open one."""

from dataclasses import replace

from nbgui.io.column_names import find_columns, score_label_name
from nbgui.io.column_role import ColumnRole
from nbgui.io.sheet import Sheet
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.labels import ValueIndex
from nbgui.pipeline.options import ReadOptions

SAMPLE_ROW_COUNT = 200


def _list_feature_names(dataset: Dataset) -> list[str]:
    unused_roles = (ColumnRole.LABEL, ColumnRole.IGNORED, ColumnRole.GROUP)
    return [name for name, role in dataset.column_roles.items() if role not in unused_roles]


def _list_extra_names(added: Sheet, sheet: Sheet) -> list[str]:
    indices = find_columns(sheet.column_names, added.column_names)
    return [name for name, index in zip(added.column_names, indices, strict=True) if index is None]


def _has_labels(sheet: Sheet, name: str, dataset: Dataset) -> bool:
    """Return whether the column `name` may be the label column of `dataset` under another name."""
    class_lookup = ValueIndex(dataset.labels.classes if dataset.labels else ())
    cells = set(sheet.columns[sheet.get_column_index(name)][:SAMPLE_ROW_COUNT].to_pylist()) - {""}
    return bool(cells) and (score_label_name(name) > 2 or all(class_lookup.find_index(cell) >= 0 for cell in cells))


def add_missing_columns(added: Sheet, sheet: Sheet, dataset: Dataset) -> Sheet:
    """Give `added` an empty column for the label and for each unused column of `sheet` that it lacks.

    `dataset` was read from `sheet`. Return `added` itself if it lacks none, or a feature, or may have renamed labels.
    """
    feature_names = _list_feature_names(dataset)
    completed = added
    if not (added.has_header and sheet.has_header):
        if len(added.columns) == len(sheet.columns):
            return added
        candidates = [name for name in sheet.column_names if name != dataset.label_name], feature_names
        if not (names := next((names for names in candidates if len(names) == len(added.columns)), None)):
            return added
        completed = added.with_column_names(names)
    missing_names = _list_extra_names(sheet, completed)
    extra_names = _list_extra_names(completed, sheet)
    if set(missing_names) & set(feature_names):
        return added
    if dataset.label_name in missing_names and any(_has_labels(completed, name, dataset) for name in extra_names):
        return added
    for name in sorted(missing_names, key=sheet.column_names.index):
        completed = completed.with_empty_column(sheet.column_names.index(name), name)
    return completed


def make_roles_explicit(read_options: ReadOptions, dataset: Dataset, added: Sheet, sheet: Sheet) -> ReadOptions:
    """Make the inferred label and text columns explicit, and ignore the columns that only `added` has."""
    if not (added.has_header and sheet.has_header and (extra_names := _list_extra_names(added, sheet))):
        return read_options
    text_names = tuple(name for name, role in dataset.column_roles.items() if role == ColumnRole.TEXT)
    return replace(
        read_options,
        label=dataset.label_name or read_options.label,
        text=text_names,
        ignore=(*read_options.ignore, *extra_names),
    )
