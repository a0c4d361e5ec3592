"""Loading files into a tab on a worker. The session can change meanwhile, so each callback revalidates its result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from nbgui.errors import InputError
from nbgui.gui.common.widgets.banner import ErrorReport
from nbgui.gui.controller import Controller
from nbgui.gui.jobs import ErrorCallback, JobKey
from nbgui.gui.tab_spec import get_tab_spec
from nbgui.persistence.project_file import SavedTab
from nbgui.pipeline.data_kind import ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.options import ReadOptions, TrainingOptions
from nbgui.pipeline.queries import Query
from nbgui.pipeline.source import DataSource, ModelSource
from nbgui.pipeline.training import TrainingInputs
from nbgui.progress import Progress
from nbgui.session.loading import append_file, open_source, restore_inputs
from nbgui.session.state import Session


class DataLoader(QObject):
    data_opened = Signal(Path)
    restore_failed = Signal(InputError)  # The data of a project's tab cannot be read.
    warning_issued = Signal(str)

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.controller, self.kind, self.jobs = controller, controller.kind, controller.jobs
        controller.read_failed.connect(self._on_read_failed)

    @property
    def session(self) -> Session:
        return self.controller.session

    def open_files(
        self,
        paths: Sequence[Path],
        test_path: Path | None = None,
        read_options: ReadOptions | None = None,
        training_options: TrainingOptions | None = None,
        query: Query | None = None,
        on_kind_mismatch: ErrorCallback | None = None,
        keep_options: bool = False,
    ) -> None:
        """Replace the tab's data.

        `on_kind_mismatch` receives the error if the files belong to another data kind. With `keep_options`, the
        primary training options that the user selected apply to the new rows.
        """
        options = read_options or ReadOptions()

        def read_inputs(progress: Progress) -> TrainingInputs:
            source = open_source(self.kind, paths, ReadContext(options, progress))
            if isinstance(source, ModelSource):
                classifier = source.saved_model.classifier
                saved_options = (classifier.reference_classifier or classifier).options
                return TrainingInputs(source, replace(saved_options, model=classifier.model_name))
            if isinstance(source.rows, Dataset):
                source.rows.check_trainable()
            test_source = open_source(self.kind, [test_path], ReadContext(progress=progress)) if test_path else None
            return TrainingInputs(source, training_options or TrainingOptions(), test_source)

        def open_inputs(inputs: TrainingInputs) -> None:
            if keep_options and inputs.source.rows is not None:
                inputs = replace(inputs, options=replace(inputs.options, **self._get_selected_options()))
            self.controller.open_inputs(inputs, query)
            self.data_opened.emit(paths[0])

        def on_error(error: InputError) -> None:
            if error.kind and on_kind_mismatch:
                on_kind_mismatch(error)
            else:
                retry = partial(self.open_files, paths, test_path, training_options=training_options)
                self._report_error(error, options, partial(retry, keep_options=keep_options))

        def start_reading() -> None:
            confirmed_state = self.controller.edit_state if self.session.inputs else None

            def on_success(inputs: TrainingInputs) -> None:
                # A restore can bring unsaved changes, which need confirmation too.
                apply = partial(self._confirm_if_edited, confirmed_state, partial(open_inputs, inputs))
                self.jobs.call_after(apply, JobKey.RESTORE_TAB)

            self.jobs.start_job(JobKey.OPEN_DATA, read_inputs, on_success, on_error)

        if self.session.inputs:
            self.controller.confirm_discard(start_reading)
        else:
            start_reading()

    def _get_selected_options(self) -> dict[str, Any]:
        """Return the primary options by name, except those that came with a sample or a saved model."""
        if (source := self.session.source) is None or source.rows is None:
            return {}
        tab_spec = get_tab_spec(self.kind.name)
        sample_options = (
            sample.training_options for sample in tab_spec.samples.values() if sample.path in source.paths
        )
        initial_options = next(sample_options, None) or TrainingOptions()
        values = {name: getattr(self.session.options, name) for name in tab_spec.primary_options}
        return {name: value for name, value in values.items() if value != getattr(initial_options, name)}

    def _confirm_if_edited(self, confirmed_state: object, replace_data: Callable[[], object]) -> None:
        """Call `replace_data` after any save, and prompt first if `edit_state` differs from `confirmed_state`."""

        def check_state() -> None:
            if self.controller.edit_state == confirmed_state:
                replace_data()
            else:
                self.controller.confirm_discard(replace_data)

        self.controller.call_after_persistence(check_state)

    def restore_tab(self, tab: SavedTab) -> None:
        saved_examples = tab.user_examples if tab.is_saved_in_project else ()

        def on_success(result: tuple[TrainingInputs, list[str]]) -> None:
            inputs, warnings = result
            self.controller.unrestored_tab = None
            saved_state = inputs.source.rows if tab.is_saved_in_project else None, saved_examples
            self.controller.start_training(replace(self.session, inputs=inputs, saved_state=saved_state))
            if warnings:
                self.warning_issued.emit(" ".join(warnings))

        self.jobs.cancel_all(JobKey.RESTORE_TAB)  # `start_job` replaces that job, so its continuations keep waiting.
        self.controller.unrestored_tab = tab
        session = Session(
            self.kind, decision_options=tab.decision_options, user_examples=tab.user_examples, query=tab.query
        )
        self.controller.set_session(replace(session, saved_state=(None, saved_examples)))
        self.jobs.start_job(
            JobKey.RESTORE_TAB,
            lambda progress: restore_inputs(self.kind, tab, ReadContext(progress=progress)),
            on_success,
            self.restore_failed.emit,
        )

    def add_data(self, path: Path, read_options: ReadOptions | None = None) -> None:
        if (source := self.session.source) is None:
            return
        # A restore rereads all files of a source without a sheet, and applies one set of read options to them.
        options = read_options or (source.read_options if source.sheet is None else ReadOptions())
        dataset = self.session.dataset

        def on_success(combined_source: DataSource) -> None:
            if self.session.source is source:
                self.controller.update_inputs(source=combined_source)
            else:  # The source was edited during the job.
                self.add_data(path, options)

        self.jobs.start_job(
            JobKey.ADD_DATA,
            lambda progress: append_file(self.kind, source, path, ReadContext(options, progress), dataset),
            on_success,
            lambda error: self._report_error(error, options, partial(self.add_data, path)),
        )

    def open_test_data(self, path: Path, read_options: ReadOptions | None = None) -> None:
        """Score on `path`, which does not inherit the read options of the training data."""
        if (run := self.session.run) is None or not self.session.is_run_on_current_source:
            return
        options = read_options or ReadOptions()

        def read_test_source(progress: Progress) -> DataSource:
            context = ReadContext(options, progress, run.classifier)
            test_source = open_source(self.kind, [path], context)
            test_source.to_dataset(self.kind, context).require_labels()  # Reject an unlabeled file before training.
            return test_source

        self.jobs.start_job(
            JobKey.OPEN_TEST_DATA,
            read_test_source,
            lambda test_source: self.controller.update_inputs(test_source=test_source),
            lambda error: self._report_error(error, options, partial(self.open_test_data, path)),
        )

    def set_read_options(self, read_options: ReadOptions) -> None:
        """Apply `read_options`. A sheet is reread from its files only if the layout options differ."""
        if (source := self.session.source) is None or source.rows is None or read_options == source.read_options:
            return
        has_same_layout = source.sheet is not None and read_options.layout_options == source.read_options.layout_options
        if has_same_layout or not source.paths:
            self.controller.update_inputs(source=replace(source, read_options=read_options))
            return
        reload_files = partial(self._reload_files, source.paths, read_options)
        if self.session.has_unsaved_rows:
            # If the user declines, the signal resets the controls to the session's options.
            self.controller.confirm_discard(reload_files, self.controller.session_changed.emit)
        else:
            reload_files()

    def _reload_files(self, paths: Sequence[Path], read_options: ReadOptions) -> None:
        confirmed_state = self.controller.edit_state

        def read_source(progress: Progress) -> DataSource:
            source = open_source(self.kind, paths, ReadContext(read_options, progress))
            if source.sheet is None:
                return replace(source, read_options=read_options)
            existing_names = {name: name for name in source.sheet.column_names}
            return replace(source, read_options=read_options.with_renamed_columns(existing_names))

        def on_success(source: DataSource) -> None:
            self._confirm_if_edited(confirmed_state, lambda: self.controller.update_inputs(source=source))

        def on_error(error: InputError) -> None:
            self.controller.session_changed.emit()
            self._on_read_failed(error, read_options)

        self.jobs.start_job(JobKey.OPEN_DATA, read_source, on_success, on_error)

    def _on_read_failed(self, error: InputError, read_options: ReadOptions) -> None:
        self._report_error(error, read_options, self.set_read_options)

    def _report_error(self, error: InputError, options: ReadOptions, retry: Callable[[ReadOptions], object]) -> None:
        self.controller.error_occurred.emit(ErrorReport(error, options, retry))
