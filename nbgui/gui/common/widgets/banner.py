"""Messages: a banner with actions in each tab, and a transient status label that does not shift the layout."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QLabel, QMenu, QWidget

from nbgui.errors import InputError, OptionSuggestion
from nbgui.formatting import elide_middle
from nbgui.gui.common.widgets.factories import (
    escape_mnemonics,
    make_button,
    make_hbox,
    make_label,
    make_menu_button,
    set_margins,
)
from nbgui.pipeline.options import ENCODINGS, OPTION_SPECS, ROLES_BY_OPTION, ReadOptions

STATUS_TIMEOUT_MS = 8000
MAX_BUTTON_COUNT, MAX_SUGGESTED_VALUE_COUNT = 4, 60
_ACTION_TITLES = {  # For any other option, the title is the value.
    "group": "Group by {}",
    "time_order": "Order by {}",
    "decimal": "The decimal mark is {}",
    "header": "There is no header",
    "missing": "“{}” means no value",
    "categorical": "{} holds categories",
    "ignore": "Leave out {}",
}
_SUGGESTION_TEXTS = {
    "label": "choose the label",
    "text": "choose the text",
    "encoding": "choose its encoding",
    "sheet": "choose the worksheet",
}

type BannerActions = Mapping[str, Callable[[], object]]


def _format_suggestion(suggestion: OptionSuggestion) -> str:
    return _SUGGESTION_TEXTS.get(
        suggestion.option, f"change the setting “{suggestion.option.replace('-', ' ').capitalize()}”"
    )


def _apply_suggestion(read_options: ReadOptions, option: str, value: str) -> ReadOptions:
    if option in ROLES_BY_OPTION:
        return read_options.with_role(value, ROLES_BY_OPTION[option])
    changes: dict[str, Any] = {option: OPTION_SPECS[option].presets.get(value, value)}
    if option == "missing":
        changes[option] = (*(read_options.missing or ()), value)
    return replace(read_options, **changes)


def build_suggestion_actions(
    suggestions: Iterable[OptionSuggestion], read_options: ReadOptions, apply: Callable[[ReadOptions], object]
) -> BannerActions:
    """Return an action for each suggested value of a read option, which calls `apply` with the changed options."""
    actions = {}
    for suggestion in suggestions:
        option, values = suggestion.option.replace("-", "_"), suggestion.values[:MAX_SUGGESTED_VALUE_COUNT]
        if option in ReadOptions.get_specs():
            for value in (*values, *ENCODINGS) if option == "encoding" else values:
                title = _ACTION_TITLES.get(option, "{}").format(value)
                actions[title] = partial(apply, _apply_suggestion(read_options, option, value))
    return actions


@dataclass(frozen=True)
class ErrorReport:
    """An error, with an optional callback that retries under other read options."""

    error: InputError
    read_options: ReadOptions | None = None
    retry: Callable[[ReadOptions], object] | None = None

    @property
    def actions(self) -> BannerActions:
        if self.read_options is None or self.retry is None:
            return {}
        return build_suggestion_actions(self.error.suggestions, self.read_options, self.retry)

    @property
    def message(self) -> str:
        """The error's text, without the suggestions that `actions` already expresses."""
        error = self.error
        suggestions = [
            suggestion for suggestion in error.suggestions if suggestion.option in _SUGGESTION_TEXTS or not self.actions
        ]
        return InputError(
            error.cause, error.source, *suggestions, line=error.line, row=error.row, kind=error.kind
        ).format_message(_format_suggestion)


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message_label = make_label(wrap=True)
        self.message_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._text = ""
        self._actions: BannerActions = {}
        self._button_layout = make_hbox(spacing=5)
        self.setLayout(
            set_margins(
                make_hbox((self.message_label, 1), self._button_layout, make_button("Dismiss", self.hide, role="link")),
                6,
            )
        )
        self.hide()

    def show_message(self, text: str, actions: BannerActions | None = None, is_warning: bool = True) -> None:
        """Show `text`. Each of `actions` becomes a button that hides the banner and calls its callback."""
        self._text, self._actions = text, actions or {}
        self.message_label.setText(f"⚠  {text}" if is_warning else text)
        self.setProperty("warning", is_warning)
        self.style().polish(self)
        while (item := self._button_layout.takeAt(0)) and (old_button := item.widget()):
            old_button.hide()
            old_button.deleteLater()
        entries = [
            (escape_mnemonics(elide_middle(name, 36)), partial(self._trigger_action, callback))
            for name, callback in self._actions.items()
        ]
        button_count = len(entries) if len(entries) <= MAX_BUTTON_COUNT else MAX_BUTTON_COUNT - 1
        for name, callback in entries[:button_count]:
            self._button_layout.addWidget(make_button(name, callback))

        def populate_menu(menu: QMenu) -> None:
            for name, callback in entries[button_count:]:
                menu.addAction(name, callback)

        if entries[button_count:]:
            self._button_layout.addWidget(make_menu_button("Another", populate_menu, "The other choices."))
        self.show()

    def insert_message(self, text: str, actions: BannerActions) -> None:
        """Show a warning without discarding the message that is already shown."""
        if self.isHidden():
            self.show_message(text, actions)
        else:
            self.show_message(f"{text} {self._text}", {**actions, **self._actions})

    def _trigger_action(self, callback: Callable[[], object]) -> None:
        self.hide()
        callback()


def show_error(widget: QObject, error: InputError) -> None:
    """Show `error` in the visible banner nearest to `widget` in the object tree."""
    banners = (
        banner for banner in widget.findChildren(Banner) if (owner := banner.parentWidget()) and owner.isVisible()
    )
    if banner := next(banners, None):
        banner.show_message(ErrorReport(error).message)
    elif parent := widget.parent():
        show_error(parent, error)


class StatusLabel(QLabel):
    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, margin=6)
        self.setProperty("role", "remark")
        self.clear_timer = QTimer(self, singleShot=True, interval=STATUS_TIMEOUT_MS)
        self.clear_timer.timeout.connect(self.clear)


def show_status_message(widget: QWidget, text: str) -> None:
    if label := widget.window().findChild(StatusLabel):
        label.setText(elide_middle(text, 100))
        label.clear_timer.start()
