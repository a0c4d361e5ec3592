import csv
import gzip
import io
import random
from dataclasses import replace

import numpy as np
import pytest

from nbgui.errors import InputError
from nbgui.io.csv_patch import patch_csv
from nbgui.io.format_detection import FileFormat
from nbgui.io.layout import LayoutHints
from nbgui.io.sheet import Sheet
from nbgui.io.sheet_reader import read_sheet
from nbgui.progress import ignore_progress


@pytest.fixture
def patch_content(tmp_path):
    def apply_edit(content, edit, encoding=None, **hints):
        (path := tmp_path / "rows.csv").write_bytes(content)
        sheet = read_sheet(path, FileFormat.TEXT, LayoutHints(encoding=encoding, **hints), ignore_progress)
        return patch_csv(path, sheet, edit(sheet), encoding)

    return apply_edit


def replace_value(sheet, old="OLD", new="NEW"):
    row, column = next((row, sheet.get_row(row).index(old)) for row in range(len(sheet)) if old in sheet.get_row(row))
    return sheet.with_cells(row, column, [[new]])


@pytest.mark.parametrize(
    "text",
    [
        "phone;label\r\n+44 20;a\r\n=1+1;OLD\r\n'@x;a\r\n",
        '"x","label"\n"1","a"\n"2","OLD"\n"3","a"',
        "x,label\r1,a\r2,OLD\r3,a\r",
        "```csv\nx,label\n1,a\n2,OLD\n3,a\n```\n",
        "x,label\n1,a\nX,LABEL\n2,OLD\n3,a\n",
        "x, y, label\n 1 , 2, a\n3  , 4, OLD\n5, 6, a  \n",
        'x, y, label\n1, "p, q", a\n3, "r", "OLD"\n',
        "Survey of 2026\n\nx,y,z,label\n1,2,3,a\n,,,\n\n4,5,6,OLD\nTotal,7,9,\n",
        'text,label\n"two\r\nlines ""quoted""\n",a\n"\nlate, start",OLD\n5" disk,a\n',
        'text\tlabel\n"open quote\ta\nsaid "so"\tOLD\nclose"\ta\n',
        ",x,,label,,\n,1,,a,,\n,,,OLD,,\n,3,,a,,\n",
        '"x","label"\n"r1",1,"a"\n"r2",2,"OLD"\n"r3",3,"a"\n',
        "x   y  label\n1   2  a\n30  4  OLD\n5   6  a\n",
        "1,2,a\n3,4,OLD\n5,6,a\n",
    ],
)
def test_only_the_edited_cell_changes(patch_content, text):
    assert patch_content(text.encode(), replace_value) == text.replace("OLD", "NEW").encode()


def test_unquoted_separator_in_free_text_is_preserved(patch_content):
    text = "label,text\nham,see you at noon\nOLD,cash, prizes, and more\nham,thanks for the notes\n"
    assert patch_content(text.encode(), replace_value, has_free_text=True) == text.replace("OLD", "NEW").encode()


