"""The run history: each run's changed inputs and score, and a significance test between two runs."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from nbgui.formatting import elide_middle
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.common.widgets.factories import make_button, make_hbox, make_heading, make_label, make_vbox
from nbgui.gui.common.widgets.grid import DataGrid, GridData
from nbgui.pipeline.experiments import compare_runs
from nbgui.pipeline.training import TrainingRun
from nbgui.session.input_diff import describe_input_changes
from nbgui.session.state import HistoryEntry, Session

DIFFERENCES_HEADER = "what differs from the run before"
HEADERS = ("run", "model", "accuracy", "95 % interval", "total cost", "textbook model", DIFFERENCES_HEADER)
COMPARISON_HINT = (
    "Change a setting to make another run. Select a run to compare it with the one shown (▶), or select two."
)


def _format_cells(entry: HistoryEntry, previous: HistoryEntry | None) -> dict[str, str]:
    """Return the cells of `entry`'s row, by header."""
    run = entry.run
    assert run.evaluation is not None
    accuracy, interval = run.evaluation.formatted_accuracy
    accuracy += "" if run.evaluation.class_priors is None else " (weighted)"
    changes = (
        describe_input_changes(previous.run.resolved_inputs, run.resolved_inputs)
        if previous
        else [run.inputs.source.name]
    )
    cells = {"run": entry.name + (" (pinned)" if entry.is_pinned else ""), "model": run.classifier.model_name}
    cells |= {"accuracy": accuracy, "95 % interval": interval, DIFFERENCES_HEADER: ", ".join(changes)}
    if run.evaluation.loss_matrix is not None:
        cells["total cost"] = f"{run.evaluation.total_cost:,.6g}"
    if run.reference_run and run.reference_run.evaluation:
        cells["textbook model"] = run.reference_run.evaluation.formatted_accuracy[0]
    return cells


class HistoryPanel(QWidget):
    history_edited = Signal(object)
    run_selected = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.entries: tuple[HistoryEntry, ...] = ()
        self.current_run: TrainingRun | None = None
        self.grid = DataGrid("Runs", "Each scored run is listed here.")
        self.grid.setSelectionBehavior(DataGrid.SelectionBehavior.SelectRows)
        self.grid.selectionModel().selectionChanged.connect(self._on_selection_changed)
        self.grid.doubleClicked.connect(self.restore_selected_run)
        self.comparison_label = make_label(COMPARISON_HINT, wrap=True)
        self.pin_button = make_button("Pin", self.toggle_pin, "A pinned run is kept however many follow.")
        self.action_buttons = (
            make_button("Go back", self.restore_selected_run, "Show this run, with its data and settings."),
            self.pin_button,
            make_button("Rename…", self.rename_selected_run),
            make_button("Delete", self.delete_selected_runs),
        )
        for button in self.action_buttons:  # Otherwise showing them would shift the grid under the pointer.
            policy = button.sizePolicy()
            policy.setRetainSizeWhenHidden(True)
            button.setSizePolicy(policy)
        title_bar = make_hbox(make_heading("Runs"), None, *self.action_buttons, spacing=5)
        self.setLayout(make_vbox(title_bar, (self.grid, 1), self.comparison_label, spacing=4))

    def show_session(self, session: Session) -> None:
        has_new_entry = len(session.history) > len(self.entries)
        self.entries, self.current_run = entries, current_run = session.history, session.run

        rows = [_format_cells(entry, previous) for entry, previous in zip(entries, (None, *entries), strict=False)]
        headers = [header for header in HEADERS if any(header in cells for cells in rows)]

        def get_text(row: int, column: int) -> str:
            return rows[row].get(headers[column], "")

        def get_marker(row: int) -> str:
            return "▶" if current_run and entries[row].run.inputs == current_run.inputs else ""

        self.grid.set_data(GridData(headers, len(entries), get_text, get_row_header=get_marker), resize_columns=True)
        if has_new_entry:
            self.grid.scrollToBottom()
        self._on_selection_changed()

    @property
    def selected_entries(self) -> list[HistoryEntry]:
        return [self.entries[index.row()] for index in self.grid.selectionModel().selectedRows()]

    def _on_selection_changed(self, *_: object) -> None:
        selected = self.selected_entries
        for button in self.action_buttons:
            button.setVisible(bool(selected))
        self.pin_button.setText("Unpin" if selected and all(entry.is_pinned for entry in selected) else "Pin")
        current = [entry for entry in self.entries if self.current_run and entry.run.inputs == self.current_run.inputs]
        pair = list(dict.fromkeys([*selected, *current]))[:2]
        named_runs = [(elide_middle(entry.name, 30), entry.run) for entry in pair]
        if len(named_runs) == 1 and (reference_run := named_runs[0][1].reference_run):
            named_runs = [(run.classifier.model_name, run) for run in (named_runs[0][1], reference_run)]
        if len(named_runs) < 2:
            self.comparison_label.setText(COMPARISON_HINT)
        elif comparison := compare_runs(named_runs[0][1], named_runs[1][1]):
            self.comparison_label.setText(comparison.format_summary(named_runs[0][0], named_runs[1][0]))
        else:
            self.comparison_label.setText(f"{named_runs[0][0]} and {named_runs[1][0]} were scored on different rows.")

    def restore_selected_run(self, *_: object) -> None:
        if selected := self.selected_entries:
            self.run_selected.emit(selected[0].run)

    def toggle_pin(self) -> None:
        selected = self.selected_entries
        is_pinned = not all(entry.is_pinned for entry in selected)
        self.history_edited.emit(
            tuple(replace(entry, is_pinned=is_pinned) if entry in selected else entry for entry in self.entries)
        )

    def rename_selected_run(self) -> None:
        selected = self.selected_entries[0]
        if name := dialogs.ask_text(self, "Rename the run", "Name:", selected.name):
            self.history_edited.emit(
                tuple(replace(entry, name=name) if entry is selected else entry for entry in self.entries)
            )

    def delete_selected_runs(self) -> None:
        selected = self.selected_entries
        self.grid.clearSelection()
        self.history_edited.emit(tuple(entry for entry in self.entries if entry not in selected))
