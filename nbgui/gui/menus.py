"""The menu bar. Each action calls the workspace or its current tab."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox

from nbgui import __version__
from nbgui.gui.common.widgets.factories import escape_mnemonics, populate_on_show
from nbgui.gui.edit_actions import copy_selection, paste_clipboard, redo_edit, undo_edit
from nbgui.gui.tab import Mode
from nbgui.gui.tab_spec import TabId
from nbgui.gui.workspace import Workspace

StandardKey = QKeySequence.StandardKey
QUICK_GUIDE_HTML = """\
<p><b>Digits.</b> Draw a digit or a number, or drop a photo. Click a bar to weigh the prediction against that class.
<p><b>Text.</b> Type a message. Edit the examples, and the model follows.
<p><b>Table.</b> Pick values. Click a fraction to see the rows that it counts.
<p><b>Your own data.</b> Drop a file on a tab, or a folder with a subfolder for each class.
<p><b>Evaluate</b> shows how well the model does, <b>Experiment</b> how a setting changes that, and <b>Review</b> its
predictions for whole sheets.
<p>Rest the pointer on any term for its meaning. Right-click any figure to enlarge, copy or save it."""
ABOUT_HTML = f"""\
<p><b>nbgui {__version__}</b><br>A naive Bayes workbench in which every prediction shows its calculation.
<p>The samples: MNIST by Yann LeCun and Corinna Cortes (CC BY-SA 3.0); the pen strokes of
E. Alpaydin and F. Alimoglu (CC BY 4.0); the Apache SpamAssassin public corpus;
the Palmer penguins by Kristen Gorman and Palmer Station LTER; and exercises from the books that each one names."""


def add_menus(window: QMainWindow, workspace: Workspace) -> None:
    add_menu = window.menuBar().addMenu
    _populate_file_menu(add_menu("&File"), window, workspace)
    _populate_edit_menu(add_menu("&Edit"), workspace)
    _populate_model_menu(add_menu("&Model"), workspace)
    _populate_view_menu(add_menu("&View"), window, workspace)
    _populate_help_menu(add_menu("&Help"), window)


def _add_action(menu: QMenu, text: str, shortcut: str | StandardKey, callback: Callable[[], object]) -> QAction:
    action = menu.addAction(text, callback)
    action.setShortcut(QKeySequence(shortcut))
    return action


def _populate_file_menu(menu: QMenu, window: QMainWindow, workspace: Workspace) -> None:
    def create_dataset(tab_id: TabId) -> None:
        workspace.tabs.select_page(tab_id).mode_tabs.select_page(Mode.PREDICT)
        workspace.current_tab.commands.create_dataset()

    new_menu = menu.addMenu("&New")
    _add_action(new_menu, "New &table…", StandardKey.New, partial(create_dataset, TabId.TABLE))
    _add_action(new_menu, "New e&xamples", "", partial(create_dataset, TabId.TEXT))
    _add_action(new_menu, "New dra&wings", "", partial(create_dataset, TabId.DIGITS))
    new_menu.addSeparator()
    _add_action(new_menu, "Start afres&h", "", workspace.reset_workspace)
    _add_action(menu, "&Open…", StandardKey.Open, lambda: workspace.current_tab.commands.choose_training_data())
    _add_action(
        menu,
        "Open a &folder…",
        "Ctrl+Shift+O",
        lambda: workspace.current_tab.commands.choose_training_data(select_directory=True),
    )
    populate_on_show(menu.addMenu("Open &recent"), partial(_populate_recent_menu, workspace))
    menu.addSeparator()
    _add_action(menu, "&Save project", StandardKey.Save, lambda: workspace.save_project(path=workspace.project_path))
    _add_action(menu, "Save project &as…", "", lambda: workspace.save_project())
    _add_action(menu, "Save &your edits…", "Ctrl+Shift+S", lambda: workspace.current_tab.save_edits())
    populate_on_show(menu.addMenu("&Export"), lambda submenu: workspace.current_tab.populate_export_menu(submenu))
    menu.addSeparator()
    _add_action(menu, "&Quit", "Ctrl+Q", window.close)


def _populate_model_menu(menu: QMenu, workspace: Workspace) -> None:
    _add_action(menu, "Tr&ain", "F5", lambda: workspace.current_tab.commands.train())
    _add_action(menu, "&Cancel", "Ctrl+.", lambda: workspace.current_tab.controller.cancel())
    menu.addSeparator()
    _add_action(menu, "Add &data…", "", lambda: workspace.current_tab.commands.choose_additional_data())
    _add_action(menu, "Open &test data…", "Ctrl+T", lambda: workspace.current_tab.commands.choose_test_data())
    populate_on_show(menu.addMenu("Class&es"), lambda submenu: workspace.current_tab.populate_class_menu(submenu))
    _add_action(menu, "&Label a file…", "Ctrl+L", lambda: workspace.current_tab.label_file())
    menu.addSeparator()
    _add_action(menu, "&Save the model…", "", lambda: workspace.current_tab.commands.save_model())
    _add_action(menu, "Export &report…", "", lambda: workspace.current_tab.commands.export_report())


def _populate_recent_menu(workspace: Workspace, menu: QMenu) -> None:
    def open_recent_file(kind_name: str, path: Path) -> None:
        workspace.tabs.select_page(TabId.from_kind_name(kind_name))
        workspace.open_path(path)

    for kind_name, path in workspace.preferences.recent_files:
        menu.addAction(escape_mnemonics(f"{path.name} — {path.parent}"), partial(open_recent_file, kind_name, path))
    if menu.isEmpty():
        menu.addAction("Nothing yet").setEnabled(False)


def _populate_edit_menu(menu: QMenu, workspace: Workspace) -> None:
    _add_action(menu, "&Undo", StandardKey.Undo, lambda: undo_edit(workspace.current_tab))
    redo_action = _add_action(menu, "&Redo", "", lambda: redo_edit(workspace.current_tab))
    redo_keys = {"Ctrl+Shift+Z": None} | {keys.toString(): None for keys in QKeySequence.keyBindings(StandardKey.Redo)}
    redo_action.setShortcuts(list(map(QKeySequence, redo_keys)))  # A repeated sequence would be ambiguous.
    _add_action(menu, "&Copy", StandardKey.Copy, lambda: copy_selection(workspace.current_tab))
    _add_action(menu, "&Paste", StandardKey.Paste, lambda: paste_clipboard(workspace.current_tab))


def _populate_help_menu(menu: QMenu, window: QMainWindow) -> None:
    def show_page(title: str, html: str) -> None:
        QMessageBox.about(window, title, html)

    _add_action(menu, "&Quick guide", StandardKey.HelpContents, lambda: show_page("Quick guide", QUICK_GUIDE_HTML))
    _add_action(menu, "&About nbgui", "", lambda: show_page("About nbgui", ABOUT_HTML))


def _populate_view_menu(menu: QMenu, window: QMainWindow, workspace: Workspace) -> None:
    tabs, preferences = workspace.tabs, workspace.preferences
    for index in range(tabs.count()):
        _add_action(menu, tabs.tabText(index), f"Ctrl+{index + 1}", partial(tabs.setCurrentIndex, index))
    menu.addSeparator()

    def show_mode(index: int) -> None:
        if workspace.current_tab.mode_tabs.isTabEnabled(index):
            workspace.current_tab.mode_tabs.setCurrentIndex(index)

    for index, mode in enumerate(Mode):
        _add_action(menu, mode.value, f"Ctrl+{index + 4}", partial(show_mode, index))
    menu.addSeparator()
    _add_action(menu, "Hide or show the side&bar", "F9", preferences.toggle_sidebar)
    zoom_in_action = _add_action(menu, "&Larger text", "", partial(preferences.adjust_zoom, 1))
    zoom_in_action.setShortcuts([QKeySequence(StandardKey.ZoomIn), QKeySequence("Ctrl+=")])
    _add_action(menu, "&Smaller text", StandardKey.ZoomOut, partial(preferences.adjust_zoom, -1))
    _add_action(menu, "&Usual text size", "Ctrl+0", partial(preferences.adjust_zoom, 0))
    _add_action(
        menu, "&Full screen", "F11", lambda: window.showNormal() if window.isFullScreen() else window.showFullScreen()
    )
    menu.addSeparator()
    scheme_group = QActionGroup(menu)
    for scheme in ("System", "Light", "Dark"):
        action = scheme_group.addAction(
            _add_action(menu, f"{scheme} theme", "", partial(preferences.set_color_scheme, scheme))
        )
        action.setCheckable(True)
        action.setChecked(scheme == preferences.color_scheme)
