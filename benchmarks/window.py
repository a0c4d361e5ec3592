"""Latency measurements on the real window."""

import itertools
import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nbgui.gui.app import prepare_application
from nbgui.gui.main_window import MainWindow
from nbgui.process import configure_process
from tests.driver import Driver

ZERO_STROKE = np.array([[14 + 6 * np.sin(angle), 14 - 10 * np.cos(angle)] for angle in np.linspace(0, 6.3, 60)])
TEXT_KEYS = "the new graphics card will not boot, so I took the bike to the hockey game " * 3
TABLE_KEYS = "1\b2\b3\b" * 30


def launch_window():
    configure_process()
    app, window = prepare_application(), MainWindow()
    window.show()
    QTest.qWaitForWindowExposed(window)
    app.processEvents()
    os._exit(0)  # Teardown is not part of the launch time.


@contextmanager
def open_trained_window(tab_title="Digits"):
    """Open the window as the entry point does, and yield its `Driver` once the tab has trained."""
    configure_process()
    prepare_application()
    sys.excepthook = sys.__excepthook__
    driver = Driver(MainWindow())
    driver.window.show()
    driver.wait_until()
    driver.select_tab(tab_title)
    yield driver
    driver.window.stop()


class FrameTimer:
    """Records the intervals between calls of `process_frame`."""

    def __init__(self):
        self._timestamps = [time.perf_counter()]

    def process_frame(self):
        QApplication.processEvents()
        QApplication.processEvents()  # The first pass posts the repaint.
        self._timestamps.append(time.perf_counter())

    @property
    def intervals_ms(self):
        return np.diff(self._timestamps) * 1000


def measure_query_latency(tab_title, *paths):
    """Return the 95th percentile of the time from a pen move or a key press to the repaint."""
    with open_trained_window(tab_title) as driver:
        if paths:
            driver.open_paths(*map(Path, paths))
        timer = FrameTimer()
        if tab_title == "Digits":
            driver.draw_strokes([ZERO_STROKE] * 4, on_move=timer.process_frame)
        else:
            if tab_title == "Text":
                field, keys = driver.find_widget("textInput"), TEXT_KEYS
            else:
                field, keys = next(iter(driver.tab.panel.query_fields.fields.values())), TABLE_KEYS
            for key in keys:
                QTest.keyClicks(field, key)
                timer.process_frame()
        return {"query_ms": np.quantile(timer.intervals_ms, 0.95)}


def _measure_longest_pause_ms(driver, paths, should_draw):
    # Start from the sample, so that every view of the tab has to change.
    driver.open_sample(next(iter(driver.tab.tab_spec.samples)))
    driver.workspace.open_path(*paths)
    timer, points, jobs = FrameTimer(), itertools.cycle(ZERO_STROKE), driver.tab.controller.jobs
    while jobs.is_busy:
        if should_draw:
            driver.find_widget("digitCanvas").clear()
            timer.process_frame()
            driver.draw_strokes([list(itertools.islice(points, 10))], on_move=timer.process_frame)
        time.sleep(0.001)
        timer.process_frame()
    return timer.intervals_ms.max()


def _measure_cancel_ms(driver, paths, delay_seconds):
    driver.workspace.open_path(*paths)
    cancel_time = time.perf_counter() + delay_seconds
    driver.wait_until(lambda: time.perf_counter() > cancel_time)
    driver.tab.controller.cancel()
    driver.wait_until()
    return 1000 * (time.perf_counter() - cancel_time)


def measure_training(tab_title, *file_names):
    """Return the time to a scored model, the longest pause during training, and the longest wait after Cancel."""
    paths = list(map(Path, file_names))
    with open_trained_window(tab_title) as driver:
        start = time.perf_counter()
        driver.open_paths(*paths)
        seconds = time.perf_counter() - start
        return {
            "seconds": seconds,
            "correct": driver.run.evaluation.correct,
            "pause_ms": _measure_longest_pause_ms(driver, paths, should_draw=tab_title == "Digits"),
            "cancel_ms": max(_measure_cancel_ms(driver, paths, delay) for delay in np.linspace(0.05, 0.9, 6) * seconds),
        }
