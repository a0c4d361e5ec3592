import pytest
from samples import load_dataset
from sheet_helpers import list_rows

from nbgui.errors import InputError
from nbgui.kinds.text.kind import KIND
from nbgui.pipeline.pasted_text import parse_pasted_text


@pytest.mark.parametrize("header", ["", "note\tkind\n"])
def test_pasted_text_gives_the_same_sheet_as_a_file(write_file, header):
    text = header + "see you at the café\tham\nclaim a prize\tspam\nlunch at one\tham\nfree cash\tspam\n"
    assert list_rows(parse_pasted_text(KIND, text)) == list_rows(load_dataset("text", write_file(text)).get_sheet())


def test_error_names_the_pasted_text_as_its_source():
    with pytest.raises(InputError, match=r"^the pasted text: has a header and no rows"):
        parse_pasted_text(KIND, "label\ttext\n")
