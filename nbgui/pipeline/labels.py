"""Labels and categories, and the rules for when two spellings are the same one."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, Self

import numpy as np

from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array
from nbgui.errors import InputError, OptionSuggestion
from nbgui.formatting import format_count, format_list
from nbgui.io.cells import find_missing_markers, is_null, is_number, make_match_key
from nbgui.io.frames import collect_frame, get_frame_column_names

MAX_CLASS_COUNT = 2000
MAX_CASE_CHECK_LENGTH = 1000  # Unicode normalization takes quadratic time on a long run of combining marks.
NO_LABEL = -1
LABEL_COLUMN_SUGGESTION = OptionSuggestion("label", purpose="to choose the label column")
_BOOLEAN_SYNONYMS = {"true": "1", "false": "0", "1": "true", "0": "false"}
_SPLIT_DIRECTORY_PATTERN = re.compile(r"(?i)(.*[-_ ])?(train(ing)?|test(ing)?|val(id(ation)?)?|dev|unsup|unlabell?ed)")


def _make_loose_key(value: object) -> str:
    """Return the match key without a trailing period, which the labels of UCI test files have."""
    key = make_match_key(value)
    return make_match_key(key[:-1]) if key.endswith(".") and key.strip(".") else key


def _find_mixed_case_words(value: object) -> str:
    """Return the words of `value` that are not lower case, UPPER CASE or Capitalised, such as hId or mRNA."""
    text = str(value)[:MAX_CASE_CHECK_LENGTH]
    if text.islower() or text.isupper():
        return ""
    words = re.findall(r"[^\W\d_]+", unicodedata.normalize("NFKC", text))
    return " ".join(word for word in words if word not in (word.lower(), word.upper(), word.capitalize()))


class ValueIndex:
    """A lookup of values by spelling: verbatim first, then by match key, as a boolean (TRUE is 1), and by loose key."""

    def __init__(self, values: Sequence[object]) -> None:
        self._values = values
        self._by_spelling = {str(value): index for index, value in enumerate(values)}

    @cached_property
    def _by_match_key(self) -> dict[str, int]:
        return self._index_values(make_match_key)

    @cached_property
    def _by_loose_key(self) -> dict[str, int]:
        return self._index_values(_make_loose_key)

    def _index_values(self, make_key: Callable[[object], str]) -> dict[str, int]:
        """Map each key to its value's index. On a tie, one without mixed case wins: HID is hid, not hId."""
        indices: dict[str, int] = {}
        for index, value in enumerate(self._values):
            if (key := make_key(value)) not in indices or not _find_mixed_case_words(value):
                indices[key] = index
        return indices

    def find_index(self, spelling: object) -> int:
        """Return the index of `spelling`, or -1 if it is absent."""
        if (index := self._by_spelling.get(str(spelling))) is not None:
            return index
        index = self._by_match_key.get(key := make_match_key(spelling))
        if index is None and key in _BOOLEAN_SYNONYMS and self._by_match_key.keys() <= _BOOLEAN_SYNONYMS.keys():
            index = self._by_match_key.get(_BOOLEAN_SYNONYMS[key])
        return self._by_loose_key.get(_make_loose_key(spelling), -1) if index is None else index


def _make_natural_sort_key(key: str) -> tuple[float, str, str]:
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(12), key.casefold())
    return float(key.replace(",", ".")) if is_number(key) else math.inf, padded, key


def merge_spellings(
    spellings: Sequence[Label], codes: Array, missing_values: Collection[str], declared_values: Sequence[Label] = ()
) -> tuple[list[Label], Array, list[str]]:
    """Merge the `spellings` that have the same loose key. `codes` holds each row's index into `spellings`.

    Spellings that differ in a mixed-case word stay apart, and so do the `declared_values`.

    Return the sorted values, each in its most frequent spelling; the value index of each spelling, or -1 if it is
    missing or unused; and a description of each merge.
    """
    declared_lookup = ValueIndex(declared_values)

    def make_group_key(spelling: Label) -> tuple[str, int, str]:
        declared_index = declared_lookup.find_index(spelling) if declared_values else -1
        return _make_loose_key(spelling), declared_index, _find_mixed_case_words(spelling) if declared_index < 0 else ""

    groups: dict[tuple[str, int, str], list[int]] = {}
    frequencies = np.bincount(codes, minlength=len(spellings))
    for index in np.argsort(-frequencies, kind="stable").tolist():
        if frequencies[index] and str(spellings[index]) not in missing_values:
            groups.setdefault(make_group_key(spellings[index]), []).append(index)
    sorted_groups = [groups[key] for key in sorted(groups, key=lambda key: (_make_natural_sort_key(key[0]), key))]
    value_indices = np.full(len(spellings), -1, np.int32)
    for value_index, group in enumerate(sorted_groups):
        value_indices[group] = value_index
    merge_descriptions = [
        " = ".join(str(spellings[index]) for index in group) for group in sorted_groups if len(group) > 1
    ]
    return [spellings[group[0]] for group in sorted_groups], value_indices, merge_descriptions


