"""Persistent window preferences: theme, zoom level, sidebar visibility and recent files."""

import json
from pathlib import Path

from PySide6.QtCore import QObject, QSize, Signal
from PySide6.QtWidgets import QApplication

from nbgui.assets import is_asset
from nbgui.gui import theme
from nbgui.gui.common.widgets.factories import open_app_settings

MAX_RECENT_FILE_COUNT = 8
MIN_ZOOM_LEVEL = -2
WIDTH_PER_POINT, HEIGHT_PER_ZOOM_LEVEL = 100, 190  # the pixels that the window needs


def compute_max_zoom_level(screen_size: QSize) -> int:
    """Return the largest zoom level at which every view fits `screen_size`, but at least 1."""
    width_level = int(screen_size.width() / WIDTH_PER_POINT - theme.DEFAULT_POINT_SIZE)
    return max(1, min(width_level, screen_size.height() // HEIGHT_PER_ZOOM_LEVEL))


class Preferences(QObject):
    style_changed = Signal()
    sidebar_toggled = Signal(bool)  # True if the sidebar is hidden

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_style)
        self._apply_style()

    @property
    def color_scheme(self) -> str:
        return str(open_app_settings().value("theme", "System"))

    def set_color_scheme(self, scheme: str) -> None:
        open_app_settings().setValue("theme", scheme)
        self._apply_style()

    @property
    def _zoom_level(self) -> int:
        return int(str(open_app_settings().value("zoom", 0)))

    def adjust_zoom(self, step: int) -> None:
        """Change the font size by `step` points, or reset it if `step` is 0."""
        max_level = compute_max_zoom_level(QApplication.primaryScreen().size())
        open_app_settings().setValue("zoom", step and min(max(self._zoom_level + step, MIN_ZOOM_LEVEL), max_level))
        self._apply_style()

    def _apply_style(self) -> None:
        theme.apply_theme(self.color_scheme, theme.DEFAULT_POINT_SIZE + self._zoom_level)
        self.style_changed.emit()

    @property
    def is_sidebar_hidden(self) -> bool:
        return bool(open_app_settings().value("sidebar hidden", False, bool))

    def toggle_sidebar(self) -> None:
        open_app_settings().setValue("sidebar hidden", not self.is_sidebar_hidden)
        self.sidebar_toggled.emit(self.is_sidebar_hidden)

    @property
    def recent_files(self) -> list[tuple[str, Path]]:
        entries = json.loads(str(open_app_settings().value("recent", "[]")))
        return [(kind_name, Path(path)) for kind_name, path in entries]

    def add_recent_file(self, kind_name: str, path: Path) -> None:
        if not is_asset(path):
            path = path.resolve()
            entries = [(kind_name, path), *(entry for entry in self.recent_files if entry[1] != path)]
            open_app_settings().setValue("recent", json.dumps(entries[:MAX_RECENT_FILE_COUNT], default=str))

    def clear_recent_files(self) -> None:
        open_app_settings().remove("recent")
