"""A figure of a photo or scan, or of a part of it, with clickable boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QMarginsF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QTransform

from nbgui.bayes.model import Array
from nbgui.gui.common.widgets.figure import Figure
from nbgui.gui.theme import LIGHT_COLORS, get_color

BOX_MARGINS = QMarginsF(3, 3, 3, 3)  # in pixels of the widget
UNREAD_COLOR = "red"
MIN_TILTED_SYMBOL_COUNT, MAX_TILTED_HEIGHT_RATIO = 4, 0.85


class ImageBox(NamedTuple):
    rect: QRectF
    color: str
    is_selected: bool = False
    slope: float = 0  # `rect` is sheared vertically about its center, to follow a tilted row


@dataclass(frozen=True, eq=False)
class PageData:
    """All rectangles are in page coordinates."""

    image: QImage  # covers `page_rect`, at any resolution
    page_rect: QRectF
    visible_rect: QRectF
    boxes: Sequence[ImageBox]
    unread_rects: Sequence[QRectF] = ()


class PageFigure(Figure[PageData]):
    box_clicked = Signal(int, float)  # the index of the box, and the x of the click in page coordinates

    def __init__(self, title: str, tooltip: str = "") -> None:
        super().__init__(title, tooltip)
        self.setMinimumSize(120, 40)
        self._scaled_image, self._scaled_image_key = QImage(), tuple[object, ...]()

    @property
    def page_transform(self) -> QTransform:
        """The map from page coordinates to widget coordinates, which fits and centers the visible rectangle."""
        rect = self.content.visible_rect if self.content else QRectF(0, 0, 1, 1)
        scale = min(self.width() / rect.width(), self.height() / rect.height())
        offset = QRectF(self.rect()).center() - rect.center() * scale
        return QTransform(scale, 0, 0, scale, offset.x(), offset.y())

    def _get_scaled_image(self, content: PageData, size: QSize) -> QImage:
        """Return the visible part at `size`. A painter's bilinear filter would drop thin strokes of a large scan."""
        key = content.image.cacheKey(), content.visible_rect.getRect(), size.toTuple()
        if key != self._scaled_image_key:
            scale = content.image.width() / content.page_rect.width()
            part = content.image.copy(QTransform.fromScale(scale, scale).mapRect(content.visible_rect).toRect())
            self._scaled_image = part.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
            self._scaled_image_key = key
        return self._scaled_image

    def paintEvent(self, event: QPaintEvent) -> None:
        if (content := self.content) is None:
            return
        transform = self.page_transform
        target = transform.mapRect(content.visible_rect)
        with QPainter(self) as painter:
            pixel_size = (target.size() * painter.device().devicePixelRatio()).toSize()
            painter.drawImage(target, self._get_scaled_image(content, pixel_size))
            painter.setPen(get_color("edge"))
            painter.drawRect(target.adjusted(0, 0, -1, -1))
            painter.setClipRect(target)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            # Paper is light in either theme.
            painter.setPen(QPen(get_color(LIGHT_COLORS[UNREAD_COLOR]), 1.2, Qt.PenStyle.DashLine))
            painter.drawRects([transform.mapRect(rect) + BOX_MARGINS / 2 for rect in content.unread_rects])
            for rect, color, is_selected, slope in content.boxes:
                painter.setPen(
                    QPen(get_color(LIGHT_COLORS[color]), 3 if is_selected else 1.2, j=Qt.PenJoinStyle.RoundJoin)
                )
                painter.setBrush(get_color(LIGHT_COLORS[color], 0.12 * is_selected))
                painter.drawPolygon(_map_to_sheared_rect(transform.mapRect(rect) + BOX_MARGINS, slope))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.content is None or event.button() != Qt.MouseButton.LeftButton:
            return
        transform, position = self.page_transform, event.position()
        distances = {
            index: (rect.center() - position).manhattanLength()
            for index, box in enumerate(self.content.boxes)
            if _map_to_sheared_rect(rect := transform.mapRect(box.rect) + BOX_MARGINS, box.slope).containsPoint(
                position, Qt.FillRule.OddEvenFill
            )
        }
        if distances:
            self.box_clicked.emit(min(distances, key=distances.__getitem__), transform.inverted()[0].map(position).x())


def _map_to_sheared_rect(rect: QRectF, slope: float) -> QPolygonF:
    return QTransform(1, slope, 0, 1, 0, -slope * rect.center().x()).map(QPolygonF(rect))


def fit_number_box(box: Sequence[float], symbol_points: Sequence[Array]) -> tuple[QRectF, float]:
    """Return the `rect` and the `slope` of a number's `ImageBox`. Upright boxes of tilted rows would overlap."""
    rect, centers = convert_to_rect(box), np.array([points.mean(axis=0) for points in symbol_points])
    if len(centers) < MIN_TILTED_SYMBOL_COUNT:
        return rect, 0
    x, y = (centers - centers.mean(axis=0)).T
    slope = float(x @ y / max(x @ x, 1))
    heights = (np.concatenate(symbol_points) - [rect.center().x(), 0]) @ [-slope, 1]
    if np.ptp(heights) > MAX_TILTED_HEIGHT_RATIO * rect.height():
        return rect, 0
    return convert_to_rect((rect.left(), heights.min(), rect.right(), heights.max())), slope


def convert_to_rect(box: Sequence[float]) -> QRectF:
    """Convert (left, top, right, bottom)."""
    return QRectF(QPointF(*box[:2]), QPointF(*box[2:]))
