import pytest
from samples import WEATHER_CSV, load_dataset
from sheet_helpers import WEATHER_TABLE, list_rows, make_workbook_bytes, read_file

import nbgui
from nbgui.errors import InputError, OptionSuggestion

OTHER_WORKSHEETS = {
    "cover": [["Weather study"], ["Collected in spring"]],
    "metadata": [["Author", "Kim"], ["Version", 2], ["Rows", 14], ["Licence", "MIT"]],
    "pivot": [[WEATHER_TABLE[0][-1], *WEATHER_TABLE[0][:2]], ["no", 5, 5], ["yes", 9, 9]],
    "dictionary": [["column", "type"], *([name, "nominal"] for name in WEATHER_TABLE[0])],
}
TWO_DATASETS = make_workbook_bytes({"May": WEATHER_TABLE, "June": WEATHER_TABLE[:3]})


@pytest.mark.parametrize("name", OTHER_WORKSHEETS)
def test_worksheet_with_the_dataset_is_selected_and_reported(write_file, name):
    sheet = read_file(write_file(make_workbook_bytes({name: OTHER_WORKSHEETS[name], "Days": WEATHER_TABLE})))
    assert list_rows(sheet) == WEATHER_TABLE
    assert (sheet.worksheet_name, sheet.worksheet_names) == ("Days", (name, "Days"))
    assert sheet.notes == (f"Read the worksheet “Days” and left out {name}.",)


def test_several_datasets_raise_with_their_names(write_file):
    with pytest.raises(InputError) as error:
        read_file(write_file(TWO_DATASETS))
    assert error.value.suggestions == (OptionSuggestion("sheet", ["May", "June"]),)


@pytest.mark.parametrize("option", ["June", "june", "2", 2])
def test_sheet_option_accepts_a_name_or_a_number(write_file, option):
    assert len(load_dataset("table", write_file(TWO_DATASETS), sheet=option)) == 2


def test_unknown_worksheet_error_lists_the_names(write_file):
    with pytest.raises(InputError, match=r"no worksheet “July”.*--sheet May or --sheet June"):
        read_file(write_file(TWO_DATASETS), sheet="July")


def test_prediction_selects_the_worksheet_with_the_model_columns(write_file):
    model = nbgui.train("table", write_file(WEATHER_CSV))
    sales = [["shop", "open"], *([f"s{row}", "yes"] for row in range(9))]
    path = write_file(make_workbook_bytes({"Sales": sales, "New": WEATHER_TABLE[:2]}), "new.xlsx")
    assert len(model.predict(path)) == 1


def test_prediction_selects_the_worksheet_with_a_text_column(write_file):
    model = nbgui.train("text", ["win cash", "see you"], ["spam", "ham"])
    path = write_file(make_workbook_bytes({"About": OTHER_WORKSHEETS["cover"], "New": [["text"], ["win cash"]]}))
    assert model.predict(path) == ["spam"]
