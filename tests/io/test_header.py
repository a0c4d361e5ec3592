import pytest
from samples import WEATHER_CSV, format_csv
from sheet_helpers import WEATHER_TABLE, list_rows, read_file


@pytest.mark.parametrize(
    "title_lines", ["Weather, March 2024\n", "Exported by,me,,,\nDate,2024-01-02,,,\n,,,,\n", ",Weather,,,\n"]
)
def test_multi_cell_title_rows_are_skipped(write_file, title_lines):
    assert list_rows(read_file(write_file(title_lines + WEATHER_CSV))) == WEATHER_TABLE


@pytest.mark.parametrize("first_row", ["sunny,,,,no", ",,,NA,yes", "y,hot,high,TRUE,no"])
def test_atypical_first_row_is_read_as_data(write_file, first_row):
    assert len(read_file(write_file(f"{first_row}\n{format_csv(WEATHER_TABLE[1:])}"))) == 15


def test_consecutive_years_are_column_names(write_file):
    assert (
        read_file(write_file("region,2019,2020,2021\nnorth,5,6,7\nsouth,1,2,9\neast,3,3,3\n")).column_names[1] == "2019"
    )


MESSAGE_ROWS = "ham,see you at lunch\nspam,a free prize\n" * 10


def test_title_as_wide_as_the_table_is_skipped(write_file):
    assert read_file(write_file(f"Mail export, March\nkind,sms\n{MESSAGE_ROWS}")).column_names == ("kind", "sms")


def test_short_first_data_row_does_not_make_the_header_a_title(write_file):
    assert len(read_file(write_file(f"kind,sms\nrare,ok\n{MESSAGE_ROWS}"))) == 21


def test_rare_values_do_not_make_a_first_row_the_header(write_file):
    assert len(read_file(write_file("fog,hot,yes\nsun,mild,no\nsun,cool,yes\nrain,mild,no\nrain,cool,yes\n"))) == 5


@pytest.mark.parametrize(
    "content", ["spam,text\nspam,a free prize\nham,see you\n", "age,height,male\n30,170,male\n41,165,female\n"]
)
def test_column_name_may_equal_one_of_its_values(write_file, content):
    assert len(read_file(write_file(content))) == 2
