import pytest
from sheet_helpers import list_rows, read_file

from nbgui.errors import InputError


def test_header_is_shifted_for_r_row_names(write_file):
    assert read_file(write_file('"a","b"\n"1",x,p\n"2",y,q\n')).column_names == ("column 1", "a", "b")


def test_short_header_without_row_names_is_rejected(write_file):
    with pytest.raises(InputError, match="line 2: found 3 columns, expected 2"):
        read_file(write_file("a,b\nu,x,p\nv,y,q\n"))


@pytest.mark.parametrize("title", ["Inbox export\n\n", "# Source: phone\n# Week 2\n"])
def test_title_above_a_single_text_column_is_skipped(write_file, title):
    sheet = read_file(write_file(f"{title}message\nsee you\nfree cash\n"), has_free_text=True)
    assert list_rows(sheet) == [("message",), ("see you",), ("free cash",)]


@pytest.mark.parametrize("line_end", ["\n", "\n\n"])
def test_message_that_equals_a_column_name_is_data(write_file, line_end):
    assert len(read_file(write_file(line_end.join(["see you", "review", "free cash"])), has_free_text=True)) == 3
