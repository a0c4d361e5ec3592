"""A preview of one row, beside its prediction and contributions."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QWidget

from nbgui.bayes.metrics import Label
from nbgui.formatting import elide_middle
from nbgui.gui.common.widgets.factories import (
    make_hbox,
    make_heading,
    make_label,
    make_vbox,
    set_object_name,
    to_grayscale_qimage,
)
from nbgui.gui.common.widgets.grid import DataGrid, GridData
from nbgui.gui.common.widgets.message_edit import MessageEdit, prepare_highlights
from nbgui.gui.common.widgets.prediction_panel import EMPTY_EXPLANATION, PredictionHeadline, PredictionPanel
from nbgui.io.column_role import ColumnRole
from nbgui.kinds.text.classifier import TextClassifier
from nbgui.kinds.text.texts import Texts
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.explanation import Explanation
from nbgui.session.query_result import MAX_SYNCHRONOUS_QUERY_LENGTH

PREVIEW_SIZE = 224
MAX_CONTEXT_ROW_COUNT = 3  # Below a message, further cells are reached by scrolling.
NO_MODEL_NOTE = "Suggestions begin when two classes have a labelled row."


class RowCard(QWidget):
    word_clicked = Signal(str, QPoint)  # a word of the message, and the global position

    def __init__(self) -> None:
        super().__init__()
        self.title_label = make_label(role="strong", wrap=True)
        self.message_edit = set_object_name(MessageEdit(), "reviewText")
        self.message_edit.setReadOnly(True)
        self.message_edit.setPlaceholderText("This row has no text.")
        self.message_edit.word_clicked.connect(self.word_clicked)
        self.cells_grid = DataGrid("The row's cells")
        self.cells_grid.horizontalHeader().hide()
        self.cells_grid.setSelectionMode(DataGrid.SelectionMode.NoSelection)
        self.image_label = make_label()
        self.image_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview_layout = make_vbox(self.title_label)
        self.prediction_panel = panel = PredictionPanel(PredictionHeadline("reviewAnswer"))
        panel.waterfall_chart.hide()  # Until a row needs it, it must not raise the minimum height.
        self.cells_grid.setObjectName("reviewCells")
        for preview in (self.message_edit, self.cells_grid, self.image_label):
            preview.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The worklist handles the keys.
            self.preview_layout.addWidget(preview, 1)
            preview.hide()
        prediction_layout = make_vbox(
            make_heading("The model suggests"),
            panel.headline,
            panel.notes_label,
            (panel.probability_bars, 2),
            (panel.waterfall_chart, 4),
        )
        self.setLayout(make_hbox((self.preview_layout, 3), (prediction_layout, 2), spacing=20))

    def show_row(
        self, classifier: Classifier | None, dataset: Dataset, row_index: int, label: Label | None
    ) -> Explanation:
        """Show a row, and return its explanation. The contributions compare the prediction with `label`, if given."""
        example = dataset.examples[row_index : row_index + 1]
        explanation = (
            classifier.explain(classifier.encode(example), label)
            if classifier
            else replace(EMPTY_EXPLANATION, notes=(NO_MODEL_NOTE,))
        )
        preview = example.get_preview(0)
        self.title_label.setText(
            f"Row {row_index + 1:,}" + ("" if label is None else f" is labelled “{elide_middle(label, 40)}”")
        )
        self.prediction_panel.show_explanation(explanation)
        # A single pixel's contribution is negligible.
        self.prediction_panel.waterfall_chart.setVisible(isinstance(preview, str))
        is_message = isinstance(example, Texts)
        self.image_label.setVisible(not isinstance(preview, str))
        self.message_edit.setVisible(is_message)
        if not isinstance(preview, str):
            image = to_grayscale_qimage(np.asarray(preview)).scaled(PREVIEW_SIZE, PREVIEW_SIZE)
            self.image_label.setPixmap(QPixmap.fromImage(image))
            self.cells_grid.hide()
            return explanation
        self._show_cells(dataset, row_index, is_message)
        self.message_edit.setPlainText(preview if is_message else "")
        if isinstance(classifier, TextClassifier):
            self.message_edit.token_rules = classifier.token_rules
            prefix = preview[:MAX_SYNCHRONOUS_QUERY_LENGTH]  # Highlighting a long text would delay the next row.
            self.message_edit.set_highlights(
                prepare_highlights(prefix, classifier.compute_highlights(prefix, explanation)), explanation
            )
        return explanation

    def scroll_pages(self, pages: float) -> None:
        for bar in (self.message_edit.verticalScrollBar(), self.cells_grid.verticalScrollBar()):
            bar.setValue(bar.value() + round(pages * bar.pageStep()))

    def _show_cells(self, dataset: Dataset, row_index: int, is_message: bool) -> None:
        """Show all cells but the label. An ignored one, such as a name, may help the user to identify the class."""
        sheet = dataset.get_sheet()
        shown_names = {name for name, role in dataset.column_roles.items() if is_message and role == ColumnRole.TEXT}
        shown_names.add(dataset.label_name)
        columns = [column for column, name in enumerate(sheet.column_names) if name not in shown_names]

        def get_text(position: int, is_value: int) -> str:
            return sheet.get_cell(row_index, columns[position]) if is_value else sheet.column_names[columns[position]]

        self.cells_grid.set_data(GridData(("column", "value"), len(columns), get_text), resize_columns=True)
        self.cells_grid.setVisible(bool(columns))
        if is_message:
            row_height = self.cells_grid.verticalHeader().defaultSectionSize()
            self.cells_grid.setFixedHeight(min(len(columns), MAX_CONTEXT_ROW_COUNT) * row_height + 4)
