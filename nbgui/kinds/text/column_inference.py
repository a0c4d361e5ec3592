"""Inference of a sheet's text columns, label column, and the columns that split its rows."""

from collections.abc import Sequence

from nbgui.bayes.metrics import Label
from nbgui.errors import InputError, OptionSuggestion
from nbgui.io.cells import is_number
from nbgui.io.column_names import TEXT_COLUMN_NAMES, find_output_columns, score_label_name
from nbgui.io.column_role import ColumnRole
from nbgui.io.sheet import Sheet
from nbgui.pipeline.label_column import select_label_column
from nbgui.pipeline.labels import ValueIndex
from nbgui.pipeline.options import ReadOptions
from nbgui.pipeline.sheets import has_fractions
from nbgui.pipeline.split_columns import infer_group_column, is_key_name

SMALL_SHEET_ROW_COUNT = 20
LABEL_NAME_SCORE = 2  # `score_label_name` of a standard label name, such as "class"


def infer_columns(
    sheet: Sheet, read_options: ReadOptions, classes: Sequence[Label], is_labeled: bool
) -> tuple[int | None, list[int]]:
    """Return the label column's index and the text columns' indices. Raise `InputError` if either is ambiguous."""
    step = max(1, len(sheet) // 1000)
    # A 200-character prefix is enough to distinguish a text from a label.
    samples = [[cell[:200] for cell in column[::step].to_pylist() if cell] for column in sheet.columns]
    explicit_index = None if read_options.label is None else sheet.get_column_index(read_options.label)
    reserved_indices = {
        explicit_index,
        *find_output_columns(sheet.column_names),
        *_get_split_roles(sheet, read_options),
    }
    eligible_indices = [index for index in range(len(samples)) if index not in reserved_indices]
    text_indices = list(dict.fromkeys(map(sheet.get_column_index, read_options.text)))
    if not text_indices:
        text_indices = [_infer_text_column(sheet, samples, eligible_indices)]
    if not is_labeled:
        return None, text_indices
    eligible_indices = [index for index in eligible_indices if index not in text_indices]
    label_index = _infer_label_column(sheet, samples, eligible_indices, explicit_index, classes)
    if label_index in text_indices:
        raise InputError("the label and the text are the same column", sheet.source)
    return label_index, text_indices


def infer_split_roles(sheet: Sheet, read_options: ReadOptions, used_indices: set[int | None]) -> dict[int, ColumnRole]:
    """Return the roles of the group and time-order columns, by index. `used_indices` are the label's and texts'."""
    roles = _get_split_roles(sheet, read_options)
    if conflicts := sorted(index for index in roles if index in used_indices):
        cause = f"column {sheet.column_names[conflicts[0]]} is the label or the text, so it cannot also split the rows"
        raise InputError(cause, sheet.source)
    unused_indices = [index for index in range(len(sheet.columns)) if index not in used_indices and index not in roles]
    if read_options.group is None and (group_index := infer_group_column(sheet, unused_indices)) is not None:
        roles[group_index] = ColumnRole.GROUP
    return roles


def _get_split_roles(sheet: Sheet, read_options: ReadOptions) -> dict[int, ColumnRole]:
    columns = {ColumnRole.GROUP: read_options.group, ColumnRole.TIME_ORDER: read_options.time_order}
    return {sheet.get_column_index(column): role for role, column in columns.items() if column is not None}


def _infer_text_column(sheet: Sheet, samples: list[list[str]], eligible_indices: list[int]) -> int:
    candidates = _find_text_candidates(sheet, samples, eligible_indices)
    if not candidates:
        raise InputError("no column holds text", sheet.source, kind="table")
    if len(candidates) > 1:
        suggestion = OptionSuggestion("text", [sheet.column_names[index] for index in candidates])
        raise InputError("more than one column could be the text", sheet.source, suggestion)
    return candidates[0]


def _find_text_candidates(sheet: Sheet, samples: list[list[str]], indices: list[int]) -> list[int]:
    """Return the columns with a standard text name, or else the longest non-numeric ones, longest first."""
    names = sheet.column_names
    if named := [index for index in indices if sheet.has_header and names[index].casefold() in TEXT_COLUMN_NAMES]:
        return named
    indices = [index for index in indices if score_label_name(names[index]) < LABEL_NAME_SCORE] or indices
    lengths = {index: sum(map(len, samples[index])) for index in indices}
    non_numeric = [index for index in indices if not all(map(is_number, samples[index]))]
    non_numeric.sort(key=lambda index: -lengths[index])
    distinct = [index for index in non_numeric if len(set(samples[index])) > len(samples[index]) / 2] or non_numeric
    prose = [index for index in distinct if any(" " in cell or not cell.isascii() for cell in samples[index])]
    candidates = prose or distinct
    return [index for index in candidates if lengths[index] > lengths[candidates[0]] / 2]


def _infer_label_column(
    sheet: Sheet,
    samples: list[list[str]],
    eligible_indices: list[int],
    explicit_index: int | None,
    classes: Sequence[Label],
) -> int:
    known_classes = ValueIndex(classes)

    def contains_classes(index: int) -> bool:
        cells = samples[index]
        return bool(classes) and 2 * sum(known_classes.find_index(cell) >= 0 for cell in cells) > len(cells)

    def has_repeated_values(index: int) -> bool:
        cells = samples[index]
        return 1 < len(set(cells)) <= max(2, len(cells) / 2) and not has_fractions(cells)

    def is_category(index: int) -> bool:
        is_group_id = is_key_name(sheet.column_names[index]) and infer_group_column(sheet, [index]) is not None
        return has_repeated_values(index) and not is_group_id

    def is_small_sheet_candidate(index: int) -> bool:
        """In a small sheet, labels need not repeat. File names are never labels."""
        is_small = len(sheet) < SMALL_SHEET_ROW_COUNT
        return is_small and sheet.column_names[index] != "file" and not has_fractions(samples[index])

    label_index, _ = select_label_column(
        sheet.column_names,
        eligible_indices,
        [contains_classes, is_category, has_repeated_values, is_small_sheet_candidate],
        sheet.source,
        explicit_index=explicit_index,
        max_name_score=LABEL_NAME_SCORE,
        break_name_tie=lambda indices: list(filter(contains_classes, indices)) or indices,
    )
    if label_index is None:
        cause = "has no labels: it needs a label column beside the text, or a subfolder for each class"
        raise InputError(cause, sheet.source)
    return label_index
