"""A control for each training option of a data kind, built from its `OptionSpec`."""

from collections.abc import Collection, Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QSlider, QSpinBox, QWidget

from nbgui.gui.common.widgets.factories import (
    describe_widget,
    disable_wheel,
    make_checkbox,
    make_combo_box,
    make_container,
    make_form_layout,
    make_hbox,
    make_slider,
    set_combo_items,
)
from nbgui.gui.common.widgets.smoothing_control import SmoothingControl
from nbgui.gui.sidebar.option_line_edit import OptionLineEdit
from nbgui.pipeline.data_kind import DataKind
from nbgui.pipeline.option_spec import OptionSpec
from nbgui.pipeline.option_types import BooleanType, IntegerType
from nbgui.pipeline.options import TrainingOptions
from nbgui.pipeline.source import ModelSource
from nbgui.session.state import Session

AUTOMATIC_TEXT = "automatic"
SAVED_MODEL_OPTIONS = ("model", "smoothing", "smooth_prior")


class TrainingOptionControls(QObject):
    options_changed = Signal(object)  # a dict of the changed options

    def __init__(self, parent: QObject, kind: DataKind, names: Collection[str] | None = None) -> None:
        """Create the controls of the options `names`, by default of all that apply to `kind`."""
        super().__init__(parent)
        self.kind = kind
        self._model_name = kind.models.default.name  # the selected model, or else that of the active run
        self._combo_values: dict[str, list[object]] = {}
        self._integer_inputs: dict[str, tuple[QSlider, QSpinBox]] = {}
        self._specs = [spec for spec in TrainingOptions.get_specs().values() if spec.title and kind.name in spec.kinds]
        self._specs = [spec for spec in self._specs if names is None or spec.name in names]
        self.smoothing_control = SmoothingControl()
        self.controls = {spec.name: self._create_control(spec) for spec in self._specs}

    @property
    def threshold_slider(self) -> QSlider:
        return self._integer_inputs["threshold"][0]

    def build_form(self, names: Sequence[str], *leading_widgets: QWidget) -> QFormLayout:
        return make_form_layout(*leading_widgets, *(self.controls[name] for name in names))

    def _create_control(self, spec: OptionSpec) -> QWidget:
        emit_change = partial(self._emit_change, spec.name)
        if spec.name == "smoothing":
            self.smoothing_control.value_changed.connect(emit_change)
            return self.smoothing_control
        if isinstance(spec.value_type, BooleanType):
            checkbox: QCheckBox = make_checkbox(
                spec.title, False, lambda: emit_change(checkbox.isChecked()), spec.tooltip
            )
            return checkbox
        if spec.presets or spec.name == "model":
            tooltip = spec.tooltip if spec.presets else " ".join(model.tooltip for model in self.kind.models.values())
            combo_box: QComboBox = make_combo_box(
                spec.title, (), lambda: emit_change(self._combo_values[spec.name][combo_box.currentIndex()]), tooltip
            )
            return combo_box
        if isinstance(spec.value_type, IntegerType) and spec.value_type.maximum and spec.default is not None:
            return self._create_slider(spec, spec.value_type.minimum, spec.value_type.maximum)
        line_edit = OptionLineEdit(spec, AUTOMATIC_TEXT)
        line_edit.value_edited.connect(emit_change)
        return line_edit

    def _create_slider(self, spec: OptionSpec, minimum: int, maximum: int) -> QWidget:
        slider = make_slider(spec.title, spec.tooltip, maximum)
        spin_box = disable_wheel(describe_widget(QSpinBox(maximum=maximum), f"{spec.title} value", spec.tooltip))
        self._integer_inputs[spec.name] = slider, spin_box
        for widget in (slider, spin_box):
            widget.setMinimum(minimum)
            widget.valueChanged.connect(partial(self._emit_change, spec.name))
        return describe_widget(make_container(make_hbox((slider, 1), spin_box)), spec.title, spec.tooltip)

    def _emit_change(self, name: str, value: object) -> None:
        changes = {name: value}
        is_default_model = self.kind.models.is_default(self._model_name)
        toggles_default_model = name == "model" and self.kind.models.is_default(value) != is_default_model
        if toggles_default_model and self.kind.is_used_by_default_model("smoothing"):
            changes["smoothing"] = None  # The default model tunes λ, and a textbook model starts from 1.
        if is_default_model and not self.kind.is_used_by_default_model(name):
            changes["model"] = self._model_name  # An option of the reference model must not change the selection.
        self.options_changed.emit(changes)

    def show_session(self, session: Session, is_training: bool) -> None:
        """Show the session's options. Unless `is_training`, the model shown is that of the active run."""
        options, run, models = session.options, session.run, self.kind.models
        run_model_name = run.classifier.model_name if run else models.default.name
        is_training_on_new_source = is_training and not session.is_run_on_current_source
        self._model_name = options.model or (models.default.name if is_training_on_new_source else run_model_name)
        self.blockSignals(True)
        for spec in self._specs:
            control, value = self.controls[spec.name], getattr(options, spec.name)
            if spec.name == "model":
                items: dict[str, object] = {models[name].title: name for name in self._list_model_names(session)}
                self._fill_combo_box("model", items, self._model_name if is_training or not run else run_model_name)
            elif isinstance(control, QComboBox):
                self._fill_combo_box(spec.name, {spec.placeholder or AUTOMATIC_TEXT: None, **spec.presets}, value)
            elif isinstance(control, QCheckBox):
                control.setChecked(bool(getattr(run.classifier.options, spec.name) if value is None and run else value))
            elif isinstance(control, OptionLineEdit):
                control.show_value(value)
            for widget in self._integer_inputs.get(spec.name, ()):
                widget.setValue(value)
            control.setEnabled(self._is_applicable(spec, session))
        is_smoothing_tuned = models.is_default(self._model_name) and self.kind.is_used_by_default_model("smoothing")
        self.smoothing_control.set_value(options.smoothing if is_smoothing_tuned else options.exact_smoothing)
        self.blockSignals(False)

    def _list_model_names(self, session: Session) -> list[str]:
        if isinstance(session.source, ModelSource):
            saved = session.source.saved_model
            classifiers = filter(None, (saved.classifier, saved.classifier.reference_classifier))
            return [classifier.model_name for classifier in classifiers]
        return list(self.kind.models)

    def _is_applicable(self, spec: OptionSpec, session: Session) -> bool:
        models = self.kind.models
        # A saved model's counts accept another λ, unless the model was calibrated for a specific one.
        if session.source and session.source.rows is None:
            return spec.name in SAVED_MODEL_OPTIONS and self._list_model_names(session) != [models.default.name]
        # The reference model is trained beside the default one, so its options apply too.
        trained_names = [self._model_name, *([models.reference.name] if models.is_default(self._model_name) else [])]
        return session.inputs is not None and any(spec.is_used_by(self.kind.name, name) for name in trained_names)

    def _fill_combo_box(self, name: str, items: dict[str, object], value: object) -> None:
        if value not in items.values():
            items[f"{value:,}" if isinstance(value, int) else str(value)] = value
        self._combo_values[name] = list(items.values())
        combo_box = self.controls[name]
        assert isinstance(combo_box, QComboBox)
        set_combo_items(combo_box, items, self._combo_values[name].index(value))
