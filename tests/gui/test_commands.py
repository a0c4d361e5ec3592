from threading import Event

import pytest
from PySide6.QtWidgets import QMessageBox
from samples import PENGUINS_PATH, POSTS_PATH

import nbgui
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.jobs import JobKey

Reply = QMessageBox.StandardButton


@pytest.fixture
def initial_kind():
    return "table"


def block_save_queue(driver):
    release = Event()
    driver.tab.controller.jobs.enqueue_save(lambda _: release.wait(60), lambda _: None)
    return release


def set_first_cell(driver, text):
    editor = driver.tab.sheet_view.editor
    editor.apply_edit(editor.sheet.with_cells(0, 0, [[text]]))


@pytest.mark.usefixtures("two_fold_validation")
def test_edit_during_the_confirmed_save_prompts_again(driver, tmp_path):
    set_first_cell(driver, "saved")
    driver.dialog_responses += [Reply.Save, tmp_path / "rows.csv", Reply.Cancel]
    driver.workspace.open_path(PENGUINS_PATH)
    assert driver.tab.controller.jobs.is_running(JobKey.SAVE)
    set_first_cell(driver, "later")
    driver.wait_until()
    assert "saved" in (tmp_path / "rows.csv").read_text("utf-8")
    assert driver.session.source.sheet.get_cell(0, 0) == "later"


def test_every_save_requested_during_training_is_written(driver, tmp_path):
    paths = [tmp_path / "first.nbgui", tmp_path / "second.nbgui"]
    set_first_cell(driver, "4")
    for path in paths:
        driver.dialog_responses.append(path)
        driver.tab.commands.save_model()
    driver.wait_until()
    assert [nbgui.load(path).score_summary for path in paths] == [driver.run.score_summary] * 2


def test_close_waits_for_a_save_that_waits_for_training(driver, tmp_path):
    set_first_cell(driver, "4")
    driver.dialog_responses.append(path := tmp_path / "model.nbgui")
    driver.tab.commands.save_model()
    assert driver.close_window()
    assert path.exists()


def test_edit_during_a_deferred_close_is_autosaved(driver, launch_window):
    release = block_save_queue(driver)
    assert not driver.window.close()
    set_first_cell(driver, "later")
    release.set()
    driver.wait_until(lambda: not driver.window.isVisible())
    assert launch_window().session.source.sheet.get_cell(0, 0) == "later"


def test_status_message_shows_the_saved_path_unclipped(driver, tmp_path):
    driver.trigger_menu_action("Save the model…", tmp_path / "table.nbgui")
    driver.wait_until()
    status_label = driver.workspace.tabs.cornerWidget()
    assert status_label.text().endswith("table.nbgui")
    assert status_label.width() >= status_label.sizeHint().width()


@pytest.mark.parametrize("is_dialog_slow", [False, True])
@pytest.mark.parametrize("initial_kind", ["text"])
def test_saved_model_includes_the_preceding_edit(driver, tmp_path, monkeypatch, is_dialog_slow):
    def choose_file(*_):
        if is_dialog_slow:
            driver.wait_until()
        return tmp_path / "model.nbgui"

    editor = driver.tab.sheet_view.editor
    monkeypatch.setattr(dialogs, "choose_file", choose_file)
    editor.apply_edit(editor.sheet.with_cells(0, 0, [["kind"]]))
    driver.trigger_menu_action("Save the model…")
    assert "kind" in nbgui.load(tmp_path / "model.nbgui").classes


@pytest.mark.parametrize("initial_kind", ["text"])
def test_unsaved_edits_are_replaced_only_after_a_successful_save(driver, tmp_path):
    editor = driver.tab.sheet_view.editor
    driver.edit_cell(editor, 0, 1, "=my edit")
    driver.dialog_responses += [Reply.Cancel, Reply.Save, None, Reply.Save, tmp_path / "missing directory" / "a.csv"]
    for _ in range(3):
        driver.open_paths(POSTS_PATH)
        assert editor.sheet.get_cell(0, 1) == "=my edit"
    driver.dialog_responses += [Reply.Save, tmp_path / "mine.csv"]
    driver.open_paths(POSTS_PATH)
    assert editor.sheet.get_cell(0, 1).startswith("my dog")
    driver.open_paths(tmp_path / "mine.csv")
    assert editor.sheet.get_cell(0, 1) == "=my edit"


@pytest.mark.parametrize("initial_kind", ["text"])
def test_edits_overwrite_their_csv_and_preserve_its_other_content(driver, write_file):
    editor = driver.tab.sheet_view.editor
    rows = "label,text\r\na,red apple\r\nb,blue sky\r\n"
    plain_path, titled_path = write_file(rows, "plain.csv"), write_file(f"My notes\r\n\r\n{rows}", "titled.csv")
    driver.open_paths(plain_path)
    for text in ("green apple", "ripe apple"):
        driver.edit_cell(editor, 0, 1, text)
        driver.click_button("Save…", plain_path)
        assert plain_path.read_text("utf-8-sig").splitlines()[1] == f"a,{text}"
    driver.open_paths(titled_path)
    driver.edit_cell(editor, 0, 1, "green apple")
    driver.click_button("Save…", titled_path)
    assert titled_path.read_bytes().decode() == f"My notes\r\n\r\n{rows.replace('red', 'green')}"


@pytest.mark.parametrize("initial_kind", ["text"])
def test_saved_model_with_new_smoothing_may_overwrite_its_file(driver, tmp_path):
    driver.trigger_menu_action("Save the model…", path := tmp_path / "posts.nbgui")
    driver.select_tab("Table")
    driver.open_paths(path)
    assert driver.predict_message("my stupid dog") == "abusive"
    driver.set_smoothing("0")
    driver.trigger_menu_action("Save the model…", path)
    driver.open_paths(path)
    assert driver.predict_message("my stupid dog") == ""
