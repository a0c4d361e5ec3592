"""Plots of a table's columns: feature importance, one column's effect and two columns' decision surface."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics

from nbgui.bayes.model import Array
from nbgui.formatting import elide_middle
from nbgui.gui.common.plots.charts import BarChart, BarChartData, Curve, CurveChartData, CurvePlot
from nbgui.gui.common.plots.plot import TextAnnotation
from nbgui.gui.theme import CLASS_COLOR_NAMES, get_color, get_font
from nbgui.kinds.table.column_pairs import DecisionSurface
from nbgui.kinds.table.dates import format_date
from nbgui.kinds.table.feature_importance import AxisScale, FeatureEffect, FeatureImportance

MAX_BAR_COUNT = 12
DATE_TICK_COUNT = 4
HISTOGRAM_HEIGHT_FRACTION = 0.28  # fraction of the plot reserved for the histogram
MAX_POINT_COUNT = 1500
OTHER_CLASSES_LABEL = "other classes"

type Ticks = Sequence[tuple[float, str]]


class FeatureImportancePlot(BarChart):
    bar_clicked = Signal(int)  # index in the ranking

    def __init__(self, title: str, tooltip: str = "") -> None:
        super().__init__(title, tooltip)
        self.graphics_view.scene().sigMouseClicked.connect(self._on_mouse_clicked)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def draw_content(self, content: BarChartData) -> list[TextAnnotation]:
        """Draw only as many bars as have enough height for their labels."""
        count = max(self.height() // QFontMetrics(get_font(0.85)).height() - 3, 1)
        tick_values = _compute_tick_values(0, content.values.max(initial=0.1), 3)
        self.axes["bottom"].setTicks([[(value, f"{value:g}") for value in tick_values]])
        return super().draw_content(replace(content, names=content.names[:count], values=content.values[:count]))

    def _on_mouse_clicked(self, event: Any) -> None:
        _, y = self.map_to_data(event.scenePos())
        if event.button() == Qt.MouseButton.LeftButton and self.content and 0 <= y < len(self.content.names):
            self.bar_clicked.emit(int(y))


def build_importance_chart(importance: FeatureImportance) -> BarChartData:
    top_columns = importance.ranked_columns[:MAX_BAR_COUNT]
    names = importance.classifier.get_column_names(top_columns)
    return BarChartData(names, importance.importances[top_columns], "mean contribution")


@dataclass(frozen=True, eq=False)
class StackedHistogram:
    """A histogram along the bottom edge of a chart, stacked by series."""

    positions: Array
    bar_width: float
    counts: Array  # shape (bin count, series count)
    series_names: Sequence[str]
    is_horizontal: bool  # if true, the bars extend from the left edge
    value_ticks: Ticks  # for the axis parallel to the bars, which measures the curves rather than the counts


@dataclass(frozen=True, eq=False)
class ColumnChartData(CurveChartData):
    x_ticks: Ticks | None = None  # None for automatic numeric ticks
    y_ticks: Ticks | None = None
    histogram: StackedHistogram | None = None
    decision_regions: tuple[Array, QRectF] | None = None  # an RGBA image and its rectangle in data coordinates


class ColumnPlot(CurvePlot):
    def get_csv_rows(self) -> Iterable[Sequence[object]]:
        """Yield the points of the curves, then the histogram's counts, with tick labels for categories and dates."""
        chart = self.content
        if not isinstance(chart, ColumnChartData):
            return
        x_names, y_names = dict(chart.x_ticks or ()), dict(chart.y_ticks or ())
        yield "curve", chart.x_label, chart.y_label
        for curve in (curve for curve in chart.curves if curve.name):
            yield from (
                (curve.name, x_names.get(x, x), y_names.get(y, y)) for x, y in zip(curve.x, curve.y, strict=True)
            )
        if histogram := chart.histogram:
            for name, counts in zip(histogram.series_names, histogram.counts.T, strict=True):
                for position, count in zip(histogram.positions, counts, strict=True):
                    if histogram.is_horizontal:
                        yield f"rows of {name}", count, y_names.get(position)
                    else:
                        yield f"rows of {name}", x_names.get(position, position), count

    def draw_content(self, content: CurveChartData) -> list[TextAnnotation]:
        annotations = super().draw_content(content)
        assert isinstance(content, ColumnChartData)
        self.view_box.invertY(bool(content.histogram and content.histogram.is_horizontal))
        if content.histogram:
            self._add_histogram(content.histogram, content.view_rect)
        if content.decision_regions:
            image, rect = content.decision_regions
            self._add_background_item(pg.ImageItem(image, levels=None, rect=rect))
            self.view_box.setRange(rect, padding=0)
        metrics = QFontMetrics(get_font(0.85))

        def elide_ticks(ticks: Ticks, max_width: float) -> list[tuple[float, str]]:
            return [
                (position, metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, int(max_width)))
                for position, name in ticks
            ]

        axis_width = 3.4 * self.fontMetrics().height()
        y_ticks = content.y_ticks and elide_ticks(content.y_ticks, self.width() / 3)
        if y_ticks:
            line_count = max(self.height() / metrics.height() - 4, 1)
            y_ticks = y_ticks[:: int(0.8 * len(y_ticks) / line_count) + 1]
            axis_width = 2 * metrics.height() + max(metrics.horizontalAdvance(name) for _, name in y_ticks)
        self.axes["left"].setWidth(axis_width)
        self.axes["left"].setTicks([y_ticks] if y_ticks else None)
        if content.x_ticks:
            max_width = 0.88 * (self.width() - axis_width) / len(content.x_ticks)
            # Skip labels rather than elide them below a legible width.
            label_width = max(metrics.horizontalAdvance(name) for _, name in content.x_ticks)
            min_label_width = min(label_width, 3 * metrics.height())
            stride = int(min_label_width / max(max_width, 1)) + 1
            self.axes["bottom"].setTicks([elide_ticks(content.x_ticks[::-stride], max_width * stride)])
        if histogram := content.histogram:
            self.axes["bottom" if histogram.is_horizontal else "left"].setTicks([histogram.value_ticks])
        return annotations

    def _add_background_item(self, item: Any) -> None:
        item.setZValue(-1)
        self.view_box.addItem(item, ignoreBounds=True)

    def _add_histogram(self, histogram: StackedHistogram, rect: QRectF) -> None:
        baseline, extent = (rect.left(), rect.width()) if histogram.is_horizontal else (rect.top(), rect.height())
        lengths = histogram.counts / max(histogram.counts.sum(axis=1).max(), 1) * HISTOGRAM_HEIGHT_FRACTION * extent
        starts = baseline + lengths.cumsum(axis=1) - lengths
        for length, start, name in zip(lengths.T, starts.T, CLASS_COLOR_NAMES, strict=False):
            if histogram.is_horizontal:
                geometry = {"y": histogram.positions, "height": histogram.bar_width, "x0": start, "width": length}
            else:
                geometry = {"x": histogram.positions, "width": histogram.bar_width, "y0": start, "height": length}
            self._add_background_item(pg.BarGraphItem(brush=get_color(name, 0.35), pen=pg.mkPen(None), **geometry))


