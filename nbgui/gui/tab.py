"""One tab: a controller, the sidebar, a query panel and the views, connected by signals."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from functools import partial
from pathlib import Path
from typing import final

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QWidget

from nbgui.assets import is_asset
from nbgui.errors import InputError
from nbgui.formatting import elide_middle
from nbgui.gui.commands import TabCommands
from nbgui.gui.common.views.view import View, ViewContext
from nbgui.gui.common.widgets.banner import Banner, ErrorReport, build_suggestion_actions
from nbgui.gui.common.widgets.dialogs import ProtectedPaths
from nbgui.gui.common.widgets.factories import (
    ScrollArea,
    escape_mnemonics,
    make_button,
    make_container,
    make_hbox,
    make_menu_button,
    make_splitter,
    make_vbox,
)
from nbgui.gui.common.widgets.figure import QUERY_RESULT_PROPERTY, Figure
from nbgui.gui.common.widgets.lazy_tabs import LazyTabWidget
from nbgui.gui.controller import Controller
from nbgui.gui.data_loader import DataLoader
from nbgui.gui.event_loop import RefreshScheduler, RefreshTask
from nbgui.gui.jobs import JobKey
from nbgui.gui.sidebar.sidebar import Sidebar
from nbgui.gui.tab_spec import TabSpec, ViewFactory, ViewId
from nbgui.io.column_names import score_label_name
from nbgui.io.column_role import ColumnRole
from nbgui.pipeline.data_kind import DataKind
from nbgui.pipeline.data_warning import DataWarning
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.training import TrainingRun
lazy from nbgui.gui.common.views.class_menu import populate_class_menu
lazy from nbgui.gui.common.views.evaluate_view import EvaluateView
lazy from nbgui.gui.common.views.experiment_view import ExperimentView
lazy from nbgui.gui.common.views.review_view import ReviewView
lazy from nbgui.gui.common.views.sheet_view import SheetView
lazy from nbgui.session.labeling import with_label_column


class Mode(Enum):
    """The top-level pages of a tab. The values are the titles."""

    PREDICT = "Predict"
    EVALUATE = "Evaluate"
    EXPERIMENT = "Experiment"
    REVIEW = "Review"


MODE_VIEW_FACTORIES: dict[Mode, ViewFactory] = {
    Mode.EVALUATE: lambda context: EvaluateView(context),
    Mode.EXPERIMENT: lambda context: ExperimentView(context),
    Mode.REVIEW: lambda context: ReviewView(context),
}
HORIZONTAL, VERTICAL = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


@final
class Tab(QWidget):
    reroute_requested = Signal(InputError)  # names a file to open in the tab of another kind

    def __init__(self, kind: DataKind, tab_spec: TabSpec) -> None:
        super().__init__()
        self.tab_spec = tab_spec
        self.controller = controller = Controller(self, kind)
        self.data_loader = DataLoader(controller)
        self.commands = TabCommands(self, self.data_loader, tab_spec)
        scheduler = RefreshScheduler(self)
        self.context = ViewContext(
            kind, controller.jobs, controller.background_jobs, scheduler, controller.undo_history
        )
        self.banner = Banner()
        self.files_in_use = ProtectedPaths(self)
        self.sidebar = Sidebar(controller, self.commands, tab_spec)
        self.panel = tab_spec.panel_factory(self.context)
        self._view_refresh = RefreshTask(scheduler, self._refresh_current_view)
        self.sheet_view: SheetView | None = None
        self._last_result_run: TrainingRun | None = None
        self.view_tabs = LazyTabWidget(
            "views", {key: partial(self._build_view, factory) for key, factory in tab_spec.views.items()}
        )
        mode_factories: dict[Mode, Callable[[], QWidget]] = {Mode.PREDICT: self._build_predict_page}
        mode_factories |= {mode: partial(self._build_view, factory) for mode, factory in MODE_VIEW_FACTORIES.items()}
        self.mode_tabs = LazyTabWidget("modes", mode_factories, margin=0)
        self._previous_mode = Mode.PREDICT
        self._offered_content: object = None  # the source content for which label columns were last offered
        self._warned_content: object = None  # the same, for the suggestions of a data warning
        self.back_button = make_button("", lambda: self.mode_tabs.select_page(self._previous_mode), "Alt+←", "link")
        self.back_button.hide()
        self.page_button = make_button("← Back to the page", self._show_page_table, role="link")
        self.page_button.hide()
        export_button = make_menu_button(
            "Export", self.populate_export_menu, "Copy, save or enlarge a figure, or save a report or the model."
        )
        self.mode_tabs.setCornerWidget(make_container(make_hbox(self.page_button, self.back_button, export_button)))
        self.mode_tabs.get_page(Mode.PREDICT)
        splitter = make_splitter(
            f"{tab_spec.object_name_prefix}-sidebar", HORIZONTAL, (self.sidebar, 16), (self.mode_tabs, 84)
        )
        self.setLayout(make_vbox(self.banner, (ScrollArea(splitter), 1)))  # It scrolls only if large text cannot fit.
        self.setFocusProxy(self.panel)
        self._update_view_tabs()
        self._connect_signals()
        self.panel.show_query_result(None)

    def _connect_signals(self) -> None:
        controller, panel = self.controller, self.panel
        controller.session_changed.connect(self._on_session_changed)
        controller.query_changed.connect(lambda: panel.show_query(controller.session.query))
        controller.query_result_changed.connect(self._on_query_result_changed)
        controller.error_occurred.connect(self.show_error)
        controller.labels_missing.connect(self._on_labels_missing)
        self.commands.embedding_loader.message_issued.connect(self.banner.show_message)
        panel.embeddings_requested.connect(partial(self.commands.embedding_loader.set_enabled, True))
        panel.labeling_edit_requested.connect(controller.apply_labeling_edit)
        self.data_loader.restore_failed.connect(self._on_restore_failed)
        self.data_loader.warning_issued.connect(self.banner.show_message)
        self.data_loader.data_opened.connect(self._on_data_opened)
        self.commands.dataset_created.connect(self.banner.hide)
        panel.query_edited.connect(controller.submit_query)
        panel.editing_finished.connect(self._view_refresh.run)
        panel.rival_selected.connect(controller.set_rival)
        panel.symbol_selected.connect(controller.select_symbol)
        panel.user_examples_edited.connect(controller.set_user_examples)
        panel.rows_edited.connect(controller.edit_rows)
        panel.row_selected.connect(self.show_row_calculation)
        panel.options_changed.connect(controller.update_training_options)
        panel.open_requested.connect(self.commands.open_requested)
        panel.page_table_edited.connect(controller.set_page_table)
        panel.expansion_changed.connect(lambda: self.view_tabs.setHidden(panel.is_expanded))
        self.view_tabs.page_shown.connect(self._view_refresh.run)
        self.mode_tabs.page_shown.connect(self._on_mode_shown)

    def _build_predict_page(self) -> QWidget:
        panel_percent, prefix = self.tab_spec.panel_height_percent, self.tab_spec.object_name_prefix
        query_splitter = make_splitter(
            f"{prefix}-ask", VERTICAL, (self.panel, panel_percent), (self.view_tabs, 100 - panel_percent)
        )
        if not self.tab_spec.column_roles:
            return query_splitter
        self.sheet_view = sheet = SheetView(self.tab_spec.column_roles)
        sheet.sheet_edited.connect(self.controller.edit_rows)
        sheet.read_options_changed.connect(self.data_loader.set_read_options)
        sheet.table_pasted.connect(self.commands.paste_table)
        sheet.save_requested.connect(self.commands.save_rows)
        sheet.row_selected.connect(self.show_row_calculation)
        return make_splitter(f"{prefix}-sheet", HORIZONTAL, (sheet, 34), (query_splitter, 66))

    def _build_view(self, factory: ViewFactory) -> View:
        view, controller = factory(self.context), self.controller
        view.row_selected.connect(self.show_row_calculation)
        view.rows_edited.connect(controller.edit_rows)
        view.rows_relabeled.connect(controller.update_row_labels)
        view.review_update_requested.connect(controller.update_review_state)
        view.labeling_edit_requested.connect(controller.apply_labeling_edit)
        view.save_requested.connect(self.commands.save_rows)
        view.costs_changed.connect(controller.set_costs)
        view.options_changed.connect(controller.update_training_options)
        view.run_selected.connect(controller.revert_to_run)
        view.history_edited.connect(
            lambda history: controller.set_session(replace(controller.session, history=history))
        )
        view.error_occurred.connect(self.show_error)
        if self.sheet_view:
            view.row_highlight_requested.connect(self.sheet_view.highlight_rows)
        return view

    # Refreshing.

    @property
    def current_view(self) -> View:
        mode_page = self.mode_tabs.current_page
        return mode_page if isinstance(mode_page, View) else self.view_tabs.current_page

    def _on_session_changed(self) -> None:
        session = self.controller.session
        all_inputs = (session.inputs, session.run and session.run.inputs)
        self.files_in_use.paths = [path for inputs in all_inputs if inputs for path in inputs.input_paths]
        self.setProperty("model", session.run.classifier.description if session.run else "")
        if self.sheet_view:
            self.sheet_view.show_session(session)
        self.page_button.setVisible(session.page_table is not None and not session.page_table.is_shown)
        self.panel.show_session(session)
        if session.run is None and self.mode_tabs.current_key in (Mode.EVALUATE, Mode.EXPERIMENT):
            self.mode_tabs.select_page(Mode.PREDICT)
        for mode in MODE_VIEW_FACTORIES:
            is_enabled = session.run is not None or (mode == Mode.REVIEW and session.unlabeled_sheet is not None)
            self.mode_tabs.setTabEnabled(self.mode_tabs.get_index(mode), is_enabled)
        self._update_view_tabs()
        self.view_tabs.current_page.setVisible(session.run is not None or not self.tab_spec.column_roles)
        if self._view_refresh.is_dirty and not self.controller.jobs.is_running(JobKey.TRAIN):
            self._view_refresh.run()  # Once training has ended, no view may show an earlier run.
        else:
            self.current_view.show_session(session)
        if session.run and not session.is_run_stale:
            self._offer_label_columns(session.run)
            self._offer_warning_suggestions(session.run)

    def _update_view_tabs(self) -> None:
        for view_id, is_available in self.tab_spec.view_conditions.items():
            index, is_visible = self.view_tabs.get_index(view_id), is_available(self.controller.session)
            if is_visible != self.view_tabs.isTabVisible(index):
                self.view_tabs.setTabVisible(index, is_visible)

    def _on_query_result_changed(self) -> None:
        result = self.controller.query_result
        self.panel.show_query_result(result)
        is_new_run = result is not None and result.run is not self._last_result_run
        if is_new_run and self.controller.jobs.is_running(JobKey.TRAIN):
            # With a worker running, refreshing both the panel and the view would exceed one frame.
            self._view_refresh.mark_dirty()
        elif is_new_run or (self.panel.has_live_view_updates and not self._view_refresh.is_dirty):
            self._view_refresh.run()
        self._last_result_run = result.run if result else None

    def _refresh_current_view(self) -> None:
        self.current_view.show_session(self.controller.session)
        if self.controller.query_result:
            self.current_view.show_query_result(self.controller.query_result)
        if calculation_view := self.view_tabs.built_pages.get(ViewId.CALCULATION):
            calculation_view.setProperty(QUERY_RESULT_PROPERTY, self.controller.query_result)

    def _on_mode_shown(self) -> None:
        self.back_button.hide()
        self._view_refresh.run()

    def show_row_calculation(self, dataset: Dataset, row: int) -> None:
        """Show the calculation for `row`, with a button that returns to the current mode."""
        previous_mode = self.mode_tabs.current_key
        self.controller.query_row(dataset, row)
        self.mode_tabs.select_page(Mode.PREDICT)
        self._view_refresh.run()
        if previous_mode != Mode.PREDICT:
            self._previous_mode = previous_mode
            self.back_button.setText(f"← Back to {previous_mode.value}")
            self.back_button.setShortcut("Alt+Left")
            self.back_button.show()

    def _show_page_table(self) -> None:
        self.mode_tabs.select_page(Mode.PREDICT)
        self.controller.set_page_table_shown(True)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.sheet_view:
            self.sheet_view.fit_editor()

    def refresh_style(self) -> None:
        if self.sheet_view:
            self.sheet_view.fit_editor()
        for view in self.findChildren(View):
            view.invalidate_run()
        self._view_refresh.run()
        self.panel.show_query_result(self.controller.query_result)

    # Messages.

    def _on_data_opened(self) -> None:
        if self.controller.session.run:  # Otherwise this is the fallback sample, and the banner explains why.
            self.banner.hide()

    def _on_labels_missing(self) -> None:
        self.mode_tabs.select_page(Mode.REVIEW)

    def show_error(self, report: ErrorReport) -> None:
        reroute_action = (
            {"Open it there": partial(self.reroute_requested.emit, report.error)} if report.error.kind else {}
        )
        self.banner.show_message(report.message, {**report.actions, **reroute_action})

    def _on_restore_failed(self, error: InputError) -> None:
        locate_data = partial(self.commands.locate_missing_data, Path(error.source))
        self.banner.show_message(f"{ErrorReport(error).message}. Your work on it is kept.", {"Find it…": locate_data})

    def _offer_label_columns(self, run: TrainingRun) -> None:
        source = run.inputs.source
        if (dataset := run.dataset) is None or source.is_edited or source.content is self._offered_content:
            return
        # Beside a text, a column such as "channel" may be the only candidate and still not hold the intended labels.
        has_unused_columns = (
            (sheet := source.sheet) is not None and sheet.has_header and len(dataset.column_roles) < len(sheet.columns)
        )
        is_guess = dataset.label_name and source.read_options.label is None and not score_label_name(dataset.label_name)
        has_unique_labels = len(run.classifier.classes) == len(dataset) > 2
        if not (dataset.label_candidates or (is_guess and (has_unused_columns or has_unique_labels))):
            return
        self._offered_content = source.content
        if any(map(is_asset, source.paths)):  # A sample's label column is known.
            return
        actions = {
            name: partial(self.data_loader.set_read_options, source.read_options.with_role(name, ColumnRole.LABEL))
            for name in dataset.label_candidates
        }
        actions = {"New label column": partial(self.controller.apply_labeling_edit, with_label_column), **actions}
        label_name = elide_middle(dataset.label_name, 40)
        subject = f"The last column, “{label_name}”," if dataset.label_candidates else f"The column “{label_name}”"
        self.banner.show_message(f"{subject} is taken as the label. Or predict:", actions, is_warning=False)

    def _offer_warning_suggestions(self, run: TrainingRun) -> None:
        source = run.inputs.source
        if source.is_edited or source.content is self._warned_content:  # A banner would shift the sheet being edited.
            return
        for warning in run.data_warnings:
            if isinstance(warning, DataWarning) and warning.suggestions:
                self._warned_content = source.content
                apply = self.data_loader.set_read_options
                actions = build_suggestion_actions(warning.suggestions, source.read_options, apply)
                self.banner.insert_message(warning.cause, actions)

    # Commands.

    def save_edits(self) -> None:
        if self.panel.is_expanded and self.mode_tabs.current_key == Mode.PREDICT:
            self.panel.save_edits()
        else:
            self.commands.save_rows()

    def label_file(self) -> None:
        if self.controller.session.run and isinstance(view := self.mode_tabs.select_page(Mode.REVIEW), ReviewView):
            view.choose_file()

    def populate_class_menu(self, menu: QMenu) -> None:
        populate_class_menu(menu, self, self.controller.session, self.controller.apply_labeling_edit)

    def populate_export_menu(self, menu: QMenu) -> None:
        for figure in self.findChildren(Figure):
            if figure.isVisible() and figure.content is not None:
                figure.add_actions(menu.addMenu(escape_mnemonics(figure.accessibleName())))
        menu.addSeparator()
        for title, command in (("Report…", self.commands.export_report), ("Model…", self.commands.save_model)):
            menu.addAction(title, command).setEnabled(self.controller.session.run is not None)
