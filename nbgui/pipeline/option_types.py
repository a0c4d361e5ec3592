"""The value types of options: how each is validated, and how it is written on the command line."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from os import PathLike, fspath
from typing import Any

lazy from nbgui.bayes.metrics import Label

type ColumnName = str | int  # a name, or a 1-based position
type Costs = tuple[tuple[Label, Label, float], ...]  # (actual class, predicted class, cost)
type Priors = tuple[tuple[Label, float], ...]  # (class, probability)
type Keywords = tuple[tuple[Label, tuple[str, ...]], ...]  # (class, its keywords)
type LabelMap = tuple[tuple[Label, Label], ...]  # (old label, new label)

MIN_PRIOR = 1e-12


def _check_condition(condition: object) -> None:
    if not condition:
        raise ValueError


def _convert_to_integer(value: Any) -> int:
    _check_condition(not isinstance(value, bool) and (isinstance(value, str) or int(value) == value))
    return int(value)


def _convert_to_label(value: Any) -> Label:
    """Return `value` as a built-in type that JSON can store. A numpy scalar has `item`."""
    value = value.item() if hasattr(value, "item") else value
    return value if isinstance(value, int | float) else str(value)


def _escape_argument(value: object) -> str:
    """Prefix a space if argparse would parse `value`, such as the class "-ve", as a flag."""
    return f" {value}" if str(value).startswith("-") else str(value)


class OptionType(ABC):
    @property
    @abstractmethod
    def requirement(self) -> str:
        """The valid values, as a phrase that follows "must be"."""

    @abstractmethod
    def convert_value(self, value: Any) -> Any:
        """Return the canonical form of a Python, JSON or command-line value, or raise TypeError or ValueError."""

    @property
    def parser_arguments(self) -> dict[str, Any]:
        """The keyword arguments that `ArgumentParser.add_argument` needs for this type."""
        return {}

    def format_arguments(self, flag: str, value: Any) -> list[str]:
        """Return the command-line arguments that set `flag` to `value`."""
        return [f"{flag}={value}"]


class BooleanType(OptionType):
    requirement = "True or False"

    def convert_value(self, value: Any) -> bool:
        _check_condition(value in (False, True))
        return bool(value)

    def format_arguments(self, flag: str, value: Any) -> list[str]:
        return [flag if value else flag.replace("--", "--no-", 1)]


@dataclass(frozen=True)
class IntegerType(OptionType):
    minimum: int
    maximum: int | None = None

    @property
    def requirement(self) -> str:
        if self.maximum is None:
            return f"an integer >= {self.minimum}"
        return f"an integer from {self.minimum} to {self.maximum}"

    def convert_value(self, value: Any) -> int:
        integer = _convert_to_integer(value)
        _check_condition(integer >= self.minimum and (self.maximum is None or integer <= self.maximum))
        return integer


@dataclass(frozen=True)
class ChoiceType(OptionType):
    choices: Mapping[str, object]  # the values, by their command-line spelling
    aliases: Mapping[str, object] = field(default_factory=dict)  # further accepted spellings

    @property
    def requirement(self) -> str:
        *others, last = self.choices
        return f"{', '.join(others)} or {last}"

    def convert_value(self, value: Any) -> object:
        for spelling, choice in (*self.choices.items(), *self.aliases.items()):
            if value in (spelling, choice):
                return choice
        raise ValueError

    @property
    def parser_arguments(self) -> dict[str, Any]:
        return {"metavar": f"{{{','.join(self.choices)}}}"}

    def format_arguments(self, flag: str, value: Any) -> list[str]:
        return [f"{flag}={spelling}" for spelling, choice in self.choices.items() if choice == value]


class StringType(OptionType):
    requirement = "a string"

    def convert_value(self, value: Any) -> str:
        _check_condition(isinstance(value, str))
        return str(value)


class NameOrPathType(OptionType):
    requirement = "a name or a path"

    def convert_value(self, value: Any) -> str:
        _check_condition(isinstance(value, str | PathLike) and fspath(value))
        return str(fspath(value))


class WordType(OptionType):
    """A word or phrase. Numbers are converted to text."""

    requirement = "a word"

    def convert_value(self, value: Any) -> str:
        _check_condition(isinstance(value, str | int) and not isinstance(value, bool) and str(value).strip())
        return str(value).strip()


class CellType(OptionType):
    """The content of a cell. Numbers are converted to text."""

    requirement = "a cell value"

    def convert_value(self, value: Any) -> str:
        return str(value)


class ColumnType(OptionType):
    requirement = "a column name or number"

    def convert_value(self, value: Any) -> ColumnName:
        return str(value) if isinstance(value, str) else _convert_to_integer(value)

    @property
    def parser_arguments(self) -> dict[str, Any]:
        return {"metavar": "COLUMN"}


@dataclass(frozen=True)
class ListType(OptionType):
    """A tuple of items. A single item is converted to a tuple of length 1."""

    item_type: OptionType
    is_variadic: bool = True  # whether one occurrence of the flag takes several items

    @property
    def requirement(self) -> str:
        return f"{self.item_type.requirement}, or a list of them"

    def convert_value(self, value: Any) -> tuple[Any, ...]:
        items = [value] if isinstance(value, str) or not hasattr(value, "__iter__") else value
        return tuple(map(self.item_type.convert_value, items))

    @property
    def parser_arguments(self) -> dict[str, Any]:
        repetition = {"action": "extend", "nargs": "+"} if self.is_variadic else {"action": "append"}
        return self.item_type.parser_arguments | repetition

    def format_arguments(self, flag: str, value: Any) -> list[str]:
        return [f"{flag}={item}" for item in value or [""]]


class SmoothingType(OptionType):
    """An exact fraction: 0.1 is 1/10, not the nearest float."""

    requirement = "0 or a positive number or fraction (1e-12 to 1e12)"

    def convert_value(self, value: Any) -> Fraction:
        text = str(value).replace(" ", "").replace(",", ".")
        _check_condition(len(text) < 40 and re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?|\d+/0*[1-9]\d*", text))
        smoothing = Fraction(text)
        _check_condition(smoothing == 0 or 1e-12 <= smoothing <= 1e12)
        return smoothing


class _ClassValuesType(OptionType):
    """Tuples of one or more classes and a number. The flag is repeated for each tuple."""

    def format_arguments(self, flag: str, value: Any) -> list[str]:
        arguments = []
        for *classes, number in value:
            arguments += [flag, *map(_escape_argument, classes), f"{number:.12g}"]
        return arguments


class CostsType(_ClassValuesType):
    """`Costs`, given as triples or as a mapping from (actual class, predicted class) to cost."""

    requirement = "finite numbers >= 0, each for an actual and a predicted class"

    def convert_value(self, value: Any) -> Costs:
        if isinstance(value, Mapping):
            _check_condition(all(isinstance(pair, tuple) for pair in value))
            value = [(*pair, cost) for pair, cost in value.items()]
        costs = tuple(
            (_convert_to_label(actual), _convert_to_label(predicted), float(cost)) for actual, predicted, cost in value
        )
        _check_condition(all(0 <= cost < math.inf for *_, cost in costs))
        return costs

    @property
    def parser_arguments(self) -> dict[str, Any]:
        return {"action": "append", "nargs": 3, "metavar": ("ACTUAL", "PREDICTED", "COST")}


class PriorsType(_ClassValuesType):
    """`Priors`, given as pairs or as a mapping from class to probability, such as 0.1, "1/3" or "10 %"."""

    requirement = f"probabilities above 0 (at least {MIN_PRIOR:g}) and below 1, such as 0.1 or 10%, each for a class"

    def convert_value(self, value: Any) -> Priors:
        pairs = value.items() if hasattr(value, "items") else value  # A pandas Series has `items` too.
        return tuple((_convert_to_label(name), self._convert_probability(prior)) for name, prior in pairs)

    @staticmethod
    def _convert_probability(value: Any) -> float:
        text = "".join(str(value).split()).replace(",", ".")
        numerator, denominator = (text[:-1], "100") if text.endswith("%") else text.partition("/")[::2]
        divisor = float(denominator) if denominator or "/" in text else 1
        _check_condition(divisor > 0 and MIN_PRIOR <= float(numerator) / divisor < 1)
        return float(numerator) / divisor

    @property
    def parser_arguments(self) -> dict[str, Any]:
        return {"action": "append", "nargs": 2, "metavar": ("CLASS", "P")}


class LabelMapType(OptionType):
    """`LabelMap`, given as pairs or as a mapping from old label to new label."""

    requirement = "pairs of an old and a new label, with one new label for each old one"

    def convert_value(self, value: Any) -> LabelMap:
        new_labels: dict[Label, Label] = {}
        for pair in value.items() if hasattr(value, "items") else value:
            _check_condition(not isinstance(pair, str) and None not in pair)
            old, new = (_convert_to_label(name.strip() if isinstance(name, str) else name) for name in pair)
            _check_condition("" not in (old, new) and new_labels.setdefault(old, new) == new)
        return tuple(new_labels.items())

    @property
    def parser_arguments(self) -> dict[str, Any]:
        return {"action": "append", "nargs": 2, "metavar": ("OLD", "NEW")}

    def format_arguments(self, flag: str, value: Any) -> list[str]:
        return [argument for pair in value for argument in (flag, *map(_escape_argument, pair))]


class KeywordsType(OptionType):
    """`Keywords`, given as a mapping from class to words, or as sequences of a class and then its words."""

    requirement = "a class with one or more words, for each class that has keywords"

    def convert_value(self, value: Any) -> Keywords:
        convert_words = ListType(WordType()).convert_value
        words_by_class: dict[Label, tuple[str, ...]] = {}
        for entry in value.items() if isinstance(value, Mapping) else value:
            _check_condition(not isinstance(entry, str) and len(entry) > 1)
            name, *groups = entry
            label = _convert_to_label(name.strip() if isinstance(name, str) else name)
            _check_condition(label != "")
            words = (word for group in groups for word in convert_words(group))
            words_by_class[label] = tuple(dict.fromkeys([*words_by_class.get(label, ()), *words]))
        return tuple((label, words) for label, words in words_by_class.items() if words)

    @property
    def parser_arguments(self) -> dict[str, Any]:
        return {"action": "append", "nargs": "+", "metavar": ("CLASS WORD", "WORD")}

    def format_arguments(self, flag: str, value: Any) -> list[str]:
        return [argument for name, words in value for argument in (flag, *map(_escape_argument, (name, *words)))]