@dataclass(frozen=True, eq=False)
class _ClassPalette:
    """Assigns one color to each of the most frequent classes, and a shared color to the rest."""

    top_class_indices: list[int]
    color_indices: Array  # index into CLASS_COLOR_NAMES for each class
    series_names: list[str]

    @classmethod
    def from_feature_importance(cls, importance: FeatureImportance) -> Self:
        classes, class_sizes = importance.classifier.classes, importance.classifier.naive_bayes.class_sizes
        top_count = len(classes) if len(classes) <= len(CLASS_COLOR_NAMES) else len(CLASS_COLOR_NAMES) - 1
        top_indices = sorted(np.argsort(-class_sizes, kind="stable")[:top_count].tolist())
        color_indices = np.full(len(classes), top_count)
        color_indices[top_indices] = np.arange(top_count)
        names = [str(classes[index]) for index in top_indices]
        return cls(top_indices, color_indices, names if top_count == len(classes) else [*names, OTHER_CLASSES_LABEL])


def _build_ticks(scale: AxisScale) -> list[tuple[float, str]] | None:
    """Return the ticks of a categorical or date axis, or None for a numeric axis."""
    if (codes := scale.category_codes) is not None:
        return [(index, scale.column.format_cell(codes, index)) for index in range(len(codes))]
    if scale.column.date_order:
        positions, _ = scale.compute_bin_centers(DATE_TICK_COUNT)
        round_to_days = scale.high - scale.low >= DATE_TICK_COUNT
        return [(position, format_date(position)) for position in (np.round(positions) if round_to_days else positions)]
    return None


def _build_contribution_series(
    importance: FeatureImportance, effect: FeatureEffect
) -> tuple[str, list[tuple[str, str, Array]]]:
    """Return the axis label and a (name, color, contributions) tuple for each series.

    Two classes give one series, their log-odds.
    """
    classes = importance.classifier.classes
    if len(classes) == 2:
        log_odds = effect.contributions[:, 1] - effect.contributions[:, 0]
        return f"contribution to {elide_middle(classes[1], 16)}", [("contribution", "text", log_odds)]
    palette = _ClassPalette.from_feature_importance(importance)
    series = [
        (str(classes[index]), CLASS_COLOR_NAMES[palette.color_indices[index]], effect.contributions[:, index])
        for index in palette.top_class_indices
    ]
    return "contribution", series


def _compute_bin_positions(effect: FeatureEffect) -> tuple[Array, Ticks | None, float]:
    """Return the bin positions, the ticks and the end of the axis. The last bin, for missing values, is offset."""
    scale = effect.scale
    gap = 0.5 if scale.category_codes is not None else 2 * effect.bin_width
    positions, ticks = np.append(effect.bin_centers, scale.high + gap), _build_ticks(scale)
    if not effect.counts[-1].any():
        return positions, ticks, scale.high
    if ticks is None:
        tick_values = _compute_tick_values(scale.low, scale.high - effect.bin_width)
        ticks = [(value, f"{value:,.9g}") for value in tick_values]
    return positions, [*ticks, (positions[-1], "missing")], positions[-1] + effect.bin_width / 2


