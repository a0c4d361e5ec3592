"""File format detection by content."""

import re
import zipfile
from enum import Enum, auto
from pathlib import Path

from nbgui.errors import InputError
from nbgui.io.streams import ZIP_MAGIC, list_data_entries, read_head, translate_read_errors

MODEL_HEADER_NAME = "nbgui-model.json"
PROJECT_HEADER_NAME = "nbgui-project.json"


class FileFormat(Enum):
    ARFF = auto()
    COLLECTION = auto()  # a directory, or a zip of several files
    IDX = auto()
    JSON = auto()
    MODEL = auto()
    NUMPY = auto()
    PARQUET = auto()
    PDF = auto()
    IMAGE = auto()
    PROJECT = auto()
    TEXT = auto()
    WORKBOOK = auto()


PDF_SIGNATURE = b"%PDF"
HEIF_SIGNATURE = rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)"
_IMAGE_SIGNATURE = rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM....\0\0\0\0|II\*\0|MM\0\*|RIFF....WEBP|" + HEIF_SIGNATURE
# Patterns for the start of a file. A string value describes an unsupported format.
_BINARY_SIGNATURES: dict[bytes, FileFormat | str] = {
    _IMAGE_SIGNATURE: FileFormat.IMAGE,
    rb"\0\0\x08[\x01\x03]": FileFormat.IDX,
    rb"\x93NUMPY": FileFormat.NUMPY,
    rb"PAR1\x15": FileFormat.PARQUET,
    rb"\xd0\xcf\x11\xe0": FileFormat.WORKBOOK,
    PDF_SIGNATURE: FileFormat.PDF,
    rb"\{\\rtf": "an RTF document",
    rb"SQLite format 3": "an SQLite database",
    rb"\$FL[23]@": "an SPSS file",
    rb"<stata_dta>": "a Stata file",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": "a SAS file",
    rb"RD[XA][23]\n|X\n\0\0\0[\2\3]": "an R data file",
    rb"MATLAB \d": "a MATLAB file",
    rb"\x89HDF": "an HDF5 file",
    rb"ARROW1\0|FEA1\0": "a Feather file",
    rb"\x80[\2-\5]": "a Python pickle",
    rb"....ftypavi[fs]": "an AVIF image",
    rb"7z\xbc\xaf": "a 7z archive",
    rb"Rar!\x1a": "a RAR archive",
    rb"BZh\d1AY": "a bzip2 archive",
    rb"\xfd7zXZ": "an xz archive",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb".{257}ustar[\0 ]": "a tar archive",
    rb"PK\x03\x04|\x1f\x8b": "an archive inside an archive",
}
_ORANGE_TYPE = rb"(c|d|s|t|continuous|discrete|string|time)"
_TEXT_SIGNATURES: dict[bytes, FileFormat | str] = {
    rb"(?i)(\s|%[^\r\n]*+)*+@relation\s": FileFormat.ARFF,
    # Leading comments are matched so that the JSON parser reports them.
    rb'(\s|(//|#|```)[^\r\n]*+)*+(\[\s*[{\["]|\{\s*")': FileFormat.JSON,
    # Lines that are arrays and start with a number or a literal.
    rb"\s*\[ *([-+.\deE]+|true|false|null) *,[^\r\n]*\] *([\r\n]+\[|\s*\Z)": FileFormat.JSON,
    rb"\s*__label__": "a fastText file",
    rb"[^\n]*\n(?=([^\n]*\t)?" + _ORANGE_TYPE + rb"[\t\r\n])[^\n]*\n(\t|class|meta|ignore|weight)+\r?\n": (
        "an Orange .tab file"
    ),
    rb"([-+.\d]+( \d+:[-+.\de]+){2,} *\r?\n){2}": "a LIBSVM file",
}
# Member names that identify a zip-based format.
_ZIP_MEMBER_FORMATS: dict[str, FileFormat | str] = {
    MODEL_HEADER_NAME: FileFormat.MODEL,
    PROJECT_HEADER_NAME: FileFormat.PROJECT,
    "xl/workbook.xml": FileFormat.WORKBOOK,
    "xl/workbook.bin": FileFormat.WORKBOOK,
    "content.xml": FileFormat.WORKBOOK,
    "encrypted-package": FileFormat.WORKBOOK,  # an OpenDocument file with a password
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint file",
    "Index/Document.iwa": "an Apple Numbers or Pages file",
}


def is_image(content: bytes) -> bool:
    return re.match(_IMAGE_SIGNATURE, content, re.DOTALL) is not None


def is_binary(content: bytes) -> bool:
    """Return whether `content` starts with the signature of a known binary format."""
    return _match_signature(_BINARY_SIGNATURES, content) is not None


def detect_format(path: Path) -> FileFormat:
    with translate_read_errors(path):
        file_format = (
            FileFormat.COLLECTION if path.is_dir() else _detect_zip_format(path) or _detect_content_format(path)
        )
    if isinstance(file_format, str):
        target_format = "PNG" if "image" in file_format else "CSV"
        advice = "unpack it first" if "archive" in file_format else f"save it as {target_format}"
        raise InputError(f"this is {file_format}, which nbgui does not read; {advice}", path)
    return file_format


def _detect_zip_format(path: Path) -> FileFormat | str | None:
    """Return None unless `path` is a zip whose member names determine the format."""
    with path.open("rb") as file:
        if file.read(len(ZIP_MAGIC)) != ZIP_MAGIC:
            return None
        with zipfile.ZipFile(file) as archive:
            names = {entry.filename for entry in list_data_entries(archive, path)}
    if matches := [file_format for member, file_format in _ZIP_MEMBER_FORMATS.items() if member in names]:
        return matches[0]
    if names and all(name.endswith(".npy") for name in names):
        return FileFormat.NUMPY
    return FileFormat.COLLECTION if len(names) > 1 else None


def _detect_content_format(path: Path) -> FileFormat | str:
    head = read_head(path)
    # Text signatures are ASCII: dropping NUL bytes and the byte order mark also matches UTF-16 and UTF-32.
    ascii_head = head[:100_000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return (
        _match_signature(_BINARY_SIGNATURES, head) or _match_signature(_TEXT_SIGNATURES, ascii_head) or FileFormat.TEXT
    )


def _match_signature(signatures: dict[bytes, FileFormat | str], head: bytes) -> FileFormat | str | None:
    return next(
        (file_format for pattern, file_format in signatures.items() if re.match(pattern, head, re.DOTALL)), None
    )
