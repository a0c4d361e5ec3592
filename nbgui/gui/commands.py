"""A tab's commands that prompt the user: for a path, or about unsaved changes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from nbgui.gui.common.widgets import dialogs
from nbgui.gui.common.widgets.banner import show_status_message
from nbgui.gui.data_loader import DataLoader
from nbgui.gui.embedding_loader import EmbeddingLoader
from nbgui.gui.jobs import Callback, JobKey
from nbgui.gui.tab_spec import TabSpec
from nbgui.io.atomic_write import write_atomically
from nbgui.persistence import model_file
from nbgui.pipeline.source import DataSource, SavedModel
from nbgui.pipeline.training import TrainingRun
from nbgui.pipeline.user_examples import get_user_examples
from nbgui.progress import Progress
from nbgui.session.loading import compute_checksum, read_pasted_text
lazy from nbgui.gui.report import render_report_html
lazy from nbgui.session.row_saving import write_edited_rows

StandardButton = QMessageBox.StandardButton


class TabCommands(QObject):
    open_requested = Signal(Path)  # a file of any format, which the workspace routes
    project_save_requested = Signal()
    dataset_created = Signal()

    def __init__(self, parent: QWidget, data_loader: DataLoader, tab_spec: TabSpec) -> None:
        super().__init__(parent)
        self.parent_widget, self.data_loader, self.tab_spec = parent, data_loader, tab_spec
        self.controller = data_loader.controller
        self.embedding_loader = EmbeddingLoader(parent, self.controller)
        self.controller.confirm_discard = self.confirm_discard

    # Opening.

    def choose_training_data(self, select_directory: bool = False) -> None:
        if path := dialogs.choose_input_path(self.parent_widget, "Open", select_directory):
            self.open_requested.emit(path)

    def choose_additional_data(self) -> None:
        if path := dialogs.choose_input_path(self.parent_widget, "Add data"):
            self.data_loader.add_data(path)

    def choose_test_data(self, select_directory: bool = False) -> None:
        if path := dialogs.choose_input_path(self.parent_widget, "Open test data", select_directory):
            self.data_loader.open_test_data(path)

    def locate_missing_data(self, missing_path: Path) -> None:
        """Prompt for the new location of a project's data file, and restore the tab from it."""
        if not (saved_tab := self.controller.unrestored_tab):
            return
        title, is_directory = f"Find {missing_path.name}", not missing_path.suffix
        if new_path := dialogs.choose_input_path(self.parent_widget, title, is_directory):
            paths = tuple(new_path if path == missing_path else path for path in saved_tab.source.paths)
            self.data_loader.restore_tab(replace(saved_tab, source=replace(saved_tab.source, paths=paths)))

    def open_sample(self, title: str) -> None:
        sample = self.tab_spec.samples[title]
        self.data_loader.open_files([sample.path], sample.test_path, None, sample.training_options, sample.query)

    def create_dataset(self) -> None:
        create_inputs = self.tab_spec.create_empty_inputs
        if not (create_inputs and (inputs := create_inputs(self.parent_widget))):
            return

        def open_dataset() -> None:
            self.controller.open_inputs(inputs, clear_previous=True)
            self.dataset_created.emit()

        self.confirm_discard(open_dataset)

    def paste_table(self, text: str) -> None:
        """Fill the empty sheet by reading `text` like a file."""
        controller = self.controller
        if (source := controller.session.source) is None:
            return

        def on_success(pasted_source: DataSource) -> None:
            if controller.session.source is source:
                controller.update_inputs(source=pasted_source)

        controller.jobs.start_job(
            JobKey.ADD_DATA, lambda _: read_pasted_text(controller.kind, source, text), on_success
        )

    def train(self) -> None:
        source = self.controller.session.source
        if source is None and (saved_tab := self.controller.saved_tab):  # Its restore was cancelled or failed.
            self.data_loader.restore_tab(saved_tab)
        elif source is None:
            self.open_sample(next(iter(self.tab_spec.samples)))
        elif source.rows is None and not self.controller.session.is_run_stale:
            self._show_status("A saved model holds counts, not rows. Open data or a sample to train again.")
        else:
            self.controller.train()

    # Saving.

    def confirm_discard(self, on_confirmed: Callback, on_declined: Callback = tuple) -> None:
        """Call `on_confirmed` once the tab has no unsaved changes, or the user has agreed to discard them.

        Call `on_declined` if the user cancels or the save fails. Either call may follow the return of this method.
        """
        controller = self.controller

        def prompt_user() -> None:
            dialogs.commit_pending_edits(self.parent_widget)
            if not controller.has_unsaved_changes:
                on_confirmed()
                return
            subject = "your edited rows" if controller.session.has_unsaved_rows else "your user examples"
            reply = dialogs.ask_to_save(self.parent_widget, subject)
            if reply == StandardButton.Save and controller.session.has_unsaved_rows:
                self.save_rows()
            elif reply == StandardButton.Save:
                self.project_save_requested.emit()
            controller.call_after_persistence(partial(apply_reply, reply, controller.edit_state))

        def apply_reply(reply: StandardButton, edit_state: object) -> None:
            dialogs.commit_pending_edits(self.parent_widget)
            if reply != StandardButton.Cancel and controller.edit_state != edit_state:
                prompt_user()  # The reply does not cover edits made during the save.
            elif reply == StandardButton.Discard or not controller.has_unsaved_changes:
                on_confirmed()
            else:
                on_declined()

        controller.call_after_persistence(prompt_user)

    def call_after_training(self, callback: Callable[[TrainingRun], object]) -> None:
        """Call `callback` with the run of the current inputs, which may still be training when a dialog closes."""
        was_training = self.controller.jobs.is_running(JobKey.TRAIN)

        def on_training_ended() -> None:
            session = self.controller.session
            if session.run and not (was_training and session.is_run_stale):
                callback(session.run)
            else:
                self.data_loader.warning_issued.emit("Nothing was saved, since training did not finish.")

        self.controller.jobs.call_after(on_training_ended, JobKey.TRAIN)

    def save_model(self) -> None:
        dialogs.commit_pending_edits(self.parent_widget)
        if (source := self.controller.session.source) is None:
            return
        model_path = source.paths[0] if source.rows is None else None
        default_name = f"{self.controller.kind.name}{model_file.SUFFIX}"
        if path := dialogs.choose_output_path(self.parent_widget, "Save the model", default_name, model_path):
            self.call_after_training(partial(self._write_model, path))

    def _write_model(self, path: Path, run: TrainingRun) -> None:
        def on_saved(_: None) -> None:
            self.controller.mark_saved(user_examples=get_user_examples(run.classifier))
            is_outdated = run.inputs != self.controller.session.inputs
            self._show_status(f"Saved {path}" + (", as it was before your latest changes" if is_outdated else ""))

        self.controller.jobs.enqueue_save(
            lambda _: model_file.write_model(path, SavedModel(run.classifier, run.score_summary)), on_saved
        )

    def export_report(self) -> None:
        if self.controller.session.run is None:
            return
        if path := dialogs.choose_output_path(self.parent_widget, "Export report", "report.html"):
            self.call_after_training(partial(self._write_report, path))

    def _write_report(self, path: Path, run: TrainingRun) -> None:
        content = render_report_html(run, self.tab_spec).encode()

        def write_content(_: Progress) -> None:
            with write_atomically(path) as file:
                file.write(content)

        self.controller.jobs.enqueue_save(write_content, lambda _: self._show_status(f"Saved {path}"))

    def save_rows(self) -> None:
        dialogs.commit_pending_edits(self.parent_widget)
        source = self.controller.session.source
        if source is None or (rows := source.rows) is None or (source.sheet is None and not source.is_edited):
            return
        # Images are saved after any resizing or transposition, so they must not replace their file.
        source_path = source.paths[0] if len(source.paths) == 1 and source.sheet is not None else None
        default_name = f"{source.name.split('.')[0]}-edited.csv" if source.paths else f"{source.title}.csv"
        if not (path := dialogs.choose_output_path(self.parent_widget, "Save the rows", default_name, source_path)):
            return
        overwrites_source = bool(source_path and source_path.exists() and path.exists() and path.samefile(source_path))

        def write_rows(progress: Progress) -> int:
            write_edited_rows(self.controller.kind, source, path, overwrites_source, progress)
            return compute_checksum(path)

        def on_saved(checksum: int) -> None:
            self.controller.mark_saved(rows)
            if overwrites_source:
                self.controller.mark_source_overwritten(rows, checksum)
            self._show_status(f"Saved {path}")

        self.controller.jobs.enqueue_save(write_rows, on_saved)

    def _show_status(self, text: str) -> None:
        show_status_message(self.parent_widget, text)
