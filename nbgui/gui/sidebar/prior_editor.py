"""An editor for the class priors."""

from PySide6.QtWidgets import QWidget

from nbgui.errors import InputError
from nbgui.formatting import elide_middle
from nbgui.gui.common.widgets.banner import show_error
from nbgui.gui.common.widgets.factories import make_button, make_label, make_slider, make_vbox
from nbgui.gui.common.widgets.grid import DataGrid, GridData, Role
from nbgui.gui.controller import Controller
from nbgui.gui.theme import get_class_color, get_color
from nbgui.pipeline.options import parse_priors

PRIOR_TOOLTIP = "How common each class is before the query is seen. A change applies at once, without training."
SLIDER_PERCENTS = (0.1, 0.2, 0.5, 1, 2, *range(5, 100, 5), 98, 99, 99.5, 99.8, 99.9)
MAX_VISIBLE_ROW_COUNT = 10


class PriorEditor(QWidget):
    """A table of the priors, and a slider for the class of its current row."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller
        self.grid = DataGrid("Priors")
        self.grid.horizontalHeader().hide()
        self.grid.selectionModel().currentChanged.connect(self._update_slider)
        self.slider_label = make_label(role="muted", wrap=True)
        self.slider = make_slider("Prior of the selected class", PRIOR_TOOLTIP, len(SLIDER_PERCENTS) - 1)
        self.slider.valueChanged.connect(lambda index: self.set_prior(self._class_index, str(SLIDER_PERCENTS[index])))
        self.reset_button = make_button("Use the training prior", lambda: controller.set_priors(()), role="link")
        self.setLayout(make_vbox(self.slider_label, self.slider, self.grid, self.reset_button, spacing=3))

    @property
    def _class_index(self) -> int:
        return max(self.grid.currentIndex().row(), 0)

    def refresh(self) -> None:
        if (run := self.controller.session.run) is None:
            return
        classes, priors = run.classifier.classes, run.classifier.class_priors
        self.grid.set_data(
            GridData(
                ("prior",),
                len(classes),
                lambda row, _: f"{100 * priors[row]:.3g} %",
                lambda row, _, text: self.set_prior(row, text),
                lambda row, _, role: get_color(get_class_color(row)) if role == Role.DecorationRole else None,
                lambda row: elide_middle(classes[row], 14),
            )
        )
        row_height = self.grid.verticalHeader().defaultSectionSize()
        self.grid.setFixedHeight(min(len(classes), MAX_VISIBLE_ROW_COUNT) * row_height + 2)
        self.reset_button.setVisible(bool(run.classifier.priors))
        self._update_slider()

    def _update_slider(self) -> None:
        if (run := self.controller.session.run) is None or self._class_index >= len(run.classifier.classes):
            return
        self.slider_label.setText(f"P({elide_middle(run.classifier.classes[self._class_index], 20)})")
        distances = [abs(percent - 100 * run.classifier.class_priors[self._class_index]) for percent in SLIDER_PERCENTS]
        self.slider.blockSignals(True)
        self.slider.setValue(distances.index(min(distances)))
        self.slider.blockSignals(False)

    def set_prior(self, class_index: int, text: str) -> None:
        """Set a class's prior to `text`, a percentage or a fraction such as 1/3.

        The other priors that the user set are kept, as long as they leave a remainder and a class to take it.
        """
        if (run := self.controller.session.run) is None:
            return
        classifier = run.classifier
        others = tuple(prior for prior in classifier.priors if classifier.get_class_index(prior[0]) != class_index)
        try:
            priors = parse_priors({classifier.classes[class_index]: text if {"%", "/"} & set(text) else f"{text} %"})
            if len(others) + 1 < len(classifier.classes) and sum(value for _, value in others + priors) < 1:
                priors = others + priors
            self.controller.set_priors(priors)
        except InputError as error:
            show_error(self, error)
