"""The most informative words of a class, and a searchable vocabulary table."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from nbgui.bayes.model import Array
from nbgui.formatting import elide_middle
from nbgui.gui.common.plots.charts import BarChart, BarChartData
from nbgui.gui.common.views.view import View, ViewContext
from nbgui.gui.common.views.word_marker import WordMarker
from nbgui.gui.common.widgets.factories import (
    describe_widget,
    make_combo_box,
    make_hbox,
    make_heading,
    make_label,
    make_vbox,
    set_combo_items,
)
from nbgui.gui.common.widgets.grid import DataGrid, GridData
from nbgui.gui.jobs import JobKey
from nbgui.gui.theme import get_class_color
from nbgui.kinds.text.classifier import TextClassifier
from nbgui.kinds.text.vocabulary_queries import (
    compute_log_ratios,
    compute_sort_keys,
    compute_typicality,
    find_matching_features,
    get_feature_counts,
)
from nbgui.pipeline.training import TrainingRun
from nbgui.progress import Progress
from nbgui.session.state import Session

MAX_BAR_COUNT = 10
LOG_RATIO_TOOLTIP = "The log of how much likelier the model finds a word in this class than in the others."


def rank_top_words(classifier: TextClassifier, class_index: int, log_ratios: Array) -> BarChartData:
    """Chart the `log_ratios` of the words with the highest typicality, in that order."""
    bar_count, scores = min(MAX_BAR_COUNT, len(log_ratios)), compute_typicality(classifier, class_index)
    candidates = np.flatnonzero(scores >= np.partition(scores, -bar_count)[-bar_count])
    top_features = candidates[np.argsort(-scores[candidates], kind="stable")[:MAX_BAR_COUNT]]
    names = classifier.vocabulary.get_feature_names(classifier.selected_features[top_features])
    axis_label = f"log ratio, {elide_middle(classifier.classes[class_index], 16)} against the rest"
    return BarChartData(names, log_ratios[top_features], axis_label, get_class_color(class_index))


class WordsView(View):
    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.class_combo = make_combo_box("Class", (), self._start_search, "The class whose words are charted.")
        self.top_words_plot = BarChart("Most informative words", LOG_RATIO_TOOLTIP)
        self.top_words_plot.setMinimumWidth(300)
        self.grid = DataGrid("Vocabulary", "No word matches.")
        self.search_edit = describe_widget(
            QLineEdit(placeholderText="Search…", clearButtonEnabled=True), "Search the vocabulary"
        )
        self.search_edit.textChanged.connect(self._start_search)
        self.match_count_label = make_label(role="muted")
        self.word_marker = WordMarker(context, has_suggestions=False)
        self.word_marker.edit_requested.connect(self.labeling_edit_requested)
        self.word_marker.menu_closed.connect(self.grid.setFocus)
        self.grid.row_activated.connect(self._on_row_activated)
        self.header = self.grid.horizontalHeader()
        self.header.setSortIndicatorShown(True)
        self.header.setSortIndicator(1, Qt.SortOrder.DescendingOrder)
        self.header.sortIndicatorChanged.connect(self._start_search)
        left_column = make_vbox(
            make_hbox(make_heading("Most informative for", LOG_RATIO_TOOLTIP), (self.class_combo, 1)),
            (self.top_words_plot, 1),
            spacing=3,
        )
        right_column = make_vbox(
            make_hbox(make_heading("Vocabulary"), self.match_count_label, None, self.search_edit),
            (self.grid, 1),
            self.word_marker,
            spacing=3,
        )
        self.setLayout(make_hbox((left_column, 2), (right_column, 3), spacing=18))

    def show_session(self, session: Session) -> None:
        super().show_session(session)
        self.word_marker.show_session(session)

    def _on_row_activated(self, row: int) -> None:
        position = self.grid.visualRect(self.grid.currentIndex()).bottomLeft()
        word = self.grid.table_model.grid_data.get_text(row, 0)
        self.word_marker.show_word_menu(word, self.grid.viewport().mapToGlobal(position))

    def show_run(self, run: TrainingRun) -> None:
        set_combo_items(self.class_combo, run.classifier.classes, max(self.class_combo.currentIndex(), 0))
        self._start_search()

    def _start_search(self, *_: object) -> None:
        if self.run is None or not isinstance(classifier := self.run.classifier, TextClassifier):
            return
        class_index, search_text = self.class_combo.currentIndex(), self.search_edit.text()
        sort_column = min(self.header.sortIndicatorSection(), 1 + 2 * len(classifier.classes))
        sign = -1 if self.header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder else 1

        def search_vocabulary(progress: Progress) -> tuple[Array, Array, BarChartData]:
            log_ratios = compute_log_ratios(classifier, class_index)
            features = find_matching_features(classifier, search_text)
            progress("", 0)
            if sort_column == 0:
                sort_keys = compute_sort_keys(classifier)
            elif sort_column == 1:
                sort_keys = log_ratios
            else:  # Each class has a count column and a probability column, which sort alike.
                sort_keys = get_feature_counts(classifier, sort_column // 2 - 1)
            order = np.argsort(sign * sort_keys[features], kind="stable")
            return log_ratios, features[order], rank_top_words(classifier, class_index, log_ratios)

        self.context.background_jobs.start_job(
            JobKey.LIST_WORDS, search_vocabulary, lambda result: self._show_results(classifier, class_index, *result)
        )

    def _show_results(
        self, classifier: TextClassifier, class_index: int, log_ratios: Array, features: Array, chart: BarChartData
    ) -> None:
        @lru_cache(100)
        def format_row(feature: int) -> list[str]:
            counts = classifier.word_block.get_dense_counts(slice(feature, feature + 1))
            cells = [
                *classifier.vocabulary.get_feature_names(classifier.selected_features[[feature]]),
                f"{log_ratios[feature]:+.2f}".replace("inf", "∞"),
            ]
            probabilities = classifier.word_block.compute_feature_prob(counts)[0]
            for count, probability in zip(counts[0], probabilities, strict=True):
                cells += [f"{round(count, 2):.9g}", f"{probability:.4g}"]
            return cells

        names = [elide_middle(name, 24) for name in classifier.classes]
        count_label = "weight" if classifier.variant == "complement" else "count"
        headers = ["word", f"log ratio,\n{names[class_index]}"]
        for name in names:
            headers += [f"{count_label} in\n{name}", f"P(word |\n{name})"]
        tooltips = "Click a heading to sort by it.", LOG_RATIO_TOOLTIP

        def get_text(row: int, column: int) -> str:
            return format_row(int(features[row]))[column]

        self.grid.set_data(GridData(headers, len(features), get_text, header_tooltips=tooltips))
        self.match_count_label.setText(
            f"{len(features):,}" if len(features) == len(log_ratios) else f"{len(features):,} of {len(log_ratios):,}"
        )
        self.top_words_plot.set_content(chart)
