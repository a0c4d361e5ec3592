"""Conversion of a sheet to a table dataset, for training or for a trained classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from nbgui.bayes.bins import has_value
from nbgui.bayes.model import Array
from nbgui.errors import InputError, OptionSuggestion
from nbgui.formatting import format_count, format_list
from nbgui.io.column_names import find_columns
from nbgui.io.column_role import ColumnRole
from nbgui.io.sheet import Sheet
from nbgui.kinds.table.classifier import TableClassifier
from nbgui.kinds.table.column_inference import get_explicit_roles, infer_roles
from nbgui.kinds.table.columns import FEATURE_ROLES, Column, TableRows
from nbgui.kinds.table.numbers import BOOLEAN_UNIT, NumberFormat
from nbgui.kinds.table.times import TIME_UNITS
from nbgui.pipeline.data_kind import ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.dates import DAY_FIRST, MONTH_FIRST
from nbgui.pipeline.sheets import build_sheet_dataset
from nbgui.progress import map_in_parallel


def _get_number_format(context: ReadContext) -> NumberFormat:
    options = context.read_options
    return NumberFormat(options.decimal, missing_values=context.missing_values, date_order=options.date_order)


def _describe_missing_cells(features: Sequence[Array], description: str) -> tuple[str, ...]:
    count = sum(int(np.count_nonzero(~has_value(feature))) for feature in features)
    return (f"{format_count(count, 'cell')} {description}.",) if count else ()


def _describe_ignored_columns(reasons: Mapping[str, str]) -> tuple[str, ...]:
    """Return a sentence for each distinct reason in `reasons`, which is keyed by column name."""
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names_by_reason.setdefault(reason, []).append(name)
    return tuple(
        f"{format_list(names, 40)} {'is' if len(names) == 1 else 'are'} ignored ({reason})."
        for reason, names in names_by_reason.items()
    )


def _describe_formats(columns: Sequence[Column]) -> tuple[str, ...]:
    """Return a sentence for each date order and unit in `columns`."""
    names_by_template: dict[str, list[str]] = {}
    for column in columns:
        if column.date_order in (DAY_FIRST, MONTH_FIRST):
            template = f"The dates in {{}} are read with the {column.date_order}."
        elif column.unit in TIME_UNITS:
            template = "The times in {} are read as seconds."
        elif column.unit and column.unit != BOOLEAN_UNIT:
            template = f"The numbers in {{}} have the unit “{column.unit}”."
        else:
            continue
        names_by_template.setdefault(template, []).append(column.name)
    return tuple(template.format(format_list(names)) for template, names in names_by_template.items())


def read_training_dataset(sheet: Sheet, context: ReadContext) -> Dataset[TableRows]:
    if not len(sheet):
        raise InputError("the table has no rows", sheet.source)
    inferred = infer_roles(sheet, context.read_options, context.is_labeled)
    roles, ignore_notes = inferred.roles, _describe_ignored_columns(inferred.ignore_reasons)
    explicit_roles = get_explicit_roles(sheet, context.read_options)
    feature_indices = [index for index, role in enumerate(roles) if role in FEATURE_ROLES]
    # Text columns come last, so that a classifier can drop one without reindexing the others.
    feature_indices.sort(key=lambda index: roles[index] == ColumnRole.TEXT)
    if all(roles[index] == ColumnRole.TEXT and index not in explicit_roles for index in feature_indices):
        cause = ". ".join(
            ["no column beside the label holds categories or numbers", *(note[:-1] for note in ignore_notes)]
        )
        raise InputError(cause, sheet.source, kind="text")
    number_format = _get_number_format(context)

    def fit_column(index: int) -> tuple[Column, Array]:
        column, feature = Column.fit_transform(sheet, index, roles[index], number_format)
        is_declared = sheet.declared_types.get(column.name) in (ColumnRole.CATEGORICAL, ColumnRole.NUMERIC)
        return replace(column, is_role_inferred=index not in explicit_roles and not is_declared), feature

    fitted_columns = map_in_parallel(fit_column, feature_indices, context.progress, "Reading columns", sheet.is_small)
    columns, features = zip(*fitted_columns, strict=True)
    # A column without a decimal mark inherits that of the other columns.
    decimal_mark = next((column.decimal for column in columns if column.decimal), None)
    columns = tuple(replace(column, decimal=column.decimal or decimal_mark) for column in columns)
    label_index = roles.index(ColumnRole.LABEL) if ColumnRole.LABEL in roles else None
    column_roles = dict(zip(sheet.column_names, roles, strict=True))
    if (time_column := context.read_options.time_order) is not None:
        column_roles[sheet.column_names[sheet.get_column_index(time_column)]] = ColumnRole.TIME_ORDER
    dataset = build_sheet_dataset(sheet, TableRows(columns, features), label_index, column_roles, context)
    notes = ignore_notes + _describe_missing_cells(features, "missing") + _describe_formats(columns) + dataset.notes
    return replace(dataset, notes=notes, label_candidates=tuple(inferred.label_candidates))


def read_prediction_dataset(sheet: Sheet, context: ReadContext, classifier: TableClassifier) -> Dataset[TableRows]:
    training_names, label_name = classifier.training_column_names, classifier.label_name
    training_label_index = training_names.index(label_name) if label_name in training_names else None
    label_index = None if context.read_options.label is None else sheet.get_column_index(context.read_options.label)
    indices = _match_columns(sheet, classifier, label_index, training_label_index)
    columns = classifier.columns
    # Unused text columns are still part of the fingerprint that detects rows seen in training.
    unused_text_indices = find_columns(sheet.column_names, [column.name for column in classifier.unused_text_columns])
    if unused_text_indices and None not in unused_text_indices:
        columns, indices = columns + classifier.unused_text_columns, indices + unused_text_indices
    empty_sheet = Sheet.from_columns([""], [[""] * (len(sheet) if None in indices else 0)])
    sources = [(empty_sheet, 0) if index is None else (sheet, index) for index in indices]
    number_format = _get_number_format(context)

    def encode_column(index: int) -> Array:
        return columns[index].encode(*sources[index], number_format)

    features = tuple(
        map_in_parallel(encode_column, range(len(indices)), context.progress, "Reading columns", sheet.is_small)
    )
    if sheet.source and len(sheet) > 1 and not any(has_value(feature).any() for feature in features):
        names = format_list([column.name for column in classifier.columns])
        raise InputError(f"holds no value that the model knows for {names}", sheet.source)
    if context.is_labeled and label_index is None and training_label_index is not None:
        positions = [column.position for column in columns]
        has_training_layout = len(sheet.column_names) == len(training_names) and indices == positions
        label_index = _find_label_index(sheet, label_name, training_label_index if has_training_layout else None)
    raw_cells = tuple(source.get_cell(0, index) for source, index in sources) if len(sheet) == 1 else ()
    examples = TableRows(columns, features, raw_cells)
    dataset = build_sheet_dataset(sheet, examples, label_index if context.is_labeled else None, {}, context)
    notes = _describe_missing_cells(features, "missing or never seen in training") + dataset.notes
    return replace(dataset, notes=notes)


def _find_label_index(sheet: Sheet, name: str, default_index: int | None) -> int | None:
    """Find the label column. A file must have one; in-memory data may pass its labels separately."""
    index = find_columns(sheet.column_names, [name])[0] if sheet.has_header else None
    if index is None:
        index = default_index
    if index is None and sheet.source:
        suggestion = OptionSuggestion("label", purpose="to name its labels")
        raise InputError(f"has no column {name} to score against", sheet.source, suggestion)
    return index


def _match_columns(
    sheet: Sheet, classifier: TableClassifier, label_index: int | None, training_label_index: int | None
) -> list[int | None]:
    """Return the index in `sheet` of each classifier column, matched by name, or by position if a header is absent.

    `label_index` is the label column's index in `sheet`, and `training_label_index` its index in the training table.
    """
    training_names = classifier.training_column_names
    had_header = training_names[0] != "column 1" or training_names[-1] != f"column {len(training_names)}"
    if sheet.has_header and (had_header or classifier.columns[0].name in sheet.column_names):
        return _match_by_name(sheet, classifier)
    return _match_by_position(sheet, classifier, label_index, training_label_index)


def _match_by_name(sheet: Sheet, classifier: TableClassifier) -> list[int | None]:
    expected_names = [column.name for column in classifier.columns]
    indices = find_columns(sheet.column_names, expected_names)
    absent_names = [name for name, index in zip(expected_names, indices, strict=True) if index is None]
    if not absent_names:
        return indices
    if not sheet.is_partial:
        cause = f"lacks the model's {format_list(absent_names)}; it has {format_list(sheet.column_names)}"
        raise InputError(f"{cause}. Add each missing column, which may stay empty", sheet.source or "the data")
    # A dict may omit columns, but an unknown key beside an omitted column is probably a misspelling.
    matched_indices = set(indices)
    unmatched_names = {name for index, name in enumerate(sheet.column_names) if index not in matched_indices}
    if unknown_names := unmatched_names - {*classifier.training_column_names, "column 1"}:
        raise InputError(
            f"the model has no column {format_list(sorted(unknown_names))}; it has {format_list(expected_names)}"
        )
    return indices


def _match_by_position(
    sheet: Sheet, classifier: TableClassifier, label_index: int | None, training_label_index: int | None
) -> list[int | None]:
    """Accept all training columns, with or without the label, or only the columns that `classifier` uses."""
    if label_index is None and len(sheet.column_names) == len(classifier.training_column_names):
        label_index = training_label_index
    sheet_indices = [index for index in range(len(sheet.column_names)) if index != label_index]
    training_indices = [
        index for index in range(len(classifier.training_column_names)) if index != training_label_index
    ]
    positions = [column.position for column in classifier.columns]
    if len(sheet_indices) == len(training_indices):
        index_by_position = dict(zip(training_indices, sheet_indices, strict=True))
        return [index_by_position[position] for position in positions]
    if len(sheet.column_names) == len(positions):
        index_by_position = {position: index for index, position in enumerate(sorted(positions))}
        return [index_by_position[position] for position in positions]
    expected_names = [column.name for column in classifier.columns]
    actual_count = format_count(len(sheet.column_names), "column")
    cause = f"found {actual_count}; expected {len(expected_names)}: {format_list(expected_names)}"
    raise InputError(cause, sheet.source)