def build_effect_chart(importance: FeatureImportance, effect: FeatureEffect) -> ColumnChartData:
    """Chart `effect` with numeric values on the x axis, or categories on the y axis, where their labels fit."""
    scale, palette = effect.scale, _ClassPalette.from_feature_importance(importance)
    is_numeric = scale.category_codes is None
    positions, ticks, axis_end = _compute_bin_positions(effect)
    contribution_label, series = _build_contribution_series(importance, effect)
    curves = [Curve([scale.low, axis_end], [0, 0], "edge", style="dashed")]
    for name, color, contributions in series:
        indices = np.flatnonzero(~np.isnan(contributions))
        curves.append(Curve(positions[indices], contributions[indices], color, name, "dots", 5 if is_numeric else 9))
        if is_numeric:
            line_indices = indices[indices < len(effect.bin_centers)]
            curves.append(Curve(positions[line_indices], contributions[line_indices], color))
    if len(series) == 1:
        pairs = zip(palette.series_names, CLASS_COLOR_NAMES, strict=False)
        curves += [Curve([], [], color, f"rows of {name}", "area") for name, color in pairs]

    y_values = np.concatenate([np.asarray(curve.y) for curve in curves])
    low, high = min(y_values.min(), -0.1), max(y_values.max(), 0.1)
    # Compute the ticks before extending the range, so that none is next to the histogram.
    value_ticks = [(value, f"{value:.9g}") for value in _compute_tick_values(low, high)]
    low = high - 1.05 * (high - low) / (1 - HISTOGRAM_HEIGHT_FRACTION)
    counts = effect.counts @ np.eye(len(palette.series_names), dtype=int)[palette.color_indices]
    bar_width = effect.bin_width * (0.95 if is_numeric else 0.7)
    histogram = StackedHistogram(positions, bar_width, counts, palette.series_names, not is_numeric, value_ticks)
    if is_numeric:
        rect = QRectF(scale.low, low, axis_end - scale.low, high - low)
        return ColumnChartData(curves, scale.column.name, contribution_label, rect, x_ticks=ticks, histogram=histogram)
    transposed = [replace(curve, x=curve.y, y=curve.x) for curve in curves]
    rect = QRectF(low, scale.low, high - low, axis_end - scale.low)
    return ColumnChartData(transposed, contribution_label, scale.column.name, rect, y_ticks=ticks, histogram=histogram)


def _compute_tick_values(low: float, high: float, max_step_count: int = 5) -> Array:
    """Return the multiples in [low, high] of a step of 1, 2 or 5 × 10ⁿ, with at most `max_step_count` steps."""
    magnitude = 10 ** np.floor(np.log10((high - low) / max_step_count))
    step = next(magnitude * factor for factor in (1, 2, 5, 10) if (high - low) / (magnitude * factor) <= max_step_count)
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0  # Adding 0.0 turns -0.0 into 0.0.


def build_decision_surface_chart(importance: FeatureImportance, surface: DecisionSurface) -> ColumnChartData:
    x_scale, y_scale = surface.scales
    palette = _ClassPalette.from_feature_importance(importance)
    color_indices = palette.color_indices
    rng = np.random.default_rng(0)
    indices = rng.permutation(np.flatnonzero(~np.isnan(surface.points).any(axis=1)))[:MAX_POINT_COUNT]
    # Jitter categorical coordinates, whose points would otherwise coincide.
    is_categorical = [scale.category_codes is not None for scale in surface.scales]
    jitter = rng.uniform(-0.3, 0.3, (len(indices), 2)) * is_categorical
    points = surface.points[indices] + jitter
    marker_size = 7 if len(indices) < 100 else 5 if len(indices) < 600 else 3.5
    curves = []
    for color_index, name in enumerate(palette.series_names):
        x, y = points[color_indices[surface.labels[indices]] == color_index].T
        curves.append(Curve(x, y, CLASS_COLOR_NAMES[color_index], name, "dots", marker_size))
    angles = np.linspace(0, 2 * np.pi, 60)
    for index in palette.top_class_indices if surface.gaussians else ():
        (mean_x, std_x), (mean_y, std_y) = (
            (gaussian.means[index], gaussian.variances[index] ** 0.5) for gaussian in surface.gaussians
        )
        x, y = mean_x + 2 * std_x * np.cos(angles), mean_y + 2 * std_y * np.sin(angles)
        curves.append(Curve(x, y, CLASS_COLOR_NAMES[color_indices[index]], style="dashed"))
    image = np.array([get_color(name).getRgb() for name in CLASS_COLOR_NAMES], np.uint8)[color_indices[surface.y_pred]]
    image[..., 3] = 80 * surface.confidence**2
    rect = QRectF(x_scale.low, y_scale.low, x_scale.high - x_scale.low, y_scale.high - y_scale.low)
    regions = (image, rect) if image.size else None
    return ColumnChartData(
        curves,
        x_scale.column.name,
        y_scale.column.name,
        rect,
        decision_regions=regions,
        x_ticks=_build_ticks(x_scale),
        y_ticks=_build_ticks(y_scale),
    )