@dataclass(frozen=True, eq=False)
class Labels:
    classes: tuple[Label, ...]
    codes: Array  # each row's class index, or NO_LABEL
    merge_notes: tuple[str, ...] = ()  # a note, if any spellings were merged
    unlabeled_notes: tuple[str, ...] = ()  # a note, if any rows have no label

    @property
    def notes(self) -> tuple[str, ...]:
        return self.merge_notes + self.unlabeled_notes

    @cached_property
    def class_sizes(self) -> Array:
        return np.bincount(self.codes + 1, minlength=len(self.classes) + 1)[1:]

    @classmethod
    def from_codes(
        cls,
        spellings: Sequence[Label],
        codes: Array,
        source: str = "",
        missing_values: Collection[str] | None = None,
        known_classes: Sequence[Label] = (),
        declared_values: Sequence[str] = (),
    ) -> Self:
        """Build labels from a column's distinct `spellings` and each row's index into them.

        A model's `known_classes` and a file's `declared_values` stay apart, and are labels even if they look like
        missing values.
        """
        if len(spellings) > MAX_CLASS_COUNT:
            cause = f"the labels have {len(spellings):,} different values, and the limit is {MAX_CLASS_COUNT:,} classes"
            raise InputError(cause, source, LABEL_COLUMN_SUGGESTION)
        missing_markers = find_missing_markers(map(str, spellings), missing_values, declared_values)
        missing_markers -= set(map(str, known_classes))
        distinct_values = [*known_classes, *declared_values]
        classes, class_indices, merge_descriptions = merge_spellings(spellings, codes, missing_markers, distinct_values)
        codes = class_indices[codes]
        merge_notes = (
            (f"Merged labels that differ only in spelling: {format_list(merge_descriptions)}.",)
            if merge_descriptions
            else ()
        )
        unlabeled_count = int((codes == NO_LABEL).sum())
        marker_text = f" ({format_list(sorted(missing_markers - {''}))})" if missing_markers - {""} else ""
        unlabeled_note = f"No label{marker_text} in {format_count(unlabeled_count, 'row')}, left out of scoring."
        return cls(tuple(classes), codes, merge_notes, (unlabeled_note,) if unlabeled_count else ())

    @classmethod
    def from_values(
        cls,
        values: Iterable[object],
        missing_values: Collection[str] | None = None,
        known_classes: Sequence[Label] = (),
    ) -> Self:
        """Build labels from a sequence or a one-column data frame. The values of a categorical series are declared."""
        values = _unwrap_frame(values)
        code_by_value: dict[object, int] = {}
        items = getattr(values, "to_pylist", getattr(values, "tolist", lambda: values))()
        row_codes = [code_by_value.setdefault(_unwrap_scalar(value), len(code_by_value)) for value in items]
        spellings = list(map(_convert_to_label, code_by_value))
        is_categorical = str(getattr(values, "dtype", "")).lower().startswith(("categor", "enum"))
        declared_values = list(map(str, spellings)) if is_categorical else []
        codes = np.array(row_codes, np.intp)
        return cls.from_codes(spellings, codes, "", missing_values, known_classes, declared_values)

    @classmethod
    def from_directories(cls, paths: Sequence[PurePosixPath]) -> Self:
        """Label each file by the first directory level at which `paths` differ. A file above it has no label."""
        names_by_level = [{path.parts[level] for path in paths if len(path.parts) > level + 1} for level in range(9)]
        levels = [level for level, names in enumerate(names_by_level) if len(names) > 1]
        if len(levels) > 1 and all(map(_SPLIT_DIRECTORY_PATTERN.fullmatch, names_by_level[levels[0]])):
            del levels[0]
        if not levels:
            return cls.from_values(
                [path.stem if path.suffix.lower() == ".mbox" else path.parent.name for path in paths]
            )
        depth = levels[0]
        # Beside real classes, a directory such as "test" holds unlabeled rows.
        split_names = sorted(filter(_SPLIT_DIRECTORY_PATTERN.fullmatch, names_by_level[depth]))
        unlabeled_names = split_names if len(names_by_level[depth]) - len(split_names) > 1 else []
        return cls.from_values(
            [path.parts[depth] if len(path.parts) > depth + 1 else "" for path in paths], unlabeled_names
        )

    def with_class_names(self, names: Sequence[Label]) -> Self:
        """Give each class its entry of `names`. Classes that then have the same name are merged."""
        classes, class_indices, _ = merge_spellings(names, np.arange(len(names)), (), list(dict.fromkeys(names)))
        return replace(self, classes=tuple(classes), codes=np.append(class_indices, np.int32(NO_LABEL))[self.codes])

    def to_list(self) -> list[Label]:
        """Return each row's label, or an empty string if it has none."""
        names = [*self.classes, ""]
        return [names[code] for code in self.codes.tolist()]


def _unwrap_frame(values: Any) -> Any:
    """Return the only column of a pandas, polars or Arrow frame. Any other `values` are returned unchanged."""
    values = collect_frame(values)
    if not hasattr(values, "columns"):
        return values
    names = get_frame_column_names(values)
    if len(names) != 1:
        raise InputError(f"labels must be one column, got {len(names)}: {format_list(list(map(str, names)))}")
    return values[names[0]]


def _unwrap_scalar(value: object) -> object:
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    if isinstance(value, list | tuple | dict | np.ndarray):
        raise InputError("labels must be a flat list, one label for each example")
    return "" if is_null(value) else value


def _convert_to_label(value: object) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float) else str(value).strip()
