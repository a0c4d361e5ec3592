"""The confusion matrix plot."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent
from PySide6.QtWidgets import QGraphicsRectItem

from nbgui.bayes.model import Array
from nbgui.formatting import elide_middle
from nbgui.gui.common.plots.plot import Plot, TextAnnotation
from nbgui.gui.common.widgets.factories import format_tooltip
from nbgui.gui.theme import get_color, get_font

Key = Qt.Key
CELL_OFFSETS_BY_KEY = {Key.Key_Up: (-1, 0), Key.Key_Down: (1, 0), Key.Key_Left: (0, -1), Key.Key_Right: (0, 1)}
FONT_SCALE = 0.8


@dataclass(frozen=True, eq=False)
class ConfusionMatrixData:
    counts: Array  # actual × predicted
    class_names: Sequence[str]
    selected_cell: tuple[int, int] | None = None


class ConfusionMatrixPlot(Plot[ConfusionMatrixData]):
    cell_selected = Signal(int, int)  # actual, predicted

    def __init__(self, title: str, tooltip: str = "") -> None:
        super().__init__(title, tooltip, ("left", "bottom"))
        self.view_box.invertY()
        self.graphics_view.scene().sigMouseClicked.connect(self._on_mouse_clicked)
        self.graphics_view.scene().sigMouseMoved.connect(self._on_mouse_moved)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def get_csv_rows(self) -> Iterable[Sequence[object]]:
        if matrix := self.content:
            yield "actual", *(f"predicted {name}" for name in matrix.class_names)
            for name, counts in zip(matrix.class_names, matrix.counts, strict=True):
                yield name, *counts.tolist()

    def draw_content(self, content: ConfusionMatrixData) -> list[TextAnnotation]:
        counts, class_count = content.counts, len(content.class_names)
        self.annotation_layer.font_scale = FONT_SCALE if class_count > 4 else 1.1
        show_counts = self._configure_axes(content)
        # The square root keeps small off-diagonal counts visible next to a large diagonal.
        intensity = np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
        palette = np.array([get_color("rival").getRgb(), get_color("accent").getRgb()], np.uint8)
        rgba = palette[np.eye(class_count, dtype=int)]
        rgba[..., 3] = np.where(counts > 0, 25 + (110 if show_counts else 230) * intensity, 6)
        self.view_box.clear()
        self.view_box.addItem(pg.ImageItem(rgba, levels=None))
        if content.selected_cell:
            row, column = content.selected_cell
            self.view_box.addItem(selection_frame := QGraphicsRectItem(column, row, 1, 1))
            selection_frame.setPen(pg.mkPen(get_color("text"), width=2))
        self.view_box.setRange(QRectF(0, 0, class_count, class_count))
        cells = np.argwhere(counts).tolist() if show_counts else []
        return [TextAnnotation(QRectF(x - 1, y, 3, 1), str(counts[y, x])) for y, x in cells]

    def _configure_axes(self, matrix: ConfusionMatrixData) -> bool:
        """Label the axes with as many class names as fit, and return whether the counts fit in the cells."""
        metrics, class_count = QFontMetrics(get_font(FONT_SCALE)), len(matrix.class_names)
        line_height, measure_text = metrics.height(), metrics.horizontalAdvance
        row_labels = column_labels = [elide_middle(name, 20) for name in matrix.class_names]
        if max(map(len, row_labels)) > 2 and max(map(measure_text, row_labels)) > 0.7 * self.width() / class_count:
            column_labels = [str(number) for number in range(1, class_count + 1)]
            row_labels = [f"{name} ({number})" for name, number in zip(row_labels, column_labels, strict=True)]
        axis_width = min(1.08 * max(map(measure_text, row_labels)) + 2 * line_height, self.width() / 2)
        cell_width = (self.width() - axis_width) / class_count
        cell_height = max(self.height() - 3 * line_height, line_height) / class_count
        skipped_labels = {
            "left": 1.2 * line_height / cell_height if cell_height < 0.85 * line_height else 0,
            "bottom": (max(map(measure_text, column_labels)) + 4) / cell_width,
        }
        for side, title, names in (("left", "actual", row_labels), ("bottom", "predicted", column_labels)):
            self.configure_axis(self.axes[side], title)
            indices = range(0, class_count, int(skipped_labels[side]) + 1)
            self.axes[side].setTicks([[(index + 0.5, names[index]) for index in indices]])
        self.axes["left"].setWidth(axis_width)
        off_diagonal = matrix.counts[~np.eye(class_count, dtype=bool)]
        text_width = max(measure_text(str(off_diagonal.max())), 0.7 * measure_text(str(matrix.counts.max())))
        return cell_height > 0.7 * line_height and cell_width > text_width

    def _find_cell(self, scene_position: QPointF) -> tuple[int, int] | None:
        """Return the (actual, predicted) class indices at `scene_position`, or None outside the matrix."""
        x, y = self.map_to_data(scene_position)
        if self.content and 0 <= min(x, y) <= max(x, y) < len(self.content.class_names):
            return int(y), int(x)
        return None

    def _on_mouse_clicked(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (cell := self._find_cell(event.scenePos())):
            self.cell_selected.emit(*cell)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.content and (offset := CELL_OFFSETS_BY_KEY.get(event.key())):  # type: ignore[call-overload]
            cell = np.add(self.content.selected_cell or (0, 0), offset) % len(self.content.class_names)
            self.cell_selected.emit(*cell.tolist())

    def _on_mouse_moved(self, scene_position: QPointF) -> None:
        if self.content and (cell := self._find_cell(scene_position)):
            actual, predicted = (self.content.class_names[index] for index in cell)
            count = self.content.counts[cell]
            self.setToolTip(format_tooltip(f"Actual {actual}, predicted {predicted}: {count:,}. Click to list them."))
