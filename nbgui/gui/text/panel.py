"""The Text tab's query panel: a message editor, the prediction and each word's contribution."""

from functools import partial

from PySide6.QtWidgets import QMenu

from nbgui.assets import get_asset_path
from nbgui.gui.common.panel import QueryPanel
from nbgui.gui.common.views.class_menu import format_menu_item
from nbgui.gui.common.views.view import ViewContext
from nbgui.gui.common.views.word_marker import can_mark_words, populate_word_menu
from nbgui.gui.common.widgets.factories import (
    make_button,
    make_card,
    make_checkbox,
    make_container,
    make_hbox,
    make_heading,
    make_menu_button,
    make_vbox,
)
from nbgui.gui.common.widgets.figure import QUERY_RESULT_PROPERTY
from nbgui.gui.common.widgets.message_edit import MessageEdit, prepare_highlights
from nbgui.gui.common.widgets.prediction_panel import EMPTY_EXPLANATION, PredictionHeadline, PredictionPanel
from nbgui.gui.embedding_loader import CHECKBOX_TITLE, CHECKBOX_TOOLTIP
from nbgui.gui.jobs import JobKey
from nbgui.kinds.text.classifier import TextClassifier, TokenHighlight
from nbgui.pipeline.queries import Query
from nbgui.session.query_result import MAX_SYNCHRONOUS_QUERY_LENGTH, QueryResult
from nbgui.session.state import Session

HIGHLIGHT_TOOLTIP = (
    "Each word has the colour of the class that it favours. Underlined words count against the prediction, "
    "and dotted ones were never seen. Click a word to mark it as a keyword or a stop word."
)
POSTS_FILE_NAME = "posts.csv"
POSTS_SAMPLE_MESSAGE, POSTS_EXAMPLE_MESSAGES = "my dog is stupid", ("love my dalmation", "stupid garbage")


class TextPanel(QueryPanel):
    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.message_editor = MessageEdit()
        self.message_editor.textChanged.connect(self._on_text_changed)
        self.setFocusProxy(self.message_editor)
        self.prediction_panel = panel = PredictionPanel(PredictionHeadline("textAnswer"))
        panel.probability_bars.class_selected.connect(self.rival_selected)
        example_buttons = (
            make_button(message, partial(self._try_message, message), "Predict this message.", "chip")
            for message in POSTS_EXAMPLE_MESSAGES
        )
        self.example_bar = make_container(make_hbox(*example_buttons, None, spacing=4))
        self.example_bar.hide()
        self._session: Session | None = None
        self._clicked_word = ""
        self.message_editor.word_clicked.connect(lambda word, _: self._show_mark_button(word))
        self.mark_button = make_menu_button("Mark", self._populate_mark_menu, "Make it a keyword or a stop word.")
        self.embeddings_checkbox = make_checkbox(CHECKBOX_TITLE, False, self._request_embeddings, CHECKBOX_TOOLTIP)
        self.mark_button.hide()
        self.embeddings_checkbox.hide()
        query_layout = make_vbox(
            make_heading("Message", HIGHLIGHT_TOOLTIP),
            (self.message_editor, 1),
            make_hbox(self.mark_button, (self.example_bar, 1), None, self.embeddings_checkbox, spacing=4),
            panel.headline,
            panel.probability_bars,
            spacing=4,
        )
        waterfall_layout = panel.build_waterfall_layout()
        self.setLayout(make_vbox(make_card((make_hbox((query_layout, 1), (waterfall_layout, 1), spacing=14), 1))))

    def _try_message(self, message: str) -> None:
        self.show_query(message)
        self.query_edited.emit(message)

    def show_session(self, session: Session) -> None:
        self._session = session
        self._show_mark_button(self._clicked_word)

    def _show_mark_button(self, word: str) -> None:
        """Offer to mark `word`. The button takes the place of the examples, which show if `word` is empty."""
        session = self._session
        self._clicked_word = word if session and can_mark_words(session) else ""
        self.mark_button.setText(f"Mark “{format_menu_item(word)}”")
        self.mark_button.setVisible(bool(self._clicked_word))
        is_sample = bool(session and session.source and session.source.paths == (get_asset_path(POSTS_FILE_NAME),))
        self.example_bar.setVisible(is_sample and not self._clicked_word)

    def _populate_mark_menu(self, menu: QMenu) -> None:
        if self._session:
            self.mark_button.setFocus()  # In the editor, Undo would apply to the text and not to the mark.
            populate_word_menu(menu, self._clicked_word, self._session, self.labeling_edit_requested.emit)

    def _request_embeddings(self) -> None:
        self.embeddings_checkbox.setChecked(False)  # It disappears once the model has them.
        self.embeddings_requested.emit()

    def _on_text_changed(self) -> None:
        if self._clicked_word:
            self._show_mark_button("")
        self.query_edited.emit(self.message_editor.toPlainText())

    def show_query(self, query: Query | None) -> None:
        self.message_editor.textChanged.disconnect(self._on_text_changed)
        self.message_editor.replace_text(query if isinstance(query, str) else "")
        self.message_editor.textChanged.connect(self._on_text_changed)
        self._show_mark_button("")
        self.message_editor.is_sample = query in (POSTS_SAMPLE_MESSAGE, *POSTS_EXAMPLE_MESSAGES)

    def show_query_result(self, result: QueryResult | None) -> None:
        text, explanation = self.message_editor.toPlainText(), result.explanation if result else EMPTY_EXPLANATION
        self.setProperty(QUERY_RESULT_PROPERTY, result)
        self.prediction_panel.show_explanation(explanation)
        self.prediction_panel.show_result_notes(
            result, "" if text.strip() else "Type a message to see what decides it."
        )
        session = self._session
        can_add_embeddings = bool(session and session.dataset and not session.options.embeddings)
        self.embeddings_checkbox.setVisible(
            can_add_embeddings and bool(text.strip()) and explanation.prediction is None
        )
        self.context.background_jobs.cancel(JobKey.HIGHLIGHT_TOKENS)
        if result is None or not isinstance(classifier := result.classifier, TextClassifier):
            self.message_editor.set_highlights([], explanation)
            return
        self.message_editor.token_rules = classifier.token_rules

        def compute_highlights(_: object = None) -> list[TokenHighlight]:
            return prepare_highlights(text, classifier.compute_highlights(text, explanation))

        show_highlights = partial(self.message_editor.set_highlights, explanation=explanation)
        if len(text) > MAX_SYNCHRONOUS_QUERY_LENGTH:
            self.context.background_jobs.start_job(JobKey.HIGHLIGHT_TOKENS, compute_highlights, show_highlights)
        else:
            show_highlights(compute_highlights())

    def paste(self) -> None:
        self.message_editor.paste()
