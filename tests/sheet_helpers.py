"""Helpers for the tests of `nbgui.io`."""

import io

from openpyxl import Workbook
from samples import WEATHER_CSV, load_dataset

from nbgui.io.format_detection import detect_format
from nbgui.io.layout import LayoutHints
from nbgui.io.sheet_reader import read_sheet
from nbgui.progress import ignore_progress

WEATHER_TABLE = [tuple(line.split(",")) for line in WEATHER_CSV.split()]


def read_file(path, **hints):
    return read_sheet(path, detect_format(path), LayoutHints(**hints), ignore_progress)


def list_rows(sheet):
    """Return the header and the rows of `sheet`, as tuples."""
    return [sheet.column_names, *(tuple(sheet.get_row(row)) for row in range(len(sheet)))]


def load_columns(path):
    """Load `path` as a table dataset, and return its cells by column name."""
    sheet = load_dataset("table", path).get_sheet()
    return {name: column.to_pylist() for name, column in zip(sheet.column_names, sheet.columns, strict=True)}


def save_to_bytes(save, *arguments):
    """Return the bytes that `save(*arguments, file)` writes."""
    save(*arguments, buffer := io.BytesIO())
    return buffer.getvalue()


def make_workbook_bytes(rows_by_name):
    """Return an xlsx file with a worksheet for each name."""
    workbook = Workbook()
    workbook.remove(workbook.active)
    for name, rows in rows_by_name.items():
        worksheet = workbook.create_sheet(name)
        for row in rows:
            worksheet.append(row)
    return save_to_bytes(workbook.save)
