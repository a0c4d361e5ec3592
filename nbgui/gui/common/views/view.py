"""The base class of views, which display a session or a query result and emit the user's actions as signals."""

from dataclasses import dataclass

from PySide6.QtCore import Signal
from PySide6.QtGui import QUndoStack
from PySide6.QtWidgets import QWidget

from nbgui.gui.event_loop import RefreshScheduler
from nbgui.gui.jobs import JobRunner
from nbgui.gui.undo import UndoHistory
from nbgui.pipeline.data_kind import DataKind
from nbgui.pipeline.training import TrainingRun
from nbgui.session.query_result import QueryResult
from nbgui.session.state import Session


@dataclass(frozen=True)
class ViewContext:
    kind: DataKind
    jobs: JobRunner  # for work that shows its progress and can be cancelled
    background_jobs: JobRunner  # for quick work that must not block the GUI thread
    refresh_scheduler: RefreshScheduler
    undo_history: UndoHistory


class View(QWidget):
    row_selected = Signal(object, int)  # a dataset and the row whose calculation to show
    row_highlight_requested = Signal(object)  # masks of the rows in a fraction's numerator and denominator, or None
    rows_edited = Signal(object)
    rows_relabeled = Signal(object, bool)  # a sheet, and whether it has uncertainty-sampled rows
    review_update_requested = Signal(object)  # a function from the current `ReviewState` to the new one
    labeling_edit_requested = Signal(object)  # a `SessionEdit` of the labels, the classes or the marked words
    save_requested = Signal()  # of the rows
    costs_changed = Signal(object)
    options_changed = Signal(object)  # a dict of changes
    run_selected = Signal(object)
    history_edited = Signal(object)
    error_occurred = Signal(object)  # an `ErrorReport`

    undo_stack: QUndoStack | None = None  # the target of Edit ▸ Undo, if the view has its own

    def __init__(self, context: ViewContext) -> None:
        super().__init__()
        self.context = context
        self.run: TrainingRun | None = None

    def show_session(self, session: Session) -> None:
        """Display `session`. This is called only while the view is the current page."""
        if session.run is not self.run and session.run is not None:
            self.run = session.run
            self.show_run(session.run)

    def get_undo_stack(self) -> QUndoStack | None:
        return self.undo_stack

    def show_run(self, run: TrainingRun) -> None:
        pass

    def show_query_result(self, result: QueryResult) -> None:
        pass

    def invalidate_run(self) -> None:
        """Make the next `show_session` redraw the view, for example after a theme change."""
        self.run = None
