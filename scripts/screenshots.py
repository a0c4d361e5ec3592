"""Regenerate the screenshots in docs/images: xvfb-run .venv/bin/python -m scripts.screenshots"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtCore import QSettings
from PySide6.QtTest import QTest

from nbgui.gui.app import prepare_application
from nbgui.gui.main_window import MainWindow
from tests.driver import Driver

IMAGE_DIRECTORY = Path(__file__).parents[1] / "docs/images"
ANGLES = np.linspace(-0.8, 3.9, 24)
THREE_STROKE = np.vstack(
    [
        np.column_stack([13 + 5 * np.sin(ANGLES), center_y - 4.6 * np.cos(ANGLES)])[arc]
        for center_y, arc in ((9, slice(20)), (18.2, slice(4, None)))
    ]
)


def save_screenshot(name):
    QTest.qWait(300)  # A view defers its first refresh.
    driver.wait_until()
    driver.window.grab().save(str(IMAGE_DIRECTORY / f"{name}.png"))


with TemporaryDirectory() as config_directory:
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, config_directory)
    prepare_application()
    driver = Driver(MainWindow())
    driver.window.resize(1366, 740)
    driver.window.show()
    driver.wait_until()
    driver.draw_strokes([THREE_STROKE])
    save_screenshot("window")
    driver.click_button("Clear")
    driver.draw_strokes([(THREE_STROKE - 14) * 0.6 + [7, 14], np.array([[15, 8.5], [23, 8.5], [18, 20]])])
    driver.select_view("Styles")
    save_screenshot("digits")

    driver.select_tab("Text")
    driver.click_button("stupid garbage")
    driver.click_button("▸ Prior")
    save_screenshot("text")
    driver.click_button("▾ Prior")
    driver.open_sample("Spam")
    driver.select_view("Evaluate")
    save_screenshot("evaluate")
    driver.select_view("Experiment")
    driver.click_button("Training rows")
    save_screenshot("experiment")

    driver.select_tab("Table")
    driver.click_estimate("X2")
    save_screenshot("table")
    driver.open_sample("Penguins")
    driver.select_view("Columns")
    save_screenshot("columns")
    driver.window.stop()
