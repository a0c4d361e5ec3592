"""A button and a shortcut key for each class."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from nbgui.bayes.metrics import Label
from nbgui.formatting import elide_middle
from nbgui.gui.common.widgets.factories import describe_widget, escape_mnemonics, make_button
from nbgui.pipeline.review_state import SHORTCUT_KEYS

NEW_CLASS_KEY = "+"
COLUMN_COUNT = 4


class ClassButtons(QWidget):
    class_selected = Signal(object)
    new_class_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.classes_by_key: dict[str, Label] = {}
        self._buttons = [
            make_button("", partial(self._on_button_clicked, index)) for index in range(len(SHORTCUT_KEYS) + 1)
        ]
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        for index, button in enumerate(self._buttons):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            grid.addWidget(button, *divmod(index, COLUMN_COUNT))

    def set_classes(self, classes_by_key: Mapping[str, Label]) -> None:
        self.classes_by_key = dict(classes_by_key)
        for button, (key, name) in zip(self._buttons, classes_by_key.items(), strict=False):
            _set_button_label(button, elide_middle(name, 24), key, f"Give the row the label “{name}”.")
        new_class_button = self._buttons[len(classes_by_key)]
        _set_button_label(new_class_button, "Another class…", NEW_CLASS_KEY, "Type the name of the row's class.")
        for index, button in enumerate(self._buttons):
            button.setVisible(index <= len(classes_by_key))

    def handle_key(self, key: str) -> bool:
        """Emit the signal bound to `key`, and return whether there is one."""
        if key in self.classes_by_key:
            self.class_selected.emit(self.classes_by_key[key])
        elif key == NEW_CLASS_KEY:
            self.new_class_requested.emit()
        return key in (*self.classes_by_key, NEW_CLASS_KEY)

    def _on_button_clicked(self, index: int) -> None:
        self.handle_key([*self.classes_by_key, NEW_CLASS_KEY][index])


def _set_button_label(button: QPushButton, text: str, key: str, tooltip: str) -> None:
    describe_widget(button, text, tooltip).setText(f"{escape_mnemonics(text)}  [{key}]")
