"""An editor for the loss matrix."""

from PySide6.QtCore import Signal

from nbgui.errors import InputError
from nbgui.formatting import elide_middle
from nbgui.gui.common.widgets.banner import show_error
from nbgui.gui.common.widgets.grid import DataGrid, GridData
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.options import parse_costs


class CostMatrixEditor(DataGrid):
    costs_changed = Signal(object)

    def __init__(self) -> None:
        super().__init__("Misclassification costs")
        self.setShowGrid(True)
        self.clicked.connect(self.edit)

    def show_costs(self, classifier: Classifier) -> None:
        names = [elide_middle(name, 10) for name in classifier.classes]

        def set_cost(actual_index: int, predicted_index: int, text: str) -> None:
            other_costs = [
                cost
                for cost in classifier.costs
                if tuple(map(classifier.get_class_index, cost[:2])) != (actual_index, predicted_index)
            ]
            new_cost = classifier.classes[actual_index], classifier.classes[predicted_index], text.replace(",", ".")
            try:
                costs = parse_costs([*other_costs, new_cost])
            except InputError as error:
                show_error(self, error)
                return
            self.costs_changed.emit(costs)

        def format_cost(actual_index: int, predicted_index: int) -> str:
            if classifier.loss_matrix is None:
                return "0" if actual_index == predicted_index else "1"
            return f"{classifier.loss_matrix[actual_index, predicted_index]:.12g}"

        tooltips = list(map(str, classifier.classes))
        grid_data = GridData(
            names, len(names), format_cost, set_cost, get_row_header=names.__getitem__, header_tooltips=tooltips
        )
        self.set_data(grid_data, resize_columns=True)
        self.setFixedHeight((min(len(names), 5) + 1) * self.verticalHeader().defaultSectionSize() + 12)
