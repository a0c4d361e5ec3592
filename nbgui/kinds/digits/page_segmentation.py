"""Segment whole pages: lay out each page, and score the candidate symbols of all pages in one batch."""

from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from itertools import batched, compress
from typing import NamedTuple, Self

import numpy as np

from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array
from nbgui.kinds.digits.fragments import Role, interpolate_components
from nbgui.kinds.digits.page import Box, PageInk
from nbgui.kinds.digits.page_layout import Cell, PageLayout, compute_boxes, compute_page_layout
from nbgui.kinds.digits.segmentation import MARK_COSTS, Lattice, SymbolScore, build_lattice
from nbgui.kinds.digits.strokes import Handwriting, render_point_sets

type SymbolScorer = Callable[[Array], list[SymbolScore]]  # scores each row of pixels
type ScoreCache = MutableMapping[int, SymbolScore]  # by the hash of a candidate's points

SCORING_BATCH_SIZE = 256
MAX_CACHED_SCORE_COUNT = 20_000
MAX_STROKE_COUNT = 300  # A drawing with more strokes is a sketch and is not segmented.
MAX_SYMBOL_COMPONENT_COUNT = 30
# In units of the writing height.
MIN_CELL_HEIGHT, MAX_SPECK_SIZE, MIN_ENCLOSED_MARGIN = 0.4, 0.2, 0.08


class SymbolPrediction(NamedTuple):
    label: Label | None
    confidence: float
    outlier_score: float


type SymbolPredictions = Mapping[Handwriting, SymbolPrediction]


@dataclass(frozen=True, eq=False)
class SegmentedCell:
    cell: Cell
    tokens: Sequence[Handwriting | str]  # from left to right: the symbols, and the text of each sign or decimal mark
    confidence: float = 1.0  # the probability of this segmentation
    unread_components: Sequence[Array] = ()
    word_probability: float = 0.0  # the probability that the symbols are letters

    @property
    def symbols(self) -> list[Handwriting]:
        return [token for token in self.tokens if isinstance(token, Handwriting)]

    @property
    def symbol_heights(self) -> list[float]:
        return [float(np.ptp(symbol.bounding_box[1::2])) for symbol in self.symbols]


@dataclass(frozen=True, eq=False)
class SegmentedPage:
    ink: PageInk
    cells: Sequence[SegmentedCell] = ()
    unread_components: Sequence[Array] = ()  # those outside `cells`

    @classmethod
    def from_single_symbol(cls, ink: PageInk) -> Self:
        """Take all of `ink` as one symbol."""
        if not ink.components:
            return cls(ink)
        left, top, right, bottom = Box.from_components(ink.components)
        cell = Cell(ink.components, 0, (left, right), bottom - top, 0)
        return cls(ink, [SegmentedCell(cell, [Handwriting(ink.components, ink.is_drawn)])])

    @property
    def symbols(self) -> list[Handwriting]:
        return [symbol for cell in self.cells for symbol in cell.symbols]


def segment_pages(inks: Sequence[PageInk], score_symbols: SymbolScorer, cache: ScoreCache) -> list[SegmentedPage]:
    """Segment each of `inks`. `cache` keeps the scores of drawn candidates, so a new stroke rescores only its own."""
    layouts = {ink: _compute_layout(ink) for ink in inks if _needs_segmentation(ink)}
    lattices = {cell: build_lattice(cell, ink.is_drawn) for ink, layout in layouts.items() for cell in layout.cells}
    cache = cache if all(ink.is_drawn for ink in layouts) else {}
    scores = dict(zip(lattices, _score_lattices(list(lattices.values()), score_symbols, cache), strict=True))
    pages = []
    for ink in inks:
        if layout := layouts.get(ink):
            cells = [_segment_cell(cell, lattices[cell], scores[cell], ink.is_drawn) for cell in layout.cells]
            pages.append(SegmentedPage(ink, cells, layout.stray_components))
        else:
            pages.append(SegmentedPage.from_single_symbol(ink))
    return pages


def _needs_segmentation(ink: PageInk) -> bool:
    return 1 < len(ink.components) <= MAX_STROKE_COUNT if ink.is_drawn else bool(ink.components)


