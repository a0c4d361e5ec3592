"""Queries and user examples."""

from collections.abc import Mapping
from dataclasses import dataclass

from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array


@dataclass(frozen=True, eq=False)
class Drawing:
    strokes: tuple[Array, ...] = ()  # each of (x, y) points on the canvas's grid, with y pointing down
    image: Array | None = None  # a 28×28 example, in place of strokes
    is_preprocessed: bool = True  # whether strokes are scaled, centered and segmented before classification
    skeletons: tuple[Array, ...] = ()  # in place of strokes, (x, y) points on the centerline of each mark in a photo

    @property
    def is_blank(self) -> bool:
        return not (self.strokes or self.skeletons or (self.image is not None and self.image.any()))


type Query = Drawing | str | Mapping[str, str]  # a drawing, a message, or a table's cells by column


@dataclass(frozen=True, eq=False)
class UserExample:
    drawing: Drawing
    label: Label
