"""The editable grid of one page's values."""

from dataclasses import replace
from itertools import zip_longest

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent
from PySide6.QtWidgets import QAbstractItemDelegate, QApplication, QWidget

from nbgui.gui.common.widgets.factories import get_local_paths, show_popup_menu
from nbgui.gui.common.widgets.grid import GridData, Role
from nbgui.gui.common.widgets.sheet_editor import EndEditHint, SheetEditor
from nbgui.gui.theme import get_color
from nbgui.io.sheet import Sheet
from nbgui.pipeline.page_table import MAX_COLUMN_COUNT, MAX_ROW_COUNT, CellIndex, PageTable

MIN_COLUMN_CHARS = 7
UNCERTAIN_COLOR, CHECKED_COLOR = "orange", "green"


class PageGrid(SheetEditor):
    """Cells keep their positions, which tie them to boxes. The last row and column accept values that were missed."""

    texts_edited = Signal(object)  # a dict of texts by `CellIndex`
    value_confirmed = Signal()
    next_symbol_requested = Signal()
    picture_pasted = Signal()

    table: PageTable | None = None
    page_index = 0

    def __init__(self) -> None:
        super().__init__("Values on the page")
        self.setObjectName("pageGrid")
        self.setStyleSheet(
            "QTableView { selection-background-color: palette(highlight); selection-color: palette(base) }"
        )
        self.horizontalHeader().setMinimumSectionSize(self.fontMetrics().horizontalAdvance("0" * MIN_COLUMN_CHARS))

    @property
    def current_cell(self) -> CellIndex:
        cursor = self.currentIndex()
        return CellIndex(self.page_index, max(cursor.row(), 0), max(cursor.column(), 0))

    def show_page(self, table: PageTable, page_index: int) -> None:
        self.table, self.page_index = table, page_index
        rows = table.get_rows(page_index)
        columns = [*zip(*rows, strict=True), [""] * len(rows)]
        names = [*map(str, range(1, len(columns))), "+"]
        self.show_sheet(Sheet.from_columns(names, columns), is_same_dataset=True)
        self.fit_columns(allow_shrink=False)

    def set_data(self, grid_data: GridData, resize_columns: bool = False) -> None:
        super().set_data(replace(grid_data, get_role_data=self._get_background), resize_columns)

    def _get_background(self, row: int, column: int, role: int) -> QColor | None:
        index = CellIndex(self.page_index, row, column)
        if self.table is None or role != Role.BackgroundRole:
            return None
        if index in self.table.checked_texts:
            return get_color(CHECKED_COLOR, 0.18)
        return get_color(UNCERTAIN_COLOR, 0.28) if self.table.is_uncertain(index) else None

    def apply_edit(self, sheet: Sheet) -> None:
        """Emit the cells of `sheet` that differ from those shown."""
        old_columns = [cells.to_pylist() for cells in self.sheet.columns]
        new_columns = [cells[:MAX_ROW_COUNT].to_pylist() for cells in sheet.columns[:MAX_COLUMN_COUNT]]
        self.texts_edited.emit(
            {
                CellIndex(self.page_index, row, column): new_text
                for column, cells in enumerate(zip_longest(old_columns, new_columns, fillvalue=()))
                for row, (old_text, new_text) in enumerate(zip_longest(*cells, fillvalue=""))
                if old_text != new_text
            }
        )

    def delete_selection(self) -> None:
        indices = (CellIndex(self.page_index, index.row(), index.column()) for index in self.selectedIndexes())
        self.texts_edited.emit(dict.fromkeys(indices, ""))

    def paste(self) -> None:
        mime_data = QApplication.clipboard().mimeData()
        # A spreadsheet copies cells as both text and an image.
        if mime_data and (get_local_paths(mime_data) or not mime_data.hasText()):
            self.picture_pasted.emit()
        else:
            super().paste()

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        is_confirmed = hint == EndEditHint.SubmitModelCache
        super().closeEditor(editor, EndEditHint.NoHint if is_confirmed else hint)
        if is_confirmed:
            self.value_confirmed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self.next_symbol_requested.emit()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif (
            self.state() != self.State.EditingState and not event.isAutoRepeat()
        ):  # A held key confirms no unseen value.
            self.value_confirmed.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        actions = {"Copy": self.copy, "Paste": self.paste, "Clear": self.delete_selection}
        show_popup_menu(self, event.globalPos(), lambda menu: [menu.addAction(*action) for action in actions.items()])
