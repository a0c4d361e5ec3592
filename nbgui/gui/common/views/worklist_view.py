"""The base class of the views that present rows one at a time, with a shortcut key for each decision."""

from functools import partial
from weakref import WeakSet

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QUndoStack
from PySide6.QtWidgets import QStackedLayout

from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array
from nbgui.formatting import elide_middle
from nbgui.gui.common.views.row_card import RowCard
from nbgui.gui.common.views.view import View, ViewContext
from nbgui.gui.common.views.word_marker import WordMarker
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.common.widgets.class_buttons import ClassButtons
from nbgui.gui.common.widgets.factories import (
    escape_mnemonics,
    make_button,
    make_container,
    make_hbox,
    make_label,
    make_placeholder,
    make_vbox,
)
from nbgui.gui.undo import record_edit
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.options import DEFAULT_DECISION_OPTIONS
from nbgui.pipeline.review_state import SHORTCUT_KEYS, ReviewState
from nbgui.pipeline.source import DataSource, RowData
from nbgui.pipeline.training import TrainingRun
from nbgui.session.labeling import list_classes, with_new_class
from nbgui.session.review import ReviewQueue, ReviewStep, get_row_label, with_row_labels
from nbgui.session.state import Session

Key = Qt.Key
SCROLL_PAGES_BY_KEY: dict[int, float] = {Key.Key_Up: -0.25, Key.Key_Down: 0.25, Key.Key_PageUp: -1, Key.Key_PageDown: 1}
PENDING_MESSAGE = "The rows appear when the model has scored them."


