"""A list of scored rows: all misclassifications, or one cell of the confusion matrix."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from nbgui.bayes.model import Array
from nbgui.formatting import elide_middle, format_count, format_percent
from nbgui.gui.common.widgets.factories import (
    make_button,
    make_hbox,
    make_heading,
    make_label,
    make_vbox,
    to_grayscale_qimage,
)
from nbgui.gui.common.widgets.grid import DataGrid, GridData, Role
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.validation import ValidationResult

HEADERS = ("actual", "predicted", "confidence", "example")
EXAMPLE_COLUMN = HEADERS.index("example")
NO_PREDICTION_TEXT = "(no prediction)"
THUMBNAIL_HEIGHT = 30


def has_image_previews(dataset: Dataset) -> bool:
    return len(dataset) > 0 and not isinstance(dataset.examples.get_preview(0), str)


def with_thumbnails(grid_data: GridData, image_column: int, dataset: Dataset, row_indices: Array) -> GridData:
    """Return `grid_data` with the images of `row_indices` in `image_column`, if the examples are images."""
    if not has_image_previews(dataset):
        return grid_data

    def get_thumbnail(position: int, column: int, role: int) -> object:
        if column != image_column or role != Role.DecorationRole:
            return None
        return to_grayscale_qimage(np.asarray(dataset.examples.get_preview(int(row_indices[position]))))

    return replace(grid_data, get_role_data=get_thumbnail, image_height=THUMBNAIL_HEIGHT)


class ExamplesPanel(QWidget):
    row_selected = Signal(object, int)  # a dataset and a row index
    filter_reset_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.caption_label = make_label(role="muted", wrap=True)
        self.grid = DataGrid("Examples", "There are none.")
        self.grid.setSelectionBehavior(DataGrid.SelectionBehavior.SelectRows)
        self.grid.row_activated.connect(self._on_row_activated)
        self.reset_filter_button = make_button("All misclassifications", self.filter_reset_requested.emit, role="link")
        title_bar = make_hbox(make_heading("Examples"), (self.caption_label, 1), self.reset_filter_button)
        self.setLayout(make_vbox(title_bar, (self.grid, 1), spacing=3))

    def show_rows(self, validation: ValidationResult, cell: tuple[int, int] | None) -> None:
        """List the rows of the (actual, predicted) `cell`, or all misclassifications if it is None."""
        evaluation, dataset = validation.evaluation, validation.plan.dataset
        indices = evaluation.misclassification_indices
        if cell:
            indices = np.flatnonzero((evaluation.y_true == cell[0]) & (evaluation.y_pred == cell[1]))
            indices = indices[np.argsort(-evaluation.confidence[indices], kind="stable")]
        rows = validation.plan.scored_rows[indices]
        self._dataset, self._rows = dataset, rows
        names = [*(elide_middle(name, 24) for name in evaluation.classes), NO_PREDICTION_TEXT]
        has_images = has_image_previews(dataset)

        def get_text(position: int, column: int) -> str:
            if column == EXAMPLE_COLUMN:
                return "" if has_images else str(dataset.examples.get_preview(int(rows[position])))
            index = indices[position]
            actual, predicted = names[evaluation.y_true[index]], names[evaluation.y_pred[index]]
            return (actual, predicted, format_percent(evaluation.confidence[index]))[column]

        caption = f"{format_count(len(rows), 'misclassification')}, most confident first."
        if cell:
            caption = f"{format_count(len(rows), 'row')} of class {names[cell[0]]} predicted as {names[cell[1]]}."
        self.caption_label.setText(caption + (" Click one for its calculation." if len(rows) else ""))
        self.reset_filter_button.setVisible(cell is not None)
        self.grid.set_data(GridData())
        grid_data = GridData(HEADERS, len(rows), get_text, max_column_chars=24)
        self.grid.set_data(with_thumbnails(grid_data, EXAMPLE_COLUMN, dataset, rows))

    def _on_row_activated(self, position: int) -> None:
        self.row_selected.emit(self._dataset, int(self._rows[position]))
