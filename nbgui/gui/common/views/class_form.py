"""The form that asks for the classes of an unlabeled sheet, and for their keywords."""

import re
from functools import partial
from itertools import pairwise

from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from nbgui.formatting import elide_middle, format_count
from nbgui.gui.common.views.view import View, ViewContext
from nbgui.gui.common.widgets.factories import (
    VerticalScrollArea,
    describe_widget,
    make_button,
    make_container,
    make_hbox,
    make_heading,
    make_label,
    make_vbox,
    set_margins,
)
from nbgui.gui.common.widgets.grid import DataGrid, GridData
from nbgui.io.cells import find_missing_markers
from nbgui.pipeline.labels import ValueIndex
from nbgui.pipeline.source import DataSource
from nbgui.session.labeling import list_classes, with_named_classes
from nbgui.session.state import Session

MIN_ROW_COUNT = 3


class ClassForm(View):
    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.source: DataSource | None = None
        self.has_keywords = context.kind.name == "text"
        self.name_edits: list[QLineEdit] = []
        self.keyword_edits: list[QLineEdit] = []
        self.title_label = make_label(role="strong", wrap=True)
        self.hint_label = make_label(role="muted", wrap=True)
        self.error_label = make_label(role="warning", wrap=True)
        self.sheet_grid = DataGrid("The rows to label")
        self.start_button = make_button("Start labelling", self.submit_classes, "Show the first row.", "primary")
        self._field_layout = QGridLayout()
        self._field_layout.addWidget(make_heading("Class"), 0, 0)
        self._field_layout.setColumnStretch(0, 1)
        if self.has_keywords:
            self._field_layout.addWidget(make_heading("Keywords, if you know any"), 0, 1)
            self._field_layout.setColumnStretch(1, 2)
        self._form = make_container(make_vbox(self._field_layout, make_hbox(self.start_button, None), self.error_label))
        self._append_fields()
        form_area = VerticalScrollArea(make_container(make_vbox(self._form, None)))
        body_layout = make_hbox((form_area, 1), (self.sheet_grid, 1), spacing=20)
        self.setLayout(set_margins(make_vbox(self.title_label, self.hint_label, (body_layout, 1)), 11))
        self.setFocusProxy(self.name_edits[0])

    def _append_fields(self) -> None:
        """Keep an empty row of fields at the end."""
        while len(self.name_edits) < MIN_ROW_COUNT or self.name_edits[-1].text():
            number = len(self.name_edits) + 1
            self.name_edits.append(name_edit := describe_widget(QLineEdit(), f"Class {number}"))
            keyword_edit = describe_widget(QLineEdit(self._form), f"Keywords of class {number}")
            self.keyword_edits.append(keyword_edit)
            keyword_edit.setPlaceholderText("words, or phrases between commas" if number == 1 else "")
            name_edit.textChanged.connect(self._append_fields)
            for column, edit in enumerate((name_edit, keyword_edit)):
                self._field_layout.addWidget(edit, number, column)
                edit.returnPressed.connect(self.submit_classes)
            keyword_edit.setVisible(self.has_keywords)
            previous_edits = self.keyword_edits[-2:-1]
            widgets = [*previous_edits, name_edit, keyword_edit, self.start_button]
            for first, second in pairwise(widgets):
                QWidget.setTabOrder(first, second)

    def show_session(self, session: Session) -> None:
        source, dataset = session.source, session.dataset
        if source is None or (sheet := source.sheet) is None or dataset is None:
            return
        self.title_label.setText(f"Name the classes of {format_count(len(sheet), 'row')}")
        self.hint_label.setText(
            f"Your labels go in the column “{elide_middle(dataset.label_name, 40)}”."
            if dataset.label_name
            else "Your labels go in a new column. If a column holds labels already, choose it under Label."
        )
        self.sheet_grid.set_data(GridData(sheet.column_names, len(sheet), sheet.get_cell, max_column_chars=60))
        if self.source is None or not self.source.is_version_of(source):
            self.error_label.clear()
            for edit in (*self.name_edits, *self.keyword_edits):
                edit.clear()
            keywords = dict(session.options.keywords)
            for index, name in enumerate(list_classes(session)):
                self.name_edits[index].setText(str(name))
                self.keyword_edits[index].setText(", ".join(keywords.get(name, ())))
        self.source = source

    def submit_classes(self) -> None:
        keywords_by_class: dict[str, list[str]] = {}
        for name_edit, keyword_edit in zip(self.name_edits, self.keyword_edits, strict=True):
            name, words = name_edit.text().strip(), _split_keywords(keyword_edit.text())
            if not (name or words):
                continue
            if error := _find_name_error(name, list(keywords_by_class)):
                self.error_label.setText(error)
                name_edit.setFocus()
                return
            keywords_by_class[name] = words
        self.error_label.setText("Name at least two classes." if len(keywords_by_class) < 2 else "")
        if len(keywords_by_class) > 1:
            self.labeling_edit_requested.emit(partial(with_named_classes, keywords_by_class=keywords_by_class))


def _split_keywords(text: str) -> list[str]:
    """Split at commas if there are any, so that a keyword can be a phrase, and otherwise at whitespace."""
    parts = re.split("[,;，、]", text)
    return [word for word in map(str.strip, parts if len(parts) > 1 else text.split()) if word]


def _find_name_error(name: str, other_names: list[str]) -> str | None:
    if not name:
        return "These keywords need a class."
    if ValueIndex(other_names).find_index(name) >= 0:
        return f"“{elide_middle(name, 40)}” is named twice."
    if name in find_missing_markers([name, *other_names], None):
        return f"“{name}” would be read as a missing label. Choose another name."
    return None
