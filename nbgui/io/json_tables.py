"""Reader for tables in JSON and JSON Lines. Arrow's reader rejects mixed-type columns."""

import json
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbgui.errors import InputError
from nbgui.io.column_names import score_label_name
from nbgui.io.conversion import to_sheet
from nbgui.io.header import KnownTerms, find_header
from nbgui.io.layout import LayoutHints
from nbgui.io.rows import SEPARATOR_SAMPLE_ROW_COUNT, split_lines
from nbgui.io.sheet import Sheet
from nbgui.io.streams import read_utf8
from nbgui.progress import Progress


def read_json(path: Path, hints: LayoutHints, progress: Progress) -> Sheet:
    """Read an array of rows, an object of rows or of columns, or JSON Lines."""
    content, notes = read_utf8(path, progress, hints.encoding)
    text = content.decode()
    try:
        try:
            values = json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise InputError(f"the JSON is broken ({error.msg})", path, line=error.lineno) from error
            values = _parse_json_lines(split_lines(text), path, progress)
    except RecursionError as error:
        raise InputError("the JSON is nested too deeply", path) from error
    try:
        sheet = to_sheet(_extract_table(values, hints.known_terms))
    except (ValueError, TypeError) as error:
        raise InputError("the JSON holds no table: expected an object for each row", path) from error
    if not sheet.has_header and len(sheet) > 1 and sheet.columns and _has_header_row(values, sheet, hints):
        sheet = sheet[1:].with_column_names(sheet.get_row(0))
    return replace(sheet, notes=notes)


def _parse_json_lines(lines: list[str], path: Path, progress: Progress) -> list[object]:
    rows = []
    for line_number, line in enumerate(lines, 1):
        progress("Reading rows", line_number / len(lines))
        try:
            rows += [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise InputError(f"the JSON is broken ({error.msg})", path, line=line_number) from error
    return rows


def _extract_table(values: Any, known_terms: KnownTerms) -> Any:
    """Return the rows or columns in the parsed JSON `values`, in a form that `to_sheet` accepts."""
    if not isinstance(values, dict):
        return {"text": values} if values and all(isinstance(value, str) for value in values) else values
    lists = (value for value in values.values() if isinstance(value, list))
    row_lists = [items for items in lists if items and isinstance(items[0], dict)]
    if len(row_lists) == 1:  # {"data": [rows]}
        return row_lists[0]
    if values.keys() >= {"columns", "data"}:  # pandas' orient="split"
        return [dict(zip(values["columns"], row, strict=False)) for row in values["data"]]
    if not all(isinstance(value, dict) for value in values.values()):
        return values
    # pandas' orient="columns", its default, or orient="index".
    inner_keys = dict.fromkeys(key for inner in values.values() for key in inner)
    if _score_orientation(inner_keys, values, known_terms) > _score_orientation(values, inner_keys, known_terms):
        return list(values.values())
    return {name: list(map(column.get, inner_keys)) for name, column in values.items()}


def _score_orientation(names: Collection[str], row_keys: Collection[str], known_terms: KnownTerms) -> tuple[int, ...]:
    """Return the evidence, strongest first, that `names` are the column names and `row_keys` identify the rows."""
    return (
        not known_terms.column_names.isdisjoint(map(str.casefold, names)),
        all(map(str.isdecimal, row_keys)),
        any(map(score_label_name, names)),
        len(row_keys),
    )


def _has_header_row(arrays: Any, sheet: Sheet, hints: LayoutHints) -> bool:
    """Return whether the first of the JSON `arrays`, which are the rows of `sheet`, holds the column names."""
    if hints.header is not None:
        return hints.header
    rows = [sheet.get_row(row) for row in range(min(len(sheet), SEPARATOR_SAMPLE_ROW_COUNT))]
    return all(isinstance(value, str) for value in arrays[0]) and find_header(rows, hints.known_terms) == (0, True)
