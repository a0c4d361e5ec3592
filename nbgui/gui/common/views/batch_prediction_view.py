"""Prediction of every row of the training data or of another file."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QMenu

from nbgui.bayes.model import Array
from nbgui.errors import InputError
from nbgui.formatting import format_count
from nbgui.gui.common.views.class_menu import format_menu_item
from nbgui.gui.common.views.prediction_table_view import PredictionTableView
from nbgui.gui.common.views.view import ViewContext
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.common.widgets.banner import ErrorReport, show_status_message
from nbgui.gui.common.widgets.factories import make_button, make_hbox, make_label, make_menu_button, show_popup_menu
from nbgui.gui.jobs import JobKey
from nbgui.io.csv_writer import save_csv
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.data_kind import ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.options import ReadOptions
from nbgui.pipeline.predictions import Predictions
from nbgui.pipeline.source import DataSource, open_files
from nbgui.progress import Progress
from nbgui.session.labeling import list_classes, with_rows_labeled
from nbgui.session.review import select_unlabeled_rows
from nbgui.session.state import Session

NO_FILE_MESSAGE = "Choose a file, and each of its rows comes back with a prediction."
TRAINING_ROWS_NOTE = "the training rows, whose labels the model has seen."
SAVE_TOOLTIP = "Every row in its original order. The predictions go in new columns, and your labels stay as they are."


@dataclass(frozen=True, eq=False)
class BatchResult:
    source_name: str
    dataset: Dataset
    predictions: Predictions
    notes: tuple[str, ...]


class BatchPredictionView(PredictionTableView):
    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.input_file: tuple[Path, ReadOptions] | None = None  # None for the training rows
        self.batch_result: BatchResult | None = None
        self._training_source: DataSource | None = None  # with the latest edits
        self._requested_inputs: tuple[Classifier, DataSource | None] | None = None
        self.files_in_use = dialogs.ProtectedPaths(self)
        self.summary_label = make_label(role="muted", wrap=True)
        self.training_rows_button = make_button(
            "Training rows", partial(self.predict_rows, None, ReadOptions()), "Show the training data again."
        )
        self.save_button = make_button("Save as CSV…", self.save_predictions, SAVE_TOOLTIP, "primary")
        self._session: Session | None = None
        self.label_button = make_menu_button(
            "Label", self.populate_label_menu, "Label the selected rows, or all that match. Or right-click a row."
        )
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(self._show_label_menu)
        toolbar = make_hbox(
            (self.summary_label, 1),
            self.label_button,
            self.training_rows_button,
            make_button("File…", self.choose_file, "Predict the rows of another file."),
            make_button("Folder…", partial(self.choose_file, True), "Predict every file in a folder."),
            self.save_button,
        )
        self.toolbar_layout.addLayout(toolbar)
        self._show_result(None)

    def show_session(self, session: Session) -> None:
        """Predict the rows again if the classifier or the training rows have changed."""
        if (run := session.run) is None:
            return
        self.run, self._session = run, session
        self._training_source = session.source if session.is_run_on_current_source else run.inputs.source
        if self._requested_inputs != (run.classifier, self._training_source):
            self._requested_inputs = run.classifier, self._training_source
            self.predict_rows(*self.input_file or (None, ReadOptions()))

    def hideEvent(self, event: QHideEvent) -> None:
        if self.batch_result is None:  # The job may have been cancelled, so it restarts when the view is next shown.
            self._requested_inputs = None

    def choose_file(self, is_directory: bool = False) -> None:
        if self.run and (path := dialogs.choose_input_path(self, "Label", is_directory)):
            self.predict_rows(path, ReadOptions())

    def predict_rows(self, path: Path | None, read_options: ReadOptions) -> None:
        """Predict `path`, or the training rows if it is None. The training data's read options do not apply."""
        run, training_source, kind = self.run, self._training_source, self.context.kind
        if run is None or training_source is None:
            return
        training_paths = [training_path.resolve() for training_path in training_source.paths]
        if path and training_source.sheet is not None and training_paths == [path.resolve()]:
            path = None  # The open file is predicted with its unsaved edits.
        self.input_file = (path, read_options) if path else None
        self._show_result(None)

        def compute_result(progress: Progress) -> BatchResult:
            context = ReadContext(read_options, progress, run.classifier, is_labeled=False)
            source = open_files(kind, [path], context) if path else training_source
            if source is run.inputs.source and run.dataset is not None:
                dataset = run.dataset
            else:
                dataset = source.to_dataset(kind, context)
            notes = dataset.read_summary if path else (TRAINING_ROWS_NOTE,)
            return BatchResult(source.name, dataset, Predictions.from_dataset(run.classifier, dataset, progress), notes)

        def on_error(error: InputError) -> None:
            if path:
                self.predict_rows(None, ReadOptions())
            self.error_occurred.emit(ErrorReport(error, read_options, partial(self.predict_rows, path)))

        if path is None and training_source.rows is None:
            self.context.jobs.cancel(JobKey.PREDICT_BATCH)
        else:
            self.context.jobs.start_job(JobKey.PREDICT_BATCH, compute_result, self._show_result, on_error)

    def _show_result(self, result: BatchResult | None) -> None:
        self.batch_result = result
        has_training_rows = self._training_source is not None and self._training_source.rows is not None
        self.clear_rows("" if self.input_file or has_training_rows else NO_FILE_MESSAGE)
        self.summary_label.clear()
        self.save_button.setVisible(result is not None)
        dataset = self._session.dataset if self._session else None
        self.label_button.setVisible(bool(result and not self.input_file and dataset and dataset.label_name))
        self.training_rows_button.setVisible(self.input_file is not None and has_training_rows)
        if result is None or self.run is None:
            return
        self.files_in_use.paths = (self.input_file[0], *result.dataset.companion_paths) if self.input_file else ()
        sentences = [f"{result.source_name}:", *result.notes]
        if self.run.classifier.costs:
            sentences.append("The predictions follow your costs.")
        if unpredicted_count := result.predictions.unanswered_count:
            sentences.append(f"No prediction for {format_count(unpredicted_count, 'row')}.")
        self.summary_label.setText(" ".join(sentences))
        self.show_predictions(result.dataset, result.predictions, self.run.classifier.classes)

    def _show_label_menu(self, position: QPoint) -> None:
        if self.label_button.isVisible():
            show_popup_menu(self, self.grid.viewport().mapToGlobal(position), self.populate_label_menu)

    def populate_label_menu(self, menu: QMenu) -> None:
        """Add a submenu of the classes for the selected rows, for the matching rows, and for their unlabeled part."""
        if (session := self._session) is None or session.source is None or session.dataset is None:
            return
        assert session.source.rows is not None
        is_selected = np.zeros(len(rows := self._visible_rows), bool)
        for selection in self.grid.selectionModel().selection().toList():
            is_selected[selection.top() : selection.bottom() + 1] = True
        row_groups: dict[str, Array] = {"The {} selected": rows[is_selected]}
        if len(rows) < len(session.source.rows):
            unlabeled_rows = select_unlabeled_rows(session.source.rows, session.dataset, rows)
            if len(unlabeled_rows) < len(rows):
                row_groups["The {} shown without a label"] = unlabeled_rows
            row_groups["The {} shown"] = rows
        for title, group in row_groups.items():
            if len(group):
                submenu = menu.addMenu(title.format(format_count(len(group), "row")))
                for name in list_classes(session):
                    edit = partial(with_rows_labeled, rows=group, label=name)
                    submenu.addAction(format_menu_item(name), partial(self.labeling_edit_requested.emit, edit))
        if menu.isEmpty():
            menu.addAction("Select rows, or search for some, first").setEnabled(False)

    def save_predictions(self) -> None:
        stem = self.batch_result.source_name.split(".")[0] if self.batch_result else ""
        if path := dialogs.choose_output_path(self, "Save the rows", f"{stem}-labelled.csv"):
            self.context.jobs.call_after(partial(self._write_predictions, path, self.input_file), JobKey.PREDICT_BATCH)

    def _write_predictions(self, path: Path, input_file: tuple[Path, ReadOptions] | None) -> None:
        if self.batch_result is None or self.input_file != input_file:
            show_status_message(self, "Nothing was saved, since the prediction did not finish.")
            return
        task = partial(save_csv, self.batch_result.predictions.combined_sheet, path)
        self.context.jobs.enqueue_save(task, lambda _: show_status_message(self, f"Saved {path}"))
