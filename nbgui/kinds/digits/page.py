"""The ink of a page, and what a classifier reads in it.

Coordinates are pixels of the page's image, or the canvas's grid for a drawing. Pages, rows and columns count from 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array
from nbgui.kinds.digits import PHOTO_SIZE
from nbgui.kinds.digits.strokes import Handwriting
from nbgui.pipeline.queries import Drawing

MAX_ZOOM = 8


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def from_components(cls, components: Sequence[Array]) -> Self:
        points = np.concatenate(components)
        return cls(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())


@dataclass(frozen=True, eq=False)
class PageInk:
    """The marks of one page, which do not depend on a classifier."""

    components: Sequence[Array] = ()  # pen strokes if `is_drawn`, else the skeleton points of each connected component
    is_drawn: bool = False
    vertical_lines: Sequence[Array] = ()  # the top and bottom (x, y) points of each printed vertical line
    rejection_note: str = ""  # the reason why a picture that is not blank has no components


@dataclass(frozen=True, eq=False)
class Picture(Handwriting):
    """The ink of an image file. `components` are those of its first page."""

    pages: tuple[PageInk, ...]

    @classmethod
    def from_pages(cls, pages: Sequence[PageInk]) -> Self:
        return cls(pages[0].components, False, tuple(pages))


def get_page_inks(handwriting: Handwriting) -> tuple[PageInk, ...]:
    if isinstance(handwriting, Picture):
        return handwriting.pages
    return (PageInk(handwriting.components, handwriting.is_drawn),)


def convert_to_drawing(handwriting: Handwriting) -> Drawing:
    """Return strokes unchanged, and a picture's skeletons centered in the PHOTO_SIZE square that the canvas shows."""
    if handwriting.is_drawn or not handwriting.components:
        return Drawing(strokes=tuple(handwriting.components))
    low, high = handwriting.bounding_box.reshape(2, 2)
    scale = min(0.85 * PHOTO_SIZE / max((high - low).max(), 1), MAX_ZOOM)
    return Drawing(
        skeletons=tuple((points - (low + high) / 2) * scale + PHOTO_SIZE / 2 for points in handwriting.components)
    )


@dataclass(frozen=True, eq=False)
class Symbol:
    handwriting: Handwriting
    label: Label | None  # None if zero counts rule out every class
    confidence: float
    text_index: int  # the position of its label in the number's text

    @property
    def box(self) -> Box:
        return Box.from_components(self.handwriting.components)


@dataclass(frozen=True, eq=False)
class Number:
    box: Box
    page: int
    row: int
    column: int
    text: str  # the symbols' labels, with signs and decimal marks as written
    confidence: float  # the probability that all of `text` is right
    note: str
    symbols: tuple[Symbol, ...]  # from left to right, without signs and decimal marks


@dataclass(frozen=True, eq=False)
class UnreadInk:
    box: Box
    components: tuple[Array, ...]  # the strokes of a drawing, or the skeleton points of a picture


@dataclass(frozen=True, eq=False)
class Page:
    numbers: tuple[Number, ...]  # by row, then by column; an empty cell has no entry
    unread_ink: tuple[UnreadInk, ...]
    confidence: float  # the probability that `text` is all that is written
    note: str  # names the unread ink, or the reason why there is no number

    @property
    def text(self) -> str:
        """The numbers, with a space between those of a row and a newline between rows."""
        texts_by_row: dict[int, list[str]] = {}
        for number in self.numbers:
            texts_by_row.setdefault(number.row, []).append(number.text)
        return "\n".join(map(" ".join, texts_by_row.values()))
