"""A field for a student's number, and the conventions that give it."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from nbgui.errors import InputError
from nbgui.gui.common.widgets.factories import (
    LayoutItem,
    ScrollArea,
    describe_widget,
    make_button,
    make_container,
    make_hbox,
    make_label,
    make_vbox,
)
from nbgui.gui.jobs import JobKey, JobRunner
from nbgui.pipeline.data_kind import DataKind
from nbgui.session.query_result import QueryResult
lazy from nbgui.session.answer_matching import AnswerMatch, find_answer_matches
lazy from nbgui.session.typed_number import Agreement

PROMPT = "Type your score or posterior, such as 28/43, 0.651, 65.1 % or 6.9e-5, and press Enter."
NO_MATCH_MESSAGE = (
    "No convention gives this number. Check the rows and the query, then compare your fractions with these."
)
CLOSE_MATCH_MESSAGE = "No convention gives exactly this number. Rounding the factors could explain the difference."


class AnswerMatchPanel(QWidget):
    options_changed = Signal(object)  # a dict of changed training options

    def __init__(self, kind: DataKind, jobs: JobRunner) -> None:
        super().__init__()
        self.kind, self.jobs = kind, jobs
        self.result: QueryResult | None = None
        self.matches: list[AnswerMatch] = []
        self.number_edit = describe_widget(QLineEdit(placeholderText="Your number"), "Your number", PROMPT)
        self.number_edit.returnPressed.connect(self.start_search)
        self.scroll_area = ScrollArea(QWidget())
        buttons = make_button("Match", self.start_search), make_button("Close", self.hide, role="link")
        self.setLayout(
            make_vbox(make_hbox((self.number_edit, 1), *buttons, spacing=4), (self.scroll_area, 1), spacing=4)
        )
        self.setFocusProxy(self.number_edit)
        self._show_matches([], PROMPT)

    def show_query_result(self, result: QueryResult) -> None:
        """Search again, because the matches depend on the rows, the query and the current options."""
        self.result = result
        if not self.isHidden():
            self.start_search()

    def start_search(self) -> None:
        self.jobs.cancel(JobKey.SWEEP)
        if self.result is None or not (text := self.number_edit.text().strip()):
            self._show_matches([], PROMPT)
            return
        self._show_matches([], "Trying the books' conventions…")
        task = partial(find_answer_matches, self.kind, self.result, text)
        self.jobs.start_job(JobKey.SWEEP, task, self._on_search_finished, self._on_search_failed)

    def _on_search_finished(self, matches: list[AnswerMatch]) -> None:
        is_close = bool(matches) and matches[0].agreement == Agreement.CLOSE
        self._show_matches(matches, CLOSE_MATCH_MESSAGE if is_close else "" if matches else NO_MATCH_MESSAGE)

    def _on_search_failed(self, error: InputError) -> None:
        self._show_matches([], f"{error.cause}.")

    def _show_matches(self, matches: list[AnswerMatch], message: str) -> None:
        self.matches, self.message = matches, message
        items: list[LayoutItem] = [make_label(message, "muted", wrap=True)] if message else []
        for match in matches:
            action = (
                make_button("Apply", partial(self.options_changed.emit, match.changes), ", ".join(match.conventions))
                if match.changes
                else make_label("In use", "remark")
            )
            items.append(make_hbox((make_label(match.description, wrap=True), 1), action))
        if previous_content := self.scroll_area.takeWidget():
            previous_content.setParent(self)  # It may own the button whose click is being handled.
            previous_content.hide()
            previous_content.deleteLater()
        self.scroll_area.set_content(make_container(make_vbox(*items, None)))
