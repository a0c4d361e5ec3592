"""Routing of the Edit menu's actions: to the focused widget if it supports the action, else to a part of the tab."""

from typing import Protocol, runtime_checkable

from PySide6.QtGui import QUndoGroup
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from nbgui.gui.tab import Tab


@runtime_checkable
class SupportsCopy(Protocol):
    def copy(self) -> None: ...


@runtime_checkable
class SupportsPaste(Protocol):
    def paste(self) -> None: ...


def undo_edit(tab: Tab) -> None:
    _select_undo_target(tab).undo()


def redo_edit(tab: Tab) -> None:
    _select_undo_target(tab).redo()


def copy_selection(tab: Tab) -> None:
    if target := next((widget for widget in _list_targets(tab) if isinstance(widget, SupportsCopy)), None):
        target.copy()


def paste_clipboard(tab: Tab) -> None:
    if target := next((widget for widget in _list_targets(tab) if isinstance(widget, SupportsPaste)), None):
        target.paste()


def _list_targets(tab: Tab) -> list[object]:
    return [tab.window().focusWidget(), tab.current_view, tab.panel, tab.sheet_view and tab.sheet_view.editor]


def _select_undo_target(tab: Tab) -> QLineEdit | QPlainTextEdit | QUndoGroup:
    """Return the focused text field, which has its own history, or the tab's group with the relevant stack active."""
    focus_widget, history = tab.window().focusWidget(), tab.controller.undo_history
    if isinstance(focus_widget, QLineEdit | QPlainTextEdit):
        return focus_widget
    if focus_widget and (
        focus_widget is tab.sidebar.cost_matrix_editor or tab.sidebar.prior_editor.isAncestorOf(focus_widget)
    ):
        history.setActiveStack(history.cost_stack)
    else:
        history.setActiveStack(tab.current_view.get_undo_stack() or tab.panel.undo_stack or history.row_stack)
    return history
