"""The base class of plots: a pyqtgraph view that follows the theme and renders labels as plain text."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QGraphicsItem

from nbgui.formatting import to_single_line
from nbgui.gui.common.widgets.factories import make_vbox
from nbgui.gui.common.widgets.figure import Figure
from nbgui.gui.theme import get_color, get_font

pg.setConfigOptions(imageAxisOrder="row-major", antialias=True)


@dataclass(frozen=True)
class TextAnnotation:
    rect: QRectF  # in data coordinates
    text: str
    color: str = "text"


class _AnnotationLayer(QGraphicsItem):
    """One graphics item that paints all annotations, which is much faster than one TextItem for each."""

    def __init__(self, view_box: Any) -> None:
        super().__init__()
        self.view_box, self.font_scale = view_box, 0.9
        self.annotations: Sequence[TextAnnotation] = ()
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, 1e4, 1e4)

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setFont(get_font(self.font_scale))
        self.view_box.updateMatrix()
        to_scene, metrics = self.view_box.childGroup.sceneTransform(), painter.fontMetrics()
        for annotation in self.annotations:
            rect, text = to_scene.mapRect(annotation.rect), to_single_line(annotation.text)
            # Skip a number that does not fit: elided, it would read as a different value.
            elided = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(rect.width()))
            if elided == annotation.text or not annotation.text.replace(",", "").isdigit():
                painter.setPen(get_color(annotation.color))
                painter.drawText(rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, elided)


class Plot[Content = Any](Figure[Content]):
    def __init__(self, title: str, tooltip: str = "", axes: Sequence[str] = ()) -> None:
        super().__init__(title, tooltip)
        self.graphics_view = pg.GraphicsLayoutWidget(self)
        self.graphics_view.setBackground(None)
        self.graphics_view.setStyleSheet("background: transparent")
        self.graphics_view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.graphics_view.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.graphics_view.ci.setContentsMargins(0, 2, 2, 0)
        self.graphics_view.ci.setSpacing(0)
        self.view_box = self.graphics_view.addViewBox(0, 1, enableMenu=False, enableMouse=False, defaultPadding=0)
        self.axes = {side: pg.AxisItem(side, linkView=self.view_box, maxTickLength=3) for side in axes}
        for side, axis in self.axes.items():
            axis.enableAutoSIPrefix(False)
            self.graphics_view.addItem(axis, *((0, 0) if side == "left" else (1, 1)))
        self._axis_styles: dict[Any, object] = {}
        self.annotation_layer = _AnnotationLayer(self.view_box)
        self.graphics_view.scene().addItem(self.annotation_layer)
        self.setLayout(make_vbox(self.graphics_view))
        self.setMinimumSize(90, 70)
        self.graphics_view.hide()

    def draw_content(self, content: Content) -> Sequence[TextAnnotation]:
        """Draw `content` and return its annotations. Called again after every resize or theme change."""
        raise NotImplementedError

    def redraw_content(self) -> None:
        self.graphics_view.setVisible(self.content is not None)
        if self.content is None:
            return
        self.annotation_layer.annotations = self.draw_content(self.content)
        self.annotation_layer.update()
        # Deferred to the first paint event, these updates would trigger a second one.
        self.graphics_view.ci.layout.activate()
        self.graphics_view.scene().prepareForPaint()

    def configure_axis(self, axis: Any, axis_label: str) -> None:
        style = (axis_label, get_color("edge"), get_font())
        if self._axis_styles.get(axis) == style:
            return
        self._axis_styles[axis] = style
        axis.setPen(get_color("edge"))
        axis.setTextPen(get_color("muted"))
        axis.setTickFont(get_font(0.85))
        axis.label.setFont(get_font(0.9))
        axis.setLabel(html.escape(to_single_line(axis_label)) or None, color=get_color("muted").name())

    def map_to_data(self, scene_position: QPointF) -> tuple[float, float]:
        point = self.view_box.mapSceneToView(scene_position)
        return point.x(), point.y()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.redraw_content()
