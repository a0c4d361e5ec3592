import re

import pytest
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox
from samples import SEVEN_STROKES

from nbgui.gui.common.widgets import dialogs
from nbgui.gui.tab import Mode
from nbgui.gui.tab_spec import TabId
from nbgui.persistence.project_file import read_project


@pytest.fixture
def initial_kind():
    return "table"


def test_view_menu_selects_the_tab_and_the_mode(driver):
    for text in ("Text", "Evaluate"):
        driver.trigger_menu_action(text)
    assert (driver.run.classifier.kind_name, driver.tab.mode_tabs.current_key) == ("text", Mode.EVALUATE)


@pytest.mark.parametrize(("tab_title", "initial_kind"), [(tab_id.value, tab_id.kind_name) for tab_id in TabId])
def test_every_action_can_be_triggered_and_cancelled(driver, monkeypatch, tab_title):
    QApplication.clipboard().clear()
    for dialog in ("choose_file", "ask_text"):
        monkeypatch.setattr(dialogs, dialog, lambda *_, **__: None)
    monkeypatch.setattr(QMessageBox, "about", lambda *_: None)
    for action in driver.window.menuBar().findChildren(QAction):
        if not re.search("Quit|New e|New d|theme|text", action.text().replace("&", "")) and not action.menu():
            driver.select_tab(tab_title)
            action.trigger()
            driver.wait_until()
    assert driver.select_tab(tab_title).controller.query_result.run is driver.run


def press_shortcut(driver, keys):
    driver.window.activateWindow()
    driver.wait_until(driver.window.isActiveWindow)
    QTest.keySequence(driver.window, QKeySequence(keys))
    driver.wait_until()


def test_ctrl_s_saves_the_project_and_prompts_only_once(driver, tmp_path):
    driver.dialog_responses.append(path := tmp_path / "work.nbproj")
    press_shortcut(driver, "Ctrl+S")
    driver.set_smoothing("3")
    press_shortcut(driver, "Ctrl+S")
    (saved_tab,) = read_project(path).tabs
    assert saved_tab.training_options.smoothing == 3


@pytest.mark.parametrize("initial_kind", ["digits"])
def test_ctrl_shift_z_redoes_an_edit(driver):
    driver.draw_strokes(SEVEN_STROKES)
    press_shortcut(driver, "Ctrl+Z")
    assert driver.prediction_text == ""
    press_shortcut(driver, "Ctrl+Shift+Z")
    assert driver.prediction_text == "7"
