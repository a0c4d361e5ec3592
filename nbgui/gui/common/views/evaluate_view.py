"""The Evaluate mode: metrics, the confusion matrix with its examples, and the trade-off curves."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedLayout

from nbgui.gui.common.plots.confusion_matrix import ConfusionMatrixData, ConfusionMatrixPlot
from nbgui.gui.common.views.examples_panel import ExamplesPanel
from nbgui.gui.common.views.tradeoff_panel import TradeoffPanel
from nbgui.gui.common.views.view import View, ViewContext
from nbgui.gui.common.widgets.factories import make_card, make_heading, make_label, make_placeholder, make_splitter
from nbgui.gui.common.widgets.grid import DataGrid, GridData
from nbgui.pipeline.training import TrainingRun

CLASS_METRIC_TOOLTIPS = {
    "class": "The actual class.",
    "precision": "Of the rows predicted as this class, the fraction that belong to it.",
    "recall": "Of the rows of this class, the fraction that were predicted as it.",
    "F1": "The harmonic mean of precision and recall.",
    "rows": "How many scored rows are of this class.",
}
METRICS_TOOLTIP = (
    "The baseline always predicts the commonest class. Macro-F1 is the mean F1 of the classes. AUC is the chance that "
    "a row of a class outranks a row of the rest. Log loss and calibration error judge the probabilities; lower is "
    "better."
)
CONFUSION_TOOLTIP = "How often each class was predicted as each class; click a cell for its examples."
NO_EVALUATION_MESSAGE = "There is no score yet. It follows training; for a saved model, choose Model ▸ Open test data."
VERTICAL, HORIZONTAL = Qt.Orientation.Vertical, Qt.Orientation.Horizontal


class EvaluateView(View):
    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.selected_cell: tuple[int, int] | None = None
        self.summary_label = make_label(role="muted", wrap=True, tooltip=METRICS_TOOLTIP)
        self.metrics_grid = DataGrid("Scores by class")
        self.confusion_plot = ConfusionMatrixPlot("Confusion matrix")
        self.confusion_plot.setMinimumWidth(300)
        self.confusion_plot.cell_selected.connect(lambda *cell: self.select_cell(cell))
        self.tradeoff_panel = TradeoffPanel()
        self.tradeoff_panel.costs_changed.connect(self.costs_changed)
        self.examples_panel = ExamplesPanel()
        self.examples_panel.row_selected.connect(self.row_selected)
        self.examples_panel.filter_reset_requested.connect(lambda: self.select_cell(None))
        metrics_card = make_card(make_heading("Scores"), self.summary_label, (self.metrics_grid, 1))
        confusion_card = make_card(make_heading("Confusion", CONFUSION_TOOLTIP), (self.confusion_plot, 1))
        left_splitter = make_splitter("evaluate-left", VERTICAL, (metrics_card, 44), (confusion_card, 56))
        right_splitter = make_splitter(
            "evaluate-right",
            VERTICAL,
            (make_card((self.tradeoff_panel, 1)), 66),
            (make_card((self.examples_panel, 1)), 34),
        )
        self.stacked_layout = QStackedLayout(self)
        self.stacked_layout.addWidget(make_card((make_placeholder(NO_EVALUATION_MESSAGE), 1)))
        self.stacked_layout.addWidget(make_splitter("evaluate", HORIZONTAL, (left_splitter, 40), (right_splitter, 60)))

    def show_run(self, run: TrainingRun) -> None:
        evaluation = run.evaluation
        self.stacked_layout.setCurrentIndex(evaluation is not None)
        if evaluation is None:
            return
        names, metrics = list(map(str, evaluation.classes)), (evaluation.precision, evaluation.recall, evaluation.f1)

        def get_text(class_index: int, column: int) -> str:
            metric_texts = (f"{metric[class_index]:.3f}" for metric in metrics)
            return (names[class_index], *metric_texts, f"{evaluation.support[class_index]:,}")[column]

        self.summary_label.setText(" ".join([evaluation.metric_summary, *evaluation.notes]))
        self.metrics_grid.set_data(
            GridData(
                list(CLASS_METRIC_TOOLTIPS),
                len(names),
                get_text,
                header_tooltips=list(CLASS_METRIC_TOOLTIPS.values()),
                max_column_chars=24,
            )
        )
        self.tradeoff_panel.show_run(run, evaluation)
        has_same_classes = self.confusion_plot.content is not None and self.confusion_plot.content.class_names == names
        self.select_cell(self.selected_cell if has_same_classes else None)

    def select_cell(self, cell: tuple[int, int] | None) -> None:
        if self.run and (validation := self.run.validation):
            self.selected_cell, evaluation = cell, validation.evaluation
            self.confusion_plot.set_content(
                ConfusionMatrixData(evaluation.confusion, list(map(str, evaluation.classes)), cell)
            )
            self.examples_panel.show_rows(validation, cell)
