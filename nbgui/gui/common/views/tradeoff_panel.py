"""An evaluation curve of a run. With two classes, dragging its operating point sets the costs."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from nbgui.formatting import format_count
from nbgui.gui.common.plots.charts import CurvePlot
from nbgui.gui.common.plots.evaluation_curves import (
    CURVE_TOOLTIPS,
    RELIABILITY,
    build_evaluation_chart,
    build_operating_point,
    choose_positive_class,
    compute_threshold_sweep,
    get_curve_coordinates,
)
from nbgui.gui.common.widgets.factories import (
    describe_widget,
    make_button,
    make_combo_box,
    make_hbox,
    make_label,
    make_vbox,
    set_combo_items,
)
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.evaluation import Evaluation
from nbgui.pipeline.options import Costs
from nbgui.pipeline.training import TrainingRun


class TradeoffPanel(QWidget):
    costs_changed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.run: TrainingRun | None = None
        self.classifier: Classifier | None = None  # without its user examples, as it was scored
        self.curve_combo = make_combo_box("Curve", CURVE_TOOLTIPS, self._draw_curve, "Which curve to draw.")
        self.curve_combo.setMinimumContentsLength(13)
        self.class_combo = make_combo_box("Class", (), self._draw_curve, "The positive class.")
        self.class_combo.setMinimumContentsLength(10)
        self.caption_label = make_label(role="muted", wrap=True)
        self.reset_costs_button = make_button(
            "Equal costs", lambda: self.costs_changed.emit(()), "Reset every misclassification cost to 1.", "link"
        )
        self.curve_plot = CurvePlot("ROC")
        self.curve_plot.mouse_dragged.connect(self._show_cost_preview)
        self.curve_plot.mouse_released.connect(self._apply_costs)
        self.setLayout(
            make_vbox(
                make_hbox(self.curve_combo, self.class_combo, None, self.reset_costs_button),
                (self.curve_plot, 1),
                self.caption_label,
                spacing=3,
            )
        )

    def show_run(self, run: TrainingRun, evaluation: Evaluation) -> None:
        classifier = run.trained_classifier
        has_same_classes = self.classifier is not None and self.classifier.classes == classifier.classes
        self.run, self.classifier, self.evaluation = run, classifier, evaluation
        positive_index = self.class_combo.currentIndex() if has_same_classes else choose_positive_class(evaluation)
        set_combo_items(self.class_combo, classifier.classes, positive_index)
        self.reset_costs_button.setVisible(bool(run.classifier.costs))
        self._draw_curve()

    def _draw_curve(self) -> None:
        if self.run is None:
            return
        curve_name, positive_index = self.curve_combo.currentText(), self.class_combo.currentIndex()
        self.class_combo.setVisible(curve_name != RELIABILITY)
        describe_widget(self.curve_plot, f"{curve_name} curve", CURVE_TOOLTIPS[curve_name])
        self.curve_plot.set_content(build_evaluation_chart(self.run, curve_name, positive_index))
        is_draggable = len(self.run.trained_classifier.classes) == 2 and curve_name != RELIABILITY
        self._sweep = compute_threshold_sweep(self.evaluation, positive_index) if is_draggable else None
        if is_draggable:
            self.caption_label.setText(f"{self._format_total_cost(self.evaluation)} Drag the point.")
        else:
            self.caption_label.setText(CURVE_TOOLTIPS[curve_name])

    def _format_total_cost(self, evaluation: Evaluation) -> str:
        positive_index = self.class_combo.currentIndex()
        false_positive_cell = 1 - positive_index, positive_index
        false_negative_cell = positive_index, 1 - positive_index
        loss_matrix = 1 - np.eye(2) if evaluation.loss_matrix is None else evaluation.loss_matrix
        terms = (
            f"{format_count(int(evaluation.confusion[cell]), noun)} × {loss_matrix[cell]:g}"
            + ("" if evaluation.class_priors is None else f" × a weight of {evaluation.class_weights[cell[0]]:.4g}")
            for cell, noun in ((false_positive_cell, "false alarm"), (false_negative_cell, "miss"))
        )
        return f"{' + '.join(terms)} = a total cost of {evaluation.total_cost:,.6g}."

    def _compute_costs(self, x: float, y: float) -> Costs | None:
        """Return the costs that select the operating point nearest to (x, y), or None if it cannot be dragged."""
        if self.classifier is None or self._sweep is None:
            return None
        curve_x, curve_y = get_curve_coordinates(self._sweep, self.curve_combo.currentText())
        nearest_index = int(np.hypot(curve_x - x, curve_y - y).argmin())
        false_positive_cost, false_negative_cost = self._sweep.compute_costs(nearest_index)
        positive_index = self.class_combo.currentIndex()
        positive, negative = self.classifier.classes[positive_index], self.classifier.classes[1 - positive_index]
        return (negative, positive, false_positive_cost), (positive, negative, false_negative_cost)

    def _show_cost_preview(self, x: float, y: float) -> None:
        if self.classifier and (chart := self.curve_plot.content) and (costs := self._compute_costs(x, y)):
            evaluation = replace(self.evaluation, loss_matrix=self.classifier.with_costs(costs).loss_matrix)
            point = build_operating_point(evaluation, self.class_combo.currentIndex(), self.curve_combo.currentText())
            self.curve_plot.set_content(replace(chart, curves=[*chart.curves[:-1], point]))
            self.caption_label.setText(self._format_total_cost(evaluation))

    def _apply_costs(self, x: float, y: float) -> None:
        if costs := self._compute_costs(x, y):
            self.costs_changed.emit(costs)