class WorklistView(View):
    """A decision edits the sheet and shows the next row immediately, while the model retrains in the background."""

    skip_button_text: str
    is_uncertainty_sampled: bool
    undo_stack: QUndoStack

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.source: DataSource | None = None
        self.review_state = ReviewState()
        self.worklist = ReviewQueue()
        self.undo_stack = context.undo_history.create_stack(limit=0)
        self.worklist_run: TrainingRun | None = None  # the run that ranked the rows and makes the suggestions
        self.worklist_dataset: Dataset | None = None  # that run's, or the unlabeled one before the first run
        self._classes: list[Label] = []  # including those that no row has yet
        self._requested_run: TrainingRun | None = None  # the run whose ranking was last requested
        self._rows: RowData | None = None  # as this view last received or edited them
        self._row_versions: WeakSet[RowData] = WeakSet()  # which differ only in the labels assigned here
        self._was_uncertainty_sampled = False  # before this worklist began
        self._suggestion: Label | None = None
        self._probabilities: dict[Label, float] = {}  # of the current row
        self._has_label_map = self._is_style_stale = False
        self.row_card = RowCard()
        self.word_marker = WordMarker(context, has_suggestions=True)
        self.word_marker.edit_requested.connect(self.labeling_edit_requested)
        self.word_marker.menu_closed.connect(self.setFocus)
        self.row_card.word_clicked.connect(self.word_marker.show_word_menu)
        self.progress_label = make_label(role="muted", wrap=True)
        self.class_buttons = ClassButtons()
        self.class_buttons.class_selected.connect(self.assign_label)
        self.class_buttons.new_class_requested.connect(self._prompt_for_class)
        self.accept_button = make_button("", self.accept_suggestion, "Give the row the model's suggestion.", "primary")
        self.skip_button = make_button("", self.skip_row, "Leave the row as it is, and go on.")
        self.undo_button = make_button("Undo  [Backspace]", self.undo_stack.undo, "Undo the last decision.")
        self.save_button = make_button(
            "Save…", self.save_requested.emit, "Save the sheet with your labels as CSV (Ctrl+Shift+S)."
        )
        self.calculation_button = calculation_button = make_button(
            "Show the calculation", self._show_calculation, "Predict this row.", "link"
        )
        for button in (self.accept_button, self.skip_button, self.undo_button, self.save_button, calculation_button):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, the view must keep the keyboard focus.
        self.empty_label = make_placeholder("")
        decision_bar = make_hbox(self.accept_button, self.skip_button, None, calculation_button)
        self.stacked_layout = QStackedLayout()
        self.stacked_layout.addWidget(self.empty_label)
        card_layout = make_vbox((self.row_card, 1), self.word_marker, self.class_buttons, decision_bar)
        self.stacked_layout.addWidget(make_container(card_layout))
        self.toolbar_layout = make_hbox((self.progress_label, 1), self.undo_button, self.save_button)
        self.setLayout(make_vbox(self.toolbar_layout, (self.stacked_layout, 1)))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    # Hooks for subclasses.

    def _request_ranking(self, run: TrainingRun) -> None:
        """Start the job that ranks the rows, if `run` requires a new ranking."""
        raise NotImplementedError

    def _list_rows_without_model(self, dataset: Dataset) -> None:
        """Fill the worklist from `dataset`, which has too few labels to train on."""

    def _get_classifier(self, run: TrainingRun, row: int) -> Classifier:
        return run.classifier

    def _get_disputed_label(self, dataset: Dataset, row: int) -> Label | None:
        return None

    def _set_label_kept(self, row: int, is_kept: bool) -> None:
        """Record or retract the decision to leave `row` unchanged."""

    def _format_progress(self) -> str:
        raise NotImplementedError

    def _format_empty_message(self) -> str:
        raise NotImplementedError

    # Display.

    def show_session(self, session: Session) -> None:
        previous_source, source, run = self.source, session.source, session.run
        if source is None:
            return
        self.source, self.review_state = source, session.review_state
        previous_classes, self._classes = self._classes, list_classes(session)
        self._has_label_map = bool(session.options.label_map)
        self.word_marker.show_session(session)
        has_same_options = previous_source is not None and source.read_options == previous_source.read_options
        if source.rows is not self._rows or not has_same_options:
            self._reset_worklist(source)  # After any other edit, a row index may denote another row.

        def has_same_examples(other: DataSource) -> bool:
            return other.rows in self._row_versions and other.read_options == source.read_options

        if run and has_same_examples(run.inputs.source):
            self._request_ranking(run)
        elif (sheet := session.unlabeled_sheet) and self.worklist_dataset is None and has_same_examples(sheet.source):
            self._list_rows_without_model(sheet.dataset)
        self.save_button.setVisible(source.is_edited)
        if self._is_style_stale:
            self._show_current_row()
        elif set(self._classes) != set(previous_classes) and len(self._classes) <= len(SHORTCUT_KEYS):
            self._show_class_buttons()
        self.run, self._is_style_stale = run, False

    def invalidate_run(self) -> None:
        self._is_style_stale = True

    def hideEvent(self, event: QHideEvent) -> None:
        if self.worklist_run is None:  # The job may have been cancelled, so it restarts when the view is next shown.
            self._requested_run = None

    def _reset_worklist(self, source: DataSource) -> None:
        self._rows, self._was_uncertainty_sampled = source.rows, source.has_uncertainty_sampled_rows
        self._row_versions = WeakSet([] if source.rows is None else [source.rows])
        self.worklist, self.worklist_run, self._requested_run = ReviewQueue(), None, None
        self.worklist_dataset = None
        self.undo_stack.clear()
        self._show_current_row()

    def _on_rows_ranked(self, worklist: ReviewQueue, ranking: tuple[TrainingRun, Array]) -> None:
        """Reorder `worklist`. The current row keeps its suggestion, so that Enter never accepts an unseen one."""
        if worklist is not self.worklist:
            return
        self.worklist_run, rows = ranking
        self.worklist_dataset, was_empty = self.worklist_run.dataset, worklist.current_row is None
        worklist.reorder_rows(rows)
        if was_empty:
            self._show_current_row()
        if self.isVisible():  # A hidden view's run may belong to a dataset that was since replaced.
            self._assign_class_keys()

    def _assign_class_keys(self, *new_classes: Label) -> None:
        classes = [*self._classes, *new_classes]
        self.review_update_requested.emit(lambda state: state.with_classes(classes))

    def _show_current_row(self) -> None:
        run, dataset, row = self.worklist_run, self.worklist_dataset, self.worklist.current_row
        self.undo_button.setVisible(bool(self.worklist.steps))
        self.progress_label.setText("" if dataset is None else self._format_progress())
        self.empty_label.setText(PENDING_MESSAGE if dataset is None else self._format_empty_message())
        self.stacked_layout.setCurrentIndex(dataset is not None and row is not None)
        if dataset is None or row is None:
            return
        # Costs and priors describe the model's use, not the labels of its training rows.
        classifier = self._get_classifier(run, row).with_decision_options(DEFAULT_DECISION_OPTIONS) if run else None
        explanation = self.row_card.show_row(classifier, dataset, row, self._get_disputed_label(dataset, row))
        self._suggestion, self._probabilities = explanation.prediction, dict(explanation.probabilities)
        self.accept_button.setText(f"Accept {escape_mnemonics(elide_middle(self._suggestion, 24))}  [Enter]")
        self.accept_button.setVisible(self._suggestion is not None)
        self.calculation_button.setVisible(run is not None)
        self.skip_button.setText(f"{self.skip_button_text}  [Space]")
        self._show_class_buttons()

    def _show_class_buttons(self) -> None:
        classes = self._classes
        if len(classes) > len(SHORTCUT_KEYS):
            classes = sorted(classes, key=lambda name: -self._probabilities.get(name, 0))
        self.class_buttons.set_classes(self.review_state.get_classes_by_key(classes))

    def _show_calculation(self) -> None:
        if self.worklist_run and self.worklist.current_row is not None:
            self.row_selected.emit(self.worklist_run.dataset, self.worklist.current_row)

    # Decisions.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in SCROLL_PAGES_BY_KEY:
            self.row_card.scroll_pages(SCROLL_PAGES_BY_KEY[event.key()])
        elif event.isAutoRepeat():  # A held key must not label unseen rows.
            return
        elif event.key() in (Key.Key_Return, Key.Key_Enter):
            self.accept_suggestion()
        elif event.key() == Key.Key_Space:
            self.skip_row()
        elif event.key() == Key.Key_Backspace:
            self.undo_stack.undo()
        elif not (self.class_buttons.isVisible() and self.class_buttons.handle_key(event.text())):
            super().keyPressEvent(event)

    def accept_suggestion(self) -> None:
        if self._suggestion is not None:
            self.assign_label(self._suggestion)

    def assign_label(self, class_name: Label) -> None:
        if (row := self.worklist.current_row) is None:
            return
        previous_label, new_label = get_row_label(*self._get_rows_and_dataset(), row), str(class_name)
        self._assign_class_keys(class_name)
        self._push_step(ReviewStep(row, None if previous_label == new_label else previous_label), new_label)

    def skip_row(self) -> None:
        if self.worklist.current_row is not None:
            self._push_step(ReviewStep(self.worklist.current_row, None))

    def _push_step(self, step: ReviewStep, new_label: str = "") -> None:
        """Advance past `step.row`, and write `new_label` to it unless `step.previous_label` is None."""

        def apply_step() -> None:
            self.worklist.current_row = step.row  # Before a redo, a new ranking may have selected another row.
            self.worklist.record_step(step.previous_label)
            if step.previous_label is None:
                self._set_label_kept(step.row, True)
            else:
                self._write_label(step.row, new_label)
            self._show_current_row()

        def revert_step() -> None:
            self.worklist.undo_step()
            if step.previous_label is None:
                self._set_label_kept(step.row, False)
            else:
                self._write_label(step.row, step.previous_label)
            self._show_current_row()

        record_edit(self.undo_stack, revert_step, apply_step)
        apply_step()

    def _prompt_for_class(self) -> None:
        if name := dialogs.ask_text(self, "Another class", "Its name:", ""):
            if self._has_label_map:
                self.labeling_edit_requested.emit(partial(with_new_class, name=name))
            self.assign_label(name)

    def _get_rows_and_dataset(self) -> tuple[RowData, Dataset]:
        """Return the current rows, and the dataset that was ranked."""
        assert self._rows is not None
        assert self.worklist_dataset is not None
        return self._rows, self.worklist_dataset

    def _write_label(self, row: int, label: str) -> None:
        self._rows = with_row_labels(*self._get_rows_and_dataset(), [row], label)
        self._row_versions.add(self._rows)
        has_sampled_rows = self.is_uncertainty_sampled and self.worklist.change_count > 0
        self.rows_relabeled.emit(self._rows, self._was_uncertainty_sampled or has_sampled_rows)
