"""A slider and a text field for the smoothing parameter λ."""

from fractions import Fraction

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from nbgui.errors import InputError
from nbgui.gui.common.widgets.banner import show_error
from nbgui.gui.common.widgets.factories import describe_widget, make_hbox, make_slider
from nbgui.pipeline.options import parse_smoothing

SLIDER_VALUES = ("0", "0.001", "0.01", "0.1", "0.25", "0.5", "1", "2", "3", "5", "10", "20", "50", "100", "1000")
TOOLTIP = "λ is added to every count, so that what was never seen is unlikely rather than impossible."


class SmoothingControl(QWidget):
    value_changed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.slider = make_slider("Smoothing", TOOLTIP, len(SLIDER_VALUES) - 1)
        self.line_edit = describe_widget(
            QLineEdit(placeholderText="auto"),
            "Smoothing value",
            "Type any number from 0 up, or a fraction such as 1/3.",
        )
        self.line_edit.setMaximumWidth(self.fontMetrics().horizontalAdvance("0.001") + 22)
        self.slider.setMinimumWidth(44)
        describe_widget(self, "Smoothing", TOOLTIP).setLayout(make_hbox((self.slider, 1), self.line_edit))
        self.set_value(Fraction(1))
        self.slider.valueChanged.connect(lambda index: self._apply_text(SLIDER_VALUES[index]))
        self.line_edit.editingFinished.connect(lambda: self._apply_text(self.line_edit.text()))

    def set_value(self, value: Fraction | None) -> None:
        """Display `value` without emitting `value_changed`. None selects the model's default."""
        self.value = value
        if self.line_edit.isModified():  # Do not overwrite an edit in progress.
            return
        decimal_text = "" if value is None else f"{float(value):g}"
        self.line_edit.setText(decimal_text if value is None or Fraction(decimal_text) == value else str(value))
        self.slider.blockSignals(True)
        distances = [abs(Fraction(text) - (1 if value is None else value)) for text in SLIDER_VALUES]
        self.slider.setValue(distances.index(min(distances)))
        self.slider.blockSignals(False)

    def _apply_text(self, text: str) -> None:
        previous_value = value = self.value
        try:
            value = parse_smoothing(text) if text.strip() else None
        except InputError as error:
            show_error(self, error)
        self.line_edit.setModified(False)
        self.set_value(value)
        if value != previous_value:
            self.value_changed.emit(value)
