"""User-facing errors. They carry structured fields, which the command line and the window each format."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from nbgui.formatting import escape_control_characters, format_list


class OptionSuggestion(NamedTuple):
    """An option that would resolve an error."""

    option: str
    values: Sequence[str] = ()  # the candidate values; "no" disables a boolean option
    purpose: str = ""  # such as "if that line is data"


def _format_as_flag(suggestion: OptionSuggestion) -> str:
    if list(suggestion.values) == ["no"]:
        return f"give --no-{suggestion.option}"
    if len(suggestion.values) > 2:
        return f"give --{suggestion.option} with one of: {format_list(suggestion.values, 40)}"
    values = [f'"{value}"' if " " in value else value for value in suggestion.values]
    return "give " + " or ".join(f"--{suggestion.option} {value}".rstrip() for value in values or [""])


class InputError(ValueError):
    """An error in the data or the options, which the user can correct."""

    def __init__(
        self,
        cause: str,
        source: object = "",
        *suggestions: OptionSuggestion,
        line: int | None = None,
        row: int | None = None,
        kind: str | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.source = str(source)
        self.suggestions = suggestions
        self.line = line  # of the file
        self.row = row  # of the table, from 1
        self.kind = kind  # the kind of data that the file holds, if it was given to another

    def format_message(self, format_suggestion: Callable[[OptionSuggestion], str]) -> str:
        location_parts = [self.source, self.line and f"line {self.line}", self.row and f"row {self.row:,}"]
        location = ", ".join(part for part in location_parts if part)
        advice = (
            f"{suggestion.purpose}, {format_suggestion(suggestion)}".removeprefix(", ")
            for suggestion in self.suggestions
        )
        text = "; ".join([f"{location}: {self.cause}" if location else self.cause, *advice])
        if self.kind:
            text += f". The {self.kind.title()} tab takes such files"
        return escape_control_characters(text)

    def __str__(self) -> str:
        return self.format_message(_format_as_flag) + (f" (nbgui train {self.kind})." if self.kind else "")
