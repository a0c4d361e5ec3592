"""Sheet reading, dispatched on the file format."""

from dataclasses import replace
from pathlib import Path

from nbgui.errors import InputError
from nbgui.io.arff import read_arff
from nbgui.io.conversion import to_sheet
from nbgui.io.delimited import read_delimited, read_workbook
from nbgui.io.format_detection import FileFormat
from nbgui.io.json_tables import read_json
from nbgui.io.layout import LayoutHints
from nbgui.io.numpy_arrays import read_arrays
from nbgui.io.sheet import Sheet, make_unique_names, to_string_array
from nbgui.io.streams import translate_read_errors
from nbgui.progress import Progress
lazy from nbgui.io.parquet import read_parquet


def read_sheet(path: Path, file_format: FileFormat, hints: LayoutHints, progress: Progress) -> Sheet:
    with translate_read_errors(path):
        match file_format:
            case FileFormat.TEXT:
                return read_delimited(path, hints, progress)
            case FileFormat.WORKBOOK:
                return read_workbook(path, hints, progress)
            case FileFormat.ARFF:
                return read_arff(path, hints.encoding, progress)
            case FileFormat.JSON:
                sheet = read_json(path, hints, progress)
            case FileFormat.PARQUET:
                sheet = read_parquet(path, progress)
            case FileFormat.NUMPY:
                sheet = _read_numpy(path, progress)
            case FileFormat.PDF:
                raise InputError("this is a PDF document, which only a digits model reads; save it as CSV", path)
            case _:
                raise InputError(f"this {file_format.name.lower()} file holds no table", path)
    return replace(sheet, source=str(path), decimal_mark=".", is_partial=False)


def _read_numpy(path: Path, progress: Progress) -> Sheet:
    (examples, labels), test_arrays = read_arrays(path, progress)
    if examples.ndim > 2:
        raise InputError("this holds images", path, kind="digits")
    sheet = to_sheet(examples if examples.dtype.names else examples.reshape(len(examples), -1))
    if test_arrays is not None:
        sheet = replace(sheet, notes=("Read the training arrays, and left out the test arrays.",))
    if labels is None:
        return sheet
    return replace(
        sheet,
        column_names=make_unique_names([*sheet.column_names, "label"]),
        columns=(*sheet.columns, to_string_array(labels)),
    )
