"""The undo stacks of a tab."""

from collections.abc import Callable
from typing import override

from PySide6.QtCore import QObject
from PySide6.QtGui import QUndoCommand, QUndoGroup, QUndoStack

MAX_UNDO_DEPTH = 200
LABELING_EDIT_TEXT = "labeling"


class UndoHistory(QUndoGroup):
    """The stacks of the open dataset. The controller clears all of them when another dataset replaces it."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.row_stack = self.create_stack()
        self.cost_stack = self.create_stack()

    @property
    def is_at_labeling_edit(self) -> bool:
        """Whether the next undo or redo of `row_stack` is an edit of the classes, of marked words or of many labels."""
        return LABELING_EDIT_TEXT in (self.row_stack.undoText(), self.row_stack.redoText())

    def create_stack(self, limit: int = MAX_UNDO_DEPTH) -> QUndoStack:
        """Return a new stack in this group that keeps `limit` commands, or all if `limit` is 0."""
        stack = QUndoStack(self)
        stack.setUndoLimit(limit)
        return stack

    def clear_stacks(self) -> None:
        for stack in self.stacks():
            stack.clear()


class _AppliedEdit(QUndoCommand):
    def __init__(self, undo: Callable[[], object], redo: Callable[[], object]) -> None:
        super().__init__()
        self._undo, self._redo = undo, redo
        self._is_undone = False

    @override
    def undo(self) -> None:
        self._is_undone = True
        self._undo()

    @override
    def redo(self) -> None:
        if self._is_undone:  # `QUndoStack.push` calls `redo` too.
            self._is_undone = False
            self._redo()


def record_edit(stack: QUndoStack, undo: Callable[[], object], redo: Callable[[], object], text: str = "") -> None:
    """Push an edit that the caller applies itself. Neither callback may push to or clear `stack`."""
    command = _AppliedEdit(undo, redo)
    command.setText(text)
    stack.push(command)
