"""The worklist of labels that a cross-validated model disputes."""

from functools import partial

import numpy as np

from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array
from nbgui.formatting import format_count
from nbgui.gui.common.views.view import ViewContext
from nbgui.gui.common.views.worklist_view import WorklistView
from nbgui.gui.common.widgets.factories import make_button
from nbgui.gui.jobs import JobKey
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.review_state import ReviewState, compute_label_keys
from nbgui.pipeline.training import TrainingRun
from nbgui.progress import Progress
from nbgui.session.review import ensure_cross_validated, find_suspect_label_rows
from nbgui.session.state import Session


class LabelCheckView(WorklistView):
    skip_button_text = "Keep"
    is_uncertainty_sampled = False

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.recheck_button = make_button(
            "Check kept labels again", self.reset_kept_labels, "List the disputed labels that you kept.", "link"
        )
        self.toolbar_layout.insertWidget(1, self.recheck_button)

    def show_session(self, session: Session) -> None:
        super().show_session(session)
        self.recheck_button.setVisible(bool(session.review_state.kept_labels))

    def reset_kept_labels(self) -> None:
        if self.source:
            self._reset_worklist(self.source)
            self.review_update_requested.emit(ReviewState.without_kept_labels)
            self.setFocus()

    def _request_ranking(self, run: TrainingRun) -> None:
        """Correcting a label does not update the ranking, since cross-validating every row again can be slow."""
        jobs, review_state = self.context.jobs, self.review_state
        is_requested = self._requested_run and self._requested_run.inputs.options == run.inputs.options
        if (dataset := run.dataset) is None or is_requested or jobs.is_running(JobKey.TRAIN):
            return
        self._requested_run = run

        def rank_rows(progress: Progress) -> tuple[TrainingRun, Array]:
            scored_run = ensure_cross_validated(self.context.kind, run, progress)
            return scored_run, review_state.exclude_kept_rows(dataset, find_suspect_label_rows(scored_run))

        jobs.start_job(JobKey.CHECK_LABELS, rank_rows, partial(self._on_rows_ranked, self.worklist))

    def _get_classifier(self, run: TrainingRun, row: int) -> Classifier:
        return run.get_holdout_classifier(row)

    def _get_disputed_label(self, dataset: Dataset, row: int) -> Label | None:
        labels = dataset.require_labels()
        return labels.classes[int(labels.codes[row])]

    def _set_label_kept(self, row: int, is_kept: bool) -> None:
        if self.worklist_run and self.worklist_run.dataset is not None:
            (label,) = compute_label_keys(self.worklist_run.dataset, np.array([row]))
            self.review_update_requested.emit(lambda state: state.with_kept_label(label, is_kept))

    def _format_progress(self) -> str:
        step_count, change_count = len(self.worklist.steps), self.worklist.change_count
        pending = f"{format_count(len(self.worklist.pending_rows), 'disputed label')} to check, most confident first."
        decided = f" You have changed {change_count:,} and kept {step_count - change_count:,}." if step_count else ""
        return pending + decided

    def _format_empty_message(self) -> str:
        has_decisions = self.worklist.steps or self.review_state.kept_labels
        return "No disputed label is left." if has_decisions else "The model disputes no label."
