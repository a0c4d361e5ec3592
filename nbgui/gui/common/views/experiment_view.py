"""The run history, and a plot of the accuracy against one option."""

import math
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QRectF, Qt

from nbgui.errors import InputError
from nbgui.gui.common.plots.charts import Curve, CurveChartData, CurvePlot
from nbgui.gui.common.views.history_panel import HistoryPanel
from nbgui.gui.common.views.view import View, ViewContext
from nbgui.gui.common.widgets.banner import ErrorReport
from nbgui.gui.common.widgets.factories import (
    describe_widget,
    make_button,
    make_card,
    make_hbox,
    make_heading,
    make_label,
    make_splitter,
    make_vbox,
)
from nbgui.gui.jobs import JobKey
from nbgui.pipeline.experiments import SweepPoint, SweepValue, get_sweep_values, run_sweep
from nbgui.pipeline.options import OPTION_SPECS
from nbgui.pipeline.training import TrainingInputs, TrainingRun
from nbgui.session.state import Session

AXIS_LABELS = {"smoothing": "smoothing λ", "threshold": "pixel threshold", "rows": "training rows"}
NO_SWEEP_HINT = "Choose what to plot the accuracy against."
SWEEP_RESULT_HINT = "Click a point to adopt its setting. A setting picked on these scored rows flatters its own score."


class ExperimentView(View):
    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.history_panel = HistoryPanel()
        self.history_panel.history_edited.connect(self.history_edited)
        self.history_panel.run_selected.connect(self.run_selected)
        self.sweep_option = ""
        self.sweep_run: TrainingRun | None = None
        self.sweep_points: list[SweepPoint] = []
        self.sweep_values: list[SweepValue] = []
        self.accuracy_plot = CurvePlot("Accuracy")
        self.accuracy_plot.mouse_released.connect(self._on_plot_clicked)
        self.accuracy_plot.setCursor(Qt.CursorShape.PointingHandCursor)
        self.caption_label = make_label(NO_SWEEP_HINT, "muted", wrap=True)
        self.sweep_buttons = {
            option_name: make_button(title[0].upper() + title[1:], partial(self.start_sweep, option_name))
            for option_name, title in AXIS_LABELS.items()
            if context.kind.name in OPTION_SPECS[option_name].kinds
        }
        toolbar = make_hbox(
            make_heading("Accuracy against"), *self.sweep_buttons.values(), (self.caption_label, 1), spacing=6
        )
        plot_card = make_card(toolbar, (self.accuracy_plot, 1))
        self.setLayout(
            make_vbox(
                make_splitter(
                    "experiment", Qt.Orientation.Vertical, (make_card((self.history_panel, 1)), 34), (plot_card, 66)
                )
            )
        )

    def show_session(self, session: Session) -> None:
        self.history_panel.show_session(session)
        super().show_session(session)

    def show_run(self, run: TrainingRun) -> None:
        for option_name, button in self.sweep_buttons.items():
            # A saved model has counts that accept any λ, but no rows to refit on.
            can_sweep = run.dataset is not None or (
                option_name == "smoothing"
                and not self.context.kind.models.is_default((run.reference_run or run).classifier.model_name)
            )
            button.setEnabled(run.validation is not None and can_sweep)
        if self.sweep_run and not self._is_sweep_valid(self.sweep_run, run):
            self.context.jobs.cancel(JobKey.SWEEP)
            self.sweep_run, self.sweep_points = None, []
        self._update_plot()

    def _is_sweep_valid(self, swept_run: TrainingRun, run: TrainingRun) -> bool:
        """Return whether `run` differs from `swept_run` only in the swept option."""

        def normalize_inputs(candidate: TrainingRun) -> TrainingInputs:
            model_name = (
                candidate.classifier.model_name
                if self.sweep_option == "rows"
                else (candidate.reference_run or candidate).classifier.model_name
            )
            options = self.context.kind.get_effective_options(candidate.inputs.options, model_name)
            return replace(
                candidate.inputs,
                options=replace(options, **{self.sweep_option: getattr(swept_run.inputs.options, self.sweep_option)}),
            )

        has_same_decisions = swept_run.classifier.decision_options == run.classifier.decision_options
        return has_same_decisions and normalize_inputs(swept_run) == normalize_inputs(run)

    def start_sweep(self, option_name: str) -> None:
        if (run := self.run) is None:
            return
        self.sweep_option, self.sweep_run, self.sweep_points = option_name, run, []
        self.sweep_values = values = list(get_sweep_values(run, option_name))

        def add_point(point: SweepPoint) -> None:
            self.sweep_points.append(point)
            self._update_plot()

        def on_finished(error: InputError | None) -> None:
            if error:
                self.error_occurred.emit(ErrorReport(error))

        self.context.jobs.start_streaming_job(
            JobKey.SWEEP, partial(run_sweep, self.context.kind, run, option_name, values), add_point, on_finished
        )
        self._update_plot()

    def _update_plot(self) -> None:
        self.caption_label.setText(SWEEP_RESULT_HINT if self.sweep_points else NO_SWEEP_HINT)
        if not self.sweep_points or self.run is None or self.sweep_run is None:
            self.accuracy_plot.set_content(None)
            return
        curves = []
        for model_name in dict.fromkeys(point.model_name for point in self.sweep_points):
            points = [point for point in self.sweep_points if point.model_name == model_name]
            low, high = zip(*(point.evaluation.accuracy_interval for point in points), strict=True)
            x, y = [float(point.value) for point in points], [point.evaluation.accuracy for point in points]
            color = "accent" if model_name == self.run.classifier.model_name else "rival"
            curves.append(Curve(x, y, color, f"{model_name}, with its 95 % band", "dotted line", band=(low, high)))
        bottom = min(point.evaluation.accuracy_interval[0] for point in self.sweep_points)
        top = max(point.evaluation.accuracy_interval[1] for point in self.sweep_points)
        left, right = float(self.sweep_values[0]), float(self.sweep_values[-1])
        reference_options = (self.run.reference_run or self.run).classifier.options
        current_value = {
            "smoothing": reference_options.alpha,
            "threshold": reference_options.threshold,
            "rows": reference_options.rows or right,
        }[self.sweep_option]
        if left <= current_value <= right:
            curves.append(Curve([current_value, current_value], [bottom, top], "muted", "in use", "dashed"))
        area = QRectF(left, bottom, right - left, top - bottom)
        describe_widget(self.accuracy_plot, f"Accuracy against {AXIS_LABELS[self.sweep_option]}")
        self.accuracy_plot.subtitle = (
            f"{self.sweep_run.inputs.source.name}, scored on {self.sweep_points[0].evaluation.test_set_description}"
        )
        self.accuracy_plot.set_content(
            CurveChartData(curves, AXIS_LABELS[self.sweep_option], "accuracy", area, self.sweep_option != "threshold")
        )

    def _on_plot_clicked(self, x: float, _: float) -> None:
        if not self.sweep_points:
            return
        scale = float if self.sweep_option == "threshold" else math.log
        point = min(self.sweep_points, key=lambda point: abs(scale(point.value) - scale(x)))
        changes: dict[str, object] = {self.sweep_option: point.value}
        if self.sweep_option == "rows" and point.value == self.sweep_values[-1]:
            changes["rows"] = None
        elif self.sweep_option != "rows" and self.context.kind.is_used_by_default_model(self.sweep_option):
            changes["model"] = point.model_name  # Otherwise the value would apply to the default model.
        self.options_changed.emit(changes)
