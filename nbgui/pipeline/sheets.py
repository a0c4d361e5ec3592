"""Conversion of sheets to datasets, shared by the text and table kinds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from nbgui.errors import InputError
from nbgui.formatting import format_count, format_list
from nbgui.io.cells import is_number, make_match_key
from nbgui.io.column_names import find_columns
from nbgui.io.column_role import ColumnRole
from nbgui.io.sheet import Sheet, concatenate_sheets, encode_dictionary
from nbgui.pipeline.data_kind import ReadContext
from nbgui.pipeline.dataset import Dataset, Examples
from nbgui.pipeline.labels import Labels


def has_fractions(cells: Sequence[str]) -> bool:
    """Return whether `cells` are mostly numbers, some not integers, and therefore measurements rather than labels."""
    numbers = [key for key in map(make_match_key, set(cells)) if is_number(key)]
    return 2 * len(numbers) > len(set(cells)) and not all(key.lstrip("+-").isdigit() for key in numbers)


def build_sheet_dataset[E: Examples](
    sheet: Sheet, examples: E, label_index: int | None, column_roles: Mapping[str, str], context: ReadContext
) -> Dataset[E]:
    names_by_role = {role: name for name, role in column_roles.items()}
    if ColumnRole.TIME_ORDER in names_by_role and context.read_options.date_order:
        sheet = replace(sheet, date_order=context.read_options.date_order)
    dataset = Dataset(
        examples,
        None,
        lambda: sheet,
        sheet.source,
        notes=sheet.notes,
        column_roles=column_roles,
        missing_values=context.missing_values,
        group_name=names_by_role.get(ColumnRole.GROUP),
        time_order_name=names_by_role.get(ColumnRole.TIME_ORDER),
    )
    if label_index is None:
        return dataset
    spellings, codes = encode_dictionary(sheet.columns[label_index])
    labels = Labels.from_codes(
        spellings.to_numpy(zero_copy_only=False),
        codes,
        sheet.source,
        context.missing_values,
        context.classes,
        sheet.get_declared_values(label_index),
    )
    name = sheet.column_names[label_index]
    return replace(dataset, labels=labels, label_name=name, column_roles={**column_roles, name: ColumnRole.LABEL})


def _find_unmatched_columns(sheet: Sheet, other: Sheet) -> list[str]:
    """Return the names of the columns of `sheet` that `other` lacks."""
    indices = find_columns(other.column_names, sheet.column_names)
    return [name for name, index in zip(sheet.column_names, indices, strict=True) if index is None]


def join_sheets(first: Sheet, *others: Sheet) -> Sheet:
    """Concatenate sheets, matching columns by name or, if a sheet has no header, by position."""
    notes = list(first.notes)
    matched_sheets = [first]
    for sheet in others:
        file_name = Path(sheet.source).name
        if not (sheet.has_header and first.has_header):
            if len(sheet.column_names) != len(first.column_names):
                column_count = format_count(len(sheet.column_names), "column")
                cause = f"has {column_count}, and the data before it {len(first.column_names)}"
                raise InputError(f"{cause}; without a header, they cannot be matched", sheet.source)
            sheet = sheet.with_column_names(first.column_names)
        missing_names, extra_names = _find_unmatched_columns(first, sheet), _find_unmatched_columns(sheet, first)
        if missing_names and extra_names:
            cause = f"has {format_list(extra_names)} where the data before it has {format_list(missing_names)}"
            raise InputError(f"{cause}; give the columns the same names", sheet.source)
        difference = (
            f", which lack {format_list(missing_names)}"
            if missing_names
            else f", which add {format_list(extra_names)}"
            if extra_names
            else ""
        )
        notes += [f"Added {format_count(len(sheet), 'row')} from {file_name}{difference}.", *sheet.notes]
        matched_sheets.append(sheet)
    return replace(concatenate_sheets(matched_sheets), notes=tuple(dict.fromkeys(notes)))
