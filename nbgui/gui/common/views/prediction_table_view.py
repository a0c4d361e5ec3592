"""The base class of a view with a sortable, filterable table of rows with their predictions."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QLineEdit

from nbgui.bayes.decision import NO_PREDICTION
from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array
from nbgui.formatting import elide_middle, format_count, format_percent
from nbgui.gui.common.views.examples_panel import NO_PREDICTION_TEXT, has_image_previews, with_thumbnails
from nbgui.gui.common.views.view import View, ViewContext
from nbgui.gui.common.widgets.factories import (
    describe_widget,
    make_combo_box,
    make_container,
    make_hbox,
    make_label,
    make_vbox,
    set_combo_items,
)
from nbgui.gui.common.widgets.grid import DataGrid, GridData
from nbgui.gui.jobs import JobKey
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.predictions import Predictions
from nbgui.session.row_filter import FULL_CONFIDENCE_RANGE, RowFilter

CONFIDENCE_RANGES = {
    "Any confidence": FULL_CONFIDENCE_RANGE,
    **{f"Below {percent} %": (0.0, percent / 100) for percent in (60, 80, 90, 99)},
    **{f"At least {percent} %": (percent / 100, np.inf) for percent in (90, 99)},
}


class PredictionTableView(View):
    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.row_filter = RowFilter()
        self._content: tuple[Dataset, Predictions] | None = None
        self._column_names: list[str] = []  # A column of images has an empty name.
        self._scrolled_listing: tuple[str, RowFilter] | None = None  # the source and filter of `_scroll_row`
        self._scroll_row = 0
        self._visible_rows: Array = np.zeros(0, int)
        self.row_count_label = make_label(role="muted")
        self.search_edit = QLineEdit(placeholderText="Find text…", clearButtonEnabled=True)
        describe_widget(self.search_edit, "Find text").textChanged.connect(self._on_filter_edited)
        self.class_combo = make_combo_box(
            "Predicted class", (), self._on_filter_edited, "Show only the rows with this prediction."
        )
        self.confidence_combo = make_combo_box(
            "Confidence", CONFIDENCE_RANGES, self._on_filter_edited, "Show only the rows with this confidence."
        )
        self.filter_bar = make_container(
            make_hbox((self.search_edit, 2), (self.class_combo, 1), (self.confidence_combo, 1), self.row_count_label)
        )
        self.grid = DataGrid("Labelled rows")
        self.grid.setSelectionBehavior(DataGrid.SelectionBehavior.SelectRows)
        self.grid.row_activated.connect(self._on_row_activated)
        self.grid.horizontalHeader().sectionClicked.connect(self._on_header_clicked)
        self.setFocusProxy(self.grid)
        self.toolbar_layout = make_hbox()
        self.setLayout(make_vbox(self.toolbar_layout, self.filter_bar, (self.grid, 1)))

    def clear_rows(self, placeholder_text: str = "") -> None:
        if self._content:
            self._scroll_row = self.grid.verticalScrollBar().value()
        self._content = None
        self.context.background_jobs.cancel(JobKey.FILTER_ROWS)
        self.grid.placeholder_text = placeholder_text
        self.grid.set_data(GridData())
        self.filter_bar.hide()

    def show_predictions(self, dataset: Dataset, predictions: Predictions, classes: tuple[Label, ...]) -> None:
        self._content = dataset, predictions
        names, input_count = predictions.combined_sheet.column_names, len(predictions.input_sheet.column_names)
        # The predictions come first, so that they are visible without scrolling.
        self._column_names = [*[""] * has_image_previews(dataset), *names[input_count:], *names[:input_count]]
        if self.row_filter.sort_column not in names:
            self.row_filter = RowFilter()
        items = ["Any prediction", *(elide_middle(name, 30) for name in classes), "No prediction"]
        selected_item = self.class_combo.currentText()
        set_combo_items(self.class_combo, items, items.index(selected_item) if selected_item in items else 0)
        self.filter_bar.show()
        self._on_filter_edited()

    def _on_filter_edited(self) -> None:
        class_choices = [None, *range(self.class_combo.count() - 2), NO_PREDICTION]
        row_filter = replace(
            self.row_filter,
            search_text=self.search_edit.text().strip(),
            predicted_class=class_choices[self.class_combo.currentIndex()],
            confidence_range=CONFIDENCE_RANGES[self.confidence_combo.currentText()],
        )
        self._apply_filter(row_filter)

    def _on_header_clicked(self, column: int) -> None:
        """Sort by `column`, or reverse the order if it is already the sort column."""
        if name := self._column_names[column]:
            is_descending = name == self.row_filter.sort_column and not self.row_filter.is_descending
            self._apply_filter(replace(self.row_filter, sort_column=name, is_descending=is_descending))

    def _apply_filter(self, row_filter: RowFilter) -> None:
        self.row_filter = row_filter
        if self._content:
            select_rows = partial(row_filter.select_rows, self._content[1])
            show_rows = partial(self._show_rows, *self._content)
            self.context.background_jobs.start_job(JobKey.FILTER_ROWS, select_rows, show_rows)

    def _show_rows(self, dataset: Dataset, predictions: Predictions, rows: Array) -> None:
        self._visible_rows, names, sheet = rows, self._column_names, predictions.combined_sheet
        columns = dict(zip(sheet.column_names, sheet.columns, strict=True))

        def get_text(position: int, column: int) -> str:
            name, row = names[column], int(rows[position])
            cell = columns[name][row].as_py() if name else ""
            if name == "confidence":
                return format_percent(predictions.confidence[row]) if cell else ""
            return cell or (NO_PREDICTION_TEXT if name == "prediction" else "")

        arrow = " ▼" if self.row_filter.is_descending else " ▲"
        headers = [name + arrow * (name == self.row_filter.sort_column) for name in names]
        grid_data = GridData(
            headers, len(rows), get_text, get_row_header=lambda position: str(rows[position] + 1), max_column_chars=45
        )
        scroll_position = self.grid.horizontalScrollBar().value()
        self.grid.placeholder_text = "No row matches."
        self.grid.set_data(with_thumbnails(grid_data, 0, dataset, rows), resize_columns=True)
        self.grid.clearSelection()
        is_refresh = self._scrolled_listing == (listing := (dataset.source_name, self.row_filter))
        top_index = self.grid.model().index(min(self._scroll_row * is_refresh, len(rows) - 1), 0)
        self._scrolled_listing = listing
        self.grid.scrollTo(top_index, DataGrid.ScrollHint.PositionAtTop)
        self.grid.horizontalScrollBar().setValue(scroll_position)
        total_text = format_count(len(dataset), "row")
        self.row_count_label.setText(total_text if len(rows) == len(dataset) else f"{len(rows):,} of {total_text}")

    def _on_row_activated(self, position: int) -> None:
        if self._content:
            self.row_selected.emit(self._content[0], int(self._visible_rows[position]))
