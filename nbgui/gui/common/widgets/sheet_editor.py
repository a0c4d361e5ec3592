"""A spreadsheet-like editor. Each edit emits a new immutable `Sheet`, which the controller records for undo."""

import csv
import io
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractItemDelegate, QApplication, QWidget

from nbgui.bayes.model import Array
from nbgui.gui.common.widgets.factories import show_popup_menu
from nbgui.gui.common.widgets.grid import DataGrid, GridData, Role
from nbgui.gui.theme import get_color
from nbgui.io.rows import split_lines, split_rows
from nbgui.io.sheet import Sheet, to_string_array

StandardKey = QKeySequence.StandardKey
EndEditHint = QAbstractItemDelegate.EndEditHint


class SheetEditor(DataGrid):
    sheet_edited = Signal(object)
    table_pasted = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__(name, "There are no rows here.\nOpen data or a sample to edit and train.")
        self.setShowGrid(True)

        self.column_captions: dict[str, str] = {}  # by column name; shown as the header's second line
        self._tab_origin: tuple[int, int] | None = None  # the row and column where a sequence of Tab presses began
        self._set_sheet(Sheet((), ()))
        self.pressed.connect(self._reset_tab_origin)

    @property
    def preferred_width(self) -> int:
        """The width in pixels, including the row header, a scroll bar and the last column, which stretches."""
        column_count, measure_text = len(self.sheet.column_names), self.fontMetrics().horizontalAdvance
        last_cells = (self.sheet.get_cell(row, column_count - 1)[:200] for row in range(min(len(self.sheet), 20)))
        last_width = max(map(measure_text, ["n" * 6, *last_cells]))
        return sum(map(self.columnWidth, range(column_count - 1))) + last_width + measure_text("n" * 6)

    def show_sheet(self, sheet: Sheet, is_same_dataset: bool) -> None:
        """Display a sheet that changed elsewhere. Keep the cursor and column widths if `is_same_dataset`."""
        if sheet is self.sheet:
            return
        if not is_same_dataset:
            self.set_data(GridData())
        self._set_sheet(sheet)

    def apply_edit(self, sheet: Sheet) -> None:
        self._set_sheet(sheet)
        self.fit_columns(allow_shrink=False)
        self.sheet_edited.emit(sheet)

    def _set_sheet(self, sheet: Sheet) -> None:
        cursor, self.sheet = self.currentIndex(), sheet
        position = min(cursor.row(), len(sheet)), min(cursor.column(), len(sheet.column_names) - 1)
        self.highlight_rows(None)
        if not self.currentIndex().isValid():
            self.setCurrentIndex(self.table_model.index(*position))

    def highlight_rows(self, masks: tuple[Array, Array] | None) -> None:
        """Mark the rows in `masks`, the boolean masks of a fraction's numerator and denominator."""
        sheet, self.has_highlight = self.sheet, masks is not None

        def get_highlight_level(row: int) -> int:
            return int(masks[0][row]) + int(masks[1][row]) if masks and row < len(sheet) else 0

        self.set_data(
            GridData(
                [f"{name}\n{self.column_captions.get(name, '')}".strip() for name in sheet.column_names],
                len(sheet) + bool(sheet.column_names),  # A trailing empty row accepts new input.
                lambda row, column: sheet.get_cell(row, column) if row < len(sheet) else "",
                lambda row, column, text: self.apply_edit(self.sheet.with_cells(row, column, [[text]])),
                get_role_data=lambda row, _, role: (
                    get_color("accent", (0, 0.12, 0.42)[get_highlight_level(row)])
                    if role == Role.BackgroundRole
                    else None
                ),
                get_row_header=lambda row: (
                    f"{('', '○ ', '● ')[get_highlight_level(row)]}{row + 1}" if row < len(sheet) else "+"
                ),
            )
        )
        self.table_model.headerDataChanged.emit(Qt.Orientation.Vertical, 0, 0)  # The marks change the header's width.
        if masks and masks[1].any():
            self.scrollTo(self.table_model.index(int((masks[0] if masks[0].any() else masks[1]).argmax()), 0))

    def add_row(self) -> None:
        self.setCurrentIndex(self.table_model.index(len(self.sheet), 0))
        self.edit(self.currentIndex())

    def _get_selected_blocks(self) -> list[tuple[slice, slice]]:
        """Return the rows and columns of each selected rectangle, without the trailing empty row."""
        selection = self.selectionModel().selection()
        return [
            (slice(block.top(), min(block.bottom() + 1, len(self.sheet))), slice(block.left(), block.right() + 1))
            for block in map(selection.at, range(selection.count()))
            if block.top() < len(self.sheet)
        ]

    def _get_selection_mask(self) -> Array:
        """Return whether each cell is selected, with shape (row_count, column_count)."""
        mask = np.zeros((len(self.sheet), len(self.sheet.column_names)), bool, order="F")
        for block in self._get_selected_blocks():
            mask[block] = True
        return mask

    def _clear_cells(self, mask: Array) -> Sheet:
        empty_cell = to_string_array([""])[0]
        columns = (
            pc.if_else(is_blank, empty_cell, cells) if is_blank.any() else cells
            for cells, is_blank in zip(self.sheet.columns, mask.T, strict=True)
        )
        return replace(self.sheet, columns=tuple(columns))

    def delete_rows(self) -> None:
        if (is_selected := self._get_selection_mask().any(axis=1)).any():
            self.apply_edit(self.sheet[np.flatnonzero(~is_selected)])

    def delete_selection(self) -> None:
        """Delete the selected rows if all are selected whole, and otherwise empty the selected cells."""
        mask = self._get_selection_mask()
        if mask[mask.any(axis=1)].all():
            self.delete_rows()
        else:
            self.apply_edit(self._clear_cells(mask))

    def copy(self) -> None:
        """Copy the rows and columns that have a selected cell. Their unselected cells are copied as empty."""
        mask, text = self._get_selection_mask(), io.StringIO()
        sheet = self._clear_cells(~mask & mask.any(axis=0))[np.flatnonzero(mask.any(axis=1))]
        columns = (sheet.columns[index].to_pylist() for index in np.flatnonzero(mask.any(axis=0)))
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(zip(*columns, strict=True))
        QApplication.clipboard().setText(text.getvalue())

    def paste(self) -> None:
        """Paste at the cursor. Several lines in an empty sheet emit `table_pasted`, to be read like a file."""
        text, sheet, cursor = QApplication.clipboard().text(), self.sheet, self.currentIndex()
        if not sheet.column_names:
            return
        if not len(sheet) and len(split_lines(text.strip())) > 1:
            self.table_pasted.emit(text)
            return
        separator = "," if not len(sheet) and "\t" not in text else "\t"
        # Over existing rows, an empty line is an empty cell; dropping it would shift the rest up.
        rows = split_rows(split_lines(text), separator, keep_blank=bool(len(sheet)))
        if block := [cells or [""] for _, cells in rows]:
            self.apply_edit(sheet.with_cells(max(cursor.row(), 0), max(cursor.column(), 0), block))

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        super().closeEditor(editor, EndEditHint.NoHint)
        if hint in (EndEditHint.EditNextItem, EndEditHint.EditPreviousItem):
            self.setTabKeyNavigation(True)
            self.focusNextPrevChild(hint == EndEditHint.EditNextItem)
        elif hint == EndEditHint.SubmitModelCache:
            self._move_cursor_down()

    def focusNextPrevChild(self, forward: bool) -> bool:
        cursor = self.currentIndex()
        if self._tab_origin is None or self._tab_origin[0] != cursor.row():
            self._tab_origin = cursor.row(), cursor.column()
        return super().focusNextPrevChild(forward)

    def _move_cursor_down(self) -> None:
        """Move down one row, to the column where the current Tab sequence began, if any."""
        cursor = self.currentIndex()
        column = self._tab_origin[1] if self._tab_origin and self._tab_origin[0] == cursor.row() else cursor.column()
        self._reset_tab_origin()
        if cursor.row() < len(self.sheet):
            self.setCurrentIndex(self.table_model.index(cursor.row() + 1, column))

    def _reset_tab_origin(self) -> None:
        self._tab_origin = None

    def focusInEvent(self, event: QFocusEvent) -> None:
        # If the focus arrived by Tab, the next Tab leaves the sheet. Esc has the same effect.
        self.setTabKeyNavigation(
            event.reason() not in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        )
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setTabKeyNavigation(False)
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._reset_tab_origin()
        if event.matches(StandardKey.Copy):
            self.copy()
        elif event.matches(StandardKey.Paste):
            self.paste()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):  # A Mac's delete key sends Backspace.
            self.delete_selection()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self.state() != self.State.EditingState:  # Otherwise the key has already closed the cell's editor.
                self._move_cursor_down()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        actions = {"Copy": self.copy, "Paste": self.paste, "Add a row": self.add_row, "Delete rows": self.delete_rows}
        show_popup_menu(self, event.globalPos(), lambda menu: [menu.addAction(*action) for action in actions.items()])
