"""Reader for Weka's dense ARFF. SciPy's reader rejects string attributes, and other libraries are unmaintained."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pyarrow.compute as pc

from nbgui.errors import InputError
from nbgui.formatting import elide_right, format_count
from nbgui.io.arrow_csv import parse_strict_csv
from nbgui.io.column_role import ColumnRole
from nbgui.io.java_dates import convert_to_iso_dates
from nbgui.io.rows import split_lines
from nbgui.io.sheet import Sheet, StringArray, concatenate_strings, to_string_array
from nbgui.io.streams import read_utf8
from nbgui.progress import Progress

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\w+)(.*)", re.IGNORECASE)
_CELL = re.compile(rf"\s*({_QUOTED}|[^,\t%]*?)\s*?([,\t]|%.*|$)")
# Weka's tokenizer: commas and whitespace separate tokens, and a brace or a comment is a token of its own.
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,%{{}}]+")
_COLUMN_TYPES = {
    "{": ColumnRole.CATEGORICAL,
    "numeric": ColumnRole.NUMERIC,
    "real": ColumnRole.NUMERIC,
    "integer": ColumnRole.NUMERIC,
    "string": ColumnRole.TEXT,
    "date": None,
}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_WEIGHT_MESSAGE = "this ARFF file has {} weights, which nbgui does not apply; save it without them"


class _Attribute(NamedTuple):
    name: str
    column_type: str | None  # None for a date
    values: tuple[str, ...] = ()  # of a nominal attribute
    date_format: str = ""  # empty for the default, ISO 8601


def read_arff(path: Path, encoding: str | None, progress: Progress) -> Sheet:
    content, notes = read_utf8(path, progress, encoding)
    if not (data_marker := re.search(rb"(?i)[\r\n][ \t]*@data\b[^\r\n]*(\r\n|\r|\n|$)", content)):
        raise InputError("this ARFF file has no @data line", path)
    header_lines = split_lines(content[: data_marker.end()].decode())
    attributes = [
        _parse_attribute(line, line_number, path)
        for line_number, line in enumerate(header_lines, 1)
        if line.lstrip().lower().startswith("@attribute")
    ]
    if not attributes:
        raise InputError("this ARFF file has no @attribute lines", path)
    columns = _parse_plain_rows(content, data_marker.end(), len(attributes), progress)
    if columns is None:
        rows = []
        body_lines = split_lines(content[data_marker.end() :].decode())
        for line_number, line in enumerate(map(str.strip, body_lines), len(header_lines) + 1):
            progress("Reading rows", (line_number - len(header_lines)) / len(body_lines))
            if line and not line.startswith("%"):
                rows.append(_parse_row(line, len(attributes), line_number, path))
        columns = list(map(to_string_array, list(zip(*rows, strict=True)) or [()] * len(attributes)))
    for index, attribute in enumerate(attributes):
        if attribute.date_format:
            columns[index] = convert_to_iso_dates(columns[index], attribute.date_format, attribute.name, path)
    sheet = Sheet.from_columns([attribute.name for attribute in attributes], columns, str(path))
    named_attributes = list(zip(sheet.column_names, attributes, strict=True))
    return replace(
        sheet,
        notes=notes,
        decimal_mark=".",
        declared_types={name: attribute.column_type for name, attribute in named_attributes if attribute.column_type},
        declared_values={name: attribute.values for name, attribute in named_attributes if attribute.values},
    )


def _parse_attribute(line: str, line_number: int, path: Path) -> _Attribute:
    if not (match := _ATTRIBUTE.match(line)) or match[2].lower() not in _COLUMN_TYPES:
        message = f"“{elide_right(line.strip(), 60)}” is not a numeric, nominal, string or date attribute"
        raise InputError(message, path, line=line_number)
    attribute = _Attribute(_decode_value(match[1]), _COLUMN_TYPES[match[2].lower()])
    tokens = _split_tokens(match[3])
    if _has_trailing_weight(tokens):
        raise InputError(_WEIGHT_MESSAGE.format("attribute"), path, line=line_number)
    if attribute.column_type is None:
        return attribute._replace(date_format=" ".join(map(_decode_value, tokens)))
    if attribute.column_type != ColumnRole.CATEGORICAL:
        return attribute
    # A row may be split either way, so the values of both splits are declared.
    values = [*_split_cells(match[3].rpartition("}")[0]), *tokens[:-1]]
    return attribute._replace(values=tuple(dict.fromkeys(_decode_value(value).strip() for value in values)))


def _parse_plain_rows(content: bytes, start: int, column_count: int, progress: Progress) -> list[StringArray] | None:
    """Parse the rows from byte `start` as CSV. Return None if they need ARFF's own syntax."""
    if not content[start : start + 1000].strip() or any(content.find(symbol, start) >= 0 for symbol in b"'\"%{"):
        return None
    if not (chunked_columns := parse_strict_csv(content, start, ",", column_count, progress)):
        return None
    columns = [concatenate_strings(column.chunks) for column in chunked_columns]
    if content.find(b"?", start) < 0:
        return columns
    empty_cell, missing_marker = to_string_array(["", "?"])
    return [
        pc.if_else(pc.equal(pc.utf8_trim_whitespace(cells), missing_marker), empty_cell, cells) for cells in columns
    ]


def _parse_row(line: str, column_count: int, line_number: int, path: Path) -> list[str]:
    if line.startswith("{"):
        raise InputError(
            "this is sparse ARFF, which nbgui does not read; save it in dense form", path, line=line_number
        )
    if "{" in line and _has_trailing_weight(_split_tokens(line)):
        raise InputError(_WEIGHT_MESSAGE.format("instance"), path, line=line_number)
    cells = _split_cells(line)
    if len(cells) != column_count:
        if len(tokens := _split_tokens(line)) != column_count:
            message = (
                f"found {format_count(len(cells if len(cells) > 1 else tokens), 'value')}, expected {column_count}"
            )
            raise InputError(message, path, line=line_number)
        cells = tokens
    return ["" if cell == "?" else _decode_value(cell) for cell in cells]


def _split_cells(text: str) -> list[str]:
    """Split at commas and tabs only. Unlike Weka's tokenizer, this accepts an unquoted value with spaces."""
    cells = []
    for match in _CELL.finditer(text):
        cells.append(match[1])
        if match[2] not in (",", "\t"):
            break
    return cells


def _split_tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if not token.startswith("%")]


def _has_trailing_weight(tokens: list[str]) -> bool:
    return tokens[-3::2] == ["{", "}"] and len(tokens) > 2 and re.fullmatch(r"[\d.eE+-]+", tokens[-2]) is not None


def _decode_value(cell: str) -> str:
    if not re.fullmatch(_QUOTED, cell):
        return cell
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
