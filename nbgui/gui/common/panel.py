"""The base class of the panels in which the user enters a query."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QImage, QUndoStack
from PySide6.QtWidgets import QWidget

from nbgui.gui.common.views.view import ViewContext
from nbgui.gui.jobs import Callback
from nbgui.pipeline.queries import Query
from nbgui.session.query_result import QueryResult
from nbgui.session.state import Session


class QueryPanel(QWidget):
    query_edited = Signal(object)  # a `Query`
    editing_finished = Signal()  # Views that are slow to draw refresh on this signal.
    rival_selected = Signal(object)
    symbol_selected = Signal(int)
    user_examples_edited = Signal(object)
    rows_edited = Signal(object)
    row_selected = Signal(object, int)  # a dataset and the row to predict
    options_changed = Signal(object)  # a dict of changed training options
    labeling_edit_requested = Signal(object)  # a `SessionEdit`
    embeddings_requested = Signal()
    open_requested = Signal(object)
    page_table_edited = Signal(object)  # a `PageTable`, or None
    expansion_changed = Signal()

    has_live_view_updates = True  # If False, the views refresh only on `editing_finished`.
    is_expanded = False  # whether the panel takes the space of the views too
    undo_stack: QUndoStack | None = None  # the target of Edit ▸ Undo, if the panel has its own

    def __init__(self, context: ViewContext) -> None:
        super().__init__()
        self.context = context

    def show_session(self, session: Session) -> None:
        pass

    def show_query(self, query: Query | None) -> None:
        """Display a query that was set outside the panel, such as a clicked row."""
        raise NotImplementedError

    def show_query_result(self, result: QueryResult | None) -> None:
        raise NotImplementedError

    def save_edits(self) -> None:
        """Save what the panel shows while it is expanded."""

    def confirm_discard(self, on_confirmed: Callback) -> None:
        """Call `on_confirmed` unless the panel holds unsaved work that the user declines to discard."""
        on_confirmed()

    def load_image(self, image: Path | QImage) -> None:
        """Use an opened or dropped image as the query."""
        raise NotImplementedError
