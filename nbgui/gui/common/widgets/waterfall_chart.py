"""A waterfall chart from the prior, through each contribution, to the posterior."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

import numpy as np
from PySide6.QtCore import QLineF, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent, QPen

from nbgui.formatting import elide_middle, format_percent, format_signed, to_single_line
from nbgui.gui.common.widgets.figure import Figure
from nbgui.gui.theme import get_color, get_font, get_pair_colors
from nbgui.pipeline.explanation import Explanation

WATERFALL_TITLE = "Prior to posterior"
WATERFALL_TOOLTIP = (
    "The prior and the contributions add up to the log-odds of the prediction against its rival. "
    "The axis gives the same positions as probabilities."
)
MIN_CONTRIBUTION_COUNT, MAX_CONTRIBUTION_COUNT = 2, 12
MIN_LINE_COUNT = 7  # The legend, the axis, and five steps.
TICK_PERCENTS = ("50", "90", "10", "99", "1", "99.9", "0.1", "75", "25", "99.9999", "0.0001")  # by decreasing priority
Align = Qt.AlignmentFlag


class StepRole(Enum):
    PRIOR = auto()
    CONTRIBUTION = auto()
    TOTAL = auto()
    NORMALIZATION = auto()  # from the odds against the rival to the odds against all other classes


@dataclass(frozen=True)
class WaterfallStep:
    name: str
    role: StepRole
    value: float
    end: float  # the running total, in log-odds

    @property
    def probability(self) -> float:
        """The logistic function of `end`."""
        return 0.5 + 0.5 * math.tanh(self.end / 2)


def build_waterfall_steps(explanation: Explanation, max_step_count: int) -> list[WaterfallStep]:
    """Return the steps, the last of which ends at the confidence. Contributions that do not fit share one step."""
    if explanation.prediction is None or explanation.rival is None:
        return []
    final_steps = [total := WaterfallStep("log-odds", StepRole.TOTAL, explanation.log_odds, explanation.log_odds)]
    if len(explanation.probabilities) > 2 and (
        format_percent(total.probability) != format_percent(confidence := explanation.confidence)
    ):
        with np.errstate(divide="ignore"):
            logit = float(np.log(confidence) - np.log1p(-confidence))
        final_steps.append(WaterfallStep("other classes", StepRole.NORMALIZATION, logit - total.end, logit))
    max_summand_count = max_step_count - len(final_steps)
    for count in range(min(max(max_summand_count, MIN_CONTRIBUTION_COUNT), MAX_CONTRIBUTION_COUNT), 0, -1):
        _, *contributions = explanation.get_summands(count)
        if len(contributions) < max_summand_count or count == MIN_CONTRIBUTION_COUNT:
            break
    steps = [WaterfallStep("prior", StepRole.PRIOR, explanation.prior, explanation.prior)]
    for name, value in contributions:
        steps.append(WaterfallStep(name, StepRole.CONTRIBUTION, value, steps[-1].end + value))
    return steps + final_steps


@dataclass(frozen=True)
class _LogOddsScale:
    """A linear map from log-odds to the x coordinates of `rect`. Infinite values map to its edges."""

    rect: QRectF
    low: float
    high: float

    @classmethod
    def from_steps(cls, rect: QRectF, steps: Sequence[WaterfallStep]) -> Self:
        ends = np.array([step.end for step in steps])
        finite_ends = ends[np.isfinite(ends)]
        low, high = finite_ends.min(initial=0), finite_ends.max(initial=1)
        low_padding, high_padding = (0.6 if infinity in ends else 0.06 for infinity in (-math.inf, math.inf))
        return cls(rect, low - low_padding * (high - low), high + high_padding * (high - low))

    def to_x(self, log_odds: float) -> float:
        fraction = (log_odds - self.low) / (self.high - self.low)
        return self.rect.left() + self.rect.width() * min(1, max(0, fraction))


class WaterfallChart(Figure[Explanation]):
    def __init__(self, title: str = WATERFALL_TITLE, tooltip: str = WATERFALL_TOOLTIP) -> None:
        super().__init__(title, tooltip)
        self.placeholder_text = ""  # shown if there is no prediction

    def minimumSizeHint(self) -> QSize:
        line_height = math.ceil(QFontMetricsF(get_font(0.9)).height())
        return QSize(12 * line_height, MIN_LINE_COUNT * line_height)

    @property
    def steps(self) -> list[WaterfallStep]:
        """The steps that fit the current height."""
        line_count = int(self.height() / QFontMetricsF(get_font(0.9)).height())
        return build_waterfall_steps(self.content, max(line_count, MIN_LINE_COUNT) - 2) if self.content else []

    def redraw_content(self) -> None:
        self.setAccessibleDescription(", ".join(f"{step.name} {format_signed(step.value)}" for step in self.steps))
        self.update()

    def get_csv_rows(self) -> Iterable[Sequence[object]]:
        if self.content and (steps := build_waterfall_steps(self.content, 2 * MAX_CONTRIBUTION_COUNT)):
            yield "name", f"log-odds of {self.content.prediction} against {self.content.rival}", "total", "probability"
            yield from ((step.name, step.value, step.end, step.probability) for step in steps)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (self.content and (steps := self.steps)):
            with QPainter(self) as painter:
                painter.setPen(get_color("muted"))
                painter.drawText(self.rect(), Align.AlignCenter | Qt.TextFlag.TextWordWrap, self.placeholder_text)
            return
        metrics = QFontMetricsF(get_font(0.9, bold=True))
        line_height, measure_text = metrics.height(), metrics.horizontalAdvance
        name_width = min(max(measure_text(elide_middle(step.name, 40)) for step in steps), 0.38 * self.width()) + 4
        value_width = max(measure_text(format_signed(step.value)) for step in steps) + 4
        row_height = min(self.height() / (len(steps) + 2), 3.4 * line_height)
        header_height = min(row_height, 1.3 * line_height)
        plot_rect = QRectF(name_width, header_height, self.width() - name_width - value_width, len(steps) * row_height)
        scale = _LogOddsScale.from_steps(plot_rect, steps)
        with QPainter(self) as painter:
            painter.setFont(get_font(0.9))
            self._paint_legend(painter, self.content, plot_rect)
            self._paint_axis(painter, self.content, scale, steps[-1].end)
            self._paint_steps(painter, self.content, scale, steps)

    def _paint_legend(self, painter: QPainter, explanation: Explanation, plot_rect: QRectF) -> None:
        """Name the class that each direction favors, above the plot if both names fit there."""
        metrics, max_width = painter.fontMetrics(), self.width() // 2 - painter.fontMetrics().height()
        prediction, rival = (
            metrics.elidedText(elide_middle(name, 60), Qt.TextElideMode.ElideMiddle, max_width)
            for name in (explanation.prediction, explanation.rival)
        )
        texts = f"{prediction} →", f"← {rival}"
        rect = QRectF(plot_rect.left(), 0, plot_rect.width(), plot_rect.top())
        if metrics.horizontalAdvance(" ".join(texts)) > rect.width():
            rect = QRectF(0, 0, self.width(), plot_rect.top())
        alignments = Align.AlignRight, Align.AlignLeft
        for text, color, alignment in zip(texts, get_pair_colors(explanation), alignments, strict=True):
            painter.setPen(get_color(color))
            painter.drawText(rect, alignment | Align.AlignVCenter, text)

    def _paint_axis(self, painter: QPainter, explanation: Explanation, scale: _LogOddsScale, end: float) -> None:
        """Paint the confidence at `end`, and then each probability tick that overlaps no earlier label."""
        plot_rect, label_rects = scale.rect, list[QRectF]()

        def paint_tick(log_odds: float, text: str, line_color: str, text_color: str) -> None:
            x, metrics = scale.to_x(log_odds), painter.fontMetrics()
            width = metrics.horizontalAdvance(text)
            rect = QRectF(min(x - width / 2, self.width() - width), plot_rect.bottom() + 1, width, metrics.height())
            is_free = not any(rect.adjusted(-6, 0, 6, 0).intersects(other) for other in label_rects)
            if is_free or log_odds == 0:
                painter.setPen(get_color(line_color))
                painter.drawLine(QLineF(x, plot_rect.top(), x, plot_rect.bottom() + 2))
            if is_free:
                label_rects.append(rect)
                painter.setPen(get_color(text_color))
                painter.drawText(rect, Align.AlignCenter | Qt.TextFlag.TextDontClip, text)

        color = get_pair_colors(explanation)[0]
        painter.setFont(get_font(0.9, bold=True))
        paint_tick(end, format_percent(explanation.confidence, explanation.is_certain), color, color)
        painter.setFont(get_font(0.8))
        for percent in TICK_PERCENTS:
            if scale.low <= (log_odds := math.log(float(percent) / (100 - float(percent)))) <= scale.high:
                paint_tick(log_odds, f"{percent}\u00a0%", "line" if log_odds else "edge", "muted")
        painter.setPen(get_color("edge"))
        painter.drawLine(QLineF(plot_rect.bottomLeft(), plot_rect.bottomRight()))

    def _paint_steps(
        self, painter: QPainter, explanation: Explanation, scale: _LogOddsScale, steps: Sequence[WaterfallStep]
    ) -> None:
        prediction_color, rival_color = get_pair_colors(explanation)
        row_height, previous_x = scale.rect.height() / len(steps), scale.to_x(0)
        for index, step in enumerate(steps):
            row_rect = QRectF(0, scale.rect.top() + index * row_height, self.width(), row_height)
            is_total, end_x = step.role is StepRole.TOTAL, scale.to_x(step.end)
            start_x, inset = scale.to_x(0) if is_total else previous_x, 0.18 * row_height
            bar_rect = QRectF(
                min(start_x, end_x), row_rect.top() + inset, max(abs(end_x - start_x), 1.5), row_height - 2 * inset
            )
            color = prediction_color if step.value > 0 else rival_color
            if step.role is StepRole.NORMALIZATION or not step.value:
                color = "muted"
            painter.fillRect(bar_rect, get_color(color, 0.65 if step.role is StepRole.CONTRIBUTION else 1))
            if index:
                painter.setPen(QPen(get_color("muted"), 1))
                painter.drawLine(QLineF(previous_x, bar_rect.top() - 2 * inset, previous_x, bar_rect.top()))
            previous_x = end_x
            painter.setFont(get_font(0.9, bold=step.role in (StepRole.PRIOR, StepRole.TOTAL)))
            painter.setPen(get_color("text"))
            name_rect = QRectF(0, row_rect.top(), scale.rect.left() - 2, row_height)
            name, flags = to_single_line(step.name), Align.AlignVCenter | Qt.TextFlag.TextWordWrap
            if not name_rect.adjusted(-1, -1, 1, 1).contains(painter.boundingRect(name_rect, flags, name)):
                name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, int(name_rect.width()))
            painter.drawText(name_rect, flags, name)
            painter.drawText(row_rect, Align.AlignVCenter | Align.AlignRight, format_signed(step.value))
