import pytest
from samples import WEATHER_CSV, format_csv, make_xlsx_bytes
from sheet_helpers import WEATHER_TABLE, list_rows, read_file

import nbgui

HEADER = ("stem length", "mass", "kind")
BODY = [(f"{row}.5", str(40 + row), "ab"[row % 2]) for row in range(24)]


@pytest.mark.parametrize("prefix", ["", "\ufeff"])
def test_headers_of_concatenated_files_are_skipped_and_reported(write_file, prefix):
    sheet = read_file(write_file((prefix + WEATHER_CSV) * 3))
    assert list_rows(sheet) == WEATHER_TABLE + 2 * WEATHER_TABLE[1:]
    assert sheet.notes == ("Skipped 2 repeated header rows.",)


def test_duplicates_of_a_first_data_row_are_kept(write_file):
    assert len(read_file(write_file("red,stop\ngreen,go\namber,wait\noff,look\n" * 5))) == 20


@pytest.mark.parametrize("format_rows", [format_csv, make_xlsx_bytes])
@pytest.mark.parametrize(
    "subheader",
    [
        ("cm", "g", ""),
        ("-", "-", ""),
        ("[cm]", "[g]", "[-]"),
        ("", "kg/m3", ""),
        ("How long?", "How heavy?", "Which kind?"),
    ],
)
def test_subheader_row_is_skipped_and_reported(write_file, format_rows, subheader):
    sheet = read_file(write_file(format_rows([HEADER, subheader, *BODY])))
    assert list_rows(sheet) == [HEADER, *BODY]
    assert "Skipped 1 row of units or descriptions" in sheet.notes[0]


@pytest.mark.parametrize(
    "first_row", [("lost", "lost", "a"), ("-", "-", "a"), ("$5", "$6", "c"), ("", "", "c"), ("lost", "", "c")]
)
def test_atypical_first_data_row_is_not_a_subheader(write_file, first_row):
    assert len(read_file(write_file(format_csv([HEADER, first_row, *BODY])))) == 25


def test_qualtrics_header_has_three_rows(write_file):
    questions = [f"What was the {name}?" for name in WEATHER_TABLE[0]]
    import_ids = [f'"{{""ImportId"":""QID{number}""}}"' for number in range(5)]
    content = WEATHER_CSV.replace("\n", f"\n{','.join(questions)}\n{','.join(import_ids)}\n", 1)
    assert list_rows(read_file(write_file(content))) == WEATHER_TABLE


def test_repeated_header_needs_no_standard_column_name(write_file):
    content = "".join(f"sms,kind\nsee you at {hour},ham\ncall {hour},spam\nlunch at {hour},ham\n" for hour in range(3))
    sheet = read_file(write_file(content))
    assert (sheet.column_names, len(sheet)) == (("sms", "kind"), 9)


@pytest.mark.parametrize("repeat", [HEADER, tuple(map(str.upper, HEADER))])
def test_header_repeated_after_every_row_is_skipped(write_file, repeat):
    rows = [HEADER, *(line for row in BODY[:-1] for line in (row, repeat)), BODY[-1]]
    assert list_rows(read_file(write_file(format_csv(rows)))) == [HEADER, *BODY]


def test_question_row_above_categories_is_skipped(write_file):
    answers = [("tea", "often", "yes"), ("coffee", "never", "no")] * 10
    rows = [("Q1", "Q2", "Q3"), ("Which drink?", "How often?", "With milk?"), *answers]
    assert list_rows(read_file(write_file(format_csv(rows)))) == [rows[0], *answers]


def test_markdown_rule_is_skipped(write_file):
    content = "".join(f"| {' | '.join(row)} |\n" for row in [HEADER, ("---", "---:", ":---"), *BODY])
    assert list_rows(read_file(write_file(content))) == [HEADER, *BODY]


def test_markdown_fences_are_not_messages(write_file):
    model = nbgui.train("text", ["win cash", "see you"], ["spam", "ham"])
    assert model.predict(write_file("```csv\ntext\nwin cash now\nsee you later\n```\n")) == ["spam", "ham"]


def test_first_row_of_rare_categories_is_data(write_file):
    rows = [("country", "city", "size"), ("Andorra", "Canillo", "tiny"), *[("France", "Lyon", "large")] * 30]
    assert list_rows(read_file(write_file(format_csv(rows)))) == rows
