"""A tab widget that builds each page on first use."""

from collections.abc import Callable, Mapping
from enum import Enum

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from nbgui.gui.common.widgets.factories import SPACING, make_container, make_vbox, set_margins


class LazyTabWidget[Key: Enum, Page: QWidget](QTabWidget):
    """Pages are identified by enum members, whose values are the tab titles."""

    page_shown = Signal()
    _size_hints: object = None

    def __init__(self, object_name: str, factories: Mapping[Key, Callable[[], Page]], margin: int = SPACING) -> None:
        super().__init__()
        self.setObjectName(object_name)
        self._factories = factories
        self._layouts = {key: set_margins(make_vbox(), margin) for key in factories}
        self.page_keys = tuple(factories)
        self.built_pages: dict[Key, Page] = {}
        for key, layout in self._layouts.items():
            self.addTab(make_container(layout), key.value)
        self.currentChanged.connect(self._show_current_page)

    @property
    def current_key(self) -> Key:
        return self.page_keys[self.currentIndex()]

    @property
    def current_page(self) -> Page:
        return self.get_page(self.current_key)

    def get_index(self, key: Key) -> int:
        return self.page_keys.index(key)

    def get_page(self, key: Key) -> Page:
        if key not in self.built_pages:
            self.built_pages[key] = page = self._factories[key]()
            self._layouts[key].addWidget(page)
            page.show()
        return self.built_pages[key]

    def select_page(self, key: Key) -> Page:
        self.setCurrentIndex(self.get_index(key))
        return self.current_page

    def event(self, event: QEvent) -> bool:
        # Every label's `setText` posts a layout request, on which QTabWidget would repaint all of its children.
        if event.type() == QEvent.Type.LayoutRequest:
            corner, previous_hints = self.cornerWidget(), self._size_hints
            self._size_hints = self.minimumSizeHint(), self.tabBar().sizeHint(), corner and corner.sizeHint()
            if previous_hints == self._size_hints:
                return True
        return super().event(event)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)  # It applies a resize that happened while the widget was hidden.
        self._show_current_page()

    def _show_current_page(self) -> None:
        self.get_page(self.current_key)
        self.page_shown.emit()
