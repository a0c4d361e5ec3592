"""A grid of 28×28 images on a shared color scale."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsRectItem

from nbgui.bayes.model import Array
from nbgui.gui.common.plots.plot import Plot, TextAnnotation
from nbgui.gui.theme import get_color, get_font
from nbgui.kinds.digits import IMAGE_SIZE

TILE_STRIDE = IMAGE_SIZE + 2
MAX_SIGN_PAIR_COUNT, BLACK_COLOR_INDEX = 3, 255
SIGN_SPACING = 5  # minimum distance between sign annotations, in image pixels
MAX_DOT_RADIUS = 0.85
INK_COLORS = ("window", "text")
COLORMAP_OUTLINE_COLOR = "#ffffff"  # On viridis, it stands out where ink is improbable.


@cache
def _build_colormap(names: tuple[str, ...]) -> tuple[Any, Array]:
    """Return the colormap for `names` and its (256, 4) RGBA lookup table, whose last entry is black."""
    colormap = pg.colormap.get(names[0]) if len(names) == 1 else pg.ColorMap(None, names)
    lookup_table = np.vstack([colormap.getLookupTable(nPts=BLACK_COLOR_INDEX, alpha=True), [0, 0, 0, 255]])
    return colormap, lookup_table.astype(np.uint8)


@dataclass(frozen=True, eq=False)
class TileData:
    tiles: Array  # shape (tile count, 784)
    levels: tuple[float, float]  # range of the color scale; values outside it are clipped
    colors: tuple[str, ...]  # theme color names from low to high, or one colormap name, which draws -inf black
    names: Sequence[str] = ()
    highlighted_index: int | None = None
    colorbar_label: str = ""  # if not empty, a colorbar is shown
    ink_mask: Array | None = None  # pixels to outline on every tile
    is_signed: bool = False  # for a single tile: whether to mark the extreme values with + and −
    legend: Sequence[Sequence[tuple[str, str]]] = ()  # lines of (text, color name) entries, below a single tile
    dot_values: Array | None = None  # for a single tile: a second value per pixel, drawn as a dot of proportional area


def _build_sign_annotations(values: Array, min_magnitude: float) -> list[TextAnnotation]:
    """Mark the largest positive and negative `values` with + and −, so that the sign does not depend on color.

    The marks are SIGN_SPACING apart, because an overlapping + and − would look like #.
    """
    is_available, signs = np.ones((IMAGE_SIZE, IMAGE_SIZE), bool), []
    for sign, signed_values in [("+", values), ("−", -values)] * MAX_SIGN_PAIR_COUNT:
        pixel = int(np.where(is_available.ravel(), signed_values, -np.inf).argmax())
        if signed_values[pixel] > min_magnitude:
            row, column = divmod(pixel, IMAGE_SIZE)
            rows, columns = (
                slice(max(center - SIGN_SPACING + 1, 0), center + SIGN_SPACING) for center in (row, column)
            )
            is_available[rows, columns] = False
            signs.append(TextAnnotation(QRectF(column - 1, row - 1, SIGN_SPACING, SIGN_SPACING), sign))
    return signs


class TilePlot(Plot[TileData]):
    pixel_hovered = Signal(int, int)  # tile index, pixel index
    hover_ended = Signal()

    def __init__(self, title: str, tooltip: str = "") -> None:
        super().__init__(title, tooltip)
        self.view_box.setAspectLocked()
        self.view_box.invertY()
        self._image_item = pg.ImageItem()
        self._highlight_frame = QGraphicsRectItem()
        self._outline_item = QGraphicsPathItem()
        self._dot_items = {sign: QGraphicsPathItem() for sign in (1, -1)}
        for item in (self._image_item, self._highlight_frame, self._outline_item, *self._dot_items.values()):
            self.view_box.addItem(item)
        self._colorbar: Any = None
        self._legend_state: object = None
        self._tile_count, self._column_count, self._row_stride = 0, 1, TILE_STRIDE
        self.graphics_view.scene().sigMouseMoved.connect(self._on_mouse_moved)

    def get_csv_rows(self) -> Iterable[Sequence[object]]:
        if content := self.content:
            yield "image", "row", "column", content.colorbar_label or "value"
            for index, tile in enumerate(content.tiles):
                name = content.names[index] if content.names else index + 1
                yield from ((name, *divmod(pixel, IMAGE_SIZE), value) for pixel, value in enumerate(tile.tolist()))
            if content.dot_values is not None:
                for pixel, value in enumerate(content.dot_values.tolist()):
                    yield "pen", *divmod(pixel, IMAGE_SIZE), value

    def draw_content(self, content: TileData) -> list[TextAnnotation]:
        if content.colorbar_label and self._colorbar is None:
            self._colorbar = pg.ColorBarItem(width=10, interactive=False, colorMapMenu=False)
            self._colorbar.axis.enableAutoSIPrefix(False)
            self.graphics_view.addItem(self._colorbar, 0, 2)
            self.graphics_view.ci.setSpacing(8)
        low, high = content.levels
        is_named_colormap = len(content.colors) == 1
        color_indices = (np.clip((content.tiles - low) / (high - low), 0, 1) * 254).astype(np.uint8)
        color_indices[np.isneginf(content.tiles) & is_named_colormap] = BLACK_COLOR_INDEX
        if content.legend:
            self._layout_legend(content)
        self._draw_dots(content)
        captions = self._draw_tiles(color_indices, content)
        self._draw_ink_outline(content)
        if not content.is_signed:
            return captions
        caption_rows = self._row_stride - TILE_STRIDE
        signs = _build_sign_annotations(content.tiles[0], high / 4)
        return [*(replace(sign, rect=sign.rect.translated(0, caption_rows)) for sign in signs), *captions]

    def _layout_legend(self, content: TileData) -> None:
        """Confine the tile to a square at the top, so that the legend adjoins it."""
        legend_height = len(content.legend) * QFontMetrics(get_font(0.9)).height()
        if (state := (content.legend, legend_height, self.size())) == self._legend_state:
            return
        self._legend_state = state
        if layout := self.layout():
            layout.setContentsMargins(0, 0, 0, max(legend_height, self.height() - self.width()))
            layout.activate()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if event.rect().bottom() < self.graphics_view.height():
            return
        with QPainter(self) as painter:
            painter.setFont(get_font(0.9))
            metrics = painter.fontMetrics()
            for index, entries in enumerate(self.content.legend if self.content else ()):
                max_width = self.width() // max(len(entries), 1)
                texts = [metrics.elidedText(text, Qt.TextElideMode.ElideRight, max_width) for text, _ in entries]
                x = max(self.width() - metrics.horizontalAdvance("  ".join(texts)), 0) // 2
                for text, (_, color) in zip(texts, entries, strict=True):
                    painter.setPen(get_color(color))
                    painter.drawText(x, self.graphics_view.height() + index * metrics.height() + metrics.ascent(), text)
                    x += metrics.horizontalAdvance(f"{text}  ")

    def leaveEvent(self, event: QEvent) -> None:
        self.hover_ended.emit()

    def _draw_dots(self, content: TileData) -> None:
        values = content.dot_values
        for (sign, item), name in zip(self._dot_items.items(), (content.colors[-1], content.colors[0]), strict=True):
            item.setVisible(values is not None)
            if values is None:
                continue
            path = QPainterPath()
            path.setFillRule(Qt.FillRule.WindingFill)
            pixels = np.flatnonzero(sign * values > 0)
            radii = MAX_DOT_RADIUS * np.sqrt(np.abs(values[pixels]) / np.abs(values).max())
            for pixel, radius in zip(pixels.tolist(), radii.tolist(), strict=True):
                path.addEllipse(QPointF(pixel % IMAGE_SIZE + 1.5, pixel // IMAGE_SIZE + 1.5), radius, radius)
            item.setPath(path)
            item.setBrush(get_color(name))
            item.setPen(pg.mkPen(get_color("base")))

    def _draw_ink_outline(self, content: TileData) -> None:
        self._outline_item.setVisible(content.ink_mask is not None and bool(content.ink_mask.any()))
        if content.ink_mask is None:
            return
        padded, segments = np.pad(content.ink_mask.reshape(IMAGE_SIZE, IMAGE_SIZE), 1), []
        for axis, step in enumerate(([0, 1], [1, 0])):
            corners = np.argwhere(np.diff(padded, axis=axis)) + step[::-1]
            segments.append(np.hstack([corners, corners + step]).reshape(-1, 2))
        tile_corners = (self.get_tile_rect(index).bottomLeft() for index in range(self._tile_count))
        offsets = np.array([[corner.y() - TILE_STRIDE, corner.x()] for corner in tile_corners])
        y, x = (offsets[:, None] + np.vstack(segments)).reshape(-1, 2).T
        self._outline_item.setPath(pg.arrayToQPath(x, y, connect="pairs"))
        self._outline_item.setPen(
            pg.mkPen(COLORMAP_OUTLINE_COLOR if len(content.colors) == 1 else get_color("text", 0.7))
        )

    def _draw_tiles(self, color_indices: Array, content: TileData) -> list[TextAnnotation]:
        """Draw the tiles as one mosaic image, and return the annotations of their names."""
        tile_count, line_height = len(color_indices), self.fontMetrics().height()
        colorbar_width = 5 * line_height * bool(self._colorbar)
        caption_height = line_height * bool(content.names)

        def compute_tile_size(column_count: int) -> float:
            max_width = max(self.width() - colorbar_width, 20) / column_count
            return min(max_width, self.height() / math.ceil(max(tile_count, 1) / column_count) - caption_height)

        # Prefer a single row, unless several rows make the tiles over 12 % larger.
        column_count = max(
            range(1, tile_count + 1),
            key=lambda count: compute_tile_size(count) * (1 + 0.12 * (count == tile_count)),
            default=1,
        )
        row_count, tile_size = math.ceil(tile_count / column_count), compute_tile_size(column_count)
        caption_rows = min(math.ceil(caption_height * TILE_STRIDE / max(tile_size, 1)), IMAGE_SIZE)  # in image pixels
        if self._colorbar:  # Move unused space into the margins, which keeps the colorbar next to the tiles.
            unused_width = self.width() - colorbar_width - column_count * tile_size
            unused_height = self.height() - max(row_count * (tile_size + caption_height), 9 * line_height)
            x_margin, y_margin = max(0, int(unused_width / 2)), max(0, int(unused_height / 2))
            self.graphics_view.ci.setContentsMargins(x_margin, max(y_margin, line_height // 2), x_margin, y_margin)
        self._tile_count, self._column_count, self._row_stride = tile_count, column_count, TILE_STRIDE + caption_rows

        colors = content.colors if len(content.colors) == 1 else [get_color(name).name() for name in content.colors]
        colormap, lookup_table = _build_colormap(tuple(colors))
        images = lookup_table.take(color_indices.reshape(-1, IMAGE_SIZE, IMAGE_SIZE), axis=0)
        cells: Array = np.zeros((max(row_count, 1) * column_count, self._row_stride, TILE_STRIDE, 4), np.uint8)
        cells[:tile_count, caption_rows + 1 : -1, 1:-1] = images
        cells = cells.reshape(-1, column_count, self._row_stride, TILE_STRIDE, 4)
        mosaic = cells.swapaxes(1, 2).reshape(-1, column_count * TILE_STRIDE, 4)
        if self._image_item.image is None or self._image_item.image.shape != mosaic.shape:
            self.view_box.setRange(QRectF(0, 0, mosaic.shape[1], mosaic.shape[0]))
        self._image_item.setImage(mosaic, levels=None, autoLevels=False)

        highlighted_index = content.highlighted_index
        self._highlight_frame.setPen(
            pg.mkPen(None) if highlighted_index is None else pg.mkPen(get_color("rival"), width=3)
        )
        frame_rect = self.get_tile_rect(highlighted_index or 0).adjusted(0.5, caption_rows + 0.5, -0.5, -0.5)
        self._highlight_frame.setRect(frame_rect)
        if self._colorbar:
            self._colorbar.setColorMap(colormap)
            self._colorbar.setLevels(content.levels)
            suffix = "; black: −∞" if (color_indices == BLACK_COLOR_INDEX).any() else ""
            self.configure_axis(self._colorbar.axis, content.colorbar_label + suffix)
            self._colorbar.axis.setWidth(3 * line_height)
        return [
            TextAnnotation(self.get_tile_rect(index).adjusted(0, 0, 0, -TILE_STRIDE), name)
            for index, name in enumerate(content.names)
        ]

    def get_tile_rect(self, tile_index: int) -> QRectF:
        """Return the rectangle of a tile and its caption, in data coordinates."""
        row, column = divmod(tile_index, self._column_count)
        return QRectF(column * TILE_STRIDE, row * self._row_stride, TILE_STRIDE, self._row_stride)

    def _on_mouse_moved(self, scene_position: QPointF) -> None:
        x, y = map(math.floor, self.map_to_data(scene_position))
        tile_x, column = divmod(x - 1, TILE_STRIDE)
        tile_y, row = divmod(y - 1 - (self._row_stride - TILE_STRIDE), self._row_stride)
        tile_index = tile_y * self._column_count + tile_x
        if 0 <= tile_x < self._column_count and 0 <= tile_index < self._tile_count and max(row, column) < IMAGE_SIZE:
            self.pixel_hovered.emit(tile_index, row * IMAGE_SIZE + column)
        else:
            self.hover_ended.emit()
