"""A calculation for a projector, revealed one line at a time beside the data that the line counts."""

from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QTextBrowser, QWidget

from nbgui.calculation.export import format_line
from nbgui.calculation.notation import find_line_estimate
from nbgui.calculation.typesetting import build_calculation
from nbgui.gui.common.widgets.calculation_figure import CalculationFigure
from nbgui.gui.common.widgets.factories import (
    ScrollArea,
    describe_widget,
    make_button,
    make_hbox,
    make_label,
    make_vbox,
)
from nbgui.gui.jobs import JobKey, JobRunner
from nbgui.gui.theme import get_color, get_font
from nbgui.session.query_result import QueryResult
lazy from nbgui.render.counted_data import CountedData, Mark, mark_counted_data

Key = Qt.Key
# A presentation remote sends Page Down and Page Up.
STEPS_BY_KEY: dict[int, int] = {
    **dict.fromkeys((Key.Key_Space, Key.Key_Right, Key.Key_Down, Key.Key_PageDown, Key.Key_Return, Key.Key_Enter), 1),
    **dict.fromkeys((Key.Key_Left, Key.Key_Up, Key.Key_PageUp, Key.Key_Backspace), -1),
    Key.Key_End: 10**6,
    Key.Key_Home: -(10**6),
}
WIDTH_PER_POINT = 76  # pixels of window width per point of font size: 18 points at 1366 pixels
DATA_FONT_SCALE = 0.8


class StepThroughPanel(QWidget):
    """Shows a snapshot of one result. Its owner puts it in a `FigureOverlay`, which covers the prediction."""

    def __init__(self, parent: QWidget, result: QueryResult, jobs: JobRunner) -> None:
        super().__init__(parent)
        describe_widget(self, "Step through")
        self.result, self.jobs = result, jobs
        calculation = build_calculation(result.classifier, result.features, result.explanation, in_class_order=True)
        self.lines, self.revealed_count = calculation.lines, 0
        self.counted_data: CountedData | None = None
        self.figure = CalculationFigure("Calculation")
        self.figure.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)  # An export would show the result.
        self.figure.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.figure.set_content(calculation)
        self.scroll_area = ScrollArea(self.figure)
        self.scroll_area.verticalScrollBar().rangeChanged.connect(self._scroll_to_last_line)
        self.caption_label, self.status_label = make_label(role="figure"), make_label(role="muted")
        self.data_browser = describe_widget(QTextBrowser(openLinks=False), "Counted data")
        self.data_browser.setFrameShape(QFrame.Shape.NoFrame)
        self.back_button = make_button("Back", partial(self.advance_steps, -1))
        self.next_button = make_button("Next", partial(self.advance_steps, 1), role="primary")
        for widget in (self.figure, self.data_browser, self.back_button, self.next_button):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        content = make_hbox(
            (self.scroll_area, 3), (make_vbox((self.data_browser, 1), self.caption_label), 2), spacing=24
        )
        self.setLayout(make_vbox((content, 1), make_hbox((self.status_label, 1), self.back_button, self.next_button)))
        self.advance_steps(0)

    def advance_steps(self, step_count: int) -> None:
        self.revealed_count = count = min(max(self.revealed_count + step_count, 0), len(self.lines))
        line, result = self.lines[count - 1] if count else [], self.result
        self.figure.select_estimate(find_line_estimate(line))
        self.figure.reveal_lines(count)
        self.status_label.setText(f"Line {count} of {len(self.lines)}. Space or → reveals the next, and ← goes back.")
        self.back_button.setEnabled(count > 0)
        self.next_button.setEnabled(count < len(self.lines))
        self.setAccessibleDescription(format_line(line))
        # A held-out row was classified with the counts of other rows than the run's.
        dataset = result.run.dataset if result.classifier is result.run.classifier else None
        self.jobs.start_job(
            JobKey.HIGHLIGHT_ROWS,
            lambda _: mark_counted_data(result.classifier, dataset, result.query, result.features, line),
            self._show_counted_data,
        )

    def _scroll_to_last_line(self, _minimum: int, maximum: int) -> None:
        self.scroll_area.verticalScrollBar().setValue(maximum)

    def _show_counted_data(self, counted_data: CountedData) -> None:
        self.counted_data = counted_data
        accent, base, tint = (get_color(name).name() for name in ("accent", "base", "tint"))
        document = self.data_browser.document()
        document.setDefaultStyleSheet(
            f"td, th {{ padding: 1px 4px }} td.{Mark.DENOMINATOR} {{ background: {tint} }} "
            f"span.{Mark.NUMERATOR} {{ background: {accent}; color: {base} }}"
        )
        document.setDefaultFont(get_font(DATA_FONT_SCALE * self.figure.font_scale))
        self.data_browser.setHtml(counted_data.render_html())
        self.caption_label.setText(counted_data.caption)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.figure.font_scale = max(self.window().width() / WIDTH_PER_POINT / get_font().pointSizeF(), 1)
        self.figure.redraw_content()
        if self.counted_data:
            self._show_counted_data(self.counted_data)

    def hideEvent(self, event: QEvent) -> None:
        if not event.spontaneous():  # The overlay has closed, and will delete this panel.
            self.jobs.cancel(JobKey.HIGHLIGHT_ROWS)

    def event(self, event: QEvent) -> bool:
        # Backspace is also the shortcut that clears the canvas.
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and event.key() in STEPS_BY_KEY
        ):
            event.accept()
            return True
        return super().event(event)

    def focusNextPrevChild(self, is_next: bool) -> bool:
        """Keep the focus, which would otherwise move to a widget behind the overlay."""
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step_count := STEPS_BY_KEY.get(event.key()):
            self.advance_steps(step_count)
        else:
            event.ignore()
