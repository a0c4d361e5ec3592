"""A page with a box on each number, and the grid in which the user checks its values."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, QRectF, Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from nbgui.bayes.model import Array
from nbgui.formatting import elide_middle, format_count, format_percent
from nbgui.gui.common.views.view import ViewContext
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.common.widgets.banner import show_status_message
from nbgui.gui.common.widgets.factories import (
    make_button,
    make_card,
    make_combo_box,
    make_hbox,
    make_label,
    make_vbox,
    set_combo_items,
    set_object_name,
)
from nbgui.gui.digits.page_figure import ImageBox, PageData, PageFigure, convert_to_rect, fit_number_box
from nbgui.gui.digits.page_grid import CHECKED_COLOR, UNCERTAIN_COLOR, PageGrid
from nbgui.gui.jobs import Callback, JobKey
from nbgui.gui.undo import record_edit
from nbgui.io.csv_writer import save_csv
from nbgui.kinds.digits.page import Box
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.page_table import CellIndex, PageTable, TablePage
from nbgui.pipeline.queries import Drawing
from nbgui.pipeline.user_examples import TeachableClassifier
from nbgui.session.page_reading import build_export_sheet, find_new_corrections, get_symbol_drawing, update_page_labels
from nbgui.session.state import Session

PAGE_TOOLTIP = "Click a digit to see its evidence. Orange is uncertain, green is checked, and dashed red is unread ink."
KEY_HINT = "Enter confirms, typing corrects, and Space selects the next digit."
CROP_MARGIN = 0.35  # in units of the number's height


class PageEditor(QObject):
    """The widgets of a session's `page_table`. The panel adds the two cards to its own layout."""

    table_edited = Signal(object)  # a `PageTable`, or None to close it
    symbol_selected = Signal()
    teaching_requested = Signal(object)  # a list of user examples

    def __init__(self, parent: QWidget, context: ViewContext) -> None:
        super().__init__(parent)
        self.context = context
        self.undo_stack = context.undo_history.create_stack()
        self.table: PageTable | None = None
        self.drawing = Drawing()  # of the selected symbol
        self._classifier: Classifier | None = None
        self._labeling_classifier: Classifier | None = None  # the one that last labelled the table
        self._symbol_index = 0
        self._is_updating_grid = False
        self._jpeg_bytes: Array | None = None  # identifies the page of `_image` and `_number_boxes`
        self._number_boxes: list[tuple[QRectF, float]] = []
        self._image = QImage()
        self.page_card, self.values_card = self._build_page_card(), self._build_values_card()

    def _build_page_card(self) -> QFrame:
        self.page_figure = set_object_name(PageFigure("Page", PAGE_TOOLTIP), "pageImage")
        self.page_figure.box_clicked.connect(self._on_number_clicked)
        self.page_combo = make_combo_box(
            "Page number", (), lambda: self.select_cell(CellIndex(self.page_combo.currentIndex(), 0, 0))
        )
        self.name_label = make_label(role="strong", wrap=True)
        self.unread_label = make_label(role="warning", wrap=True)
        canvas_button = make_button(
            "Canvas", self._show_canvas, "Go to the canvas, with this digit and its calculation. The page stays open."
        )
        close_button = make_button("Close", lambda: self.confirm_discard(partial(self.table_edited.emit, None)))
        return make_card(
            make_hbox((self.name_label, 1), self.page_combo),
            (self.page_figure, 1),
            self.unread_label,
            make_hbox((canvas_button, 1), (close_button, 1), spacing=4),
        )

    def _build_values_card(self) -> QFrame:
        self.grid = grid = PageGrid()
        grid.texts_edited.connect(self._check_cells)
        grid.value_confirmed.connect(self._confirm_value)
        grid.next_symbol_requested.connect(lambda: self._select_symbol(self._symbol_index + 1))
        grid.selectionModel().currentChanged.connect(self._on_current_cell_changed)
        grid.setSizePolicy(
            QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored
        )  # It must not squeeze the evidence.
        self.number_figure = PageFigure("Selected number", "Click a digit to see its evidence.")
        self.number_figure.box_clicked.connect(self._select_symbol)
        self.value_label, self.note_label = make_label(role="strong", wrap=True), make_label(role="muted", wrap=True)
        self.progress_label = make_label(wrap=True)
        self.teach_button = make_button("", self._add_corrected_examples, "Add each corrected digit as a user example.")
        save_button = make_button("Save as CSV…", self.save_table, "Save the values of all pages.", "primary")
        for button in (self.teach_button, save_button):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, the grid must keep the keyboard focus.
        number_layout = make_vbox((self.number_figure, 1), self.value_label, self.note_label, spacing=2)
        return make_card(
            make_hbox((self.progress_label, 1), self.teach_button, save_button),
            (make_hbox((grid, 3), (number_layout, 2), spacing=14), 1),
            make_label(KEY_HINT, "muted", wrap=True),
        )

    # Display.

    def show_session(self, session: Session) -> None:
        previous, self.table = self.table, (table := session.page_table)
        self._classifier = classifier = session.run.classifier if session.run else None
        if table is None:
            return
        if previous is None or previous.pages[0].jpeg_bytes is not table.pages[0].jpeg_bytes:
            self.undo_stack.clear()
            self._labeling_classifier = None
            self.name_label.setText(elide_middle(table.name, 40))
            set_combo_items(self.page_combo, (f"Page {index + 1}" for index in range(len(table.pages))), 0)
            self.page_combo.setVisible(len(table.pages) > 1)
            self.select_cell(next(iter(table.unchecked_indices), CellIndex(0, 0, 0)))
        elif table is not previous:
            self._show_table(self.grid.current_cell)
        correction_count = 0
        if isinstance(classifier, TeachableClassifier) and session.is_run_on_current_source:
            correction_count = len(find_new_corrections(table, classifier))
        self.teach_button.setText(f"Teach {format_count(correction_count, 'correction')}")
        self.teach_button.setVisible(correction_count > 0)
        # An interim model, such as the textbook model at launch, must not change the values.
        if (
            classifier
            and classifier is not self._labeling_classifier
            and not self.context.jobs.is_running(JobKey.TRAIN)
        ):
            self._labeling_classifier = classifier
            task = partial(update_page_labels, table.pages, classifier)
            self.context.background_jobs.start_job(JobKey.RELABEL_PAGES, task, self._on_pages_relabeled)

    def _on_pages_relabeled(self, pages: tuple[TablePage, ...]) -> None:
        if self.table and self.table.pages[0].jpeg_bytes is pages[0].jpeg_bytes:
            self.table_edited.emit(replace(self.table, pages=pages))

    def _show_table(self, cell: CellIndex) -> None:
        """Show the page of `cell`, with the cursor on it or, if the page is smaller, on the nearest cell."""
        assert self.table is not None
        table, grid, model = self.table, self.grid, self.grid.table_model
        self._is_updating_grid = True
        grid.show_page(table, cell.page)
        cursor = model.index(min(cell.row, model.rowCount() - 1), min(cell.column, model.columnCount() - 1))
        if cursor != grid.currentIndex():  # Otherwise the selection and an open editor stay.
            grid.selectionModel().setCurrentIndex(cursor, grid.selectionModel().SelectionFlag.ClearAndSelect)
        self._is_updating_grid = False
        self.page_combo.setCurrentIndex(cell.page)
        self.unread_label.setText(note := table.pages[cell.page].note)
        self.unread_label.setVisible(bool(note))
        value_count, unchecked_count = len(table.values), len(table.unchecked_indices)
        uncertain_count = sum(map(table.is_uncertain, table.unchecked_indices))
        counts = f"{uncertain_count:,} uncertain, {value_count - unchecked_count:,} checked"
        self.progress_label.setText(f"{format_count(value_count, 'number')}: {counts}.")
        self._show_selection()

    def _show_selection(self) -> None:
        assert self.table is not None
        table, cell = self.table, self.grid.current_cell
        page, value = table.pages[cell.page], table.values.get(cell)
        if page.jpeg_bytes is not self._jpeg_bytes:
            self._jpeg_bytes, self._image = page.jpeg_bytes, QImage.fromData(page.jpeg_bytes.tobytes(), "JPEG")  # type: ignore[arg-type]
            self._number_boxes = [fit_number_box(each.box, page.get_symbol_points(each)) for each in page.values]
        page_rect = QRectF(0, 0, page.width, page.height)
        indices = (CellIndex(cell.page, each.row, each.column) for each in page.values)
        boxes = [
            ImageBox(rect, _get_box_color(table, index), index == cell, slope)
            for index, (rect, slope) in zip(indices, self._number_boxes, strict=True)
        ]
        unread_rects = list(map(convert_to_rect, page.unread_boxes.tolist()))
        self.page_figure.set_content(page_data := PageData(self._image, page_rect, page_rect, boxes, unread_rects))
        if value is None:
            self.number_figure.set_content(None)
            self.value_label.setText("No number was read for this cell.")
            self.note_label.setText("Type a value that was missed.")
            return
        rect = convert_to_rect(value.box)
        margin = CROP_MARGIN * rect.height() + 2
        symbol_boxes = [
            ImageBox(convert_to_rect(Box.from_components([points])), "blue", index == self._symbol_index)
            for index, points in enumerate(page.get_symbol_points(value))
        ]
        visible_rect = rect.adjusted(-margin, -margin, margin, margin).intersected(page_rect)
        visible_rect = page_rect if visible_rect.isEmpty() else visible_rect
        self.number_figure.set_content(replace(page_data, visible_rect=visible_rect, boxes=symbol_boxes))
        self.value_label.setText(f"Read as {elide_middle(value.text, 30)} ({format_percent(value.confidence)})")
        self.note_label.setText(value.note)

    # Selection.

    def select_cell(self, cell: CellIndex, x: float | None = None) -> None:
        """Move the cursor to `cell`, and select its symbol nearest to `x`, by default the least confident one."""
        self.grid.commit_pending_edit()
        self._show_table(cell)
        self._select_symbol(self._find_symbol_index(x))

    def _on_current_cell_changed(self) -> None:
        if not self._is_updating_grid:
            self._select_symbol(self._find_symbol_index(None))

    def _on_number_clicked(self, index: int, x: float) -> None:
        assert self.table is not None
        value = self.table.pages[self.grid.page_index].values[index]
        self.grid.setFocus()
        self.select_cell(CellIndex(self.grid.page_index, value.row, value.column), x)

    def _get_symbol_points(self) -> list[Array]:
        cell = self.grid.current_cell
        value = self.table and self.table.values.get(cell)
        return self.table.pages[cell.page].get_symbol_points(value) if self.table and value else []

    def _find_symbol_index(self, x: float | None) -> int:
        value = self.table and self.table.values.get(self.grid.current_cell)
        if not value:
            return 0
        if x is None:
            return int(np.argmin(value.symbol_confidences))
        return int(np.argmin([abs(points[:, 0].mean() - x) for points in self._get_symbol_points()]))

    def _select_symbol(self, index: int) -> None:
        point_sets = self._get_symbol_points()
        self._symbol_index = index % max(len(point_sets), 1)
        self.drawing = get_symbol_drawing(point_sets[self._symbol_index]) if point_sets else Drawing()
        self._show_selection()
        self.symbol_selected.emit()

    # Edits.

    def _confirm_value(self) -> None:
        """Mark the current cell as checked, and go to the least confident value that is not."""
        assert self.table is not None
        cell = self.grid.current_cell
        self._check_cells({cell: self.table.get_text(cell)})
        if self.table.unchecked_indices:
            self.select_cell(self.table.unchecked_indices[0])
        else:
            show_status_message(self.grid, "Every number is checked.")

    def _check_cells(self, texts: Mapping[CellIndex, str]) -> None:
        assert self.table is not None
        old_texts, table = (
            self.table.checked_texts,
            self.table.with_checked_texts({**self.table.checked_texts, **texts}),
        )
        if table.checked_texts != old_texts:
            restore_texts = partial(self._restore_texts, next(iter(texts)))
            record_edit(self.undo_stack, partial(restore_texts, old_texts), partial(restore_texts, table.checked_texts))
            self.table_edited.emit(table)

    def _restore_texts(self, cell: CellIndex, checked_texts: Mapping[CellIndex, str]) -> None:
        if self.table:
            self.table_edited.emit(self.table.with_checked_texts(checked_texts))
            self._show_table(cell)
            self._select_symbol(self._find_symbol_index(None))

    def _add_corrected_examples(self) -> None:
        if self.table and self._classifier:
            self.teaching_requested.emit(find_new_corrections(self.table, self._classifier))
            self.grid.setFocus()

    # Saving and closing.

    def _show_canvas(self) -> None:
        if self.table:
            self.table_edited.emit(replace(self.table, is_shown=False))

    def save_table(self, on_saved: Callback = tuple) -> None:
        self.grid.commit_pending_edit()
        if (table := self.table) is None:
            return
        if not (path := dialogs.choose_output_path(self.grid, "Save the values", f"{Path(table.name).stem}.csv")):
            return

        def on_success(_: None) -> None:
            show_status_message(self.grid, f"Saved {path}")
            if self.table:
                self.table_edited.emit(self.table.with_saved_state(table))
            on_saved()

        self.context.jobs.enqueue_save(partial(save_csv, build_export_sheet(table), path), on_success)

    def confirm_discard(self, on_confirmed: Callback) -> None:
        """Call `on_confirmed` once the checked values are saved, or the user has agreed to discard them."""
        self.grid.commit_pending_edit()
        if self.table is None or not self.table.has_unsaved_changes:
            on_confirmed()
            return
        reply = dialogs.ask_to_save(self.grid, f"the values of {self.table.name}")
        if reply == dialogs.DialogButton.Save:
            self.save_table(partial(self.confirm_discard, on_confirmed))
        elif reply == dialogs.DialogButton.Discard:
            on_confirmed()


def _get_box_color(table: PageTable, index: CellIndex) -> str:
    if index in table.checked_texts:
        return CHECKED_COLOR
    return UNCERTAIN_COLOR if table.is_uncertain(index) else "blue"
