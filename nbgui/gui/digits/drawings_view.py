"""A list of the user's drawings, with commands to delete and save them."""

from PySide6.QtCore import QAbstractListModel, QEvent, QModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPixmap
from PySide6.QtWidgets import QListView

from nbgui.formatting import elide_middle, format_count
from nbgui.gui.common.views.view import View, ViewContext
from nbgui.gui.common.widgets.factories import (
    describe_widget,
    make_button,
    make_hbox,
    make_label,
    make_vbox,
    to_grayscale_qimage,
)
from nbgui.gui.common.widgets.grid import ModelIndex
from nbgui.kinds.digits import IMAGE_SIZE
from nbgui.kinds.digits.drawing_set import DrawingSet, is_editable
from nbgui.kinds.digits.images import build_image_dataset
from nbgui.pipeline.source import DataSource
from nbgui.session.state import Session

THUMBNAIL_SIZE = 2 * IMAGE_SIZE
ADD_DRAWING_HINT = "To add one, draw it and press its key."
NEW_DRAWINGS_HINT = "Open ▸ New drawings starts a set of your own symbols, which you can browse, delete and save here."


class _DrawingListModel(QAbstractListModel):
    """The drawings, sorted by label and then by row."""

    drawings: DrawingSet | None = None
    sorted_indices: tuple[int, ...] = ()

    def set_drawings(self, drawings: DrawingSet | None) -> None:
        self.beginResetModel()
        labels = drawings.labels if drawings else ()
        self.drawings, self.sorted_indices = drawings, tuple(sorted(range(len(labels)), key=labels.__getitem__))
        self.endResetModel()

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.sorted_indices)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if self.drawings is None:
            return None
        row = self.sorted_indices[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return elide_middle(self.drawings.labels[row], 12)
        if role == Qt.ItemDataRole.DecorationRole:
            image = to_grayscale_qimage(self.drawings.pixels[row].reshape(IMAGE_SIZE, IMAGE_SIZE))
            return QPixmap(image).scaled(THUMBNAIL_SIZE, THUMBNAIL_SIZE)
        return None


class _DrawingListView(QListView):
    """Overrides the Delete shortcut, which otherwise clears the canvas."""

    delete_requested = Signal()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            event.accept()
            if event.type() == QEvent.Type.KeyPress:
                self.delete_requested.emit()
            return True
        return super().event(event)


class DrawingsView(View):
    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.source: DataSource | None = None
        self._is_deletion_last_edit = False
        self.list_model = _DrawingListModel(self)
        self.list_view = describe_widget(_DrawingListView(), "Drawings")
        self.list_view.setModel(self.list_model)
        self.list_view.setViewMode(QListView.ViewMode.IconMode)
        self.list_view.setMovement(QListView.Movement.Static)
        self.list_view.setResizeMode(QListView.ResizeMode.Adjust)
        self.list_view.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.list_view.setUniformItemSizes(True)
        self.list_view.setIconSize(QSize(THUMBNAIL_SIZE, THUMBNAIL_SIZE))
        self.list_view.setSpacing(2)
        self.list_view.delete_requested.connect(self._delete_selection)
        self.list_view.doubleClicked.connect(self._query_drawing)
        self.list_view.selectionModel().selectionChanged.connect(self._update_buttons)
        self.caption_label = make_label(NEW_DRAWINGS_HINT, "muted", wrap=True)
        self.delete_button = make_button("Delete", self._delete_selection, "Remove the selected drawings from the set.")
        self.restore_button = make_button("Bring back", context.undo_history.row_stack.undo, "Undo the last deletion.")
        self.save_button = make_button(
            "Save…", self.save_requested.emit, "Save the set as CSV: a label and 784 pixels in each row."
        )
        self.setLayout(
            make_vbox(
                make_hbox((self.caption_label, 1), self.restore_button, self.delete_button, self.save_button),
                (self.list_view, 1),
                spacing=3,
            )
        )
        self._update_buttons()

    def show_session(self, session: Session) -> None:
        if session.source is self.source:
            return
        self.source, self._is_deletion_last_edit = session.source, False
        drawings = DrawingSet.from_source(self.source) if self.source and is_editable(self.source) else None
        self.list_model.set_drawings(drawings)
        self._update_buttons()
        if drawings is None:
            self.caption_label.setText(NEW_DRAWINGS_HINT)
            return
        labels = drawings.labels
        summary = f"{format_count(len(labels), 'drawing')} of {format_count(len(set(labels)), 'symbol')}"
        self.caption_label.setText(f"{summary if labels else 'No drawings yet'}. {ADD_DRAWING_HINT}")

    def _update_buttons(self) -> None:
        self.delete_button.setVisible(self.list_view.selectionModel().hasSelection())
        self.restore_button.setVisible(self._is_deletion_last_edit)
        has_sheet = self.source is not None and self.source.sheet is not None
        self.save_button.setVisible(has_sheet and bool(self.list_model.sorted_indices))

    def _query_drawing(self, index: QModelIndex) -> None:
        if drawings := self.list_model.drawings:
            self.row_selected.emit(build_image_dataset(drawings.pixels), self.list_model.sorted_indices[index.row()])

    def _delete_selection(self) -> None:
        selected_indices = self.list_view.selectionModel().selectedIndexes()
        rows = [self.list_model.sorted_indices[index.row()] for index in selected_indices]
        if rows and self.source and self.list_model.drawings:
            self.rows_edited.emit(self.list_model.drawings.without_rows(rows).sheet)
            self._is_deletion_last_edit = True
            self._update_buttons()
