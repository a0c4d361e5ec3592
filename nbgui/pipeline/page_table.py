"""The values read from a photo or scan, with the user's corrections. It needs neither the file nor the model.

Coordinates are pixels of the decoded page, and all indices count from 0.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import NamedTuple, Self

from nbgui.bayes.model import Array

MAX_ROW_COUNT, MAX_COLUMN_COUNT = 10_000, 1000  # of one page
UNCERTAIN_THRESHOLD = 0.9


class CellIndex(NamedTuple):
    page: int
    row: int
    column: int


@dataclass(frozen=True)
class PageValue:
    """One number, as the model reads it."""

    row: int
    column: int
    box: tuple[float, ...]  # left, top, right, bottom
    labels: tuple[str, ...]  # of the symbols, from left to right
    marks: tuple[str, ...]  # the signs and decimal marks before each symbol, and after the last
    point_offsets: tuple[int, ...]  # the symbols' boundaries in `TablePage.points`
    layout_confidence: float  # the factor of `confidence` that does not depend on the labels
    symbol_confidences: tuple[float, ...]
    note: str

    @property
    def confidence(self) -> float:
        """The probability that all of `text` is right."""
        return self.layout_confidence * math.prod(self.symbol_confidences)

    @property
    def text(self) -> str:
        return "".join(mark + label for mark, label in zip_longest(self.marks, self.labels, fillvalue=""))


@dataclass(frozen=True, eq=False)
class TablePage:
    jpeg_bytes: Array  # uint8; the page for display, possibly reduced
    width: int
    height: int
    values: tuple[PageValue, ...]
    points: Array  # the skeleton points of all symbols, shape (point_count, 2)
    unread_boxes: Array  # shape (area_count, 4)
    note: str  # names the unread ink, or the reason why there is no value

    def __post_init__(self) -> None:
        for value in self.values:
            bounds = (-1, *value.point_offsets, len(self.points) + 1)
            has_symbols = len(value.point_offsets) - 1 == len(value.labels) == len(value.symbol_confidences) > 0
            if len(value.box) != 4 or not has_symbols or any(start >= stop for start, stop in pairwise(bounds)):
                raise ValueError(f"the value in row {value.row + 1} has an invalid box or invalid point offsets")

    def get_symbol_points(self, value: PageValue) -> list[Array]:
        return [self.points[start:stop] for start, stop in pairwise(value.point_offsets)]


@dataclass(frozen=True, eq=False)
class PageTable:
    name: str
    pages: tuple[TablePage, ...]
    checked_texts: Mapping[CellIndex, str] = field(default_factory=dict)  # the cells that the user typed or confirmed
    has_unsaved_changes: bool = False
    is_shown: bool = True  # False while the canvas is shown in its place

    def __post_init__(self) -> None:
        if not self.pages or any(index.page >= len(self.pages) for index in self.checked_texts):
            raise ValueError(f"{len(self.pages)} pages are too few for the checked cells")

    @cached_property
    def values(self) -> dict[CellIndex, PageValue]:
        return {
            CellIndex(page_index, value.row, value.column): value
            for page_index, page in enumerate(self.pages)
            for value in page.values
        }

    @cached_property
    def unchecked_indices(self) -> list[CellIndex]:
        """The values that the user has not checked, in order of increasing confidence."""
        indices = (index for index in self.values if index not in self.checked_texts)
        return sorted(indices, key=lambda index: self.values[index].confidence)

    def is_uncertain(self, index: CellIndex) -> bool:
        value = self.values.get(index)
        return value is not None and index not in self.checked_texts and value.confidence < UNCERTAIN_THRESHOLD

    def get_text(self, index: CellIndex) -> str:
        return self.checked_texts.get(index, self.values[index].text if index in self.values else "")

    def get_rows(self, page_index: int) -> list[list[str]]:
        """Return the cells of a page, in rows of equal length."""
        indices = [index for index in (*self.values, *self.checked_texts) if index.page == page_index]
        columns = range(max((index.column + 1 for index in indices), default=0))
        rows = range(max((index.row + 1 for index in indices), default=0))
        return [[self.get_text(CellIndex(page_index, row, column)) for column in columns] for row in rows]

    def with_saved_state(self, saved_table: PageTable) -> Self:
        """Record a save of `saved_table`, which does not cover edits that were made during it."""
        return replace(self, has_unsaved_changes=False) if self.checked_texts is saved_table.checked_texts else self

    def with_checked_texts(self, checked_texts: Mapping[CellIndex, str]) -> Self:
        """Replace the checked cells. An empty text is kept only where it hides a value."""
        texts = {index: text for index, text in checked_texts.items() if text or index in self.values}
        return replace(self, checked_texts=texts, has_unsaved_changes=bool(texts))
