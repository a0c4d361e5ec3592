"""The editor of the training rows, with menus for rows, columns and column roles."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtWidgets import QMenu, QWidget

from nbgui.bayes.model import Array
from nbgui.formatting import elide_right
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.common.widgets.factories import (
    escape_mnemonics,
    make_button,
    make_card,
    make_hbox,
    make_label,
    make_menu_button,
    make_vbox,
    show_popup_menu,
)
from nbgui.gui.common.widgets.sheet_editor import SheetEditor
from nbgui.io.column_role import ColumnRole
from nbgui.io.sheet import Sheet
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.source import DataSource
from nbgui.session.state import Session

# A caption widens its column, so these are short.
ROLE_CAPTIONS: dict[str, str] = {
    ColumnRole.CATEGORICAL: "category",
    ColumnRole.NUMERIC: "number",
    ColumnRole.TIME_ORDER: "time order",
}
ROLE_TOOLTIPS: dict[str, str] = {
    ColumnRole.GROUP: "Rows with the same value share a fold. The column is not a feature.",
    ColumnRole.TIME_ORDER: "Every scored row is later than the rows that its model was trained on.",
}
MAX_RESERVED_WIDTH_FRACTION = 0.33  # of the window
MAX_WRAPPED_ROW_COUNT, WRAPPED_CELL_LENGTHS = 12, range(14, 100)
EMPTY_HINT = "Type the rows, with Tab between the cells and Enter after the last, or paste them from a spreadsheet."


def _get_column_roles(dataset: Dataset) -> dict[str, str]:
    """Return the role of every column, including those that only split the rows and those that a kind does not use."""
    roles = dict.fromkeys(dataset.get_sheet().column_names, str(ColumnRole.IGNORED)) | dict(dataset.column_roles)
    split_names = {ColumnRole.GROUP: dataset.group_name, ColumnRole.TIME_ORDER: dataset.time_order_name}
    return roles | {name: role for role, name in split_names.items() if name is not None}


class SheetView(QWidget):
    sheet_edited = Signal(object)
    read_options_changed = Signal(object)
    table_pasted = Signal(str)
    save_requested = Signal()
    row_selected = Signal(object, int)  # a dataset and the row whose calculation to show

    def __init__(self, roles: tuple[str, ...]) -> None:
        super().__init__()
        self.available_roles = roles
        self.source: DataSource | None = None
        self.column_roles: dict[str, str] = {}
        self._dataset: Dataset | None = None  # the active run's, if it was trained on the displayed rows
        self.editor = SheetEditor("Rows")
        self.editor.sheet_edited.connect(self.sheet_edited)
        self.editor.table_pasted.connect(self.table_pasted)
        header = self.editor.horizontalHeader()
        # The header reports a resize before all of its sections have their final widths.
        self._row_height_timer = QTimer(self, singleShot=True, interval=0)
        self._row_height_timer.timeout.connect(self._update_row_heights)
        header.sectionResized.connect(lambda: self._row_height_timer.start())
        header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(self._show_header_menu)
        header.sectionDoubleClicked.connect(self._prompt_for_column_name)
        self.hint_label = make_label(EMPTY_HINT, "muted", wrap=True)
        self.save_button = make_button("Save…", self.save_requested.emit, "Save the rows as CSV.")
        self.action_buttons = (
            make_menu_button("Row", self._populate_row_menu, "Predict a row, add one, or delete the selected ones."),
            make_menu_button("Column", self._populate_current_column_menu, "The selected column's role and name."),
            self.save_button,
        )
        self.setLayout(
            make_vbox(make_card(make_hbox(*self.action_buttons, None, spacing=4), (self.editor, 1), self.hint_label))
        )

    def show_session(self, session: Session) -> None:
        previous, self.source = self.source, session.source
        sheet = self.source.sheet if self.source else None
        was_edited = self.source is not None and self.source.original_content is not None
        is_same_dataset = bool(previous and self.source and previous.is_version_of(self.source) and was_edited)
        run = session.run
        self._dataset = run.dataset if run and run.inputs.source is self.source else None
        dataset = run.dataset if run and session.is_run_on_current_source else None
        roles = {} if dataset is None else _get_column_roles(dataset)
        captions = {name: ROLE_CAPTIONS.get(role, role) for name, role in roles.items() if name.casefold() != role}
        self.column_roles, has_new_captions = roles, captions != self.editor.column_captions
        self.editor.column_captions = captions
        if sheet is not None or self.editor.sheet.column_names:
            self.editor.show_sheet(Sheet((), ()) if sheet is None else sheet, is_same_dataset)
        if has_new_captions:
            self.editor.highlight_rows(None)
        self.fit_editor()
        self.hint_label.setVisible(sheet is not None and run is None)
        self.save_button.setVisible(was_edited)
        for button in self.action_buttons:
            button.setEnabled(sheet is not None)
        if sheet is not None and not len(sheet) and not (previous and previous.rows is sheet):
            self.editor.setCurrentIndex(self.editor.table_model.index(0, 0))
            self.editor.setFocus()

    def fit_editor(self) -> None:
        """Show a narrow table without scrolling, and a few short messages whole."""
        width = self.editor.preferred_width
        self.editor.setMinimumWidth(width if width < MAX_RESERVED_WIDTH_FRACTION * self.window().width() else 0)
        editor, last_column = self.editor, len(self.editor.sheet.column_names) - 1
        cells = (editor.sheet.get_cell(row, last_column) for row in range(len(editor.sheet)))
        editor.setWordWrap(
            0 < len(editor.sheet) <= MAX_WRAPPED_ROW_COUNT and max(map(len, cells)) in WRAPPED_CELL_LENGTHS
        )
        if editor.wordWrap():  # The last column stretches from this width.
            editor.setColumnWidth(last_column, editor.fontMetrics().horizontalAdvance("n" * WRAPPED_CELL_LENGTHS.start))
        self._row_height_timer.start()

    def _update_row_heights(self) -> None:
        editor, row_height = self.editor, self.editor.verticalHeader().defaultSectionSize()
        for row in range(min(len(editor.sheet) + 1, MAX_WRAPPED_ROW_COUNT)):
            height = editor.sizeHintForRow(row) if editor.wordWrap() else row_height
            editor.setRowHeight(row, height if height > 1.5 * row_height else row_height)

    def highlight_rows(self, masks: tuple[Array, Array] | None) -> None:
        masks = None if self._dataset is None else masks
        if masks or self.editor.has_highlight:
            self.editor.highlight_rows(masks)

    def _show_header_menu(self, position: QPoint) -> None:
        header = self.editor.horizontalHeader()
        if (index := header.logicalIndexAt(position)) >= 0:
            show_popup_menu(self, header.mapToGlobal(position), lambda menu: self.populate_column_menu(menu, index))

    def _populate_row_menu(self, menu: QMenu) -> None:
        row = max(self.editor.currentIndex().row(), 0)
        if self._dataset is not None and row < len(self._dataset):
            menu.addAction(f"Predict row {row + 1:,}", partial(self.row_selected.emit, self._dataset, row))
        menu.addAction("Add a row", self.editor.add_row)
        menu.addAction("Delete the selected rows", self.editor.delete_rows)

    def _populate_current_column_menu(self, menu: QMenu) -> None:
        self.populate_column_menu(menu, max(self.editor.currentIndex().column(), 0))

    def populate_column_menu(self, menu: QMenu, column_index: int) -> None:
        sheet = self.editor.sheet
        name, column_count = sheet.column_names[column_index], len(sheet.column_names)
        menu.addAction(escape_mnemonics(elide_right(name))).setEnabled(False)
        menu.setToolTipsVisible(True)
        for role in map(ColumnRole, self.available_roles):
            action = menu.addAction(role.replace("_", " ").capitalize(), partial(self.set_column_role, name, role))
            action.setToolTip(ROLE_TOOLTIPS.get(role, ""))
            action.setCheckable(True)
            action.setChecked(self.column_roles.get(name, ColumnRole.IGNORED) == role)
        menu.addSeparator()
        menu.addAction("Rename…", partial(self._prompt_for_column_name, column_index))
        # Insert before the last column, which is the default label.
        menu.addAction(
            "Add a column",
            lambda: self.editor.apply_edit(sheet.with_empty_column(column_count - 1, f"X{column_count}")),
        )
        delete_action = menu.addAction(
            "Delete the column", lambda: self.editor.apply_edit(sheet.without_column(column_index))
        )
        delete_action.setEnabled(column_count > 2)

    def set_column_role(self, column_name: str, role: ColumnRole) -> None:
        if self.source is None:
            return
        read_options = self.source.read_options
        if ColumnRole.TEXT in (role, self.column_roles.get(column_name)):
            # An explicit text column disables inference, so the inferred ones become explicit too.
            text_names = (name for name, current_role in self.column_roles.items() if current_role == ColumnRole.TEXT)
            read_options = replace(read_options, text=tuple(text_names))
        self.read_options_changed.emit(read_options.with_role(column_name, role))

    def _prompt_for_column_name(self, index: int) -> None:
        names = list(self.editor.sheet.column_names)
        if name := dialogs.ask_text(self, "Rename the column", "Name:", names[index]):
            names[index] = name
            self.editor.apply_edit(self.editor.sheet.with_column_names(names))
