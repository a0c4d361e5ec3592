"""The owner of a tab's session, jobs and undo history. Every change to the session goes through it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from PySide6.QtCore import QObject, QTimer, Signal

from nbgui.bayes.metrics import Label
from nbgui.errors import InputError
from nbgui.gui.common.widgets.banner import ErrorReport
from nbgui.gui.jobs import Callback, JobKey, JobRunner
from nbgui.gui.undo import LABELING_EDIT_TEXT, MAX_UNDO_DEPTH, UndoHistory, record_edit
from nbgui.persistence.project_file import SavedTab
from nbgui.pipeline.data_kind import DataKind
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.options import ROLES_BY_OPTION, Costs, DecisionOptions, Priors, ReadOptions
from nbgui.pipeline.page_table import PageTable
from nbgui.pipeline.queries import Query, UserExample
from nbgui.pipeline.review_state import ReviewState
from nbgui.pipeline.source import DataSource, RowData
from nbgui.pipeline.training import TrainingInputs, TrainingRun
from nbgui.pipeline.unlabeled_sheet import MissingLabelsError
from nbgui.session.loading import to_saved_tab
from nbgui.session.query_result import MAX_SYNCHRONOUS_QUERY_LENGTH, QueryResult
from nbgui.session.state import Session, SessionEdit
from nbgui.session.training import MissingEmbeddingsError, iter_training_stages

INTERIM_RUN_DELAY_MS = 120  # A stage that is superseded sooner is never shown, so short jobs do not flicker.
MIN_UNDO_DEPTH, MAX_UNDO_CELL_COUNT = 5, 10**7  # Each row edit retains a copy of at least one column.


class DiscardPrompt(Protocol):
    def __call__(self, on_confirmed: Callback, on_declined: Callback = ...) -> None: ...


def with_edited_rows(source: DataSource, rows: RowData) -> DataSource:
    """Return `source` with `rows`. Columns keep their roles by name, or by index if the column count is unchanged."""
    edited = source.with_rows(rows)
    if source.sheet is None or edited.sheet is None:
        return edited
    old_names, new_names = source.sheet.column_names, edited.sheet.column_names
    renamed = dict(zip(old_names if len(old_names) == len(new_names) else new_names, new_names, strict=True))
    return replace(edited, read_options=source.read_options.with_renamed_columns(renamed))


def _restore_roles(current: ReadOptions, target: ReadOptions, origin: ReadOptions) -> ReadOptions:
    """Return `current` with each role that `target` assigns and `origin` does not. Later assignments stay."""
    for option, role in ROLES_BY_OPTION.items():
        value, origin_value = getattr(target, option), getattr(origin, option)
        if value and value != origin_value:
            for column in value if isinstance(value, tuple) else (value,):
                current = current.with_role(column, role)
    return current


class Controller(QObject):
    session_changed = Signal()
    query_changed = Signal()
    query_result_changed = Signal()
    error_occurred = Signal(ErrorReport)
    read_failed = Signal(InputError, ReadOptions)  # Training failed on a file's rows under these read options.
    labels_missing = Signal()  # An opened file, or a newly selected label column, has too few labels to train on.
    embeddings_missing = Signal(str)  # the name of a model that would have to be downloaded

    confirm_discard: DiscardPrompt  # set by `TabCommands`, which owns the dialogs

    def __init__(self, parent: QObject, kind: DataKind) -> None:
        super().__init__(parent)
        self.kind = kind
        self.session = Session(kind)
        self.query_result: QueryResult | None = None
        self.training_error: InputError | None = None  # from training on the current inputs
        self.unrestored_tab: SavedTab | None = None  # a project's tab that is loading, or whose data is missing
        self.undo_history = UndoHistory(self)
        self.jobs = JobRunner(self)
        self.background_jobs = JobRunner(self)  # These show no progress and disable no buttons.
        for runner in (self.jobs, self.background_jobs):
            runner.job_failed.connect(lambda error: self.error_occurred.emit(ErrorReport(error)))
        self._is_replaying_edit = False
        self._rival: Label | None = None
        self._scored_row: int | None = None
        self._symbol_index = -1  # of the symbol to explain, if the query has several
        self._interim_run: TrainingRun | None = None
        self._interim_timer = QTimer(self, singleShot=True, interval=INTERIM_RUN_DELAY_MS)
        self._interim_timer.timeout.connect(self._show_interim_run)

    def set_session(self, session: Session) -> None:
        previous = self.session
        if self.unrestored_tab:
            session = replace(session, page_table=self.unrestored_tab.page_table)
        self.session = session = replace(session, review_state=self._derive_review_state(previous, session))
        if not self._is_replaying_edit:
            self._update_undo_history(previous.source, session.source)
        if session.run is not previous.run:
            is_same_dataset = previous.run and session.run and previous.run.dataset is session.run.dataset
            self._scored_row = self._scored_row if is_same_dataset else None
            self.query_result = None
            self.background_jobs.cancel(JobKey.QUERY)
        self.session_changed.emit()
        if is_new_query := session.query is not previous.query:
            self.query_changed.emit()
        if is_new_query or (self.query_result is None and not self.background_jobs.is_running(JobKey.QUERY)):
            self._run_query()

    # Review.

    def _derive_review_state(self, previous: Session, session: Session) -> ReviewState:
        """Return the review state of a project's tab that is loading, or that of `session` after its row edit."""
        if self.unrestored_tab:
            return self.unrestored_tab.review_state
        before, after = previous.source, session.source
        if not (before and after and after.is_version_of(before)) or before.sheet is None or after.sheet is None:
            return session.review_state
        if after.original_content is None and after.paths == before.paths:  # It is unedited, or was read again.
            return session.review_state
        return session.review_state.with_sheet_edit(before.sheet, after.sheet)

    def update_review_state(self, update: Callable[[ReviewState], ReviewState]) -> None:
        if (review_state := update(self.session.review_state)) != self.session.review_state:
            self.set_session(replace(self.session, review_state=review_state))

    # Pages.

    def set_page_table(self, page_table: PageTable | None) -> None:
        if self.unrestored_tab:
            self.unrestored_tab = replace(self.unrestored_tab, page_table=page_table)
        self.set_session(replace(self.session, page_table=page_table))

    def set_page_table_shown(self, is_shown: bool) -> None:
        if (page_table := self.session.page_table) and page_table.is_shown != is_shown:
            self.set_page_table(replace(page_table, is_shown=is_shown))

    def mark_page_table_saved(self, saved_table: PageTable | None) -> None:
        if saved_table and (page_table := self.session.page_table):
            self.set_page_table(page_table.with_saved_state(saved_table))

    # Undo.

    def _update_undo_history(self, before: DataSource | None, after: DataSource | None) -> None:
        """Record a change of the rows, whichever view made it, or clear the history if the dataset was replaced."""
        stack = self.undo_history.row_stack
        if before is None:
            return
        if after is None or not after.is_version_of(before):
            self.undo_history.clear_stacks()
        elif after.content is before.content:
            return
        elif after.rows is None or before.rows is None or after.original_content is None:  # It was read from its file.
            stack.clear()
        else:
            limit = max(MIN_UNDO_DEPTH, min(MAX_UNDO_DEPTH, MAX_UNDO_CELL_COUNT // (len(after.rows) + 1)))
            if not stack.count() or 2 * limit < stack.undoLimit():
                stack.clear()  # Qt changes the limit of an empty stack only.
                stack.setUndoLimit(limit)
            record_edit(stack, partial(self._replay_edit, before, after), partial(self._replay_edit, after, before))

    def _replay_edit(self, target: DataSource, origin: DataSource) -> None:
        """Restore the rows of `target`, and the column roles that the edit from `target` to `origin` changed."""
        assert self.session.source is not None
        assert target.rows is not None
        source = with_edited_rows(self.session.source, target.rows)
        source = replace(
            source, read_options=_restore_roles(source.read_options, target.read_options, origin.read_options)
        )
        self._is_replaying_edit = True
        try:
            self.update_inputs(source=source)
        finally:
            self._is_replaying_edit = False

    def apply_labeling_edit(self, edit: SessionEdit) -> None:
        """Apply `edit` as one undo step, whether it changes the rows, the options or the review state."""
        try:
            edited = edit(self.session)
        except InputError as error:
            self.error_occurred.emit(ErrorReport(error))
            return
        # The undo stack must not retain the runs.
        before, after = (replace(each, run=None, history=(), unlabeled_sheet=None) for each in (self.session, edited))
        redo = partial(self._replay_labeling_edit, after, before)
        undo = partial(self._replay_labeling_edit, before, after)
        record_edit(self.undo_history.row_stack, undo, redo, LABELING_EDIT_TEXT)
        redo()

    def _replay_labeling_edit(self, target: Session, origin: Session) -> None:
        """Restore each part of `target` that differs in `origin`. Later changes to the other parts stay."""

        def restore_fields[Value](current: Value, target_value: Any, origin_value: Any) -> Value:
            changes = {
                name: value for name, value in vars(target_value).items() if value != getattr(origin_value, name)
            }
            return replace(current, **changes)  # type: ignore[type-var]

        session, source = self.session, self.session.source
        assert session.inputs is not None
        assert source is not None
        if target.source and origin.source and (rows := target.source.rows) not in (None, origin.source.rows):
            assert rows is not None
            read_options = restore_fields(source.read_options, target.source.read_options, origin.source.read_options)
            source = replace(source.with_rows(rows), read_options=read_options)
        options = restore_fields(session.options, target.options, origin.options)
        inputs = replace(session.inputs, source=source, options=options)
        session = replace(
            session,
            inputs=inputs,
            decision_options=restore_fields(session.decision_options, target.decision_options, origin.decision_options),
            review_state=restore_fields(session.review_state, target.review_state, origin.review_state),
        )
        self._is_replaying_edit = True
        try:
            self.start_training(session)
        finally:
            self._is_replaying_edit = False

    # Replacing the dataset.

    def open_inputs(self, inputs: TrainingInputs, query: Query | None = None, clear_previous: bool = False) -> None:
        """Train on `inputs`. The current run and query remain until they are replaced, unless `clear_previous`."""
        self.jobs.cancel_all()
        if clear_previous:
            self.set_page_table_shown(False)
        self.unrestored_tab = None
        if self.session.source:
            self.undo_history.clear_stacks()
        session = self.session.with_opened_inputs(inputs)
        session = replace(session, query=session.query if query is None else query)
        self.start_training(replace(session, run=None, query=None) if clear_previous else session)

    def clear_session(self) -> None:
        self.jobs.cancel_all()
        self.unrestored_tab = self.training_error = None
        self.set_session(Session(self.kind))

    def revert_to_run(self, run: TrainingRun) -> None:
        def restore_run() -> None:
            source, target = self.session.source, run.inputs.source
            self.jobs.cancel(JobKey.OPEN_DATA, JobKey.TRAIN)
            self.training_error = None
            self.set_session(self.session.with_restored_run(run))
            if not source or target.sheet is None:
                return
            if source.paths == target.paths and source.checksums != target.checksums:
                # The file was overwritten after this run, so the run's rows count as an unsaved edit.
                self.update_inputs(source=replace(source.with_rows(target.sheet), read_options=target.read_options))

        if self.session.source and self.session.source.content is run.inputs.source.content:
            restore_run()
        else:
            self.confirm_discard(restore_run)

    # Persistence.

    @property
    def saved_tab(self) -> SavedTab | None:
        if self.unrestored_tab:
            return replace(self.unrestored_tab, query=self.session.query)
        return to_saved_tab(self.session)

    @property
    def has_unsaved_changes(self) -> bool:
        return self.session.has_unsaved_rows or self.session.has_unsaved_user_examples

    @property
    def edit_state(self) -> tuple[object, ...]:
        """A value that changes whenever the user edits the source or the user examples."""
        return self.session.source, self.session.user_examples

    @property
    def persistence_job_keys(self) -> tuple[JobKey, ...]:
        """The keys of the jobs that hold the user's changes: a save, and a restore of edited rows."""
        restores_rows = self.unrestored_tab is not None and self.unrestored_tab.source.is_edited
        return (JobKey.SAVE, JobKey.RESTORE_TAB) if restores_rows else (JobKey.SAVE,)

    def call_after_persistence(self, callback: Callback) -> None:
        """Call `callback` as soon as `has_unsaved_changes` does not depend on a running job."""
        self.jobs.call_after(callback, *self.persistence_job_keys)

    def mark_saved(self, rows: RowData | None = None, user_examples: tuple[UserExample, ...] | None = None) -> None:
        saved_rows, saved_examples = self.session.saved_state
        saved_state = saved_rows if rows is None else rows, saved_examples if user_examples is None else user_examples
        self.set_session(replace(self.session, saved_state=saved_state))

    def mark_source_overwritten(self, rows: RowData, checksum: int) -> None:
        """Record that the source's file contains `rows` and has `checksum`."""
        if source := self.session.source:
            self.update_inputs(source=replace(source, original_content=rows, checksums=(checksum,)))

    # Changing the inputs.

    def remove_test_data(self) -> None:
        self.update_inputs(test_source=None)

    def update_training_options(self, changes: dict[str, Any]) -> None:
        self.update_inputs(options=replace(self.session.options, **changes))

    def edit_rows(self, rows: RowData) -> None:
        if source := self.session.source:
            self.update_inputs(source=with_edited_rows(source, rows))

    def update_row_labels(self, rows: RowData, is_uncertainty_sampled: bool) -> None:
        if source := self.session.source:
            self.update_inputs(
                source=replace(source.with_rows(rows), has_uncertainty_sampled_rows=is_uncertainty_sampled)
            )

    def set_costs(self, costs: Costs) -> None:
        self._edit_decision_options(replace(self.session.decision_options, costs=costs))

    def set_priors(self, priors: Priors) -> None:
        """Apply `priors`, or the estimates if it is empty. Raise InputError if they are invalid for the active run."""
        if self.session.run and self.session.is_run_on_current_source:
            self.session.run.classifier.validate_decision_options(DecisionOptions(priors=priors))
        self._edit_decision_options(replace(self.session.decision_options, priors=priors))

    def _edit_decision_options(self, options: DecisionOptions) -> None:
        if options == self.session.decision_options:
            return
        undo = partial(self._apply_decision_options, self.session.decision_options)
        redo = partial(self._apply_decision_options, options)
        record_edit(self.undo_history.cost_stack, undo, redo)
        redo()

    def _apply_decision_options(self, options: DecisionOptions) -> None:
        self.set_session(self.session.with_adjustments(options, self.session.user_examples))

    def set_user_examples(self, user_examples: tuple[UserExample, ...]) -> None:
        if self.session.is_run_on_current_source:
            self.set_session(self.session.with_adjustments(self.session.decision_options, user_examples))

    def update_inputs(self, **changes: Any) -> None:
        if inputs := self.session.inputs:
            self.start_training(replace(self.session, inputs=replace(inputs, **changes)))

    # Training.

    def train(self) -> None:
        self.start_training(self.session, reuse_runs=False)

    def start_training(self, session: Session, reuse_runs: bool = True) -> None:
        if (inputs := session.inputs) is None:
            return
        was_empty = self.session.source is not None and not self.session.source.rows
        earlier_runs = [run for run in (session.run, *(entry.run for entry in reversed(session.history))) if run]

        def on_stage_finished(run: TrainingRun) -> None:
            self._interim_run = run
            if not self._interim_timer.isActive():
                self._interim_timer.start()

        def on_finished(error: InputError | None) -> None:
            run, self._interim_run, self.training_error = self._interim_run, None, error
            session = self.session.with_active_run(run) if run else self.session
            had_labels = session.unlabeled_sheet is None
            session = session.with_unlabeled_sheet(
                error.unlabeled_sheet if isinstance(error, MissingLabelsError) else None
            )
            self.set_session(session if error else session.with_run_in_history())
            # Incomplete rows are normal during editing, and a banner would shift the sheet under the cursor.
            is_first_content = was_empty and len(inputs.source.rows or ()) > 1  # a pasted table
            if isinstance(error, MissingLabelsError):
                if had_labels and session.run is None and inputs.source.paths:
                    self.labels_missing.emit()
            elif isinstance(error, MissingEmbeddingsError):
                self.embeddings_missing.emit(error.source)
            elif error and (is_first_content or (inputs.source.paths and not session.has_unsaved_rows)):
                self.read_failed.emit(error, inputs.source.read_options)

        self._interim_run = self.training_error = None
        task = partial(iter_training_stages, self.kind, inputs, earlier_runs, reuse_runs)
        self.jobs.start_streaming_job(JobKey.TRAIN, task, on_stage_finished, on_finished)
        self.set_session(session)

    def _show_interim_run(self) -> None:
        if self._interim_run and self.jobs.is_running(JobKey.TRAIN):
            run, self._interim_run = self._interim_run, None
            self.set_session(self.session.with_active_run(run))

    def cancel(self) -> None:
        self._show_interim_run()
        self.jobs.cancel_all(*self.persistence_job_keys)
        self.session_changed.emit()

    # Queries.

    def submit_query(self, query: Query | None) -> None:
        """Run a query that the panel already displays, without emitting `query_changed`."""
        self._scored_row, self._symbol_index = None, -1
        self.session = replace(self.session, query=query)
        self._run_query()

    def query_row(self, dataset: Dataset, row: int) -> None:
        self.set_page_table_shown(False)
        validation = self.session.run and self.session.run.validation
        self._scored_row = row if validation and validation.plan.dataset is dataset else None
        self._rival = None
        self.session = replace(self.session, query=self.kind.make_query(dataset.examples, row))
        self.query_changed.emit()
        self._run_query()

    def set_rival(self, rival: Label | None) -> None:
        self._rival = rival
        self._run_query()

    def select_symbol(self, index: int) -> None:
        self._symbol_index, self._rival = index, None
        self._run_query()

    def _run_query(self) -> None:
        run, query = self.session.run, self.session.query
        self.background_jobs.cancel(JobKey.QUERY)
        if run is None:
            self._set_query_result(None)
            return
        compute_result = partial(QueryResult.from_query, self.kind, run, query, self._rival, self._scored_row)
        if isinstance(query, str) and len(query) > MAX_SYNCHRONOUS_QUERY_LENGTH:
            self.background_jobs.start_job(JobKey.QUERY, lambda _: compute_result(), self._set_query_result)
            if self.query_result is None:
                self.query_result_changed.emit()
        else:
            self._set_query_result(compute_result(self._symbol_index))

    def _set_query_result(self, result: QueryResult | None) -> None:
        self.query_result = result
        if result is None or result.explanation.prediction is None:
            self._rival = None
        self.query_result_changed.emit()

    def stop(self) -> None:
        self.jobs.stop()
        self.background_jobs.stop()
