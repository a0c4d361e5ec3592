"""A warning about training data, with the options that would resolve it."""

from typing import Self

from nbgui.errors import InputError, OptionSuggestion


class DataWarning(str):
    """The message for the command line. The window can show `cause`, with a button for each of `suggestions`."""

    cause: str
    suggestions: tuple[OptionSuggestion, ...]

    def __new__(cls, cause: str, *suggestions: OptionSuggestion) -> Self:
        message = f"{InputError(cause.removesuffix('.'), '', *suggestions)}." if suggestions else cause
        warning = super().__new__(cls, message)
        warning.cause, warning.suggestions = cause, suggestions
        return warning
