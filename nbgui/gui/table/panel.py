"""The Table tab's query panel: a field for each column, the prediction and each column's contribution."""

from collections.abc import Mapping

from nbgui.gui.common.panel import QueryPanel
from nbgui.gui.common.views.view import ViewContext
from nbgui.gui.common.widgets.factories import make_card, make_container, make_hbox, make_heading, make_vbox
from nbgui.gui.common.widgets.figure import QUERY_RESULT_PROPERTY
from nbgui.gui.common.widgets.prediction_panel import EMPTY_EXPLANATION, PredictionHeadline, PredictionPanel
from nbgui.gui.event_loop import RefreshTask
from nbgui.gui.jobs import JobKey
from nbgui.gui.table.query_form import QueryForm
from nbgui.kinds.table.classifier import TableClassifier
from nbgui.kinds.table.columns import Column
from nbgui.pipeline.queries import Query
from nbgui.session.query_result import QueryResult
from nbgui.session.state import Session

MAX_SHORT_QUERY_FIELD_COUNT = 4  # With more fields, the prediction moves from below them to above the chart.


class TablePanel(QueryPanel):
    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self._columns: tuple[Column, ...] = ()
        self._field_refresh = RefreshTask(context.refresh_scheduler, self._update_fields)
        self.query_fields = QueryForm(context.refresh_scheduler)
        self.query_fields.values_changed.connect(lambda: self.query_edited.emit(dict(self.query_fields.values)))
        self.prediction_panel = panel = PredictionPanel(PredictionHeadline("tableAnswer"))
        panel.probability_bars.class_selected.connect(self.rival_selected)
        self.prediction_summary = make_container(make_vbox(panel.headline, panel.probability_bars, spacing=2))
        self.query_layout = make_vbox(make_heading("Query"), (self.query_fields, 1), self.prediction_summary, spacing=4)
        self.result_layout = make_vbox((panel.build_waterfall_layout(), 1), spacing=4)
        self.setLayout(
            make_vbox(make_card((make_hbox((self.query_layout, 1), (self.result_layout, 1), spacing=14), 1)))
        )

    def show_session(self, session: Session) -> None:
        run = session.run
        self._columns = columns = run.classifier.columns if run and isinstance(run.classifier, TableClassifier) else ()
        if self.context.jobs.is_running(JobKey.TRAIN):
            # With a worker running, building the fields and showing the prediction would exceed one frame.
            self._field_refresh.mark_dirty()
        else:
            self._field_refresh.run()
        # If the query shares few columns with this dataset, replace it with the first row.
        shared_count = sum(column.name in self.query_fields.values for column in columns)
        max_shared_count = max(min(len(columns), len(self.query_fields.values)), 1)
        if run and run.dataset is not None and 2 * shared_count < max_shared_count:
            query = self.context.kind.make_query(run.dataset.examples, 0)
            self.show_query(query)
            self.query_edited.emit(query)

    def _update_fields(self) -> None:
        self.query_fields.set_columns(self._columns)
        is_short = len(self._columns) <= MAX_SHORT_QUERY_FIELD_COUNT
        layout, index = (self.query_layout, -1) if is_short else (self.result_layout, 0)
        if layout.indexOf(self.prediction_summary) < 0:
            layout.insertWidget(index, self.prediction_summary)

    def show_query(self, query: Query | None) -> None:
        self.query_fields.set_values(query if isinstance(query, Mapping) else {})

    def show_query_result(self, result: QueryResult | None) -> None:
        self.setProperty(QUERY_RESULT_PROPERTY, result)
        self.prediction_panel.show_explanation(result.explanation if result else EMPTY_EXPLANATION)
        self.prediction_panel.show_result_notes(result, "" if result else "A prediction needs rows of two classes.")
