import pytest
from samples import format_csv

import nbgui
from nbgui.errors import InputError

AMBIGUOUS_COMMA_CSV = 'x,y\n"1,500",a\n"2,500",b\n'


def fit_class_means(path, **options):
    """Return the class means of each column."""
    return [block.means.tolist() for block in nbgui.train("table", path, **options).classifier.naive_bayes.blocks]


def test_decimal_comma_is_inferred(write_file):
    assert fit_class_means(write_file("x;y\n1,5;a\n2,5;a\n1.000,25;b\n")) == [[2, 1000.25]]


@pytest.mark.parametrize("content", [AMBIGUOUS_COMMA_CSV, "x;y\n1.500;a\n950;b\n"])
def test_ambiguous_mark_suggests_decimal_option(write_file, content):
    with pytest.raises(InputError, match="--decimal"):
        fit_class_means(write_file(content))


@pytest.mark.parametrize(("decimal", "expected"), [(",", [1.5, 2.5]), (".", [1500, 2500])])
def test_decimal_option_resolves_ambiguous_mark(write_file, decimal, expected):
    assert fit_class_means(write_file(AMBIGUOUS_COMMA_CSV), decimal=decimal) == [expected]


def test_other_columns_resolve_ambiguous_mark(write_file):
    assert fit_class_means(write_file("x;z;y\n1.500;0,5;a\n950;2,25;b\n"))[0] == [1500, 950]


def test_currency_and_percent_signs_are_stripped(write_file):
    path = write_file('pay,rate,y\n"$30,000.50",4%,a\n$100,2.5 %,b\n')
    assert fit_class_means(path) == [[30_000.5, 100], [4, 2.5]]


def test_invalid_number_error_names_row_and_cell(write_file):
    rows = [("x", "y"), *((row + 0.5, row % 2) for row in range(30)), ("1O.5", 1)]
    with pytest.raises(InputError, match=r"row 31: “1O\.5”"):
        nbgui.train("table", write_file(format_csv(rows)))


def make_coded_csv(*codes):
    return format_csv(
        [("x", "y"), *((cell, "ab"[row % 2]) for row, cell in enumerate([*codes * 4, *(n + 0.5 for n in range(30))]))]
    )


def test_statistical_missing_codes_are_missing(write_file):
    assert fit_class_means(write_file(make_coded_csv(".a", ".Z", "--")), model="textbook") == [[14.5, 15.5]]


def test_frequent_unknown_codes_are_named(write_file):
    with pytest.raises(InputError, match=r"“refused” in column x .*<LOD.*--missing"):
        fit_class_means(write_file(make_coded_csv("refused", "<LOD")))


@pytest.fixture
def decimal_comma_model(write_file):
    return nbgui.train("table", write_file("x;y\n1,25;small\n2,5;small\n1.400,5;large\n1.600,5;large\n"))


def test_trained_decimal_mark_decides_an_ambiguous_cell(decimal_comma_model, write_file):
    assert decimal_comma_model.predict(write_file("x;z\n1.500;a\n1,500;a\n")) == ["large", "small"]


def test_unambiguous_cells_may_have_the_other_decimal_mark(decimal_comma_model, write_file):
    assert decimal_comma_model.predict(write_file("x,z\n1500.25,a\n1.5,a\n")) == ["large", "small"]


@pytest.mark.parametrize("content", ["x;z\n1.500;a\n2.25;a\n", "x,z\n1.500,0.25\n"])
def test_ambiguous_cell_in_a_file_with_the_other_decimal_mark_is_refused(decimal_comma_model, write_file, content):
    with pytest.raises(InputError, match=r"“1\.500”.*“,” in training.*--decimal"):
        decimal_comma_model.predict(write_file(content))
