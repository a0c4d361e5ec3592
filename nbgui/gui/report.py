"""Rendering of a report's figures with the slide theme."""

import sys

from PySide6.QtWidgets import QApplication

from nbgui.gui import theme
from nbgui.gui.common.plots.charts import CurvePlot
from nbgui.gui.common.plots.confusion_matrix import ConfusionMatrixData, ConfusionMatrixPlot
from nbgui.gui.common.plots.evaluation_curves import CURVE_TOOLTIPS, build_evaluation_chart, choose_positive_class
from nbgui.gui.common.widgets.figure import Figure
from nbgui.gui.tab_spec import TabSpec, get_tab_spec
from nbgui.pipeline.training import TrainingRun
from nbgui.render.report import ReportFigure, render_report


def render_report_html(run: TrainingRun, tab_spec: TabSpec) -> str:
    def render_figure(figure: Figure, caption: str = "") -> ReportFigure:
        figure.setProperty("model", run.classifier.description)
        report_figure = ReportFigure(figure.accessibleName(), caption, figure.render_png())
        figure.deleteLater()
        return report_figure

    evaluation_figures = []
    if evaluation := run.evaluation:
        matrix = ConfusionMatrixData(evaluation.confusion, list(map(str, evaluation.classes)))
        matrix_plot = ConfusionMatrixPlot("Confusion matrix").set_content(matrix)
        evaluation_figures.append(render_figure(matrix_plot, "The number of rows for each actual and predicted class."))
        class_index = choose_positive_class(evaluation)
        for name, tooltip in CURVE_TOOLTIPS.items():
            chart = build_evaluation_chart(run, name, class_index)
            evaluation_figures.append(render_figure(CurvePlot(f"{name} curve").set_content(chart), tooltip))
    return render_report(run, evaluation_figures, list(map(render_figure, tab_spec.build_importance_figures(run))))


def render_report_offscreen(run: TrainingRun) -> str:
    if QApplication.instance() is None:
        # Only Linux needs a display. On Windows and macOS, the offscreen platform has no fonts.
        QApplication(["nbgui", *(["-platform", "offscreen"] if sys.platform == "linux" else [])])
        theme.apply_theme("Light", theme.DEFAULT_POINT_SIZE)
    return render_report_html(run, get_tab_spec(run.classifier.kind_name))
