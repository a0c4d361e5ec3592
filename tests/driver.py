"""Mouse and keyboard automation of the window, for tests, benchmarks and screenshots."""

import time

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QThread
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton, QWidget

from nbgui.gui.tab import Mode
from nbgui.gui.tab_spec import TabId, ViewId

LEFT_BUTTON = Qt.MouseButton.LeftButton
MAX_LAYOUT_DEPTH = 30
WAIT_TIMEOUT_SECONDS, POLL_INTERVAL_SECONDS = 300, 0.002


class Driver:
    """Operates `window`. `dialog_responses` is the queue of values that the patched dialogs return."""

    def __init__(self, window, job_timeout_ms=2):
        """`job_timeout_ms` is the longest wait for a job between two passes of the event loop."""
        self.window, self.dialog_responses, self.job_timeout_ms = window, [], job_timeout_ms

    def pop_dialog_response(self, *_, **__):
        return self.dialog_responses.pop(0)

    @property
    def workspace(self):
        return self.window.workspace

    @property
    def tab(self):
        return self.workspace.current_tab

    @property
    def session(self):
        return self.tab.controller.session

    @property
    def run(self):
        return self.session.run

    @property
    def clipboard_text(self):
        return QApplication.clipboard().text()

    @property
    def prediction_text(self):
        return self.tab.panel.findChild(QWidget, f"{self.tab.tab_spec.object_name_prefix}Answer").text()

    @property
    def banner_text(self):
        """The message of the current tab's banner, or "" if it is hidden."""
        return self.tab.banner.message_label.text() if self.tab.banner.isVisible() else ""

    def find_widget(self, name):
        return self.window.findChild(QWidget, name)

    def wait_until(self, predicate=None):
        """Process events until `predicate` holds or, by default, no job runs. Return the current tab."""
        deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
        while True:
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            thread = None if predicate else self.window.findChild(QThread)
            if predicate() if predicate else thread is None:
                return self.tab
            assert time.monotonic() < deadline, f"timed out after {WAIT_TIMEOUT_SECONDS} s"
            if thread:
                thread.wait(self.job_timeout_ms)
            else:
                time.sleep(POLL_INTERVAL_SECONDS)

    def wait_for_layout(self):
        """Process pending layout requests, each of which can post another to its parent. Return the current tab."""
        for _ in range(MAX_LAYOUT_DEPTH):
            QApplication.processEvents()
        return self.tab

    def select_tab(self, title):
        self.workspace.tabs.select_page(TabId(title))
        return self.wait_until()

    def select_view(self, title):
        """Select the mode, or the view below the query panel, whose tab has `title`."""
        if title in Mode:
            view = self.tab.mode_tabs.select_page(Mode(title))
        else:
            self.tab.mode_tabs.select_page(Mode.PREDICT)
            view = self.tab.view_tabs.select_page(ViewId(title))
        self.wait_until()
        return view

    def close_window(self):
        """Request the close, and return whether the window has closed once the pending saves have finished."""
        self.window.close()
        self.wait_until()
        return not self.window.isVisible()

    def open_paths(self, *paths):
        self.workspace.open_path(*paths)
        return self.wait_until()

    def open_sample(self, title_fragment):
        self.tab.commands.open_sample(next(title for title in self.tab.tab_spec.samples if title_fragment in title))
        return self.wait_until()

    def click_button(self, text, *responses):
        self.dialog_responses += responses
        (button,) = (
            button for button in self.window.findChildren(QPushButton) if button.text() == text and button.isVisible()
        )
        QTest.mouseClick(button, LEFT_BUTTON)
        self.wait_until()

    def trigger_menu_action(self, text, *responses):
        self.dialog_responses += responses
        return self._trigger_action(self.window.menuBar().findChildren(QAction), text)

    def trigger_teach_action(self, text, *responses):
        self.dialog_responses += responses
        (menu := self.tab.panel.teach_button.menu()).aboutToShow.emit()
        return self._trigger_action(menu.actions(), text)

    def _trigger_action(self, actions, text):
        (action,) = (action for action in actions if action.text().replace("&", "") == text)
        action.trigger()
        return self.wait_until()

    def select_combo_item(self, combo_box, text):
        combo_box.setCurrentIndex(combo_box.findText(text, Qt.MatchFlag.MatchStartsWith))
        combo_box.activated.emit(combo_box.currentIndex())
        self.wait_until()

    def select_model(self, model_name):
        self.select_combo_item(self.tab.sidebar.option_controls.controls["model"], model_name)

    def predict_message(self, message):
        self.find_widget("textInput").setPlainText(message)
        self.wait_until()
        return self.prediction_text

    def click_estimate(self, label_fragment):
        """Click the first fraction of the calculation whose label contains `label_fragment`."""
        figure = self.select_view("Calculation").calculation_figure
        labels = figure.content.estimate_labels
        rect = next(rect for rect, span in figure.span_rects if label_fragment in labels.get(span.estimate, ""))
        QTest.mouseClick(figure, LEFT_BUTTON, pos=rect.center().toPoint())
        self.wait_until()

    def type_keys(self, keys):
        """Send each of `keys` to the widget that has the focus at that moment."""
        for key in keys:
            QTest.keyClicks(self.window.focusWidget(), key)
            QApplication.processEvents()
        self.wait_until()

    def draw_strokes(self, strokes, button=LEFT_BUTTON, on_move=tuple):
        """Replay `strokes`, each an (n, 2) array in the 28×28 coordinates of an image, on the canvas."""
        canvas = self.find_widget("digitCanvas")
        for stroke in strokes:
            points = [QPoint(*map(round, point * canvas.width() / 28)) for point in stroke]
            QTest.mousePress(canvas, button, pos=points[0])
            for point in points[1:]:
                QTest.mouseMove(canvas, point)
                on_move()
            QTest.mouseRelease(canvas, button, pos=points[-1])

    def click_cell(self, grid, row, column):
        grid.scrollTo(index := grid.model().index(row, column))
        QTest.mouseClick(grid.viewport(), LEFT_BUTTON, pos=grid.visualRect(index).center())

    def edit_cell(self, grid, row, column, text):
        self.click_cell(grid, row, column)
        QTest.keyClick(grid, Qt.Key.Key_F2)
        line_edit = grid.indexWidget(grid.currentIndex())
        line_edit.selectAll()
        QTest.keyClicks(line_edit, text)
        QTest.keyClick(line_edit, Qt.Key.Key_Return)
        self.wait_until()

    def map_to_viewport(self, plot, x, y):
        return plot.graphics_view.mapFromScene(plot.view_box.mapViewToScene(QPointF(x, y)))

    def set_smoothing(self, text):
        line_edit = self.tab.sidebar.option_controls.smoothing_control.line_edit
        line_edit.setText(text)
        QTest.keyClick(line_edit, Qt.Key.Key_Return)
        self.wait_until()


def read_grid_cells(grid):
    model = grid.model()
    return [
        [model.index(row, column).data() for column in range(model.columnCount())] for row in range(model.rowCount())
    ]
