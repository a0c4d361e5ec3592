"""A message editor that highlights each token by its contribution."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from nbgui.gui.common.widgets.factories import describe_widget
from nbgui.gui.theme import get_color, get_pair_colors
from nbgui.kinds.text.classifier import TokenHighlight
from nbgui.kinds.text.token_rules import TokenRules
from nbgui.pipeline.explanation import Explanation

MAX_HIGHLIGHT_COUNT = 600
MAX_WORD_LENGTH = 200
MAX_SHORT_MESSAGE_LENGTH, LONG_MESSAGE_LINE_COUNT = 200, 7  # A longer message gets at least this many lines.
UnderlineStyle = QTextCharFormat.UnderlineStyle


def prepare_highlights(text: str, highlights: Sequence[TokenHighlight]) -> list[TokenHighlight]:
    """Return the largest `highlights`, with UTF-16 offsets as Qt requires and contributions scaled to [-1, 1]."""
    magnitudes = np.array([abs(contribution) for _, _, contribution, _ in highlights])
    max_magnitude = max(magnitudes[np.isfinite(magnitudes)].max(initial=0), 1e-9)
    code_points = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    utf16_offsets = np.cumsum([0, *(code_points > 0xFFFF) + 1]).tolist()
    top_indices = np.argsort(-magnitudes, kind="stable")[:MAX_HIGHLIGHT_COUNT].tolist()
    top_highlights = (highlights[index] for index in top_indices)
    scaled_highlights = []
    for start, end, contribution, is_in_vocabulary in top_highlights:
        scaled = min(max(contribution / max_magnitude, -1), 1)
        scaled_highlights.append(TokenHighlight(utf16_offsets[start], utf16_offsets[end], scaled, is_in_vocabulary))
    return scaled_highlights


class MessageEdit(QPlainTextEdit):
    word_clicked = Signal(str, QPoint)  # the clicked token or the selected phrase, and the global position

    token_rules = TokenRules(is_spaced=False, punctuation=True, normalizes_posts=True)

    def __init__(self) -> None:
        super().__init__(placeholderText="Type or paste a message…", tabChangesFocus=True)
        describe_widget(self, "Message").setObjectName("textInput")
        self.is_sample = False  # If True, the first input replaces the text, unless the user has moved the cursor.
        self.cursorPositionChanged.connect(partial(setattr, self, "is_sample", False))
        self.textChanged.connect(self.updateGeometry)

    def minimumSizeHint(self) -> QSize:
        line_count = LONG_MESSAGE_LINE_COUNT if self.document().characterCount() > MAX_SHORT_MESSAGE_LENGTH else 2
        return QSize(super().minimumSizeHint().width(), line_count * self.fontMetrics().lineSpacing() + 16)

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.is_sample = False
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        phrase = " ".join(self.textCursor().selectedText().split())
        word = phrase or self._find_word(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and 0 < len(word) <= MAX_WORD_LENGTH:
            self.word_clicked.emit(word, event.globalPosition().toPoint())

    def _find_word(self, position: QPoint) -> str:
        """Return the token at the viewport's `position`, even if it is a stop word, or an empty string."""
        cursor = self.cursorForPosition(position)
        boundary = self.cursorRect(cursor).center()
        if (boundary - position).manhattanLength() > 1.5 * self.fontMetrics().height():
            return ""
        text = cursor.block().text()
        prefix = text.encode("utf-16-le", "replace")[: 2 * cursor.positionInBlock()].decode("utf-16-le", "replace")
        index = len(prefix) - (position.x() < boundary.x())
        offset = max(index - MAX_WORD_LENGTH, 0)
        spans, words = replace(self.token_rules, stop_words=()).split_tokens(text[offset : index + MAX_WORD_LENGTH])
        return next(
            (word for (start, end), word in zip(spans, words, strict=True) if start <= index - offset < end), ""
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.is_sample and event.text() and event.text().isprintable():
            self.selectAll()
        super().keyPressEvent(event)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if self.is_sample:
            self.selectAll()
        super().insertFromMimeData(source)

    def replace_text(self, text: str) -> None:
        """Replace the whole text as one undoable edit."""
        self.selectAll()
        self.insertPlainText(text)
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def set_highlights(self, highlights: Sequence[TokenHighlight], explanation: Explanation) -> None:
        """Shade each token in the color of the class that it favors: the prediction of `explanation`, or its rival."""
        prediction_color, rival_color = get_pair_colors(explanation)
        selections = []
        for start, end, contribution, is_in_vocabulary in highlights:
            cursor, text_format = QTextCursor(self.document()), QTextCharFormat()
            cursor.setPosition(start)
            cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
            if contribution:
                is_positive = contribution > 0
                text_format.setBackground(
                    get_color(prediction_color if is_positive else rival_color, 0.06 + 0.4 * abs(contribution))
                )
                text_format.setUnderlineStyle(
                    UnderlineStyle.NoUnderline if is_positive else UnderlineStyle.SingleUnderline
                )
            if not is_in_vocabulary:
                text_format.setForeground(get_color("text" if contribution else "muted"))
                text_format.setUnderlineStyle(UnderlineStyle.DotLine)
            selections.append(selection := QTextEdit.ExtraSelection())
            selection.cursor, selection.format = cursor, text_format
        self.setExtraSelections(selections)
