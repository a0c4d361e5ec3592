"""A form with a field for each column of a table. An empty field is a missing value."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from nbgui.formatting import elide_right
from nbgui.gui.common.widgets.factories import (
    VerticalScrollArea,
    add_form_field,
    describe_widget,
    make_combo_box,
    make_container,
    make_form_layout,
)
from nbgui.gui.event_loop import RefreshScheduler, RefreshTask
from nbgui.kinds.table.columns import Column

MAX_FIELD_COUNT, MAX_CHOICE_COUNT = 100, 300  # Further values can still be typed.
UNKNOWN_VALUE, MIN_VISIBLE_FIELD_COUNT = "?", 4
FIELD_BATCH_SIZE = 7


class QueryForm(VerticalScrollArea):
    values_changed = Signal()

    def __init__(self, scheduler: RefreshScheduler) -> None:
        super().__init__(QWidget())
        self.values: dict[str, str] = {}
        self.fields: dict[str, QLineEdit] = {}
        self._field_specs: list[tuple[str, tuple[str, ...] | None]] = []
        self._form_layout = make_form_layout()
        self._next_batch = RefreshTask(scheduler, self._add_fields)

    def set_columns(self, columns: Sequence[Column]) -> None:
        field_specs = [
            (column.name, column.values and column.values[:MAX_CHOICE_COUNT]) for column in columns[:MAX_FIELD_COUNT]
        ]
        if field_specs != self._field_specs:
            self._field_specs, self.fields, self._form_layout = field_specs, {}, make_form_layout()
            content = make_container(self._form_layout)
            self._add_fields()
            self.set_content(content)
            self.setMinimumHeight(
                content.sizeHint().height() * min(len(field_specs), MIN_VISIBLE_FIELD_COUNT) // max(len(self.fields), 1)
            )

    def _add_fields(self) -> None:
        """Add one batch of fields per frame, since each takes 2 ms and a table may need a hundred."""
        for name, values in self._field_specs[len(self.fields) :][:FIELD_BATCH_SIZE]:
            add_form_field(self._form_layout, self._build_field(name, values))
        if len(self.fields) < len(self._field_specs):
            self._next_batch.mark_dirty()

    def _build_field(self, name: str, values: tuple[str, ...] | None) -> QWidget:
        self.fields[name] = field = describe_widget(QLineEdit(placeholderText="unknown"), elide_right(name, 18), name)
        control: QWidget = field
        if values:
            control = combo_box = make_combo_box(elide_right(name, 18), (*values, UNKNOWN_VALUE), tuple, name)
            combo_box.setLineEdit(field)
            combo_box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            combo_box.setCompleter(None)  # type: ignore[arg-type]
        self._show_value(name)
        field.textChanged.connect(partial(self._on_text_changed, name))
        return control

    def set_values(self, values: Mapping[str, str]) -> None:
        self.values = dict(values)
        for name in self.fields:
            self._show_value(name)

    def _show_value(self, name: str) -> None:
        self.fields[name].setText(self.values.get(name, ""))
        self.fields[name].setCursorPosition(0)  # Show the start of a long value.

    def _on_text_changed(self, name: str, text: str) -> None:
        if text != self.values.get(name, ""):
            self.values[name] = text
            self.values_changed.emit()
