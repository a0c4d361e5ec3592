"""Backups of interrupted launches, and the notice that autosave is off."""

import shutil

import pytest
from gui_samples import assert_every_tab_restored, edit_every_tab, simulate_crash
from PySide6.QtWidgets import QMessageBox
from samples import WEATHER_CSV

from nbgui.gui.autosave import get_autosave_path

Reply = QMessageBox.StandardButton


@pytest.fixture
def initial_kind():
    return "table"


def get_banner_text(driver):
    banner = driver.workspace.banner
    return banner.message_label.text() if banner.isVisible() else ""


def mark_restore_interrupted():
    get_autosave_path().with_name("restoring").touch()


def edit_table(driver, text):
    driver.edit_cell(driver.select_tab("Table").sheet_view.editor, 0, 0, text)


def get_edited_cell(driver):
    return driver.session.source.sheet.get_cell(0, 0)


@pytest.fixture
def interrupted_driver(driver, launch_window):
    """The launch after one that died while it restored a table whose first cell is "first"."""
    edit_table(driver, "first")
    driver.close_window()
    mark_restore_interrupted()
    return launch_window()


@pytest.mark.parametrize("initial_kind", ["digits"])
def test_interrupted_restore_is_retried_only_on_request(driver, launch_window, write_file):
    edit_every_tab(driver, write_file(WEATHER_CSV))
    driver.close_window()
    mark_restore_interrupted()
    relaunched = launch_window()
    assert (relaunched.run.classifier.kind_name, relaunched.session.user_examples) == ("digits", ())
    relaunched.click_button("Try again")
    assert get_banner_text(relaunched) == ""
    assert_every_tab_restored(relaunched)


def test_each_interrupted_launch_has_a_separate_backup(interrupted_driver, launch_window):
    edit_table(interrupted_driver, "second")
    interrupted_driver.close_window()
    mark_restore_interrupted()
    driver = launch_window()
    assert "backup 1 of 2" in get_banner_text(driver)
    driver.click_button("Try again")
    assert get_edited_cell(driver) == "first"
    driver.click_button("Try again", Reply.Discard)
    assert (get_edited_cell(driver), get_banner_text(driver)) == ("second", "")


def test_backup_is_offered_until_it_is_discarded(interrupted_driver, launch_window, write_file):
    interrupted_driver.select_tab("Table")
    interrupted_driver.open_paths(write_file(WEATHER_CSV))
    interrupted_driver.click_button("Discard", Reply.Cancel)
    interrupted_driver.trigger_menu_action("Start afresh", Reply.Cancel)
    assert "was not reopened" in get_banner_text(interrupted_driver)
    interrupted_driver.close_window()
    driver = launch_window()
    driver.click_button("Discard", Reply.Yes)
    assert (get_banner_text(driver), driver.workspace.autosave.list_backups()) == ("", [])


def test_crash_directly_after_a_retry_loses_nothing(interrupted_driver, launch_window):
    interrupted_driver.click_button("Try again")
    simulate_crash(interrupted_driver)
    assert get_edited_cell(launch_window()) == "first"


def test_unreadable_autosave_is_kept_and_reported(launch_window):
    get_autosave_path().write_bytes(b"truncated")
    driver = launch_window()
    assert "cannot be reopened" in get_banner_text(driver)
    assert [path.read_bytes() for path in driver.workspace.autosave.list_backups()] == [b"truncated"]


def test_second_window_reports_that_autosave_is_off(driver, launch_window):
    second = launch_window()
    assert "Autosave is off: another nbgui window is open" in get_banner_text(second)
    assert second.window.windowTitle().endswith("(autosave is off)")
    assert get_banner_text(driver) == ""


@pytest.mark.parametrize("is_discarded", [False, True])
def test_edits_of_a_second_window_are_offered_unless_discarded(driver, launch_window, is_discarded):
    edit_table(second := launch_window(), "second")
    if is_discarded:
        second.dialog_responses.append(Reply.Discard)
        second.close_window()
    second.window.stop()
    driver.close_window()
    relaunched = launch_window()
    assert bool(get_banner_text(relaunched)) != is_discarded
    if not is_discarded:
        relaunched.click_button("Try again")
        assert get_edited_cell(relaunched) == "second"


def test_unwritable_session_directory_is_reported(launch_window):
    shutil.rmtree(directory := get_autosave_path().parent)
    directory.touch()
    assert f"Autosave is off: {directory} is not writable" in get_banner_text(launch_window())


def test_failed_write_is_reported_until_a_write_succeeds(driver):
    autosave = driver.workspace.autosave

    def edit_and_flush(text):
        edit_table(driver, text)
        autosave.flush_changes(tuple)
        driver.wait_until()

    autosave.path.unlink()
    autosave.path.mkdir()
    edit_and_flush("first")
    assert "could not be saved" in get_banner_text(driver)
    autosave.path.rmdir()
    edit_and_flush("second")
    assert get_banner_text(driver) == ""


def test_kill_after_the_logout_request_is_not_a_crash(driver, launch_window):
    edit_table(driver, "edited")
    mark_restore_interrupted()
    driver.workspace.prepare_for_exit()
    simulate_crash(driver)
    assert get_edited_cell(launch_window()) == "edited"
