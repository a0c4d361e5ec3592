import os
import stat

import pytest
from gui_samples import assert_every_tab_restored, edit_every_tab, simulate_crash
from PySide6.QtWidgets import QMessageBox
from samples import SEVEN_STROKES, WEATHER_CSV, format_csv, load_pixel_rows

from nbgui.gui.autosave import get_autosave_path
from nbgui.gui.tab_spec import TabId
from nbgui.pipeline.options import ReadOptions

Reply = QMessageBox.StandardButton


def test_relaunch_restores_every_tab_without_a_prompt(launch_window, write_file):
    first = launch_window()
    edit_every_tab(first, write_file(WEATHER_CSV))
    assert first.close_window()
    launch_window().close_window()  # Tabs that were never shown are kept too.
    assert_every_tab_restored(launch_window())


def test_private_autosave_file_survives_a_crash(launch_window, write_file, monkeypatch):
    monkeypatch.setattr("nbgui.gui.autosave.AUTOSAVE_INTERVAL_MS", 100)
    first = launch_window()
    edit_every_tab(first, write_file(WEATHER_CSV))
    autosave = first.workspace.autosave
    first.wait_until(lambda: not autosave.is_save_scheduled)
    first.wait_until()
    assert os.name == "nt" or stat.S_IMODE(autosave.path.stat().st_mode) == 0o600
    simulate_crash(first)
    assert_every_tab_restored(launch_window())


@pytest.mark.parametrize(
    ("change_file", "cause"), [(os.remove, "has moved"), (lambda path: path.write_text("a,b\n1,2\n"), "has changed")]
)
def test_edits_are_restored_after_their_file_moved_or_changed(launch_window, write_file, change_file, cause):
    first = launch_window()
    edit_every_tab(first, path := write_file(WEATHER_CSV))
    first.close_window()
    change_file(path)
    second = launch_window()
    assert cause in second.banner_text
    assert second.session.has_unsaved_rows
    assert_every_tab_restored(second)


def test_user_examples_are_kept_while_their_data_is_missing(launch_window, tmp_path):
    first = launch_window()
    first.draw_strokes(SEVEN_STROKES)
    first.tab.panel.add_user_example("4")
    first.close_window()
    (tmp_path / "few.csv").rename(tmp_path / "moved.csv")
    second = launch_window()
    assert "few.csv" in second.banner_text
    second.close_window()
    third = launch_window()
    third.click_button("Find it…", tmp_path / "moved.csv")
    assert third.prediction_text == "4"


def test_second_window_does_not_autosave_and_prompts_on_close(launch_window, write_file):
    first = launch_window()
    edit_every_tab(first, write_file(WEATHER_CSV))
    first.workspace.autosave.flush_changes(tuple)
    first.wait_until()
    second = launch_window()
    second.edit_cell(second.select_tab("Text").sheet_view.editor, 0, 0, "other")
    first.close_window()
    second.dialog_responses += [Reply.Discard]
    assert second.close_window()
    assert_every_tab_restored(launch_window())


def test_start_afresh_deletes_the_autosave(launch_window, write_file):
    first = launch_window()
    edit_every_tab(first, write_file(WEATHER_CSV))
    first.trigger_menu_action("Start afresh", Reply.Discard, Reply.Discard)
    first.close_window()
    second = launch_window()
    assert (second.run.classifier.kind_name, second.prediction_text) == ("digits", "")
    assert second.select_tab("Table").sidebar.title_label.text() == "li_hang.csv"


@pytest.mark.parametrize("initial_kind", ["table"])
def test_added_rows_with_other_read_options_are_restored(launch_window, write_file):
    first = launch_window()
    tab = first.tab
    tab.data_loader.open_files([write_file(WEATHER_CSV.replace(",", ";"))], read_options=ReadOptions(separator=";"))
    first.wait_until()
    first.trigger_menu_action("Add data…", write_file(WEATHER_CSV, "more.csv"))
    first.close_window()
    assert len(launch_window().run.dataset) == 28


def test_added_images_are_restored_unchanged(launch_window, write_file):
    first, rows = launch_window(), load_pixel_rows(100)
    first.tab.data_loader.open_files([write_file(format_csv(rows[:50]))], read_options=ReadOptions(transposed=True))
    first.wait_until()
    first.trigger_menu_action("Add data…", write_file(format_csv(rows[50:]), "more.csv"))
    pixels = first.run.dataset.examples.pixels
    first.close_window()
    assert len(pixels) == 100
    assert (launch_window().run.dataset.examples.pixels == pixels).all()


@pytest.mark.parametrize("initial_kind", ["table"])
def test_reverted_rows_are_restored_after_their_file_was_overwritten(launch_window, write_file):
    first, path = launch_window(), write_file(WEATHER_CSV)
    tab, earlier_run = first.open_paths(path), first.run
    first.edit_cell(tab.sheet_view.editor, 0, 0, "foggy")
    first.trigger_menu_action("Save your edits…", path)
    tab.controller.revert_to_run(earlier_run)
    first.wait_until()
    first.close_window()
    assert launch_window().run.dataset.get_sheet().get_cell(0, 0) == "sunny"


@pytest.mark.parametrize("first_cell", ["sunny", "foggy"])
@pytest.mark.parametrize("initial_kind", ["table"])
def test_train_resumes_a_cancelled_restore(launch_window, write_file, first_cell):
    first = launch_window()
    first.edit_cell(first.open_paths(write_file(WEATHER_CSV)).sheet_view.editor, 0, 0, first_cell)
    first.select_tab("Text")
    first.close_window()
    second = launch_window()
    second.workspace.tabs.select_page(TabId.TABLE).controller.cancel()
    second.wait_until()
    second.click_button("Train")
    assert second.run.dataset.get_sheet().get_cell(0, 0) == first_cell


@pytest.mark.parametrize("initial_kind", ["table"])
@pytest.mark.parametrize("lock_content", ["", "4242\npython\nanother-host\n0123abcd\nboot-id\n"])
def test_lock_without_a_live_owner_is_taken_over(launch_window, lock_content):
    get_autosave_path().with_name("lock").write_text(lock_content)
    driver = launch_window()
    driver.edit_cell(driver.tab.sheet_view.editor, 0, 0, "edited")
    assert driver.close_window()
    assert launch_window().session.source.sheet.get_cell(0, 0) == "edited"
