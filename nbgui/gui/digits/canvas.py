"""The drawing canvas. Qt synthesizes mouse events from pen and touch input, so only those are handled."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPointingDevice,
    QResizeEvent,
    QTabletEvent,
    QUndoStack,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from nbgui.bayes.model import Array
from nbgui.gui.common.widgets.factories import describe_widget, to_grayscale_qimage
from nbgui.gui.theme import get_color, get_font
from nbgui.gui.undo import record_edit
from nbgui.kinds.digits import IMAGE_SIZE, PHOTO_SIZE
from nbgui.kinds.digits.page import UnreadInk
from nbgui.kinds.digits.strokes import Handwriting, erase_within_radius, quantize_points
from nbgui.pipeline.queries import Drawing

# Lengths are in grid cells.
DISPLAY_PEN_WIDTH, ERASER_RADIUS, BOX_MARGIN = 1.6, 1.6, 0.8
DRAG_THRESHOLD = 0.6  # A press in a symbol's box that moves less than this selects the symbol.
BACKGROUND_COLOR, GRID_COLOR, STROKE_COLOR = "#10141b", "#2b323e", "#ffffff"  # Light on dark, as MNIST is.
BOX_COLOR, SELECTED_BOX_COLOR, UNREAD_BOX_COLOR = "#8792a5", "#6cb2ff", "#ff8585"
PLACEHOLDER_TEXT = "Draw a digit or a number,\nor drop a photo of one"


class DrawingCanvas(QWidget):
    drawing_changed = Signal()
    drawing_finished = Signal()
    symbol_selected = Signal(int)  # the index of a symbol box
    key_typed = Signal(str)

    def __init__(self, undo_stack: QUndoStack) -> None:
        super().__init__()
        self.setObjectName("digitCanvas")
        describe_widget(self, "Drawing canvas")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setMinimumSize(6 * IMAGE_SIZE, 6 * IMAGE_SIZE)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Expanding)
        self.drawing = Drawing()
        self.placeholder_text = PLACEHOLDER_TEXT
        self._is_eraser_selected = self._is_eraser_tip = self._is_pen_down = False
        self._undo_stack = undo_stack
        self._boxes: list[QRectF] = []
        self.unread_boxes: list[QRectF] = []
        self._selected_index = 0
        self._press_point: Array | None = None  # set while a press on a symbol may still become a click

    def set_drawing(self, drawing: Drawing) -> None:
        """Replace the drawing, as an undoable edit."""
        if not (self.drawing.is_blank and drawing.is_blank):
            self._record_snapshot()
        self.drawing, self._is_pen_down = drawing, False
        self.update()

    def set_erasing(self, is_erasing: bool) -> None:
        self._is_eraser_selected = is_erasing
        self.setCursor(Qt.CursorShape.ForbiddenCursor if is_erasing else Qt.CursorShape.CrossCursor)

    def clear(self) -> None:
        self.set_drawing(Drawing())
        self.drawing_finished.emit()

    def show_symbol_boxes(
        self, symbols: Sequence[Handwriting], selected_index: int, unread_ink: Sequence[UnreadInk]
    ) -> None:
        """Outline each of `symbols` and of `unread_ink`, and highlight the symbol at `selected_index`."""
        scale = IMAGE_SIZE / PHOTO_SIZE if self.drawing.skeletons else 1

        def convert_to_rect(box: ArrayLike) -> QRectF:
            left, top, right, bottom = (np.asarray(box) * scale).tolist()
            return QRectF(QPointF(left, top), QPointF(right, bottom)) + QMarginsF(*[BOX_MARGIN] * 4)

        self._boxes = [convert_to_rect(symbol.bounding_box) for symbol in symbols]
        self.unread_boxes = [convert_to_rect(ink.box) for ink in unread_ink]
        self._selected_index = selected_index
        self.update()

    def _record_snapshot(self) -> None:
        """Record the current drawing before an edit. Undo and redo both swap it with the displayed drawing."""
        snapshot = self.drawing

        def swap_drawings() -> None:
            nonlocal snapshot
            self.drawing, snapshot, self._is_pen_down = snapshot, self.drawing, False
            self.update()
            self.drawing_finished.emit()

        record_edit(self._undo_stack, swap_drawings, swap_drawings)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setFixedWidth(self.height())
        self.update()

    def tabletEvent(self, event: QTabletEvent) -> None:
        self._is_eraser_tip = event.pointerType() == QPointingDevice.PointerType.Eraser and event.pressure() > 0
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._boxes and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            step = 1 if event.key() == Qt.Key.Key_Right else -1
            self.symbol_selected.emit((self._selected_index + step) % len(self._boxes))
        elif event.text().strip() and event.text().isprintable() and not event.isAutoRepeat():
            self.key_typed.emit(event.text())
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, buttons = self._get_grid_point(event), event.buttons() | event.button()
        self._is_pen_down = False
        if self._find_symbol(point) is not None and not self._should_erase(buttons):
            self._press_point = point
            return
        self._record_snapshot()
        self._apply_tool(point, buttons)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press_point is not None or self._is_pen_down or event.buttons():
            self._handle_drag(self._get_grid_point(event), event.buttons())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._press_point is not None or self._is_pen_down:
            self._handle_drag(self._get_grid_point(event), event.button())
        press_point, self._press_point, self._is_pen_down = self._press_point, None, False
        if press_point is None:
            self.drawing_finished.emit()
        elif (symbol := self._find_symbol(press_point)) is not None:
            self.symbol_selected.emit(symbol)

    def _get_grid_point(self, event: QMouseEvent) -> Array:
        position = np.clip([event.position().x(), event.position().y()], 0, [self.width(), self.height()])
        return position * IMAGE_SIZE / self.width()

    def _find_symbol(self, point: Array) -> int | None:
        """Return the index of the box that contains `point`; of several, the one whose center is nearest."""
        candidates = [index for index, box in enumerate(self._boxes) if box.contains(QPointF(*point))]
        return min(candidates, key=lambda index: abs(self._boxes[index].center().x() - point[0]), default=None)

    def _should_erase(self, buttons: Qt.MouseButton) -> bool:
        return self._is_eraser_selected or self._is_eraser_tip or bool(buttons & Qt.MouseButton.RightButton)

    def _handle_drag(self, point: Array, buttons: Qt.MouseButton) -> None:
        if self._press_point is not None:
            if np.hypot(*(point - self._press_point)) < DRAG_THRESHOLD:
                return
            start, self._press_point = self._press_point, None
            self._record_snapshot()
            self._apply_tool(start, buttons)
        self._apply_tool(point, buttons)

    def _apply_tool(self, point: Array, buttons: Qt.MouseButton) -> None:
        strokes = self.drawing.strokes
        if self._should_erase(buttons):
            self.drawing, self._is_pen_down = _erase_at_point(self.drawing, point), False
        elif self._is_pen_down:
            self.drawing = Drawing((*strokes[:-1], np.vstack([strokes[-1], point])))
        else:
            self.drawing, self._is_pen_down = Drawing((*strokes, point[None])), True
        self.update()
        self.drawing_changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        cell_size = self.width() / IMAGE_SIZE
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), get_color(BACKGROUND_COLOR))
            if self.drawing.image is not None:
                painter.drawImage(
                    QRectF(self.rect()), to_grayscale_qimage(self.drawing.image.reshape(IMAGE_SIZE, IMAGE_SIZE))
                )
            painter.setPen(get_color(GRID_COLOR))
            offsets = [index * cell_size for index in range(1, IMAGE_SIZE)]
            painter.drawLines([QLineF(x, 0, x, self.height()) for x in offsets])
            painter.drawLines([QLineF(0, y, self.width(), y) for y in offsets])
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.drawing.is_blank:
                painter.setPen(get_color(STROKE_COLOR, 0.7))
                painter.setFont(get_font(1.1))
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.placeholder_text
                )
            painter.scale(cell_size, cell_size)
            self._paint_strokes(painter)
            for index, box in enumerate(self._boxes):
                color, width = (SELECTED_BOX_COLOR, 2.5) if index == self._selected_index else (BOX_COLOR, 1)
                painter.setPen(QPen(get_color(color), width / cell_size))
                painter.drawRoundedRect(box, 0.4, 0.4)
            painter.setPen(QPen(get_color(UNREAD_BOX_COLOR), 1.5 / cell_size, Qt.PenStyle.DashLine))
            painter.drawRects(self.unread_boxes)

    def _paint_strokes(self, painter: QPainter) -> None:
        # A number's digits are small, and the default pen width would fill in their loops.
        width = min(max((box.height() / 12 for box in self._boxes), default=DISPLAY_PEN_WIDTH), DISPLAY_PEN_WIDTH)
        painter.setPen(QPen(get_color(STROKE_COLOR), width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
        for stroke in self.drawing.strokes:
            points = [QPointF(x, y) for x, y in stroke.tolist()]
            painter.drawPoint(points[0])
            painter.drawPolyline(points)
        for skeleton in self.drawing.skeletons:
            painter.drawPoints(
                [QPointF(x, y) for x, y in quantize_points(skeleton * IMAGE_SIZE / PHOTO_SIZE, width / 6).tolist()]
            )


def _erase_at_point(drawing: Drawing, center: Array) -> Drawing:
    def is_outside_eraser(points: Array) -> Array:
        return np.hypot(*(points - center).T) > ERASER_RADIUS

    if drawing.image is not None:
        pixel_centers = np.indices((IMAGE_SIZE, IMAGE_SIZE))[::-1].reshape(2, -1).T + 0.5
        return replace(drawing, image=drawing.image * is_outside_eraser(pixel_centers))
    skeletons = (skeleton[is_outside_eraser(skeleton * IMAGE_SIZE / PHOTO_SIZE)] for skeleton in drawing.skeletons)
    return Drawing(
        tuple(erase_within_radius(drawing.strokes, center, ERASER_RADIUS)), skeletons=tuple(filter(len, skeletons))
    )
