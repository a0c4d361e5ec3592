"""Factories and helpers for standard widgets. None of them interprets user text as markup."""

import html
from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QPoint, QSettings, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFormLayout,
    QFrame,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSlider,
    QSplitter,
    QWidget,
)

from nbgui.bayes.model import Array
from nbgui.formatting import escape_control_characters, to_single_line

# An item of a box layout: a widget or layout, a (widget or layout, stretch factor) pair, or None for a spacer.
type LayoutItem = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
SPACING = 8


def format_tooltip(text: str) -> str:
    return f"<qt>{html.escape(escape_control_characters(text))}</qt>" if text else ""


def escape_mnemonics(text: object) -> str:
    """Escape "&", which marks a mnemonic in menus and buttons, and collapse `text` to one line."""
    return to_single_line(text).replace("&", "&&")


def get_local_paths(mime_data: QMimeData) -> list[Path]:
    """Return the paths of the local files in dropped or pasted `mime_data`."""
    return [Path(url.toLocalFile()) for url in mime_data.urls() if url.isLocalFile()]


def describe_widget[Widget: QWidget](widget: Widget, name: str, tooltip: str = "") -> Widget:
    widget.setAccessibleName(name)
    widget.setToolTip(format_tooltip(tooltip))
    return widget


def disable_wheel[Widget: QWidget](widget: Widget) -> Widget:
    """Pass wheel events to the parent, so that scrolling over `widget` does not change its value."""
    widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    # An event filter would call Python for every other event too.
    widget.wheelEvent = lambda event: event.ignore()  # type: ignore[method-assign]
    return widget


def set_object_name[Widget: QWidget](widget: Widget, name: str) -> Widget:
    """Set the name that the style sheet and UI automation use, and return `widget`."""
    widget.setObjectName(name)
    return widget


def make_label(text: str = "", role: str = "", wrap: bool = False, tooltip: str = "") -> QLabel:
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setToolTip(format_tooltip(tooltip))
    label.setProperty("role", role)
    if wrap:  # A long word must not widen the window.
        label.setMinimumWidth(40)
    return label


def make_heading(text: str, tooltip: str = "") -> QLabel:
    return make_label(text.upper(), "heading", tooltip=tooltip)


def make_button(
    text: str, on_click: Callable[[], object] | None = None, tooltip: str = "", role: str = ""
) -> QPushButton:
    button = describe_widget(QPushButton(text), text, tooltip)
    button.setProperty("role", role)
    if on_click:
        button.clicked.connect(lambda: on_click())
    return button


def populate_on_show(menu: QMenu, populate: Callable[[QMenu], object]) -> QMenu:
    def rebuild_menu() -> None:
        menu.clear()
        populate(menu)

    menu.aboutToShow.connect(rebuild_menu)
    return menu


def make_menu_button(text: str, populate: Callable[[QMenu], object], tooltip: str) -> QPushButton:
    button = make_button(text, tooltip=tooltip)
    button.setProperty("menu", True)
    button.setMenu(populate_on_show(QMenu(button), populate))
    return button


def make_checkbox(text: str, checked: bool, on_click: Callable[[], object], tooltip: str) -> QCheckBox:
    checkbox = describe_widget(QCheckBox(text), text, tooltip)
    checkbox.setChecked(checked)
    checkbox.clicked.connect(lambda: on_click())
    return checkbox


def make_combo_box(name: str, items: Iterable[str], on_activate: Callable[[], object], tooltip: str = "") -> QComboBox:
    combo_box = disable_wheel(describe_widget(QComboBox(), name, tooltip))
    combo_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo_box.setMinimumContentsLength(6)
    combo_box.addItems(list(items))
    combo_box.activated.connect(lambda _: on_activate())
    return combo_box


def set_combo_items(combo_box: QComboBox, items: Iterable[object], current_index: int) -> None:
    if (texts := list(map(to_single_line, items))) != list(map(combo_box.itemText, range(combo_box.count()))):
        combo_box.clear()
        combo_box.addItems(texts)
    combo_box.setCurrentIndex(min(current_index, combo_box.count() - 1))


def _make_box_layout(direction: QBoxLayout.Direction, items: Iterable[LayoutItem], spacing: int) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for item in items:
        child, stretch = item if isinstance(item, tuple) else (item, 0)
        if child is None:
            layout.addStretch(1)
        elif isinstance(child, QLayout):
            layout.addLayout(child, stretch)
        else:
            layout.addWidget(child, stretch)
    return layout


