"""Column lookup by name, and the roles that names indicate."""

import re
from collections.abc import Sequence

LABEL_COLUMN_NAMES = frozenset(
    {"label", "labels", "class", "target", "y", "category", "outcome", "species", "sentiment", "标签", "类别"}
)
TEXT_COLUMN_NAMES = frozenset(
    {"text", "message", "body", "content", "review", "comment", "post", "tweet", "文本", "内容"}
)
_LABEL_PHRASE = re.compile(r"(.+[ _.-])label|(class|target|label)[ _.-]?(label|class|name|att|attribute|variable)")
_OUTPUT_COLUMN_NAME = re.compile(r"prediction|confidence|note|words|columns|labelled by|p\(.*\)", re.DOTALL)


def score_label_name(name: str) -> int:
    """Return how strongly `name` indicates a label column, from 0 (not at all) to 3."""
    name = name.casefold()
    if name in ("label", "target"):
        return 3
    if name in LABEL_COLUMN_NAMES:
        return 2
    return 1 if _LABEL_PHRASE.fullmatch(name) else 0


def find_output_columns(names: Sequence[str]) -> set[int]:
    """Return the indices of the columns that nbgui's prediction export added; they are not labels or features."""
    base_names = [name.casefold().removesuffix(" (input)") for name in names]
    starts = [index for index in range(len(names)) if base_names[index : index + 2] == ["prediction", "confidence"]]
    first_index = min(starts, default=len(names))
    return {index for index in range(first_index, len(names)) if _OUTPUT_COLUMN_NAME.fullmatch(base_names[index])}


def _normalize_name(name: str) -> str:
    return re.sub(r"[\s_]", "", name.casefold())


def find_columns(names: Sequence[str], requested_names: Sequence[str]) -> list[int | None]:
    """Return the index in `names` of each of `requested_names`, or None if it is absent.

    An exact match is preferred, then one that ignores case, then one that also ignores spaces and underscores.
    """
    indices: list[int | None] = [None] * len(requested_names)
    for normalize in (str, str.casefold, _normalize_name):
        if None in indices:
            index_by_name = {normalize(name): index for index, name in reversed(list(enumerate(names)))}
            indices = [
                index_by_name.get(normalize(name)) if index is None else index
                for name, index in zip(requested_names, indices, strict=True)
            ]
    return indices


def find_column(names: Sequence[str], name_or_number: str | int) -> int | None:
    """Return the index of the column with this name or 1-based number, or None if there is none."""
    name = str(name_or_number).strip()
    if isinstance(name_or_number, str) and (index := find_columns(names, [name])[0]) is not None:
        return index
    return int(name) - 1 if name.isdecimal() and 1 <= int(name) <= len(names) else None
