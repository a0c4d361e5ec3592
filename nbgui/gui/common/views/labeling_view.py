"""The worklist of unlabeled rows, in order of uncertainty."""

from functools import partial

import numpy as np

from nbgui.formatting import format_count
from nbgui.gui.common.views.worklist_view import WorklistView
from nbgui.gui.jobs import JobKey
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.labels import NO_LABEL
from nbgui.pipeline.training import TrainingRun
from nbgui.session.review import rank_unlabeled_rows, sample_unlabeled_rows


class LabelingView(WorklistView):
    skip_button_text = "Skip"
    is_uncertainty_sampled = True
    _initial_unlabeled_count = 0

    def _request_ranking(self, run: TrainingRun) -> None:
        if run.dataset is None or (self._requested_run and self._requested_run.classifier is run.classifier):
            return
        if self._requested_run is None and self.worklist_dataset is None:
            self._count_unlabeled_rows(run.dataset)
        self._requested_run = run
        self.context.background_jobs.start_job(
            JobKey.RANK_UNLABELED_ROWS,
            lambda progress: (run, rank_unlabeled_rows(run, progress)),
            partial(self._on_rows_ranked, self.worklist),
        )

    def _list_rows_without_model(self, dataset: Dataset) -> None:
        self.worklist_dataset = dataset
        self._count_unlabeled_rows(dataset)
        self.worklist.reorder_rows(sample_unlabeled_rows(dataset, np.random.default_rng(0)))
        self._show_current_row()

    def _count_unlabeled_rows(self, dataset: Dataset) -> None:
        assert dataset.labels is not None
        self._initial_unlabeled_count = int(np.count_nonzero(dataset.labels.codes == NO_LABEL))

    def _format_progress(self) -> str:
        change_count = self.worklist.change_count
        remainder = f"{format_count(self._initial_unlabeled_count - change_count, 'row')} without a label"
        return f"You have labelled {change_count:,}, which leaves {remainder}." if change_count else f"{remainder}."

    def _format_empty_message(self) -> str:
        if self._initial_unlabeled_count > self.worklist.change_count:
            return "Only the rows that you skipped are left."
        return "Every row has a label. Model ▸ Add data brings in more rows, with labels or without."