def make_hbox(*items: LayoutItem, spacing: int = SPACING) -> QBoxLayout:
    return _make_box_layout(QBoxLayout.Direction.LeftToRight, items, spacing)


def make_vbox(*items: LayoutItem, spacing: int = SPACING) -> QBoxLayout:
    return _make_box_layout(QBoxLayout.Direction.TopToBottom, items, spacing)


def set_margins(layout: QLayout, margin: int = SPACING) -> QLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    return layout


def make_container(layout: QLayout) -> QWidget:
    container = QWidget()
    container.setLayout(layout)
    return container


def make_card(*items: LayoutItem) -> QFrame:
    card = set_object_name(QFrame(), "card")
    card.setLayout(set_margins(make_vbox(*items, spacing=6), 11))
    return card


class ScrollArea(QScrollArea):
    def __init__(self, content: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.set_content(content)

    def set_content(self, content: QWidget) -> None:
        self.setWidget(content)
        content.setAutoFillBackground(False)


class VerticalScrollArea(ScrollArea):
    """A scroll area that is at least as wide as its content."""

    def set_content(self, content: QWidget) -> None:
        super().set_content(content)
        self._update_minimum_width()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._update_minimum_width()
        return super().viewportEvent(event)

    def _update_minimum_width(self) -> None:
        if content := self.widget():
            self.setMinimumWidth(content.minimumSizeHint().width() + self.verticalScrollBar().sizeHint().width())


def make_splitter(name: str, orientation: Qt.Orientation, *weighted_widgets: tuple[QWidget, int]) -> QSplitter:
    """Return a splitter whose sizes persist in the application settings under `name`."""
    splitter = QSplitter(orientation, handleWidth=SPACING, childrenCollapsible=False)
    for widget, _ in weighted_widgets:
        splitter.addWidget(widget)
    splitter.setSizes([100 * weight for _, weight in weighted_widgets])
    splitter.restoreState(open_app_settings().value(f"layout/{name}", b""))  # type: ignore[arg-type]
    splitter.splitterMoved.connect(lambda: open_app_settings().setValue(f"layout/{name}", splitter.saveState()))
    return splitter


def open_app_settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "nbgui", "nbgui")


def make_slider(name: str, tooltip: str, maximum: int) -> QSlider:
    slider = disable_wheel(describe_widget(QSlider(Qt.Orientation.Horizontal), name, tooltip))
    slider.setMaximum(maximum)
    slider.setPageStep(maximum // 16 + 1)
    return slider


def show_popup_menu(parent: QWidget, global_position: QPoint, populate: Callable[[QMenu], object]) -> None:
    populate(menu := QMenu(parent))
    menu.aboutToHide.connect(menu.deleteLater)
    menu.popup(global_position)


def make_form_layout(*fields: QWidget) -> QFormLayout:
    """Return a form layout that labels each field with its accessible name."""
    layout = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow, verticalSpacing=4)
    layout.setContentsMargins(0, 0, 0, 0)
    for field in fields:
        add_form_field(layout, field)
    return layout


def add_form_field(layout: QFormLayout, field: QWidget) -> None:
    if isinstance(field, QCheckBox):
        layout.addRow(field)
        return
    label = make_label(field.accessibleName())
    label.setToolTip(field.toolTip())
    layout.addRow(label, field)


def make_placeholder(text: str) -> QLabel:
    label = make_label(text, "muted", wrap=True)
    label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return label


class CollapsibleSection(QWidget):
    """A section, initially collapsed, with a button that shows or hides its content."""

    def __init__(self, title: str, content: QWidget, tooltip: str) -> None:
        super().__init__()
        self.title, self.content = title, content
        self.toggle_button = make_button(title, lambda: self.set_expanded(content.isHidden()), tooltip, "link")
        self.setLayout(make_vbox(self.toggle_button, content, spacing=3))
        self.set_expanded(False)

    def set_expanded(self, expanded: bool) -> None:
        self.content.setVisible(expanded)
        self.toggle_button.setText(f"{'▾' if expanded else '▸'} {self.title}")


def to_grayscale_qimage(pixels: Array) -> QImage:
    height, width = pixels.shape
    return QImage(pixels.tobytes(), width, height, width, QImage.Format.Format_Grayscale8).copy()
