import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import format_csv, make_xlsx_bytes, make_zip_bytes
from sheet_helpers import WEATHER_TABLE, list_rows, read_file

import nbgui
from nbgui.errors import InputError
from nbgui.io.csv_writer import save_csv
from nbgui.io.sheet import Sheet

CELLS = (
    st.text("abc 019,;\t\"'\n.=-@<&", min_size=1, max_size=8)
    .map(str.strip)
    .filter(lambda cell: cell[:1] not in ("", "'"))
)
ROWS = st.lists(st.tuples(st.sampled_from(["yes", "no", "NA"]), CELLS, CELLS), min_size=3, max_size=8)
TEXT_BY_ENCODING = {
    "utf-8": "味道 é",
    "utf-8-sig": "味道 é",
    "utf-16": "味道 é",
    "gbk": "味道很好，送餐很快",
    "cp1252": "Le café coûte très cher à côté de la fenêtre, £5",
}
COMPRESSORS = {
    "表 1.CSV": bytes,
    "a.csv.gz": gzip.compress,
    "a.zip": lambda content: make_zip_bytes({"a.csv": content}),
}


@given(ROWS, st.data())
def test_table_round_trips_in_any_dialect_encoding_and_archive(write_file, rows, data):
    def draw_choice(*choices):
        return data.draw(st.sampled_from(choices))

    encoding, name, padding = draw_choice(*TEXT_BY_ENCODING), draw_choice(*COMPRESSORS), [""] * draw_choice(0, 2)
    table, text = [("label", "text", "more"), *rows, ("no", TEXT_BY_ENCODING[encoding], "x")], io.StringIO()
    writer = csv.writer(
        text,
        delimiter=draw_choice(*",;\t"),
        lineterminator=draw_choice("\n", "\r\n"),
        quoting=draw_choice(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
    )
    writer.writerows(draw_choice([], [["Survey results"], []]))
    for row in table:
        writer.writerows([[*row, *padding], *draw_choice([], [[]], [[""] * (3 + len(padding))])])
    assert list_rows(read_file(write_file(COMPRESSORS[name](text.getvalue().encode(encoding)), name))) == table


@given(ROWS)
def test_csv_export_round_trips(tmp_path, rows):
    save_csv(Sheet.from_columns(("label", "text", "=more"), zip(*rows, strict=True)), tmp_path / "out.csv")
    assert list_rows(read_file(tmp_path / "out.csv")) == [("label", "text", "=more"), *rows]


@pytest.mark.parametrize(
    "content",
    [
        make_xlsx_bytes([["Weather"], [], *WEATHER_TABLE]),
        format_csv(WEATHER_TABLE, " , ", " \r"),
        format_csv(WEATHER_TABLE, "|"),
    ],
    ids=range(3),
)
def test_workbook_padded_csv_and_pipe_separator_give_the_same_table(write_file, content):
    assert list_rows(read_file(write_file(content))) == WEATHER_TABLE


@pytest.mark.parametrize(("cell", "kind"), [("see you at the bus stop", "text"), ("north", None)])
def test_surplus_cell_error_suggests_text_kind_only_for_messages(write_file, cell, kind):
    path = write_file("label,value\n" + f"ham,{cell}\nspam,{cell} 2\n" * 5 + "ham,well, hello\n")
    with pytest.raises(InputError, match="line 12: found 3 columns") as raised:
        nbgui.train("table", path)
    assert raised.value.kind == kind


def test_quoted_cells_may_contain_newlines(write_file):
    sheet = read_file(write_file("label,text\n" + 'a,"one\n""two""\nb,three"\n' * 9))
    assert list_rows(sheet)[1:] == [("a", 'one\n"two"\nb,three')] * 9


def test_empty_rows_are_reported(write_file):
    assert "Skipped 1 empty row." in read_file(write_file("a,label\n1,x\n,\n2,y\n")).notes
