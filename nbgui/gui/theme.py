"""Colors and fonts. Each class has a fixed color; the first two, blue and orange, are a colorblind-safe pair."""

from collections.abc import Iterator
from contextlib import contextmanager
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

from nbgui.assets import get_asset_path
from nbgui.pipeline.explanation import Explanation

# Each value is a (light, dark) pair.
INTERFACE_COLORS = {
    "window": ("#f1f3f6", "#16191e"),
    "base": ("#ffffff", "#21252c"),
    "text": ("#1b2230", "#e7eaf0"),
    "muted": ("#5a6475", "#a0a9b8"),
    "line": ("#e0e4ea", "#343a44"),
    "edge": ("#b4bcc9", "#5a6371"),
    "accent": ("#1f63c6", "#74adff"),
    "tint": ("#dfeafb", "#273c5c"),
    "rival": ("#b45300", "#ffab57"),
    "alert": ("#fdeedd", "#48341d"),
}
# In class order. All are legible as text, and digits that are often confused have distant hues.
CLASS_COLORS = {
    "blue": ("#1f63c6", "#74adff"),
    "orange": ("#c25400", "#ffab57"),
    "green": ("#12804a", "#5fd394"),
    "magenta": ("#b52f8c", "#f58ad1"),
    "slate": ("#435a80", "#a9bddf"),
    "teal": ("#007c91", "#4fd0e3"),
    "red": ("#cc2936", "#ff8585"),
    "violet": ("#7044d4", "#b9a0ff"),
    "olive": ("#5a7d00", "#b3d452"),
    "gold": ("#946c00", "#ebc94d"),
}
CLASS_COLOR_NAMES = tuple(CLASS_COLORS)
LIGHT_COLORS, DARK_COLORS = (
    {name: pair[index] for name, pair in (INTERFACE_COLORS | CLASS_COLORS).items()} for index in range(2)
)
DEFAULT_POINT_SIZE, SLIDE_POINT_SIZE = 9.5, 12
FONT_SCALES = {"small": 0.9, "medium": 1.15, "confidence": 1.5, "large": 1.9}  # for the style sheet
ColorRole = QPalette.ColorRole
PALETTE_ROLES = {
    "window": (ColorRole.Window, ColorRole.AlternateBase),
    "base": (ColorRole.Base, ColorRole.Button, ColorRole.HighlightedText, ColorRole.ToolTipBase),
    "text": (ColorRole.Text, ColorRole.WindowText, ColorRole.ButtonText, ColorRole.ToolTipText),
    "muted": (ColorRole.PlaceholderText,),
    "accent": (ColorRole.Highlight, ColorRole.Accent, ColorRole.Link),
}

_active_colors = dict(LIGHT_COLORS)
_slide_point_size = 0.0  # nonzero only inside use_slide_theme()


def get_color(name: str, opacity: float = 1) -> QColor:
    """Return the theme color `name`, or the color that `name` specifies, such as "#0072b2"."""
    color = QColor(_active_colors.get(name, name))
    color.setAlphaF(opacity)
    return color


def get_class_color(class_index: int) -> str:
    """Return the name of the color of a class, for `get_color`. The colors repeat after ten classes."""
    return CLASS_COLOR_NAMES[class_index % len(CLASS_COLOR_NAMES)]


def get_pair_colors(explanation: Explanation) -> tuple[str, str]:
    """Return the color names of the prediction and of its rival. They are neutral if there is no rival."""
    if explanation.prediction is None or explanation.rival is None:
        return "text", "muted"
    classes = list(explanation.probabilities)
    color, rival_color = (get_class_color(classes.index(name)) for name in (explanation.prediction, explanation.rival))
    return color, "muted" if rival_color == color else rival_color


def get_font(scale: float = 1, bold: bool = False) -> QFont:
    font = QApplication.font()
    font.setPointSizeF((_slide_point_size or font.pointSizeF()) * scale)
    font.setBold(bold)
    return font


def _scale_for_screen(point_size: float) -> float:
    """Scale a size specified for 96 DPI. macOS reports 72 DPI, which would make text 25 % smaller."""
    return point_size * max(1, 96 / QApplication.primaryScreen().logicalDotsPerInch())


@contextmanager
def use_slide_theme() -> Iterator[None]:
    """Temporarily use the light colors and a fixed font size, regardless of the window's theme."""
    global _slide_point_size
    previous_colors = dict(_active_colors)
    _active_colors.update(LIGHT_COLORS)
    _slide_point_size = _scale_for_screen(SLIDE_POINT_SIZE)
    try:
        yield
    finally:
        _active_colors.update(previous_colors)
        _slide_point_size = 0.0


def apply_theme(scheme: str, point_size: float) -> None:
    """Set the application's palette, font and style sheet. `scheme` is "Light", "Dark" or "System"."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    point_size = _scale_for_screen(point_size)
    is_dark = scheme == "Dark" or (scheme == "System" and app.styleHints().colorScheme() == Qt.ColorScheme.Dark)
    _active_colors.update(DARK_COLORS if is_dark else LIGHT_COLORS)
    palette = QPalette(get_color("base"), get_color("window"))
    for name, roles in PALETTE_ROLES.items():
        for role in roles:
            palette.setColor(role, get_color(name))
    for role in PALETTE_ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, get_color("edge"))
    font_sizes = {name: scale * point_size for name, scale in FONT_SCALES.items()}
    template = Template(get_asset_path("style.qss").read_text(encoding="utf-8"))
    style_sheet = template.substitute(_active_colors | font_sizes)
    if (app.styleSheet(), app.palette()) == (style_sheet, palette):
        return  # Setting a style sheet restyles every widget, even if it is unchanged.
    if not app.styleSheet():
        app.setStyle("Fusion")
    app.setPalette(palette)
    app.setFont(get_font(point_size / app.font().pointSizeF()))
    app.setStyleSheet(style_sheet)
