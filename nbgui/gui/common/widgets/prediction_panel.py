"""Widgets that show a prediction: the class, its confidence, each class's probability and the waterfall chart."""

from collections.abc import Iterable, Sequence
from heapq import nlargest
from typing import Self

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QLayout, QSizePolicy, QWidget

from nbgui.bayes.metrics import Label
from nbgui.formatting import elide_middle, format_percent, to_single_line
from nbgui.gui.common.widgets.factories import (
    describe_widget,
    format_tooltip,
    make_hbox,
    make_heading,
    make_label,
    make_vbox,
    set_object_name,
)
from nbgui.gui.common.widgets.figure import Figure
from nbgui.gui.common.widgets.waterfall_chart import WATERFALL_TITLE, WATERFALL_TOOLTIP, WaterfallChart
from nbgui.gui.theme import get_class_color, get_color, get_font, get_pair_colors
from nbgui.pipeline.explanation import Explanation
from nbgui.session.query_result import QueryResult

Align = Qt.AlignmentFlag
ELIDE_MIDDLE = Qt.TextElideMode.ElideMiddle
EMPTY_EXPLANATION = Explanation(None, {})
MIN_BAR_LENGTH = 12
MAX_LISTED_CLASS_COUNT = 10
MIN_ROW_HEIGHT_RATIO = 0.78  # to the line height


def _get_visible_state(explanation: Explanation) -> object:
    probabilities = explanation.probabilities
    if len(probabilities) > MAX_LISTED_CLASS_COUNT:  # The exact values decide which classes are shown.
        return explanation
    percents = [(name, format_percent(probability)) for name, probability in probabilities.items()]
    return explanation.prediction, explanation.rival, explanation.is_certain, percents