def _compute_layout(ink: PageInk) -> PageLayout:
    """Return the layout without the cells that are too low to hold a symbol, unless there is no other."""
    layout = compute_page_layout(ink)
    cells, stray_components = [], list(layout.stray_components)
    for cell in layout.cells:
        left, top, right, bottom = Box.from_components(cell.components)
        if bottom - top >= MIN_CELL_HEIGHT * cell.height:
            cells.append(cell)
        elif ink.is_drawn or max(right - left, bottom - top) > MAX_SPECK_SIZE * cell.height:
            stray_components += cell.components
    return PageLayout(cells, stray_components) if cells else layout


def _score_lattices(lattices: list[Lattice], score_symbols: SymbolScorer, cache: ScoreCache) -> list[list[SymbolScore]]:
    """Return the scores of each lattice's `symbol_spans`."""
    keys_by_lattice: list[list[int]] = []
    scores, unscored_points = {}, {}
    for lattice in lattices:
        keys_by_lattice.append([])
        for points in map(lattice.get_points, lattice.symbol_spans):
            keys_by_lattice[-1].append(key := hash(points.tobytes()))
            if score := cache.get(key):
                scores[key] = score
            else:
                unscored_points[key] = points
    for keys in batched(unscored_points, SCORING_BATCH_SIZE, strict=False):
        images = render_point_sets([unscored_points[key] for key in keys], lattices[0].is_drawn)
        scores.update(zip(keys, score_symbols(images), strict=True))
    if len(cache) > MAX_CACHED_SCORE_COUNT:
        cache.clear()
    cache.update(scores)
    return [[scores[key] for key in keys] for keys in keys_by_lattice]


def _split_enclosed_marks(components: list[Array], is_drawn: bool) -> tuple[list[Array], list[Array]]:
    """Return a symbol's own components, and the loose marks inside it, such as a face in a circle.

    One loose mark stays with the symbol, since it can be the dot of a 0 or the bar of a 7.
    """
    if not 2 < len(components) <= MAX_SYMBOL_COMPONENT_COUNT:
        return components, []
    corners = compute_boxes(components).T.reshape(-1, 2, 2)
    low, high = corners[:, 0].min(axis=0), corners[:, 1].max(axis=0)
    margin = MIN_ENCLOSED_MARGIN * (high - low).max()
    is_inside = ((corners[:, 0] > low + margin) & (corners[:, 1] < high - margin)).all(axis=1)
    if is_inside.sum() < 2 or is_inside.all():
        return components, []
    point_sets = [points @ [1, 1j] for points in interpolate_components(components, is_drawn)]  # as complex numbers
    outline = np.concatenate(list(compress(point_sets, ~is_inside)))
    is_loose = np.array([np.abs(points[:, None] - outline).min() > margin for points in point_sets])
    if is_loose.sum() < 2:
        return components, []
    return list(compress(components, ~is_loose)), list(compress(components, is_loose))


def _segment_cell(cell: Cell, lattice: Lattice, scores: list[SymbolScore], is_drawn: bool) -> SegmentedCell:
    segments, confidence = lattice.find_best_segments(scores)
    if all(segment.role != Role.SYMBOL for segment in segments):
        return SegmentedCell(cell, [Handwriting(cell.components, is_drawn)])
    tokens: list[Handwriting | str] = []
    unread_components = []
    last_symbol_index = int(np.flatnonzero([segment.role == Role.SYMBOL for segment in segments])[-1])
    for index, (role, components) in enumerate(segments):
        if role == Role.SYMBOL:
            components, enclosed_components = _split_enclosed_marks(components, is_drawn)
            tokens.append(Handwriting(components, is_drawn))
            unread_components += enclosed_components
        elif role == Role.POINT and (index > last_symbol_index or tokens[-1:] == [role.value]):
            continue  # A speck, since it separates no digits.
        elif role in MARK_COSTS:
            tokens.append(role.value)
        elif role == Role.UNREAD:
            unread_components += components
    return SegmentedCell(cell, tokens, confidence, unread_components)
