"""The immutable state of a tab: its inputs, the active run and the run history."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

from nbgui.pipeline.data_kind import DataKind
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.options import DEFAULT_DECISION_OPTIONS, Costs, DecisionOptions, Priors, TrainingOptions
from nbgui.pipeline.page_table import PageTable
from nbgui.pipeline.queries import Query, UserExample
from nbgui.pipeline.review_state import ReviewState
from nbgui.pipeline.source import DataSource, ModelSource, RowData
from nbgui.pipeline.training import TrainingInputs, TrainingRun
from nbgui.pipeline.unlabeled_sheet import UnlabeledSheet
from nbgui.pipeline.user_examples import apply_user_examples, get_user_examples

type SessionEdit = Callable[[Session], Session]

MAX_HISTORY_RUN_COUNT = 30
MAX_HISTORY_ROW_COUNT = 2_000_000  # summed over the datasets of the history


@dataclass(frozen=True, eq=False)
class HistoryEntry:
    """A finished run in the history."""

    run: TrainingRun
    name: str
    is_pinned: bool = False


@dataclass(frozen=True, eq=False)
class Session:
    kind: DataKind
    inputs: TrainingInputs | None = None  # of the next run
    decision_options: DecisionOptions = DEFAULT_DECISION_OPTIONS
    user_examples: tuple[UserExample, ...] = ()
    query: Query | None = None
    page_table: PageTable | None = None  # the open photo or scan, which outlasts the data and the model
    run: TrainingRun | None = None
    history: tuple[HistoryEntry, ...] = ()
    run_count: int = 0
    review_state: ReviewState = field(default_factory=ReviewState)
    saved_state: tuple[RowData | None, tuple[UserExample, ...]] = (None, ())  # as last saved
    unlabeled_sheet: UnlabeledSheet | None = None  # if the last training failed for lack of labels

    @property
    def source(self) -> DataSource | None:
        return self.inputs.source if self.inputs else None

    @property
    def options(self) -> TrainingOptions:
        return self.inputs.options if self.inputs else TrainingOptions()

    @property
    def dataset(self) -> Dataset | None:
        """The last dataset that was read from the current source, possibly before edits."""
        if self.unlabeled_sheet:
            return self.unlabeled_sheet.dataset
        return self.run.dataset if self.run and self.is_run_on_current_source else None

    @property
    def needs_class_names(self) -> bool:
        """Whether the sheet lacks a label column, or has too few labels to train on and no named classes."""
        if (dataset := self.dataset) is None or self.source is None or self.source.sheet is None:
            return False
        return not dataset.label_name or (bool(self.unlabeled_sheet) and len(self.review_state.class_names) < 2)

    def with_unlabeled_sheet(self, sheet: UnlabeledSheet | None) -> Self:
        """Set `unlabeled_sheet`, and drop a run on other data or on another label column."""
        dataset = self.run.dataset if self.run and self.is_run_on_current_source else None
        if sheet and (dataset is None or dataset.label_name != sheet.dataset.label_name):
            return replace(self, unlabeled_sheet=sheet, run=None)
        return replace(self, unlabeled_sheet=sheet)

    @property
    def costs(self) -> Costs:
        return self.decision_options.costs

    @property
    def priors(self) -> Priors:
        return self.decision_options.priors

    @property
    def is_run_stale(self) -> bool:
        """Whether the active run was trained from inputs other than the current ones."""
        return self.run is not None and self.run.inputs != self.inputs

    @property
    def is_run_on_current_source(self) -> bool:
        """Whether the active run was trained on the current source, possibly before edits."""
        return bool(self.run and self.source and self.run.inputs.source.is_version_of(self.source))

    @property
    def has_unsaved_rows(self) -> bool:
        return bool(self.source and self.source.is_edited and self.source.rows is not self.saved_state[0])

    @property
    def has_unsaved_user_examples(self) -> bool:
        return bool(self.user_examples) and self.user_examples != self.saved_state[1]

    @property
    def has_unsaved_page_values(self) -> bool:
        return self.page_table is not None and self.page_table.has_unsaved_changes

    def with_opened_inputs(self, inputs: TrainingInputs) -> Self:
        """Replace the inputs, reset the data's decision options and user examples, and keep the active run."""
        classifier = inputs.source.saved_model.classifier if isinstance(inputs.source, ModelSource) else None
        options = classifier.decision_options if classifier else DEFAULT_DECISION_OPTIONS
        user_examples = get_user_examples(classifier) if classifier else ()
        session = replace(
            self, decision_options=options, user_examples=user_examples, saved_state=(None, user_examples)
        )
        session = replace(session, unlabeled_sheet=None)
        is_same_file = inputs.source.paths and self.source and inputs.source.is_version_of(self.source)
        return replace(session, inputs=inputs, review_state=self.review_state if is_same_file else ReviewState())

    def with_active_run(self, run: TrainingRun) -> Self:
        """Activate `run`. Earlier runs on the same data take the decision options too, for comparable scores."""

        def adjust_entry(entry: HistoryEntry) -> HistoryEntry:
            if not entry.run.inputs.source.is_version_of(run.inputs.source):
                return entry
            adjusted = self._adjust_run(entry.run, get_user_examples(entry.run.classifier))
            return entry if adjusted is entry.run else replace(entry, run=adjusted)

        return replace(
            self, run=self._adjust_run(run, self.user_examples), history=tuple(map(adjust_entry, self.history))
        )

    def _adjust_run(self, run: TrainingRun, user_examples: tuple[UserExample, ...]) -> TrainingRun:
        """Apply `user_examples`, and the decision options whose classes exist in `run` or in `user_examples`."""
        options = apply_user_examples(run.classifier, user_examples).filter_decision_options(self.decision_options)
        return run.with_adjustments(options, user_examples)

    def with_adjustments(self, decision_options: DecisionOptions, user_examples: tuple[UserExample, ...]) -> Self:
        """Set both values, and apply them to the active run if it is on the current source."""
        session = replace(self, decision_options=decision_options, user_examples=user_examples)
        return session.with_active_run(self.run) if self.run and self.is_run_on_current_source else session

    def with_run_in_history(self) -> Self:
        """Add the active run to the history. It replaces a run with equal inputs, or one on an earlier edit."""
        run = self.run
        if run is None or run.evaluation is None:
            return self
        for index, entry in enumerate(self.history):
            is_last = index == len(self.history) - 1
            is_repeat = entry.run.resolved_inputs == run.resolved_inputs
            if is_repeat or (is_last and not entry.is_pinned and _is_earlier_edit(entry.run, run)):
                return replace(
                    self, history=(*self.history[:index], replace(entry, run=run), *self.history[index + 1 :])
                )
        entry = HistoryEntry(run, f"Run {self.run_count + 1}")
        return replace(self, history=_prune_history([*self.history, entry]), run_count=self.run_count + 1)

    def with_restored_run(self, run: TrainingRun) -> Self:
        session = replace(self, inputs=run.inputs, unlabeled_sheet=None)
        if self.source is None or not run.inputs.source.is_version_of(self.source):
            session = replace(
                session,
                decision_options=run.classifier.decision_options,
                user_examples=get_user_examples(run.classifier),
            )
        return session.with_active_run(run)


def _is_earlier_edit(earlier: TrainingRun, later: TrainingRun) -> bool:
    first, second = earlier.inputs.source, later.inputs.source
    is_same_source = first.is_version_of(second) and first.read_options == second.read_options
    return is_same_source and first.is_edited and replace(earlier.inputs, source=second) == later.inputs


def _prune_history(entries: list[HistoryEntry]) -> tuple[HistoryEntry, ...]:
    """Drop the oldest unpinned entries until the limits are met. The last two entries are always kept."""

    def count_rows() -> int:
        return sum(map(len, {entry.run.dataset for entry in entries if entry.run.dataset is not None}))

    for entry in [entry for entry in entries[:-2] if not entry.is_pinned]:
        if len(entries) > MAX_HISTORY_RUN_COUNT or count_rows() > MAX_HISTORY_ROW_COUNT:
            entries.remove(entry)
    return tuple(entries)
