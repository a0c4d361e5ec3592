"""The bottom of the sidebar: the scores, a warning if they are stale, and the progress of the running job."""

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from nbgui.formatting import elide_middle, format_count
from nbgui.gui.commands import TabCommands
from nbgui.gui.common.widgets.factories import (
    describe_widget,
    make_button,
    make_container,
    make_hbox,
    make_label,
    make_vbox,
    set_object_name,
)
from nbgui.gui.controller import Controller
from nbgui.pipeline.evaluation import Evaluation
from nbgui.pipeline.training import TrainingRun
from nbgui.session.input_diff import describe_input_changes

SCORE_TOOLTIP = "The accuracy on the scored rows, and its 95 % interval."


def _format_details(run: TrainingRun, evaluation: Evaluation) -> str:
    details = f"{run.classifier.model_name}\n{evaluation.formatted_accuracy[1]}"
    details += "" if evaluation.class_priors is None else "\nweighted"
    return details if evaluation.loss_matrix is None else f"{details}\ncost {evaluation.total_cost:,.6g}"


class StatusPanel(QWidget):
    def __init__(self, controller: Controller, commands: TabCommands, object_name_prefix: str) -> None:
        super().__init__()
        self.controller = controller
        self.score_labels = [
            (
                make_label(role="confidence", tooltip=SCORE_TOOLTIP),
                make_label(role="muted", wrap=True, tooltip=SCORE_TOOLTIP),
            )
            for _ in range(2)
        ]
        self.score_summary_label = make_label(role="muted", wrap=True)
        self.notes_label = make_label(role="warning", wrap=True)
        self.warning_label = make_label(role="warning", wrap=True)
        self.train_button = set_object_name(
            make_button("Train", commands.train, "Train on the data.", "primary"), f"{object_name_prefix}Train"
        )
        self.revert_button = make_button(
            "Go back", self._revert_to_active_run, "Return to the data and options of the model that is shown."
        )
        self.cancel_button = make_button("Cancel", controller.cancel, "Stop, and keep the last good model.", "link")
        self.progress_bar = describe_widget(QProgressBar(textVisible=False), "Progress")
        self.stage_label = make_label(role="muted")
        self.stage_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress_container = make_container(
            make_vbox(make_hbox((self.stage_label, 1), self.cancel_button), self.progress_bar, spacing=0)
        )
        score_layout = make_hbox(*((make_vbox(*pair, spacing=0), 1) for pair in self.score_labels), spacing=8)
        button_layout = make_hbox(self.train_button, self.revert_button, spacing=5)
        self.setLayout(
            make_vbox(
                self.progress_container,
                score_layout,
                self.score_summary_label,
                self.notes_label,
                self.warning_label,
                button_layout,
                spacing=6,
            )
        )
        controller.jobs.progress_changed.connect(self._show_progress)
        controller.jobs.active_jobs_changed.connect(self.refresh)

    def _show_progress(self, stage: str, fraction: float) -> None:
        self.stage_label.setText(f"{stage}…")
        # With updates enabled, `setValue` repaints synchronously, once for each queued progress report.
        self.progress_bar.setUpdatesEnabled(False)
        self.progress_bar.setValue(round(100 * fraction))
        self.progress_bar.setUpdatesEnabled(True)

    def _revert_to_active_run(self) -> None:
        if run := self.controller.session.run:
            self.controller.revert_to_run(run)

    def refresh(self) -> None:
        session, is_busy = self.controller.session, self.controller.jobs.is_busy
        run = session.run
        # Disabling the button would move the focus to the next one, which Space would then press.
        if is_busy and self.train_button.hasFocus():
            self.setFocus()
        self.train_button.setEnabled(not is_busy)
        self.progress_container.setVisible(is_busy)
        if not is_busy:
            self._show_progress("Starting", 0)
        scored_runs = run, run and run.reference_run
        for (accuracy_label, details_label), scored_run in zip(self.score_labels, scored_runs, strict=True):
            evaluation = scored_run and scored_run.evaluation
            accuracy_label.setText(evaluation.formatted_accuracy[0] if evaluation else "")
            details_label.setText(_format_details(scored_run, evaluation) if scored_run and evaluation else "")
            accuracy_label.setVisible(bool(evaluation))
            details_label.setVisible(bool(evaluation))
        self.score_summary_label.setText(self._format_score_summary(run, is_busy) if run else "")
        self.notes_label.setText(notes := " ".join(run.warnings) if run else "")
        self.notes_label.setVisible(bool(notes))
        self.warning_label.setText(warning := "" if is_busy else self._format_warning())
        self.warning_label.setVisible(bool(warning))
        self.revert_button.setVisible(not is_busy and session.is_run_stale)

    @staticmethod
    def _format_score_summary(run: TrainingRun, is_busy: bool) -> str:
        if run.evaluation:
            return run.evaluation.count_summary
        if run.dataset is None:
            return f"When it was saved: {run.score_summary}" if run.score_summary else "Open test data to score it."
        score_status = "the score follows" if is_busy else "not scored"
        return f"Trained on {format_count(run.classifier.train_row_count, 'row')}; {score_status}."

    def _format_warning(self) -> str:
        session, error = self.controller.session, self.controller.training_error
        is_empty = session.source is not None and session.source.rows is not None and not len(session.source.rows)
        cause = f"Not trained: {error.cause}. " if error and not is_empty else ""
        if not (session.run and session.inputs and session.is_run_stale):
            return cause
        run = session.run
        changes = ", ".join(describe_input_changes(run.inputs, session.inputs)) or "the latest change"
        description = f"the {run.classifier.model_name} model of {elide_middle(run.inputs.source.name, 32)}"
        return f"{cause}The predictions are still from {description}. Not yet applied: {changes}."
