"""The control of an option whose value is typed."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from nbgui.errors import InputError
from nbgui.gui.common.widgets.banner import show_error
from nbgui.gui.common.widgets.factories import describe_widget
from nbgui.pipeline.option_spec import OptionSpec
from nbgui.pipeline.option_types import ListType


class OptionLineEdit(QLineEdit):
    """Semicolons separate the items of a list, and empty text selects the default."""

    value_edited = Signal(object)

    def __init__(self, spec: OptionSpec, default_placeholder: str) -> None:
        super().__init__(placeholderText=spec.placeholder or default_placeholder)
        self._spec = spec
        describe_widget(self, spec.title, spec.tooltip)
        self.editingFinished.connect(self._emit_value)

    def show_value(self, value: object) -> None:
        """Show `value`, unless the user is editing the text."""
        if not self.isModified():
            items = value if isinstance(value, tuple) else () if value is None else (value,)
            self.setText("; ".join(map(str, items)))

    def _emit_value(self) -> None:
        self.setModified(False)
        text = self.text().strip()
        is_list = isinstance(self._spec.value_type, ListType)
        entry = tuple(filter(None, map(str.strip, text.split(";")))) if is_list else text
        try:
            value = self._spec.convert_value(entry or self._spec.default)
        except InputError as error:
            show_error(self, error)
        else:
            self.value_edited.emit(value)
