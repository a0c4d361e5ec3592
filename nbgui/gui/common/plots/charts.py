"""Bar charts and curve plots."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QObject, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter, QPaintEvent, QPen

from nbgui.bayes.model import Array
from nbgui.formatting import elide_middle, elide_right
from nbgui.gui.common.plots.plot import Plot, TextAnnotation
from nbgui.gui.theme import get_color, get_font

type FloatSequence = Sequence[float] | Array


@dataclass(frozen=True, eq=False)
class BarChartData:
    names: Sequence[str]
    values: Array
    axis_label: str
    color: str = "muted"  # of the positive bars


class BarChart(Plot[BarChartData]):
    def __init__(self, title: str, tooltip: str = "") -> None:
        super().__init__(title, tooltip, ("left", "bottom"))
        self.view_box.invertY()

    def get_csv_rows(self) -> Iterable[Sequence[object]]:
        if chart := self.content:
            yield "name", chart.axis_label
            yield from zip(chart.names, chart.values.tolist(), strict=True)

    def draw_content(self, content: BarChartData) -> list[TextAnnotation]:
        # Infinite values, which zero counts produce, are drawn 20 % longer than the longest finite bar.
        limit = 1.2 * np.abs(content.values[np.isfinite(content.values)]).max(initial=1)
        values = content.values.clip(-limit, limit)
        pairs = zip(content.names, np.isinf(content.values), strict=True)
        names = [elide_right(name, 22) + (" (∞)" if is_infinite else "") for name, is_infinite in pairs]
        metrics = QFontMetrics(get_font(0.85))
        names = [metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, self.width() // 2) for name in names]
        positions = np.arange(len(names)) + 0.5
        self.view_box.clear()
        if names:
            brushes = [get_color(content.color if value > 0 else "edge") for value in values]
            bars = pg.BarGraphItem(x0=0, y=positions, height=0.66, width=values, brushes=brushes, pen=pg.mkPen(None))
            self.view_box.addItem(bars)
        x_range = 1.05 * values.min(initial=0), 1.05 * values.max(initial=0.1)
        self.view_box.setRange(xRange=x_range, yRange=(0, max(len(names), 4)))
        self.configure_axis(self.axes["left"], "")
        self.configure_axis(self.axes["bottom"], content.axis_label)
        self.axes["left"].setTextPen(get_color("text"))
        self.axes["left"].setTicks([list(zip(positions.tolist(), names, strict=True))])
        self.axes["left"].setWidth(12 + max(map(metrics.horizontalAdvance, names), default=0))
        return []


@dataclass(frozen=True, eq=False)
class Curve:
    x: FloatSequence
    y: FloatSequence
    color: str
    name: str = ""  # legend entry; an unnamed curve is omitted from the legend and the CSV export
    style: Literal["line", "dashed", "area", "dots", "dotted line"] = "line"
    marker_sizes: FloatSequence | float = 7  # diameters in pixels
    band: tuple[FloatSequence, FloatSequence] | None = None  # lower and upper bounds of a shaded interval


@dataclass(frozen=True, eq=False)
class CurveChartData:
    curves: Sequence[Curve]
    x_label: str
    y_label: str
    view_rect: QRectF
    is_log_x: bool = False  # `curves` and `view_rect` hold untransformed values either way


class CurvePlot(Plot[CurveChartData]):
    mouse_dragged = Signal(float, float)  # (x, y) in data coordinates, while the left button is down
    mouse_released = Signal(float, float)

    def __init__(self, title: str, tooltip: str = "") -> None:
        super().__init__(title, tooltip, ("left", "bottom"))
        self.graphics_view.viewport().installEventFilter(self)
        self._legend_entries: list[tuple[QRectF, Curve]] = []

    def get_csv_rows(self) -> Iterable[Sequence[object]]:
        if chart := self.content:
            yield "curve", chart.x_label, chart.y_label, "low", "high"
            for curve in (curve for curve in chart.curves if curve.name):
                band = curve.band or ([""] * len(curve.x),) * 2
                yield from ((curve.name, *point) for point in zip(curve.x, curve.y, *band, strict=True))

    def draw_content(self, content: CurveChartData) -> list[TextAnnotation]:
        def transform_x(x: FloatSequence) -> Array:
            return np.log10(x) if content.is_log_x else np.asarray(x, float)

        self.view_box.clear()
        for curve in content.curves:
            self._add_curve(curve, transform_x(curve.x), np.asarray(curve.y, float))
        view_rect = content.view_rect
        self.view_box.setRange(
            xRange=transform_x([view_rect.left(), view_rect.right()]),
            yRange=(view_rect.top(), view_rect.bottom()),
            padding=0.04,
        )
        self.configure_axis(self.axes["bottom"], content.x_label)
        self.configure_axis(self.axes["left"], content.y_label)
        self.axes["left"].setWidth(3.4 * self.fontMetrics().height())
        log_ticks = [(exponent, f"{10.0**exponent:,.12g}") for exponent in range(-6, 10)]
        self.axes["bottom"].setTicks([log_ticks] if content.is_log_x else None)
        self._layout_legend(content)
        return []

    def _add_curve(self, curve: Curve, x: Array, y: Array) -> None:
        if not len(x):
            return
        if curve.band:
            low, high = (pg.PlotCurveItem(x, np.asarray(edge, float)) for edge in curve.band)
            self.view_box.addItem(pg.FillBetweenItem(low, high, brush=get_color(curve.color, 0.15)))
        if curve.style == "area":
            self.view_box.addItem(pg.PlotCurveItem(x, y, pen=None, fillLevel=0, brush=get_color(curve.color, 0.2)))
        elif curve.style != "dots":
            self.view_box.addItem(pg.PlotCurveItem(x, y, pen=_make_pen(curve)))
        if curve.style in ("dots", "dotted line"):
            markers = pg.ScatterPlotItem(x, y, pen=None, brush=get_color(curve.color), size=curve.marker_sizes)
            self.view_box.addItem(markers)

    def _layout_legend(self, chart: CurveChartData) -> None:
        """Lay out the legend in rows above the plot, so that it covers no data."""
        line_height, measure_text = self.fontMetrics().height(), self.fontMetrics().horizontalAdvance
        self._legend_entries, x, y = [], 4, 0
        for curve in (curve for curve in chart.curves if curve.name):
            width = measure_text(elide_middle(curve.name, 40)) + 2 * line_height
            if x > 4 and x + width > self.width():
                x, y = 4, y + line_height
            self._legend_entries.append((QRectF(x, y, width, line_height), curve))
            x += width
        if layout := self.layout():
            layout.setContentsMargins(0, y + line_height + 2 if self._legend_entries else 0, 0, 0)
            layout.activate()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(get_font(0.9))
            for entry_rect, curve in self._legend_entries if self.content else ():
                swatch = QRectF(entry_rect.left(), entry_rect.center().y() - 4, entry_rect.height(), 8)
                painter.setPen(_make_pen(curve) if curve.style not in ("area", "dots") else QPen(Qt.PenStyle.NoPen))
                painter.setBrush(get_color(curve.color, 0.2 if curve.style == "area" else 1))
                if curve.style == "area":
                    painter.drawRect(swatch)
                elif curve.style == "dots":
                    painter.drawEllipse(swatch.center(), 4, 4)
                else:
                    center_y = entry_rect.center().y()
                    painter.drawLine(QLineF(swatch.left(), center_y, swatch.right(), center_y))
                painter.setPen(get_color("text"))
                text_rect = entry_rect.adjusted(entry_rect.height() + 4, 0, 0, 0)
                painter.drawText(text_rect, Qt.AlignmentFlag.AlignVCenter, elide_middle(curve.name, 40))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        left_button = Qt.MouseButton.LeftButton
        if isinstance(event, QMouseEvent) and self.content and (event.buttons() | event.button()) & left_button:
            x, y = self.map_to_data(self.graphics_view.mapToScene(event.position().toPoint()))
            signal = self.mouse_released if event.type() == QEvent.Type.MouseButtonRelease else self.mouse_dragged
            signal.emit(10 ** min(x, 99) if self.content.is_log_x else x, y)
            return True
        return False


def _make_pen(curve: Curve) -> QPen:
    pen_style = Qt.PenStyle.DashLine if curve.style == "dashed" else Qt.PenStyle.SolidLine
    return pg.mkPen(get_color(curve.color), width=2, style=pen_style)
