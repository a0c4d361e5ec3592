"""Reader for the merged cells of an OpenDocument spreadsheet, which calamine does not load."""

import re
import zipfile
from pathlib import Path
from xml.parsers import expat

from nbgui.errors import InputError

type CellRange = tuple[tuple[int, int], tuple[int, int]]  # the first and last (row, column), from 0
_TABLE_NAMESPACE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0 "


def read_merged_ranges(path: Path, worksheet_name: str) -> list[CellRange]:
    """Return the first column of each merged range in the worksheet that spans several rows."""
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml")
    if not re.search(rb"""number-rows-spanned=["'](?!1["'])""", content):
        return []
    ranges: list[CellRange] = []
    is_selected, row, next_row, column = False, 0, 0, 0

    def visit_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_selected, row, next_row, column

        def get_count(name: str) -> int:
            return int(attributes.get(f"{_TABLE_NAMESPACE}number-{name}", 1))

        match tag.removeprefix(_TABLE_NAMESPACE):
            case "table":
                is_selected, next_row = attributes.get(f"{_TABLE_NAMESPACE}name") == worksheet_name, 0
            case "table-row":
                row, next_row, column = next_row, next_row + get_count("rows-repeated"), 0
            case "table-cell" | "covered-table-cell" if is_selected:
                if (row_count := get_count("rows-spanned")) > 1:
                    ranges.append(((row, column), (row + row_count - 1, column)))
                column += get_count("columns-repeated")

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = visit_element
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, ValueError) as error:
        raise InputError(f"the workbook is damaged ({error})", path) from error
    return ranges
