"""Menus and controls that mark a word as a keyword of a class or as a stop word."""

from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QSizePolicy, QWidget

from nbgui.bayes.metrics import Label
from nbgui.formatting import elide_middle
from nbgui.gui.common.views.class_menu import EditCallback, format_menu_item
from nbgui.gui.common.views.view import ViewContext
from nbgui.gui.common.widgets.factories import (
    describe_widget,
    escape_mnemonics,
    make_button,
    make_container,
    make_hbox,
    make_menu_button,
    populate_on_show,
    show_popup_menu,
)
from nbgui.gui.jobs import JobKey
from nbgui.kinds.text.classifier import TextClassifier
from nbgui.session.labeling import is_same_word, list_classes, with_word_mark
from nbgui.session.state import Session
lazy from nbgui.kinds.text.vocabulary_queries import suggest_keywords

MAX_SUGGESTION_COUNT, SUGGESTION_SPACING = 8, 4


def can_mark_words(session: Session) -> bool:
    return session.kind.name == "text" and session.dataset is not None


def populate_word_menu(menu: QMenu, word: str, session: Session, apply_edit: EditCallback) -> None:
    """Add a checkable action for each mark of `word`. Unchecking one removes the mark."""
    menu.addAction(f"“{format_menu_item(word)}”").setEnabled(False)
    keywords = dict(session.options.keywords)
    marks: list[tuple[str, Label | None, tuple[str, ...]]] = [
        (f"Keyword of {format_menu_item(name)}", name, keywords.get(name, ())) for name in list_classes(session)
    ]
    for title, class_name, words in (*marks, ("Stop word", None, session.options.stop_words)):
        is_marked = any(is_same_word(word, other) for other in words)
        edit = partial(with_word_mark, word=word, class_name=None)
        if not is_marked:
            edit = partial(edit, class_name=class_name, is_stop_word=class_name is None)
        action = menu.addAction(title, partial(apply_edit, edit))
        action.setCheckable(True)
        action.setChecked(is_marked)


class WordMarker(QWidget):
    """A field in which to type a word, optionally the suggested keywords, and a menu of the marked words."""

    edit_requested = Signal(object)  # a `SessionEdit`
    menu_closed = Signal()

    def __init__(self, context: ViewContext, has_suggestions: bool) -> None:
        super().__init__()
        self.context = context
        self.session: Session | None = None
        self._classifier: object = None  # for which suggestions were last requested
        self._suggestions: list[tuple[Label, str]] = []
        self.word_edit = describe_widget(
            QLineEdit(placeholderText="Mark a word…"), "Word to mark", "Type a word or a phrase, and press Enter."
        )
        self.word_edit.setMaximumWidth(12 * self.fontMetrics().height())
        self.word_edit.returnPressed.connect(self._on_word_entered)
        self.marks_button = make_menu_button("Marked", self._populate_marks_menu, "Your keywords and stop words.")
        self.suggestion_buttons = [
            make_button("", partial(self._on_suggestion_clicked, index), role="chip")
            for index in range(MAX_SUGGESTION_COUNT * has_suggestions)
        ]
        for button in (*self.suggestion_buttons, self.marks_button):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.hide()
        self._suggestion_bar = make_container(make_hbox(*self.suggestion_buttons, None, spacing=SUGGESTION_SPACING))
        self._suggestion_bar.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(make_hbox(self.word_edit, (self._suggestion_bar, 1), self.marks_button))

    def show_session(self, session: Session) -> None:
        self.session = session
        self.setVisible(can_mark_words(session))
        mark_count = len(session.options.stop_words) + sum(len(words) for _, words in session.options.keywords)
        self.marks_button.setText(f"Marked ({mark_count})")
        self.marks_button.setVisible(mark_count > 0)
        classifier = session.run.classifier if session.run and session.is_run_on_current_source else None
        if not (self.suggestion_buttons and isinstance(classifier, TextClassifier)):
            self._show_suggestions([])
        elif classifier is not self._classifier:
            self.context.background_jobs.start_job(
                JobKey.SUGGEST_KEYWORDS,
                lambda _: suggest_keywords(classifier, MAX_SUGGESTION_COUNT),
                self._show_suggestions,
            )
        self._classifier = classifier

    def show_word_menu(self, word: str, global_position: QPoint) -> None:
        if (session := self.session) and can_mark_words(session):
            show_popup_menu(self, global_position, partial(self._populate_word_menu, word))

    def _populate_word_menu(self, word: str, menu: QMenu) -> None:
        assert self.session is not None
        populate_word_menu(menu, word, self.session, self.edit_requested.emit)
        menu.triggered.connect(self.word_edit.clear)
        menu.aboutToHide.connect(self.menu_closed)

    def _populate_marks_menu(self, menu: QMenu) -> None:
        assert self.session is not None
        options = self.session.options
        for group_name, words in (*options.keywords, ("stop word", options.stop_words)):
            for word in words:
                submenu = menu.addMenu(f"{format_menu_item(word)}: {format_menu_item(group_name)}")
                populate_on_show(submenu, partial(self._populate_word_menu, word))

    def _on_word_entered(self) -> None:
        if word := self.word_edit.text().strip():
            self.show_word_menu(word, self.word_edit.mapToGlobal(self.word_edit.rect().bottomLeft()))

    def _on_suggestion_clicked(self, index: int) -> None:
        button = self.suggestion_buttons[index]
        self.show_word_menu(self._suggestions[index][1], button.mapToGlobal(button.rect().bottomLeft()))

    def _show_suggestions(self, suggestions: list[tuple[Label, str]]) -> None:
        """Show as many of `suggestions` as fit in the width."""
        self._suggestions, free_width = suggestions, self._suggestion_bar.width()
        for index, button in enumerate(self.suggestion_buttons):
            if index < len(suggestions):
                class_name, word = suggestions[index]
                button.setText(escape_mnemonics(f"{elide_middle(word, 16)}: {elide_middle(class_name, 12)}?"))
                describe_widget(button, word, f"“{word}” is typical of {class_name}. Confirm that, or correct it.")
                free_width -= button.sizeHint().width() + SUGGESTION_SPACING
            button.setVisible(index < len(suggestions) and free_width >= 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_suggestions(self._suggestions)
