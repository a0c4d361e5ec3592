import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from openpyxl import Workbook
from openpyxl.chart import BarChart
from samples import load_dataset, make_xlsx_bytes, make_zip_bytes
from sheet_helpers import WEATHER_TABLE, list_rows, load_columns, read_file, save_to_bytes

from nbgui.errors import InputError


def test_hidden_sheet_is_skipped(write_file):
    workbook = Workbook()
    workbook.active.sheet_state = "hidden"
    visible_sheet = workbook.create_sheet("Weather")
    for row in WEATHER_TABLE:
        workbook.worksheets[0].append(row[::-1])
        visible_sheet.append(row)
    assert list_rows(read_file(write_file(save_to_bytes(workbook.save)))) == WEATHER_TABLE


def test_merged_cells_fill_down_but_not_across(write_file):
    workbook = Workbook()
    for row in (["Sales"], ["region", "size", "label"], ["north", 1, "a"], [None, 2, "b"], [None, None, "a"]):
        workbook.active.append(row)
    workbook.active.merge_cells("A1:C1")
    workbook.active.merge_cells("A3:A5")
    assert load_columns(write_file(save_to_bytes(workbook.save))) == {
        "region": ["north"] * 3,
        "size": ["1", "2", ""],
        "label": list("aba"),
    }


def test_out_of_range_duration_raises_input_error_without_panic_output(write_file):
    workbook = Workbook()
    for row in (["time", "label"], [-1e300, "a"], [1, "b"]):
        workbook.active.append(row)
    workbook.active["A2"].number_format = "[h]:mm:ss"
    command = [sys.executable, "-m", "nbgui", "train", "table", write_file(save_to_bytes(workbook.save))]
    (message,) = subprocess.run(command, capture_output=True, text=True, check=False).stderr.splitlines()
    assert "out of range" in message


def test_concurrent_reads_lose_no_stderr_output(write_file, capfd):
    path = write_file(make_xlsx_bytes(WEATHER_TABLE))

    def read_and_write(_):
        read_file(path)
        os.write(2, b"x")

    with ThreadPoolExecutor(8) as executor:
        list(executor.map(read_and_write, range(64)))
    assert capfd.readouterr().err == "x" * 64


def test_duration_cells_are_seconds(write_file):
    rows = [("wait", "label"), (timedelta(days=1, seconds=30), "a"), (timedelta(minutes=2), "b")]
    assert load_columns(write_file(make_xlsx_bytes(rows)))["wait"] == ["86430", "120"]


def test_chart_sheet_is_skipped(write_file):
    workbook = Workbook()
    for row in WEATHER_TABLE:
        workbook.active.append(row)
    workbook.create_chartsheet("Chart", 0).add_chart(BarChart())
    assert list_rows(read_file(write_file(save_to_bytes(workbook.save)))) == WEATHER_TABLE


def make_ods_bytes(rows_xml, manifest=""):
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows_xml)
    content = (
        f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Data">{table}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    return make_zip_bytes(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": f"<manifest:manifest>{manifest}</manifest:manifest>",
            "content.xml": content,
        }
    )


def format_ods_cells(*cells, attributes=""):
    return "".join(
        f'<table:table-cell office:value-type="string" {attributes}><text:p>{cell}</text:p></table:table-cell>'
        for cell in cells
    )


def test_ods_file_is_read(write_file):
    path = write_file(make_ods_bytes([format_ods_cells(*row) for row in WEATHER_TABLE]))
    assert list_rows(read_file(path)) == WEATHER_TABLE


def test_ods_merged_cells_fill_down(write_file):
    rows = [
        format_ods_cells("sky", "label"),
        format_ods_cells("sun") + format_ods_cells("dry", attributes='table:number-rows-spanned="2"'),
        format_ods_cells("fog") + "<table:covered-table-cell/>",
        format_ods_cells("rain", "wet"),
    ]
    assert load_columns(write_file(make_ods_bytes(rows)))["label"] == ["dry", "dry", "wet"]


ENCRYPTED_FILES = {
    "xlsx": b"\xd0\xcf\x11\xe0" + bytes(508) + "EncryptedPackage".encode("utf-16-le"),
    "ods": make_ods_bytes([], "<manifest:file-entry><manifest:encryption-data></manifest:file-entry>"),
}


@pytest.mark.parametrize("suffix", ENCRYPTED_FILES)
def test_encrypted_workbook_error_names_the_password(write_file, suffix):
    with pytest.raises(InputError, match="has a password"):
        read_file(write_file(ENCRYPTED_FILES[suffix]))


def test_decimal_mark_of_text_cells_is_inferred_from_other_columns(write_file):
    rows = [("mass", "bill", "label"), ("3.750", "39,1", "a"), ("4.125", "40,3", "b")]
    assert load_dataset("table", write_file(make_xlsx_bytes(rows))).examples.features[0].tolist() == [3750, 4125]


def test_surplus_workbook_cells_are_joined_into_free_text(write_file):
    rows = [("v1", "v2"), ("ham", "see you soon"), ("spam", "win cash", "or more"), ("ham", "fine by me")]
    assert read_file(write_file(make_xlsx_bytes(rows)), has_free_text=True).get_row(1) == ["spam", "win cash,or more"]
