"""A table view that computes cells on demand, so that its cost is independent of the row count."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLineEdit, QStyledItemDelegate, QStyleOptionViewItem, QTableView, QWidget

from nbgui.formatting import elide_right, escape_control_characters
from nbgui.gui.common.widgets.factories import describe_widget, format_tooltip
from nbgui.gui.theme import get_color

Role = Qt.ItemDataRole
type ModelIndex = QModelIndex | QPersistentModelIndex
ROOT_INDEX = QModelIndex()


@dataclass(frozen=True)
class GridData:
    headers: Sequence[str] = ()
    row_count: int = 0
    get_text: Callable[[int, int], str] = lambda row, column: ""
    set_text: Callable[[int, int, str], object] | None = None
    get_role_data: Callable[[int, int, int], object] = lambda row, column, role: None  # decoration and background
    get_row_header: Callable[[int], str] | None = None
    header_tooltips: Sequence[str] = ()
    max_column_chars: int = 32  # limit on the automatic column width
    image_height: int = 0  # in pixels; nonzero if `get_role_data` returns images rather than color swatches


class _GridModel(QAbstractTableModel):
    grid_data = GridData()

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return self.grid_data.row_count

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(self.grid_data.headers)

    def data(self, index: ModelIndex, role: int = Role.DisplayRole) -> Any:
        if role not in _TEXT_ROLES:
            return self.grid_data.get_role_data(index.row(), index.column(), role) if role in _STYLE_ROLES else None
        text = self.grid_data.get_text(index.row(), index.column())
        if role == Role.ToolTipRole:
            return format_tooltip(elide_right(text, 600)) if len(text) > 15 else None
        return text if role == Role.EditRole else elide_right(text, 200)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        grid_data = self.grid_data
        if orientation == Qt.Orientation.Vertical:
            return grid_data.get_row_header(section) if role == Role.DisplayRole and grid_data.get_row_header else None
        if section >= len(grid_data.headers):
            return None
        if role == Role.ToolTipRole:
            tooltips = grid_data.header_tooltips if section < len(grid_data.header_tooltips) else grid_data.headers
            return format_tooltip(tooltips[section])
        return escape_control_characters(grid_data.headers[section]) if role == Role.DisplayRole else None

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return _EDITABLE_FLAGS if self.grid_data.set_text else _READ_ONLY_FLAGS

    def setData(self, index: ModelIndex, value: Any, role: int = Role.EditRole) -> bool:
        grid_data, row, column = self.grid_data, index.row(), index.column()
        # QLineEdit turns line breaks into spaces, so a difference in whitespace alone is not an edit.
        if grid_data.set_text and str(value).split() != grid_data.get_text(row, column).split():
            grid_data.set_text(row, column, str(value))
        return True


_TEXT_ROLES = {int(Role.DisplayRole), int(Role.EditRole), int(Role.ToolTipRole)}
_STYLE_ROLES = {int(Role.DecorationRole), int(Role.BackgroundRole)}
_READ_ONLY_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE_FLAGS = _READ_ONLY_FLAGS | Qt.ItemFlag.ItemIsEditable


class _LongTextDelegate(QStyledItemDelegate):
    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: ModelIndex) -> QWidget:
        return QLineEdit(parent, maxLength=2**31 - 1, frame=False)  # The default limit would truncate long text.


class DataGrid(QTableView):
    row_activated = Signal(int)  # by a click or Enter

    def __init__(self, name: str, placeholder_text: str = "") -> None:
        super().__init__(wordWrap=False, showGrid=False)
        self.setTabKeyNavigation(False)
        describe_widget(self, name)
        self.placeholder_text = placeholder_text
        self.table_model = _GridModel(self)
        self.setModel(self.table_model)
        # With the view's selection model, the header would call flags() for every row of a selected column.
        self.horizontalHeader().setSelectionModel(QItemSelectionModel(self.table_model, self))
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setHighlightSections(False)
        self.verticalHeader().setMinimumSectionSize(1)
        self.setMinimumSize(100, 60)
        self.setItemDelegate(_LongTextDelegate(self))
        self.clicked.connect(lambda index: self.row_activated.emit(index.row()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.row_activated.emit(self.currentIndex().row())
        super().keyPressEvent(event)

    def commit_pending_edit(self) -> None:
        """Commit the text of the open cell editor, if there is one."""
        if editor := self.indexWidget(self.currentIndex()):
            self.commitData(editor)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and hasattr(self, "table_model"):
            self._update_row_height(self.table_model.grid_data)
            self.fit_columns()

    def set_data(self, grid_data: GridData, resize_columns: bool = False) -> None:
        """Display `grid_data`.

        If the headers are unchanged and at most one row was appended, keep the current index, the scroll position
        and, unless `resize_columns` is set, the column widths.
        """
        model, previous = self.table_model, self.table_model.grid_data
        self.verticalHeader().setVisible(grid_data.get_row_header is not None)
        self._update_row_height(grid_data)
        if (
            len(grid_data.headers) == len(previous.headers)
            and grid_data.row_count - previous.row_count in (0, 1)
            and previous.row_count
        ):
            if has_new_row := grid_data.row_count > previous.row_count:
                model.beginInsertRows(ROOT_INDEX, previous.row_count, previous.row_count)
            model.grid_data = grid_data
            if has_new_row:
                model.endInsertRows()
            self.viewport().update()
            self.verticalHeader().viewport().update()
            if list(grid_data.headers) == list(previous.headers) and not resize_columns:
                return
            model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(grid_data.headers) - 1)
        else:
            model.beginResetModel()
            model.grid_data = grid_data
            model.endResetModel()
        self.fit_columns()

    def _update_row_height(self, grid_data: GridData) -> None:
        height = max(grid_data.image_height, self.fontMetrics().height() + 4)
        if height != self.verticalHeader().defaultSectionSize():
            self.verticalHeader().setDefaultSectionSize(height)

    def fit_columns(self, allow_shrink: bool = True) -> None:
        grid_data, measure_text = self.table_model.grid_data, self.fontMetrics().horizontalAdvance
        rows = range(min(grid_data.row_count, 200 // max(len(grid_data.headers), 1) + 1, 20))
        for column, header in enumerate(grid_data.headers[:100]):
            has_swatch = bool(
                not grid_data.image_height and rows and grid_data.get_role_data(0, column, Role.DecorationRole)
            )
            texts = [
                *header.split("\n"),
                *(elide_right(grid_data.get_text(row, column), grid_data.max_column_chars) for row in rows),
            ]
            text_width = min(max(map(measure_text, texts)), measure_text("n" * grid_data.max_column_chars))
            width = max(grid_data.image_height + 8, text_width + 12 + 22 * has_swatch)
            if allow_shrink or width > self.columnWidth(column):
                self.setColumnWidth(column, width)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.table_model.grid_data.row_count:
            with QPainter(self.viewport()) as painter:
                painter.setPen(get_color("muted"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect(), flags, self.placeholder_text)
