"""The calculation of a prediction, the rows that each fraction counts, and its export."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter

from PySide6.QtWidgets import QApplication, QMenu

from nbgui.calculation.arithmetic import compute_row_masks
from nbgui.calculation.export import to_latex, to_plain_text
from nbgui.calculation.handout import supports_handout
from nbgui.calculation.notation import Calculation
from nbgui.formatting import elide_right, format_count
from nbgui.gui.common.plots.charts import CurvePlot
from nbgui.gui.common.plots.density import DENSITY_TOOLTIP, build_density_chart
from nbgui.gui.common.views.view import View, ViewContext
from nbgui.gui.common.widgets.banner import show_status_message
from nbgui.gui.common.widgets.calculation_figure import CalculationFigure
from nbgui.gui.common.widgets.factories import (
    ScrollArea,
    make_button,
    make_container,
    make_hbox,
    make_heading,
    make_label,
    make_menu_button,
    make_vbox,
)
from nbgui.gui.common.widgets.figure_overlay import FigureOverlay
from nbgui.gui.common.widgets.handout_export import save_handout
from nbgui.gui.jobs import JobKey
from nbgui.pipeline.factors import CountEstimate
from nbgui.session.query_result import QueryResult
lazy from nbgui.gui.common.widgets.answer_match_panel import AnswerMatchPanel
lazy from nbgui.gui.common.widgets.step_through import StepThroughPanel

FRACTION_HINT = "Click a blue fraction."
FRACTION_TOOLTIP = "Click a blue fraction to see what it counts, and how certain it is."


class CalculationView(View):
    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.query_result: QueryResult | None = None
        self.calculation_figure = CalculationFigure("Calculation")
        self.calculation_figure.estimate_selected.connect(self.select_estimate)
        self.caption_label, self.count_label = make_label(role="muted", wrap=True), make_label(role="muted", wrap=True)
        self.density_plot = CurvePlot("Why smooth", DENSITY_TOOLTIP)
        self.density_plot.setMinimumWidth(300)
        close_button = make_button("Close", partial(self.select_estimate, None), role="link")
        title = make_hbox(make_heading("Why smooth", DENSITY_TOOLTIP), None, close_button)
        self.density_panel = make_container(make_vbox(title, self.count_label, (self.density_plot, 1), spacing=2))
        self.density_panel.hide()
        self.match_panel: AnswerMatchPanel | None = None  # built on first use
        self.buttons = (
            make_button("Step through", self.start_step_through, "Hide the result, and reveal one line at a time."),
            make_button("Match my answer", self.show_match_panel, "Find the conventions that give your number."),
            make_menu_button("Share", self._populate_share_menu, "Copy the calculation, or save it as a handout."),
        )
        for button in self.buttons:
            button.hide()
        self._body_layout = make_hbox((ScrollArea(self.calculation_figure), 3), (self.density_panel, 2))
        toolbar = make_hbox((self.caption_label, 1), *self.buttons, spacing=4)
        self.setLayout(make_vbox((self._body_layout, 1), toolbar, spacing=2))

    def show_query_result(self, result: QueryResult) -> None:
        if result is (previous := self.query_result):
            return
        self.query_result, calculation = result, result.calculation
        self.calculation_figure.set_content(calculation)
        self.caption_label.setToolTip(FRACTION_TOOLTIP if calculation.estimate_labels else "")
        for button in self.buttons:
            button.setVisible(bool(calculation.sections))
        self.caption_label.setText(_format_caption(result))
        if self.match_panel:
            self.match_panel.show_query_result(result)
        if selected := self.calculation_figure.selected_estimate:  # The selection survives a change of λ or the rows.
            is_same_dataset = previous and previous.run.inputs.source.is_version_of(result.run.inputs.source)
            get_key = attrgetter("class_index", "feature_index", "value")
            matches = (estimate for estimate in calculation.estimate_labels if get_key(estimate) == get_key(selected))
            self.select_estimate(next(matches, None) if is_same_dataset else None)

    def select_estimate(self, estimate: CountEstimate | None) -> None:
        self.calculation_figure.select_estimate(estimate)
        self.density_panel.setVisible(estimate is not None)
        if estimate and self.match_panel:  # There is room for one side panel.
            self.match_panel.hide()
        self.context.background_jobs.cancel(JobKey.HIGHLIGHT_ROWS)
        if estimate is None or (result := self.query_result) is None:
            self.row_highlight_requested.emit(None)
            return
        run, dataset, legend = result.run, result.run.dataset, ""
        if dataset is not None and result.classifier is run.classifier and run.inputs.source.sheet is not None:
            legend = ". ● marks the numerator's rows, ○ the denominator's"
            self.context.background_jobs.start_job(
                JobKey.HIGHLIGHT_ROWS,
                lambda _: compute_row_masks(estimate, run.classifier, dataset),
                self.row_highlight_requested.emit,
            )
        else:
            self.row_highlight_requested.emit(None)
        name = elide_right(result.calculation.estimate_labels[estimate], 80)
        total_text = format_count(estimate.total, estimate.unit)
        self.count_label.setText(f"{name} counts {estimate.count:,} of {total_text}{legend}.")
        self.density_plot.set_content(build_density_chart(estimate))

    def start_step_through(self) -> None:
        if self.query_result is not None:
            self.select_estimate(None)
            panel = StepThroughPanel(self, self.query_result, self.context.background_jobs)
            FigureOverlay(panel)
            panel.setFocus()

    def show_match_panel(self) -> None:
        if self.query_result is None:
            return
        if self.match_panel is None:
            self.match_panel = AnswerMatchPanel(self.context.kind, self.context.background_jobs)
            self.match_panel.options_changed.connect(self.options_changed)
            self._body_layout.addWidget(self.match_panel, 3)
        self.select_estimate(None)
        self.match_panel.show()
        self.match_panel.show_query_result(self.query_result)
        self.match_panel.setFocus()

    def copy(self, formatter: Callable[[Calculation], str] = to_plain_text) -> None:
        QApplication.clipboard().setText(formatter(self.calculation_figure.content or Calculation()))
        show_status_message(self, "Copied the calculation.")

    def _populate_share_menu(self, menu: QMenu) -> None:
        menu.addAction("Copy as text", self.copy)
        menu.addAction("Copy as LaTeX (needs amsmath)", partial(self.copy, to_latex))
        result = self.query_result
        if result is None or result.explanation.prediction is None or not supports_handout(result.run):
            return
        menu.addSeparator()
        for has_solution, title in ((False, "Handout"), (True, "Handout with its solution")):
            for suffix, format_name in (("pdf", "PDF"), ("tex", "LaTeX")):
                menu.addAction(f"{title}, as {format_name}…", partial(save_handout, self, result, has_solution, suffix))


def _format_caption(result: QueryResult) -> str:
    if result.sequence_result and (prediction := result.sequence_result.explanation.prediction) is not None:
        return f"Symbol {result.symbol_index + 1} of {elide_right(prediction)}."
    if result.calculation.estimate_labels:
        return FRACTION_HINT
    return "A textbook model shows counted fractions." if result.explanation.prediction is not None else ""