class ProbabilityBars(Figure[Explanation]):
    class_selected = Signal(object)

    def __init__(self, title: str, tooltip: str = "") -> None:
        super().__init__(title, tooltip)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def minimumSizeHint(self) -> QSize:
        line_height = self.fontMetrics().height()
        return QSize(6 * line_height, line_height * min(max(len(self.explanation.probabilities), 2), 3))

    def sizeHint(self) -> QSize:
        line_height = self.fontMetrics().height()
        return QSize(
            9 * line_height,
            (line_height + 3) * min(max(len(self.explanation.probabilities), 2), MAX_LISTED_CLASS_COUNT),
        )

    def set_content(self, content: Explanation | None) -> Self:
        previous, self.content = self.explanation, content
        probabilities = self.explanation.probabilities
        if len(probabilities) != len(previous.probabilities):
            self.updateGeometry()
        elif _get_visible_state(previous) == _get_visible_state(self.explanation):  # as in most frames of a stroke
            return self
        self.update()
        names = (
            nlargest(MAX_LISTED_CLASS_COUNT, probabilities, probabilities.__getitem__)
            if any(probabilities.values())
            else []
        )
        self.setAccessibleDescription(", ".join(f"{name}: {format_percent(probabilities[name])}" for name in names))
        return self

    @property
    def explanation(self) -> Explanation:
        return self.content or EMPTY_EXPLANATION

    def get_csv_rows(self) -> Iterable[Sequence[object]]:
        return [("class", "probability"), *self.explanation.probabilities.items()]

    def _layout_rows(self) -> tuple[list[Label], float]:
        """Return the visible classes and the row height in pixels.

        If not all classes fit, keep the prediction, its rival and the most probable of the rest.
        """
        explanation, line_height = self.explanation, self.fontMetrics().height()
        names = list(explanation.probabilities)
        if len(names) > (max_row_count := max(2, int(self.height() / (MIN_ROW_HEIGHT_RATIO * line_height)))):
            pinned = explanation.prediction, explanation.rival
            names.sort(key=lambda name: (name not in pinned, -explanation.probabilities[name]))
            del names[max_row_count:]
        return names, min(self.height() / max(len(names), 1), 2.2 * line_height)

    def paintEvent(self, event: QPaintEvent) -> None:
        explanation = self.explanation
        names, row_height = self._layout_rows()
        class_indices = {name: index for index, name in enumerate(explanation.probabilities)}
        has_probabilities = any(explanation.probabilities.values())
        font_scale = min(1, 1.15 * row_height / self.fontMetrics().height())
        measure_text = QFontMetrics(get_font(font_scale, bold=True)).horizontalAdvance
        percent_width = 0.9 * measure_text(">99.9 %")
        # In a narrow widget, the bars shrink before the names are elided.
        max_name_width = max((measure_text(elide_middle(name, 30)) for name in names), default=0)
        name_width = min(self.width() - percent_width, 6 + max_name_width)
        bar_length = self.width() - name_width - percent_width - 4
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, name in enumerate(names):
                probability = explanation.probabilities[name]
                row_rect = QRectF(0, index * row_height, self.width(), row_height)
                color = get_class_color(class_indices[name])
                is_compared = name in (explanation.prediction, explanation.rival)
                painter.setFont(get_font(font_scale, bold=is_compared))
                painter.setPen(get_color(color))
                elided = painter.fontMetrics().elidedText(elide_middle(name, 80), ELIDE_MIDDLE, int(name_width))
                painter.drawText(row_rect, Align.AlignVCenter, elided)
                if has_probabilities:
                    painter.setFont(get_font(0.9 * font_scale))
                    painter.setPen(get_color(color if is_compared else "muted"))
                    percent = format_percent(probability, probability == 1 and explanation.is_certain)
                    painter.drawText(row_rect, Align.AlignVCenter | Align.AlignRight, percent)
                painter.setPen(Qt.PenStyle.NoPen)
                bar_top = row_rect.center().y() - 0.2 * row_height
                for fraction, fill_color in ((1, "line"), (probability, color)) if bar_length >= MIN_BAR_LENGTH else ():
                    painter.setBrush(get_color(fill_color))
                    bar_rect = QRectF(name_width + 4, bar_top, bar_length * fraction, 0.4 * row_height)
                    painter.drawRoundedRect(bar_rect, 3, 3)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        names, row_height = self._layout_rows()
        index = int(event.position().y() // row_height)
        if event.button() == Qt.MouseButton.LeftButton and 0 <= index < len(names):
            self.class_selected.emit(names[index])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        names = [name for name in self.explanation.probabilities if name != self.explanation.prediction]
        if self.explanation.rival in names and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            step = 1 if event.key() == Qt.Key.Key_Down else -1
            self.class_selected.emit(names[(names.index(self.explanation.rival) + step) % len(names)])


class _PredictionLabel(QLabel):
    """A label that shrinks its font to fit before it elides. `text()` always returns the full class name."""

    def __init__(self, font_scale: float) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.font_scale, self.color = font_scale, "text"
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        metrics = QFontMetrics(get_font(self.font_scale, bold=True))
        # Scales above 2 are used for digits, which have no descenders.
        height = metrics.height() * (0.85 if self.font_scale > 2 else 1)
        return QSize(metrics.horizontalAdvance(elide_middle(self.text(), 24)) + 4, int(height))

    def minimumSizeHint(self) -> QSize:
        return QSize(30, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = to_single_line(self.text()) or "–"
        width = QFontMetrics(get_font(self.font_scale, bold=True)).horizontalAdvance(text) + 4
        with QPainter(self) as painter:
            painter.setPen(get_color(self.color if self.text() else "edge"))
            painter.setFont(get_font(max(1, self.font_scale * min(1, self.width() / width)), bold=True))
            elided = painter.fontMetrics().elidedText(text, ELIDE_MIDDLE, self.width() + 2)
            painter.drawText(self.rect(), Align.AlignVCenter | Qt.TextFlag.TextDontClip, elided)


class PredictionHeadline(QWidget):
    """The predicted class, in its color, and its confidence."""

    def __init__(self, object_name: str, font_scale: float = 1.9, title: str = "Prediction") -> None:
        super().__init__()
        self.title = title
        self._displayed_values: tuple[str, ...] = ()
        self.prediction_label = set_object_name(describe_widget(_PredictionLabel(font_scale), title), object_name)
        self.confidence_label = make_label(role="confidence", tooltip="The probability of the predicted class.")
        self.setLayout(make_hbox(self.prediction_label, self.confidence_label, None))

    def show_explanation(self, explanation: Explanation) -> None:
        prediction = "" if explanation.prediction is None else str(explanation.prediction)
        confidence = format_percent(explanation.confidence, explanation.is_certain) if prediction else ""
        color = get_pair_colors(explanation)[0]
        if (prediction, confidence, color) == self._displayed_values:
            return
        self._displayed_values, self.prediction_label.color = (prediction, confidence, color), color
        self.prediction_label.setText(prediction)
        self.prediction_label.setToolTip(format_tooltip(prediction))
        # A screen reader announces the accessible name in place of the text.
        self.prediction_label.setAccessibleName(
            f"{self.title}: {f'{prediction}, {confidence}' if prediction else 'none'}"
        )
        self.prediction_label.update()
        self.confidence_label.setText(confidence)


class PredictionPanel:
    """The widgets that show one explanation. Each tab's panel adds them to its own layout."""

    def __init__(self, headline: PredictionHeadline) -> None:
        self.headline = headline
        self.actual_class_label = make_label(role="strong", wrap=True)
        self.actual_class_label.hide()
        self.notes_label = make_label(role="muted", wrap=True)
        tooltip = "The probability of each class. Click a class to compare the prediction with it."
        self.probability_bars = ProbabilityBars("Probabilities", tooltip)
        self.waterfall_chart = WaterfallChart()

    def build_waterfall_layout(self) -> QLayout:
        heading = make_heading(WATERFALL_TITLE, WATERFALL_TOOLTIP)
        return make_vbox(heading, (self.waterfall_chart, 1), self.actual_class_label, self.notes_label, spacing=2)

    def show_explanation(self, explanation: Explanation) -> None:
        self.headline.show_explanation(explanation)
        self.probability_bars.set_content(explanation)
        self.waterfall_chart.set_content(explanation)
        self._show_notes(explanation.notes)

    def show_result_notes(self, result: QueryResult | None, hint: str = "") -> None:
        """Show the actual class and the notes on the whole query or, in the empty chart, a nonempty `hint`."""
        actual_label = result.actual_label if result else None
        self.actual_class_label.setText(f"Actual class: {elide_middle(actual_label, 40)}")
        self.actual_class_label.setVisible(actual_label is not None)
        self.waterfall_chart.placeholder_text = hint
        self._show_notes((result.sequence_result or result).explanation.notes if result and not hint else ())

    def _show_notes(self, notes: Sequence[str]) -> None:
        self.notes_label.setText(" ".join(notes))
        self.notes_label.setVisible(bool(notes))
