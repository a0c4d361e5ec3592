"""Parsing of pasted text by the reader that opens files."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from nbgui.errors import InputError
from nbgui.io.format_detection import detect_format
from nbgui.io.sheet import Sheet
from nbgui.pipeline.data_kind import DataKind, ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.options import ReadOptions

PASTED_SOURCE_NAME = "the pasted text"


def parse_pasted_text(kind: DataKind, text: str) -> Sheet:
    """Return the sheet that `kind` reads from a file that holds `text`, with an empty `source`."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "pasted")
        path.write_bytes(text.encode(errors="replace"))
        try:
            rows = kind.read_file(path, detect_format(path), ReadContext(ReadOptions(encoding="utf-8")))
        except InputError as error:
            error.source = PASTED_SOURCE_NAME
            raise
    return replace(kind.to_sheet(rows) if isinstance(rows, Dataset) else rows, source="")
