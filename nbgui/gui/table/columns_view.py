"""The Columns view: feature importance, effects, decision surfaces, dependence and conditional tables."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QWidget

from nbgui.formatting import format_list, to_single_line
from nbgui.gui.common.views.view import View, ViewContext
from nbgui.gui.common.widgets.calculation_figure import CalculationFigure
from nbgui.gui.common.widgets.factories import (
    ScrollArea,
    make_combo_box,
    make_hbox,
    make_label,
    make_placeholder,
    make_vbox,
    set_combo_items,
)
from nbgui.gui.common.widgets.grid import DataGrid, GridData, Role
from nbgui.gui.jobs import JobKey
from nbgui.gui.table.column_plots import (
    ColumnPlot,
    FeatureImportancePlot,
    build_decision_surface_chart,
    build_effect_chart,
    build_importance_chart,
)
from nbgui.gui.theme import get_color
from nbgui.kinds.table.classifier import TableClassifier
from nbgui.kinds.table.column_pairs import DecisionSurface, PairDependence, compute_dependences
from nbgui.kinds.table.conditional_tables import build_conditional_tables
from nbgui.kinds.table.feature_importance import FeatureImportance
from nbgui.kinds.table.textbook_classifier import TextbookClassifier
from nbgui.pipeline.training import TrainingRun

EFFECT_MODE = "One column"
DECISION_SURFACE_MODE = "Two columns"
DEPENDENCE_MODE = "Dependence"
CONDITIONAL_TABLES_MODE = "Conditional tables"
SMALL_DATASET_ROW_COUNT = 40  # With fewer rows, a textbook model opens on its conditional tables.
IMPORTANCE_TOOLTIP = (
    "Each column's mean contribution to the log-odds of the prediction against the runner-up. Click one."
)
MODE_CAPTIONS = {
    EFFECT_MODE: "The dots are the column's mean contribution to the log-odds; the bars count its rows in each class.",
    DECISION_SURFACE_MODE: "The shaded regions are the predictions of a model of just these two columns.",
    DEPENDENCE_MODE: "Naive Bayes assumes that every pair has 0. Click a pair to plot it.",
    CONDITIONAL_TABLES_MODE: "",
}
ELLIPSES_CAPTION = " The textbook model's ellipses reach two standard deviations."
DEPENDENCE_TOOLTIPS = (
    "The first column of the pair.",
    "The second column of the pair.",
    "How closely one follows the other within a class, from 0 to 1, on the scale of a correlation.",
    "Whether auto gave the pair a term of its own.",
)
NO_ROWS_MESSAGE = "A saved model holds counts, not rows. Open its training data to see what each column does."


class ColumnsView(View):
    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.feature_importance: FeatureImportance | None = None
        self.dependences: list[PairDependence] = []
        self._selections: dict[str, str] = {}  # the user's selected text, by the combo box's accessible name
        self.mode_combo = make_combo_box("Show", (), self._on_selection_changed, "What to show of the columns.")
        self.mode_combo.setMinimumContentsLength(len(CONDITIONAL_TABLES_MODE) - 4)
        self.first_column_combo = make_combo_box(
            "Column", (), self._on_selection_changed, "The columns, by decreasing importance."
        )
        self.second_column_combo = make_combo_box(
            "Second column", (), self._on_selection_changed, "The column on the vertical axis."
        )
        self.importance_plot = FeatureImportancePlot("Columns that matter most", IMPORTANCE_TOOLTIP)
        self.importance_plot.bar_clicked.connect(self._on_bar_clicked)
        self.effect_plot = ColumnPlot("Effect of a column")
        self.decision_surface_plot = ColumnPlot("Two columns")
        for plot in (self.importance_plot, self.effect_plot, self.decision_surface_plot):
            plot.setMinimumWidth(300)
        self.dependence_grid = DataGrid("Dependence within a class", "There are no pairs of columns.")
        self.dependence_grid.setSelectionBehavior(DataGrid.SelectionBehavior.SelectRows)
        self.dependence_grid.row_activated.connect(self._on_pair_activated)
        self.conditional_tables_figure = CalculationFigure("Conditional tables")
        self.empty_label = make_placeholder(NO_ROWS_MESSAGE)
        self.caption_label = make_label(role="muted", wrap=True)
        self.widgets_by_mode: dict[str, QWidget] = {
            EFFECT_MODE: self.effect_plot,
            DECISION_SURFACE_MODE: self.decision_surface_plot,
            DEPENDENCE_MODE: self.dependence_grid,
            CONDITIONAL_TABLES_MODE: ScrollArea(self.conditional_tables_figure),
            "": self.empty_label,
        }
        toolbar = make_hbox(self.mode_combo, (self.first_column_combo, 1), (self.second_column_combo, 1), None)
        body = make_hbox(
            (self.importance_plot, 2), *((widget, 3) for widget in self.widgets_by_mode.values()), spacing=14
        )
        self.setLayout(make_vbox(toolbar, (body, 1), self.caption_label, spacing=4))
        self._update_visibility()

    def show_run(self, run: TrainingRun) -> None:
        classifier, reference_classifier, dataset = run.classifier, (run.reference_run or run).classifier, run.dataset
        assert isinstance(classifier, TableClassifier)
        modes = [] if dataset is None else [EFFECT_MODE, DECISION_SURFACE_MODE, DEPENDENCE_MODE]
        if sum(not column.is_text for column in classifier.columns) < 2:
            modes = modes[:1]
        if isinstance(reference_classifier, TextbookClassifier):
            is_small = classifier.train_row_count < SMALL_DATASET_ROW_COUNT
            show_tables_first = is_small and classifier is reference_classifier
            modes.insert(0 if show_tables_first else len(modes), CONDITIONAL_TABLES_MODE)
        self._populate_combo(self.mode_combo, modes)
        self._update_visibility()
        self.context.background_jobs.cancel(JobKey.FEATURE_IMPORTANCE, JobKey.PLOT_COLUMNS)
        if self.feature_importance and self.feature_importance.classifier is classifier:
            # Only the evaluation has changed, so the importances are still valid.
            self._update_content()
            return
        self.feature_importance = None
        self._update_content()
        if dataset is not None:
            self.context.background_jobs.start_job(
                JobKey.FEATURE_IMPORTANCE,
                lambda progress: FeatureImportance.from_classifier(classifier, dataset, progress),
                self._on_importance_computed,
            )

    def _populate_combo(self, combo_box: QComboBox, names: list[str], default_index: int = 0) -> None:
        """Set the items of `combo_box`, keeping the user's selection if it is among `names`."""
        selection = self._selections.get(combo_box.accessibleName())
        texts = list(map(to_single_line, names))
        set_combo_items(combo_box, texts, texts.index(selection) if selection in texts else default_index)

    def _on_importance_computed(self, importance: FeatureImportance) -> None:
        self.feature_importance = importance
        self.importance_plot.set_content(build_importance_chart(importance))
        names = importance.classifier.get_column_names(importance.plottable_columns)
        self._populate_combo(self.first_column_combo, names)
        self._populate_combo(self.second_column_combo, names, int(self.first_column_combo.currentIndex() == 0))
        self._update_content()

    def _on_selection_changed(self) -> None:
        first_index = self.first_column_combo.currentIndex()
        if self.second_column_combo.currentIndex() == first_index and self.second_column_combo.count() > 1:
            self.second_column_combo.setCurrentIndex(int(first_index == 0))
        self._selections = {
            combo_box.accessibleName(): combo_box.currentText()
            for combo_box in (self.mode_combo, self.first_column_combo, self.second_column_combo)
        }
        self._update_visibility()
        self._update_content()

    def _select_columns(self, mode: str, *columns: int) -> None:
        if self.feature_importance and set(columns) <= set(plottable := self.feature_importance.plottable_columns):
            for combo_box, column in zip((self.first_column_combo, self.second_column_combo), columns, strict=False):
                combo_box.setCurrentIndex(plottable.index(column))
            self.mode_combo.setCurrentText(mode)
            self._on_selection_changed()

    def _on_bar_clicked(self, index: int) -> None:
        if self.feature_importance:
            self._select_columns(EFFECT_MODE, self.feature_importance.ranked_columns[index])

    def _on_pair_activated(self, index: int) -> None:
        self._select_columns(DECISION_SURFACE_MODE, *self.dependences[index].columns)

    def _update_visibility(self) -> None:
        mode = self.mode_combo.currentText()
        for name, widget in self.widgets_by_mode.items():
            widget.setVisible(name == mode)
        self.mode_combo.setVisible(self.mode_combo.count() > 1)
        self.importance_plot.setVisible(mode == EFFECT_MODE)
        self.first_column_combo.setVisible(mode in (EFFECT_MODE, DECISION_SURFACE_MODE))
        self.second_column_combo.setVisible(mode == DECISION_SURFACE_MODE)
        self.caption_label.setText(MODE_CAPTIONS.get(mode, ""))

    def _update_content(self) -> None:
        mode, importance = self.mode_combo.currentText(), self.feature_importance
        start_job = self.context.background_jobs.start_job
        if mode == CONDITIONAL_TABLES_MODE and self.run:
            reference_classifier = (self.run.reference_run or self.run).classifier
            assert isinstance(reference_classifier, TextbookClassifier)
            self.conditional_tables_figure.subtitle = reference_classifier.description
            self.conditional_tables_figure.set_content(build_conditional_tables(reference_classifier))
            is_selected = reference_classifier is self.run.classifier
            self.caption_label.setText("" if is_selected else "These are the textbook model's tables.")
        if importance is None:
            return
        if not (plottable := importance.plottable_columns):
            self.effect_plot.set_content(None)
            return
        first_column = plottable[self.first_column_combo.currentIndex()]
        second_column = plottable[self.second_column_combo.currentIndex()]
        if mode == EFFECT_MODE:
            start_job(
                JobKey.PLOT_COLUMNS,
                lambda _: importance.compute_effect(first_column),
                lambda effect: self.effect_plot.set_content(build_effect_chart(importance, effect)),
            )
        elif mode == DECISION_SURFACE_MODE:
            start_job(
                JobKey.PLOT_COLUMNS,
                partial(DecisionSurface.from_columns, importance, first_column, second_column),
                partial(self._show_decision_surface, importance),
            )
        elif mode == DEPENDENCE_MODE:
            start_job(
                JobKey.PLOT_COLUMNS,
                partial(compute_dependences, importance),
                partial(self._show_dependences, importance.classifier),
            )

    def _show_decision_surface(self, importance: FeatureImportance, surface: DecisionSurface) -> None:
        self.decision_surface_plot.set_content(build_decision_surface_chart(importance, surface))
        if self.mode_combo.currentText() == DECISION_SURFACE_MODE:
            self.caption_label.setText(
                MODE_CAPTIONS[DECISION_SURFACE_MODE] + (ELLIPSES_CAPTION if surface.gaussians else "")
            )

    def _show_dependences(self, classifier: TableClassifier, pairs: list[PairDependence]) -> None:
        def get_text(row: int, column: int) -> str:
            pair = pairs[row]
            status = "joined" if pair.is_interaction else ""
            return [*classifier.get_column_names(pair.columns), f"{pair.strength:.2f}", status][column]

        def get_background(row: int, column: int, role: int) -> object:
            if column == 2 and role == Role.BackgroundRole:
                return get_color("rival", 0.5 * pairs[row].strength)
            return None

        self.dependences = pairs
        if classifier.interaction_pairs and self.mode_combo.currentText() == DEPENDENCE_MODE:
            pair_names = [classifier.format_contribution_name(pair) for pair in classifier.interaction_pairs]
            self.caption_label.setText(f"{MODE_CAPTIONS[DEPENDENCE_MODE]} Auto joined {format_list(pair_names, 3)}.")
        headers = ["column", "with", "dependence within a class", "auto" if classifier.model_name == "auto" else ""]
        self.dependence_grid.set_data(
            GridData(headers, len(pairs), get_text, get_role_data=get_background, header_tooltips=DEPENDENCE_TOOLTIPS),
            resize_columns=True,
        )
