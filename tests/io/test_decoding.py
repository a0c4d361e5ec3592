import pytest
from sheet_helpers import read_file

import nbgui
from nbgui.errors import InputError


def test_explicit_encoding_is_used(write_file):
    assert (
        read_file(write_file("a,b\nпривет,1\nмир,2\n".encode("cp1251")), encoding="cp1251").get_cell(0, 0) == "привет"
    )


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *((word, "utf-8") for word in ("нет", "≤50K", "é", "超级好吃~明天还定~")),
        *((word, "cp1252") for word in ("Não", "It’s", "Größe")),
        ("好瓜", "gbk"),
        ("這個餐廳的東西很好吃", "gbk"),
    ],
)
def test_encoding_is_detected_from_one_word(write_file, word, encoding):
    assert read_file(write_file(f"a,label\n1,{word}\n2,x\n".encode(encoding))).get_cell(0, 1) == word


@pytest.mark.parametrize("kind", ["digits", "text", "table"])
def test_file_with_only_a_byte_order_mark_is_empty(write_file, kind):
    with pytest.raises(InputError, match="empty"):
        nbgui.train(kind, write_file("\ufeff"))


PRICES = "price,sold\n" + "".join(f"£{37 * row},{'yes' if row % 2 else 'no'}\n" for row in range(1, 60))


def test_near_tie_between_encodings_shows_a_cell_both_ways(write_file):
    with pytest.raises(InputError, match="--encoding") as error:
        read_file(write_file(PRICES.encode("cp1252")))
    assert "“£37”" in str(error.value)
    assert "“Ł37”" in str(error.value)


def test_encoding_option_settles_a_near_tie(write_file):
    assert read_file(write_file(PRICES.encode("cp1252")), encoding="cp1252").get_cell(0, 0) == "£37"


def test_near_tie_between_encodings_that_decode_identically_is_accepted(write_file):
    assert read_file(write_file(PRICES.replace("£", "§").encode("cp1252"))).get_cell(0, 0) == "§37"


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        (("台北", "高雄"), "big5"),
        (("남자", "여자"), "cp949"),
        (("男性", "女性"), "shift_jis"),
        (("µg", "mg"), "cp1252"),
        (("12°C", "15°C"), "cp1252"),
        (("sì", "no"), "cp1252"),
    ],
)
@pytest.mark.parametrize("row_count", [6, 60, 20_000])
def test_few_words_among_numbers_are_decoded_or_offered_first(write_file, words, encoding, row_count):
    rows = "".join(f"{row / 8},{row * 7 % 100},{words[row % 2]}\n" for row in range(row_count))
    path = write_file(f"x,w,label\n{rows}".encode(encoding))
    try:
        sheet = read_file(path)
    except InputError as error:
        sheet = read_file(path, encoding=error.suggestions[0].values[0])
    assert (sheet.get_cell(0, 2), sheet.get_cell(1, 2)) == words
