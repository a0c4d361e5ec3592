"""The banner's buttons for ambiguous input, and the column roles that split the rows."""

from datetime import date, timedelta

import numpy as np
import pytest
from openpyxl import Workbook
from samples import format_csv

from nbgui.errors import InputError, OptionSuggestion
from nbgui.gui.common.widgets.banner import ErrorReport
from nbgui.io.column_role import ColumnRole
from nbgui.pipeline.options import ReadOptions


@pytest.fixture
def initial_kind():
    return "table"


@pytest.mark.parametrize(
    ("suggestion", "title", "expected"),
    [
        (OptionSuggestion("encoding", ["cp1250", "mac-roman"]), "mac-roman", ReadOptions(encoding="mac-roman")),
        (OptionSuggestion("header", ["no"]), "There is no header", ReadOptions(header=False)),
        (OptionSuggestion("decimal", [",", "."]), "The decimal mark is ,", ReadOptions(decimal=",")),
        (OptionSuggestion("label", ["a", "b"]), "b", ReadOptions(label="b")),
        (OptionSuggestion("sheet", ["no", "2026"]), "2026", ReadOptions(sheet="2026")),
    ],
)
def test_each_suggested_value_is_an_action(suggestion, title, expected):
    report = ErrorReport(InputError("ambiguous", "", suggestion), ReadOptions(), lambda read_options: read_options)
    assert report.actions[title]() == expected


def test_worksheet_is_chosen_in_the_banner_and_changed_in_the_sidebar(driver, tmp_path):
    workbook = Workbook()
    for title, row_count in (("North", 6), ("South", 8)):
        worksheet = workbook.create_sheet(title)
        for row in [("size", "label"), *((index * 1.5, "ab"[index % 2]) for index in range(row_count))]:
            worksheet.append(row)
    workbook.save(tmp_path / "regions.xlsx")
    driver.open_paths(tmp_path / "regions.xlsx")
    driver.click_button("South")
    assert len(driver.run.dataset) == 8
    driver.select_combo_item(driver.tab.sidebar.worksheet_combo, "North")
    assert len(driver.run.dataset) == 6


def test_leakage_warning_offers_the_time_order(driver, write_file):
    noise = np.random.default_rng(0).normal(size=200).round(3)
    rows = [(date(2025, 1, 1) + timedelta(day), noise[day], "ab"[day // 50 % 2]) for day in range(200)]
    driver.open_paths(write_file(format_csv([("day", "x", "label"), *rows])))
    driver.click_button("Order by day")
    assert driver.run.dataset.time_order_name == "day"


@pytest.fixture
def text_tab(driver, write_file):
    rows = [
        (f"u{row % 12}", row * 3, f"{('cash prize', 'see you')[row % 2]} w{row}", "ab"[row % 2]) for row in range(36)
    ]
    driver.select_tab("Text")
    return driver.open_paths(write_file(format_csv([("author", "week", "text", "label"), *rows])))


@pytest.mark.parametrize(
    ("column", "title", "role", "summary"),
    [(0, "Group", ColumnRole.GROUP, "grouped by author"), (1, "Time order", ColumnRole.TIME_ORDER, "later by week")],
)
def test_column_menu_assigns_a_split_role_on_the_text_tab(driver, text_tab, column, title, role, summary):
    sheet_view = text_tab.sheet_view
    driver.click_cell(sheet_view.editor, 0, column)
    menu = sheet_view.action_buttons[1].menu()
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == title).trigger()
    driver.wait_until()
    assert sheet_view.column_roles[sheet_view.editor.sheet.column_names[column]] == role
    assert summary in driver.run.score_summary


def test_unused_column_of_the_text_tab_has_its_reason(text_tab):
    assert "week is ignored (neither the text nor the label)" in text_tab.sidebar.data_summary_label.text()