@pytest.mark.parametrize(
    ("encoding", "bom"), [("cp1252", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff")]
)
def test_encoding_and_byte_order_mark_are_preserved(patch_content, encoding, bom):
    text = f"{bom}price,label\n£5,café\n£6,OLD\n"
    patched = patch_content(
        text.encode(encoding), lambda sheet: replace_value(sheet, new="é"), None if bom else encoding
    )
    assert patched == text.replace("OLD", "é").encode(encoding)


def test_alternative_byte_sequence_is_preserved(patch_content):
    content = b"x,label\n\xfa\x5c,a\n2,OLD\n"  # Python encodes this character as ED 40.
    assert patch_content(content, replace_value, "cp932") == content.replace(b"OLD", b"NEW")


def test_character_outside_the_encoding_is_named(patch_content):
    with pytest.raises(InputError, match="cp1252, lacks “中”"):
        patch_content("x,label\n£,a\n2,OLD\n".encode("cp1252"), lambda sheet: replace_value(sheet, new="中"), "cp1252")


def test_compressed_file_is_refused(patch_content):
    with pytest.raises(InputError, match="not a plain CSV"):
        patch_content(gzip.compress(b"x,label\n1,a\n2,OLD\n"), replace_value)


@pytest.mark.parametrize(
    ("value", "expected"), [("a;b", '"a;b"'), ("a,b", "a,b"), ("=1+1", "'=1+1"), ("+44 21", "+44 21"), ("-1", "-1")]
)
def test_new_value_is_escaped_for_the_dialect(patch_content, value, expected):
    patched = patch_content(b"phone;label\n+44 20;a\nOLD;b\n", lambda sheet: replace_value(sheet, new=value))
    assert patched.decode() == f"phone;label\n+44 20;a\n{expected};b\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('x;label\r\n1;"a"\r\n 2 ;"b"', 'x;label\r\n1;"a"\r\n 2 ;"b"\r\n3;"c"'),
        ("x,label\n1,a\n2,b\n\n", "x,label\n1,a\n2,b\n3,c\n\n"),
    ],
)
def test_appended_row_follows_the_dialect(patch_content, text, expected):
    assert patch_content(text.encode(), lambda sheet: sheet.with_cells(2, 0, [["3", "c"]])).decode() == expected


def test_column_edits_apply_to_the_header_and_skipped_rows(patch_content):
    def edit_columns(sheet):
        return sheet.without_column(1).with_empty_column(2, "new").with_column_names(["name", "z", "new", "label"])

    patched = patch_content(b'id,y,"z",label\n p ,1, 2,a\n"q",3,4 ,b\nTotal,4,6,\n', edit_columns)
    assert patched == b'name,"z",new,label\n p , 2,,a\n"q",4 ,,b\nTotal,6,,\n'


@pytest.mark.parametrize("row_count", [12, 3000])
@pytest.mark.parametrize("seed", range(5))
def test_random_edits_preserve_every_other_field(patch_content, row_count, seed):
    rng = random.Random(seed)
    styles = ["{}", " {} ", '"{}"', "{}  "]
    fields = [
        [rng.choice(styles).format(value) for value in (row, f"t{row}", "ab"[row % 2])] for row in range(row_count)
    ]
    kept_rows = sorted(rng.sample(range(row_count), row_count * 3 // 4))
    relabeled_rows = set(rng.sample(range(len(kept_rows)), row_count // 3))

    def edit_rows(sheet):
        sheet = sheet[np.array(kept_rows)]
        labels = [["c" if row in relabeled_rows else sheet.get_cell(row, 2)] for row in range(len(sheet))]
        return sheet.with_cells(0, 2, labels).with_cells(len(sheet), 0, [["-7", "added", "d"]])

    patched = patch_content(
        "".join(f"{';'.join(row)}\n" for row in [["id", "t", "label"], *fields]).encode(), edit_rows
    )
    *rows, added_row = list(csv.reader(io.StringIO(patched.decode()), delimiter=";", quoting=csv.QUOTE_NONE))[1:]
    assert [field.strip(' "') for field in added_row] == ["-7", "added", "d"]
    for index, (row, origin) in enumerate(zip(rows, kept_rows, strict=True)):
        if index in relabeled_rows:
            assert (row[:2], row[2].strip(' "')) == (fields[origin][:2], "c")
        else:
            assert row == fields[origin]


def test_renamed_column_is_renamed_in_a_repeat_of_the_header(patch_content):
    content = b"x,label\n1,a\n2,b\nx,label\n3,a\n4,b\n"
    patched = patch_content(content, lambda sheet: sheet.with_column_names(["size", "label"]))
    assert patched == content.replace(b"x,", b"size,")


def test_row_is_added_to_a_file_whose_rows_were_all_deleted(tmp_path):
    (path := tmp_path / "rows.csv").write_bytes(b"x;label\r\n")
    sheet = replace(Sheet.from_columns(["x", "label"], [[], []]), separator=";")
    assert patch_csv(path, sheet, sheet.with_cells(0, 0, [["1", "a"]])) == b"x;label\r\n1;a\r\n"
