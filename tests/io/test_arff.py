import pytest
from samples import load_dataset
from sheet_helpers import load_columns, read_file

from nbgui.errors import InputError

TYPED_ARFF = r"""@relation r
@attribute 'zip code' {10115,80331}
@attribute rooms integer
@attribute note string
@attribute class {a,b}
@data
10115,1,'it\'s, fine\nreally',a
80331,?,"50 % off",b
10115,1,plain,a % a comment"""


def test_arff_attribute_types_set_column_roles(write_file):
    roles = load_dataset("table", write_file(TYPED_ARFF, "data")).column_roles
    assert (roles["zip code"], roles["rooms"]) == ("categorical", "numeric")


def test_arff_question_mark_is_a_missing_value(write_file):
    assert load_columns(write_file(TYPED_ARFF, "data"))["rooms"] == ["1", "", "1"]


def test_arff_strings_are_unescaped(write_file):
    texts = load_dataset("text", write_file(TYPED_ARFF, "data")).examples.cells.to_pylist()
    assert texts == ["it's, fine\nreally", "50 % off", "plain"]


def format_arff(attribute, *rows):
    return f"@relation r\n@attribute x {attribute}\n@attribute class {{up,UP,NA}}\n@data\n" + "\n".join(rows)


def test_declared_classes_are_neither_merged_nor_missing(write_file):
    path = write_file(format_arff("real", "1,up", "2,UP", "3,NA", "4, ?"))
    assert load_dataset("table", path).labels.to_list() == ["up", "UP", "NA", ""]


def test_declared_values_are_exposed_on_the_sheet(write_file):
    sheet = read_file(write_file(format_arff("{'a, b', '?'} % note", "'?',up", "?,UP")))
    assert (sheet.get_declared_values(0), sheet.columns[0].to_pylist()) == (("a, b", "?"), ["?", ""])


@pytest.mark.parametrize("row", ["1.5 up", "1.5   'up' % note", "1.5 , up,", "1.5\tup"])
def test_whitespace_separates_values(write_file, row):
    assert read_file(write_file(format_arff("real", row))).get_row(0) == ["1.5", "up"]


def test_unquoted_value_may_contain_spaces(write_file):
    assert read_file(write_file(format_arff("string", "two words,'up'"))).get_row(0) == ["two words", "up"]


@pytest.mark.parametrize(
    ("attribute", "row", "message"),
    [("real", "1,up,{2}", "line 5.*instance weights"), ("real {0.5}", "1,up", "line 2.*attribute weights")],
)
def test_weights_are_rejected_by_name(write_file, attribute, row, message):
    with pytest.raises(InputError, match=message):
        read_file(write_file(format_arff(attribute, row)))


def test_single_numeric_category_is_not_a_weight(write_file):
    assert read_file(write_file(format_arff("{1}", "1,up"))).get_declared_values(0) == ("1",)


@pytest.mark.parametrize(
    ("pattern", "cell", "expected"),
    [
        ("dd/MM/yyyy", "03/04/2021", "2021-04-03"),
        ("MM/dd/yy", "03/04/21", "2021-03-04"),
        ("yyyyMMdd", "20210403", "2021-04-03"),
        ("d MMM yyyy 'at' h:mm a", "3 Apr 2021 at 1:05 PM", "2021-04-03 13:05:00"),
    ],
)
def test_declared_date_format_is_applied(write_file, pattern, cell, expected):
    path = write_file(format_arff(f'date "{pattern}"', f"'{cell}',up", "?,UP"))
    assert read_file(path).columns[0].to_pylist() == [expected, ""]


def test_date_that_contradicts_its_format_is_rejected(write_file):
    with pytest.raises(InputError, match=r"row 2.*12/31/2021.*dd/MM/yyyy"):
        read_file(write_file(format_arff("date dd/MM/yyyy", "01/02/2021,up", "12/31/2021,UP")))
