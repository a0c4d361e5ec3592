"""A control for each read option of a data kind, built from its `OptionSpec`."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from nbgui.gui.common.widgets.factories import make_combo_box, make_form_layout
from nbgui.gui.sidebar.option_line_edit import OptionLineEdit
from nbgui.pipeline.data_kind import DataKind
from nbgui.pipeline.option_types import StringType
from nbgui.pipeline.options import OPTION_SPECS, ReadOptions

AUTO_DETECT_TEXT = "guess"


class ReadOptionsForm(QWidget):
    read_options_changed = Signal(object)

    def __init__(self, kind: DataKind, has_sheet: bool) -> None:
        super().__init__()
        self.read_options = ReadOptions()
        specs = [spec for spec in ReadOptions.get_specs().values() if spec.title and kind.name in spec.kinds]
        self.combo_boxes = {
            spec.name: make_combo_box(spec.title, (AUTO_DETECT_TEXT, *spec.presets), self._on_activated, spec.tooltip)
            for spec in specs
            if spec.presets
        }
        for name, combo_box in self.combo_boxes.items():
            combo_box.setEditable(isinstance(OPTION_SPECS[name].value_type, StringType))
        # For a sheet, the sidebar has combo boxes of the actual names in place of these fields.
        self.line_edits = {
            spec.name: OptionLineEdit(spec, AUTO_DETECT_TEXT)
            for spec in specs
            if not spec.presets and not (has_sheet and spec.name in ("label", "sheet"))
        }
        for name, line_edit in self.line_edits.items():
            line_edit.value_edited.connect(partial(self._on_value_edited, name))
        self.setLayout(make_form_layout(*self.combo_boxes.values(), *self.line_edits.values()))

    def show_read_options(self, read_options: ReadOptions) -> None:
        self.read_options = read_options
        for name, combo_box in self.combo_boxes.items():
            value = getattr(read_options, name)
            titles = (title for title, preset in OPTION_SPECS[name].presets.items() if preset == value)
            combo_box.setCurrentText(next(titles, value or AUTO_DETECT_TEXT))
        for name, line_edit in self.line_edits.items():
            line_edit.show_value(getattr(read_options, name))

    def _read_combo_boxes(self) -> dict[str, Any]:
        texts = {name: combo_box.currentText().strip() for name, combo_box in self.combo_boxes.items()}
        return {
            name: None if text in (AUTO_DETECT_TEXT, "") else OPTION_SPECS[name].presets.get(text, text)
            for name, text in texts.items()
        }

    def _on_activated(self) -> None:
        self.read_options_changed.emit(replace(self.read_options, **self._read_combo_boxes()))

    def _on_value_edited(self, name: str, value: Any) -> None:
        self.read_options_changed.emit(replace(self.read_options, **self._read_combo_boxes() | {name: value}))
