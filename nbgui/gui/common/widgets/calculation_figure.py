"""A figure that typesets a calculation, with clickable fractions."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QFontMetricsF, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent

from nbgui.calculation.notation import Calculation, Line, Section, Span
from nbgui.gui.common.widgets.figure import Figure
from nbgui.gui.theme import get_color, get_font
from nbgui.pipeline.factors import CountEstimate
from nbgui.progress import make_batch_slices

CENTERED_TEXT_FLAGS = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip | Qt.TextFlag.TextIncludeTrailingSpaces
TITLE_FLAGS = Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextWordWrap
TITLE_SCALE = 1.45
GUTTER = 20
MAX_SPAN_LENGTH = 30
_WORD_PATTERN = re.compile(rf"\S{{1,{MAX_SPAN_LENGTH // 2}}} *| +")


class _LineExtent(NamedTuple):
    span_count: int  # of this line and all earlier ones
    bottom: float


class CalculationFigure(Figure[Calculation]):
    estimate_selected = Signal(object)  # a CountEstimate, or None

    def __init__(self, title: str, tooltip: str = "") -> None:
        super().__init__(title, tooltip)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.selected_estimate: CountEstimate | None = None
        self.span_rects: list[tuple[QRectF, Span]] = []
        self._titles: list[tuple[QPointF, str]] = []
        self._rule_lines: list[QLineF] = []
        self._title_rect = QRectF()
        self._line_extents: list[_LineExtent] = []
        self.font_scale = 1.0
        self.revealed_line_count: int | None = None  # None shows every line

    def reveal_lines(self, count: int) -> None:
        """Show only the first `count` lines, at the positions that they have in the whole calculation."""
        self.revealed_line_count = count
        self.redraw_content()

    def _get_font(self, scale: float = 1, bold: bool = False) -> QFont:
        return get_font(self.font_scale * scale, bold)

    def select_estimate(self, estimate: CountEstimate | None) -> None:
        self.selected_estimate = estimate
        self.update()

    def redraw_content(self) -> None:
        self._line_height = QFontMetricsF(self._get_font()).height()
        self.span_rects, self._titles, self._rule_lines = [], [], []
        self._page_breaks, self._line_extents, self._title_rect = [0.0], [], QRectF()
        if self.content and self.content.title:
            metrics = QFontMetricsF(self._get_font(TITLE_SCALE, bold=True))
            self._title_rect = metrics.boundingRect(QRectF(4, 0, self.width() - 8, 0), TITLE_FLAGS, self.content.title)
        top = self._title_rect.height()
        for section in self.content.sections if self.content else ():
            top += 1.3 * self._line_height
            self._titles.append((QPointF(4, top - 5), section.title))
            top = (self._layout_table if section.is_table else self._layout_section)(section, top)
        if self.revealed_line_count is not None:
            extents = self._line_extents[: self.revealed_line_count]
            top = max((extent.bottom for extent in extents), default=0)
            del self.span_rects[extents[-1].span_count if extents else 0 :]
            self._titles = [(origin, title) for origin, title in self._titles if origin.y() < top]
        self.setMinimumHeight(int(top) + 4)
        self.update()

    def _layout_section(self, section: Section, top: float) -> float:
        """Lay out the lines of each factor side by side, as many as fit, and return the bottom y coordinate."""
        measure_span = _get_span_measurer(self._get_font().toString())
        available_width = self.width() + GUTTER - 8
        lines = [(line, list(map(measure_span, line))) for line in map(_split_long_spans, section.lines)]
        max_width = max((sum(widths) for _, widths in lines), default=0)
        column_count = min(section.column_count, max(1, int(available_width // (max_width + GUTTER))))
        for factor_slice in make_batch_slices(len(lines), section.column_count):
            factor_lines = lines[factor_slice]
            for row_slice in make_batch_slices(len(factor_lines), column_count):
                top = max(
                    self._layout_line(line, widths, 4 + column * available_width / column_count, top)
                    for column, (line, widths) in enumerate(factor_lines[row_slice])
                )
                self._page_breaks.append(top)
        return top

    def _layout_table(self, section: Section, top: float) -> float:
        """Lay out a table and return its bottom y coordinate. On overflow, the widest column shrinks and wraps."""
        measure_span = _get_span_measurer(self._get_font().toString())
        widths = [max(map(measure_span, column)) + GUTTER for column in zip(*section.lines, strict=True)]
        widest_index = widths.index(max(widths))
        overflow = max(sum(widths) + 4 - self.width(), 0)
        widths[widest_index] = max(widths[widest_index] - overflow, min(widths[widest_index], 150))
        column_edges = list(accumulate(widths, initial=4.0))
        for line_index, line in enumerate(section.lines):
            cells = zip(map(_split_long_spans, ([span] for span in line)), column_edges, column_edges[1:], strict=False)
            has_fraction = any(span.denominator for span in line)
            top = max(
                self._layout_line(cell, list(map(measure_span, cell)), left, top, right, has_fraction)
                for cell, left, right in cells
            )
            self._page_breaks.append(top)
            if line_index in (0, len(section.lines) - 1):
                self._rule_lines.append(QLineF(4, top, column_edges[-1] - GUTTER, top))
        return top + 4

    def _layout_line(
        self, line: Line, widths: list[float], left: float, top: float, right: float = 0, has_fraction: bool = False
    ) -> float:
        """Position the spans of `line`, wrapping at `right` (0: the widget's edge), and return the bottom y."""
        rows: list[list[tuple[float, float, Span]]] = [[]]
        x, max_x = left, right or self.width()
        for span, width in zip(line, widths, strict=True):
            if x + width > max_x and x > left + GUTTER:
                x = left + GUTTER
                rows.append([])
            rows[-1].append((x, width, span))
            x += width
        for row in rows:
            height = self._line_height * (2.15 if has_fraction or any(span.denominator for *_, span in row) else 1.3)
            self.span_rects += [(QRectF(x, top + 1, width, height - 2), span) for x, width, span in row]
            top += height
        self._line_extents.append(_LineExtent(len(self.span_rects), top))
        return top

    def iter_page_bounds(self, page_height: float) -> Iterator[tuple[float, float]]:
        """Yield the (top, bottom) y coordinates of each page, breaking only between lines."""
        top = 0.0
        while remaining := [y for y in self._page_breaks if y > top]:
            bottom = max((y for y in remaining if y <= top + page_height), default=remaining[0])
            yield top, bottom
            top = bottom

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.redraw_content()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter, QRectF(event.rect()))
            if not self._line_extents:
                painter.drawText(self.rect(), CENTERED_TEXT_FLAGS, "The calculation appears with the prediction.")

    def paint(self, painter: QPainter, clip_rect: QRectF) -> None:
        painter.setClipRect(clip_rect)
        if self.content and clip_rect.intersects(self._title_rect):
            painter.setFont(self._get_font(TITLE_SCALE, bold=True))
            painter.setPen(get_color("text"))
            painter.drawText(self._title_rect.adjusted(0, 0, 2, 0), TITLE_FLAGS, self.content.title)
        painter.setFont(self._get_font(0.9, bold=True))
        painter.setPen(get_color("muted"))
        for origin, title in self._titles:
            if clip_rect.intersects(QRectF(0, origin.y() - 0.8 * self._line_height, self.width(), self._line_height)):
                painter.drawText(origin, title)
        for rule_line in self._rule_lines:
            painter.drawLine(rule_line)
        painter.setFont(self._get_font())
        for rect, span in self.span_rects:
            if clip_rect.intersects(rect):
                self._paint_span(painter, rect, span)

    def _paint_span(self, painter: QPainter, rect: QRectF, span: Span) -> None:
        if span.estimate and span.estimate == self.selected_estimate:
            painter.fillRect(rect, get_color("tint"))
        painter.setPen(get_color("text" if not span.estimate else "accent" if span.estimate.probability else "rival"))
        if span.exponent > 1:
            measure_text = painter.fontMetrics().horizontalAdvance
            parenthesis_width, exponent_width = measure_text("("), measure_text(str(span.exponent))
            painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter, "(")
            base_rect = rect.adjusted(0, 0, -exponent_width, 0)
            painter.drawText(base_rect, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, ")")
            painter.setFont(self._get_font(0.8))
            painter.drawText(rect, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight, str(span.exponent))
            painter.setFont(self._get_font())
            rect = rect.adjusted(parenthesis_width, 0, -parenthesis_width - exponent_width, 0)
        text = f"{span.text}\n{span.denominator}" if span.denominator else span.text
        painter.drawText(rect, CENTERED_TEXT_FLAGS, text)
        if span.denominator:
            center_y = rect.center().y()
            painter.drawLine(QPointF(rect.left() + 2, center_y), QPointF(rect.right() - 2, center_y))

    def _find_estimate(self, event: QMouseEvent) -> CountEstimate | None:
        return next((span.estimate for rect, span in self.span_rects if rect.contains(event.position())), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.setCursor(Qt.CursorShape.PointingHandCursor if self._find_estimate(event) else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.estimate_selected.emit(self._find_estimate(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        estimates = list(self.content.estimate_labels) if self.content else []
        if not estimates or event.key() not in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            event.ignore()
            return
        step = 1 if event.key() == Qt.Key.Key_Right else -1
        index = estimates.index(self.selected_estimate) + step if self.selected_estimate in estimates else 0
        self.estimate_selected.emit(estimates[index % len(estimates)])


@cache
def _get_span_measurer(font_description: str) -> Callable[[Span], float]:
    """Return a function that measures a span's width in the font whose `toString()` is `font_description`."""
    font = QFont()
    font.fromString(font_description)
    measure_text = lru_cache(10_000)(QFontMetricsF(font).horizontalAdvance)

    def measure_span(span: Span) -> float:
        padding = 6 if span.denominator or span.estimate else 0
        width = max(measure_text(span.text), measure_text(span.denominator)) + padding
        return width + (measure_text(f"(){span.exponent}") if span.exponent > 1 else 0)

    return measure_span


def _split_long_spans(line: Line) -> Line:
    """Split long text spans into words, so that the line can wrap between them."""
    if all(len(span.text) < MAX_SPAN_LENGTH for span in line):
        return line
    return [
        span._replace(text=word)
        for span in line
        for word in (
            _WORD_PATTERN.findall(span.text) if span.is_text and len(span.text) >= MAX_SPAN_LENGTH else [span.text]
        )
    ]
