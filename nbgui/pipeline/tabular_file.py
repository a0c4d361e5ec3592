"""Reading of a file as a sheet under the read options, shared by the text and table kinds."""

from dataclasses import replace
from pathlib import Path

from nbgui.errors import InputError
from nbgui.io.cells import is_number
from nbgui.io.format_detection import FileFormat
from nbgui.io.layout import LayoutHints
from nbgui.io.sheet import Sheet
from nbgui.io.sheet_reader import read_sheet
from nbgui.pipeline.data_kind import ReadContext


def read_tabular_file(path: Path, file_format: FileFormat, context: ReadContext, hints: LayoutHints) -> Sheet:
    """Read a file as a sheet. Raise InputError if it holds images."""
    if file_format in (FileFormat.IMAGE, FileFormat.IDX):
        raise InputError("this holds pictures", path, kind="digits")
    read_options = context.read_options
    hints = replace(
        hints,
        encoding=read_options.encoding,
        separator=read_options.separator,
        header=read_options.header,
        sheet=read_options.sheet,
    )
    sheet = read_sheet(path, file_format, hints, context.progress)
    if 784 <= len(sheet.column_names) <= 786 and len(sheet) and is_number(sheet.get_cell(len(sheet) - 1, 400)):
        raise InputError(f"{len(sheet.column_names)} columns of numbers are 28×28 images", path, kind="digits")
    return sheet
