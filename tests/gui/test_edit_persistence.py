"""Edits, roles and costs together, across undo, a relaunch and a crash."""

import pytest
from samples import WEATHER_CSV

from nbgui.gui.autosave import get_autosave_path
from nbgui.io.column_role import ColumnRole
from nbgui.persistence.project_file import read_project

COSTS = (("no", "yes", 7.0),)


@pytest.fixture
def initial_kind():
    return "table"


@pytest.fixture
def edited_driver(driver, write_file):
    tab = driver.open_paths(write_file(WEATHER_CSV))
    driver.edit_cell(tab.sheet_view.editor, 0, 0, "foggy")
    tab.controller.set_costs(COSTS)
    tab.sheet_view.set_column_role("windy", ColumnRole.IGNORED)
    driver.wait_until()
    return driver


def get_user_changes(driver):
    source = driver.session.source
    return source.sheet.get_cell(0, 0), source.read_options.ignore, driver.run.classifier.costs


def test_changes_survive_undoing_the_deletion_of_every_row(edited_driver):
    editor = edited_driver.tab.sheet_view.editor
    editor.apply_edit(editor.sheet[:0])
    edited_driver.trigger_menu_action("Undo")
    assert get_user_changes(edited_driver) == ("foggy", ("windy",), COSTS)


def test_changes_survive_a_relaunch(edited_driver, launch_window):
    edited_driver.close_window()
    assert get_user_changes(launch_window()) == ("foggy", ("windy",), COSTS)


def test_changes_are_autosaved_before_any_close(edited_driver):
    def read_saved_tabs():
        return [tab for tab in read_project(get_autosave_path()).tabs if tab.source.read_options.ignore]

    edited_driver.wait_until(read_saved_tabs)
    (tab,) = read_saved_tabs()
    assert (tab.source.rows.get_cell(0, 0), tab.costs) == ("foggy", COSTS)


def test_undo_restores_a_deleted_columns_role_and_keeps_a_later_role(edited_driver):
    sheet_view = edited_driver.tab.sheet_view
    sheet_view.editor.apply_edit(
        sheet_view.editor.sheet.without_column(sheet_view.editor.sheet.get_column_index("windy"))
    )
    sheet_view.set_column_role("outlook", ColumnRole.IGNORED)
    edited_driver.trigger_menu_action("Undo")
    assert set(edited_driver.session.source.read_options.ignore) == {"outlook", "windy"}
