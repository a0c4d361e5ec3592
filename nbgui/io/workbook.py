"""Reader for the cells of a spreadsheet workbook, as text."""

import os
import re
import threading
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

lazy from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from nbgui.errors import InputError, OptionSuggestion
from nbgui.io.column_names import find_column, find_columns
from nbgui.io.layout import LayoutHints
from nbgui.io.rows import SAMPLE_ROW_COUNT, NumberedRow
from nbgui.io.sheet import format_cell
from nbgui.io.streams import MAX_UNCOMPRESSED_SIZE, check_uncompressed_size
from nbgui.io.worksheet_selection import find_dataset_worksheets
lazy from nbgui.io.ods import read_merged_ranges

type CellPosition = tuple[int, int]  # (row, column)
_ODS_MANIFEST_NAME = "META-INF/manifest.xml"
# The stream name of an encrypted xlsx or xlsb file, or the FilePass record after the first record of an xls file.
_ENCRYPTION_SIGNATURE = "EncryptedPackage".encode("utf-16-le") + rb"|\x09\x08\x10\0\0\x06\x05\0.{12}(\x86\0\0\0)?/\0"


class Worksheet(NamedTuple):
    name: str
    rows: list[NumberedRow]
    available_names: tuple[str, ...]  # of the workbook's visible, non-empty worksheets


def read_worksheet(path: Path, hints: LayoutHints) -> Worksheet:
    """Read the worksheet `hints.sheet` or, if that is None, the only one that holds a dataset."""
    is_ods = False
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_uncompressed_size(archive, path, MAX_UNCOMPRESSED_SIZE // 2)
            is_ods = _ODS_MANIFEST_NAME in archive.namelist() or "content.xml" in archive.namelist()
    with _translate_calamine_errors(path), path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
        requested_name = None if hints.sheet is None else _resolve_worksheet_name(workbook, hints.sheet, path)
        loaded_worksheets = (
            workbook.get_sheet_by_name(metadata.name, load_merged_cells=not is_ods)
            for metadata in workbook.sheets_metadata
            if metadata.typ == SheetTypeEnum.WorkSheet
            and (metadata.visible == SheetVisibleEnum.Visible or metadata.name == requested_name)
        )
        worksheets = {worksheet.name: worksheet for worksheet in loaded_worksheets if worksheet.height}
        if not worksheets:
            raise InputError("the workbook's visible worksheets are empty", path)
        name = requested_name or _select_worksheet(worksheets, hints, path)
        if name not in worksheets:
            raise InputError(f"the worksheet “{name}” has no cells", path, OptionSuggestion("sheet", list(worksheets)))
        cells = _read_cells(worksheets[name])
    origin = worksheets[name].start or (0, 0)
    for first, last in read_merged_ranges(path, name) if is_ods else worksheets[name].merged_cell_ranges:
        _fill_merged_rows(cells, origin, first, last)
    rows = [(line, row) for line, row in enumerate(cells, origin[0] + 1) if any(row)]
    return Worksheet(name, rows, tuple(worksheets))


def _resolve_worksheet_name(workbook: CalamineWorkbook, name_or_number: str | int, path: Path) -> str:
    """Match a name against all worksheets, and a 1-based number against the visible ones."""
    names = workbook.sheet_names
    if (index := find_columns(names, [str(name_or_number)])[0]) is not None and isinstance(name_or_number, str):
        return names[index]
    visible_names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    if (index := find_column(visible_names, name_or_number)) is None:
        raise InputError(f"there is no worksheet “{name_or_number}”", path, OptionSuggestion("sheet", visible_names))
    return visible_names[index]


def _select_worksheet(worksheets: dict[str, CalamineSheet], hints: LayoutHints, path: Path) -> str:
    names = list(worksheets)
    if len(names) > 1:
        samples = {name: _read_cells(worksheet, SAMPLE_ROW_COUNT) for name, worksheet in worksheets.items()}
        names = find_dataset_worksheets(samples, hints.known_terms)
    if len(names) > 1:
        raise InputError("more than one worksheet could hold the data", path, OptionSuggestion("sheet", names))
    return names[0]


def _read_cells(worksheet: CalamineSheet, max_row_count: int | None = None) -> list[list[str]]:
    with _suppress_panic_output():
        values = worksheet.to_python(nrows=max_row_count)
    return [[_format_workbook_cell(value) for value in row] for row in values]


@contextmanager
def _translate_calamine_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A Rust panic in calamine raises PanicException, which cannot be imported.
        if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
            raise
        if _is_encrypted(path):
            raise InputError("the workbook has a password; save a copy without it", path) from error
        raise InputError(f"the workbook is damaged, or a cell is out of range ({error})", path) from error


def _is_encrypted(path: Path) -> bool:
    """Check for encryption, which calamine reports as an unknown format when it detects the format by content."""
    if re.search(_ENCRYPTION_SIGNATURE, path.read_bytes(), re.DOTALL):
        return True
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as archive:
        return b"encryption-data" in archive.read(_ODS_MANIFEST_NAME)
    return False


@contextmanager
def _suppress_panic_output() -> Iterator[None]:
    """Redirect file descriptor 2, where Rust prints a panic that would obscure the InputError.

    All threads share the descriptor, so it is redirected only in a single-threaded process.
    """
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread() and threading.active_count() == 1:
            null_device = stack.enter_context(Path(os.devnull).open("wb"))
            with suppress(OSError):  # A GUI process may have no standard error.
                saved_descriptor = os.dup(2)
                stack.callback(os.close, saved_descriptor)
                stack.callback(os.dup2, saved_descriptor, 2)
                os.dup2(null_device.fileno(), 2)
        yield


def _fill_merged_rows(cells: list[list[str]], origin: CellPosition, first: CellPosition, last: CellPosition) -> None:
    """Copy a merged cell's value down its rows, but not across its columns, so that a title stays one cell."""
    top, bottom, column = first[0] - origin[0], last[0] - origin[0], first[1] - origin[1]
    if 0 <= top < len(cells) and 0 <= column < len(cells[top]):
        for row in cells[top + 1 : bottom + 1]:
            if any(row):
                row[column] = cells[top][column]


def _format_workbook_cell(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).upper() if isinstance(value, bool) else format_cell(value)
