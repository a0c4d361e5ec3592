"""Group the components of a page into rows and cells, and assign the cells to columns, by geometry alone.

Lengths are in units of the writing height unless noted.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nbgui.bayes.model import Array
from nbgui.kinds.digits.morphology import compute_weighted_median
from nbgui.kinds.digits.page import PageInk

MAX_MERGED_COMPONENT_COUNT = 24  # In a picture with more components, most are whole symbols.
MAX_MERGE_GAP = 0.1  # between two pieces of a symbol, as a fraction of their joint height
MIN_ANCHOR_HEIGHT, MAX_ANCHOR_HEIGHT = 0.5, 2.8  # of the components that define a row
MAX_ROW_OFFSET, MAX_ATTACHMENT_OFFSET, MAX_ATTACHMENT_DISTANCE = 0.62, 0.9, 1.6
MAX_SPECK_SIZE = 0.2
CANDIDATE_SLOPES = np.linspace(-0.14, 0.14, 29)
MIN_WIDTH_FOR_SLOPE = 5.0
MIN_SYMBOL_WIDTH = 0.45  # A narrower symbol, such as 1, still takes this much room.
# A gap separates two numbers above CELL_GAP_RATIO times the typical gap, within these limits.
MIN_CELL_GAP, MAX_CELL_GAP, CELL_GAP_RATIO, CELL_GAP_UNCERTAINTY = 0.85, 1.35, 3.0, 0.2
MIN_CELL_GAP_RATIO = 1.9  # This ratio takes precedence over the limits, for widely spaced writing.
MAX_COMB_WIDTH = 1.8  # A narrower printed cell holds one symbol of a number.
COLUMN_TOLERANCE = 0.5


@dataclass(frozen=True, eq=False)
class Cell:
    """The components of one number or word."""

    components: Sequence[Array]
    row_index: int
    span: tuple[float, float]  # the left and right edge on the deskewed page, in page coordinates
    height: float  # the writing height of its row, in page coordinates
    slope: float
    confidence: float = 1.0  # the probability that the gaps within and around it are interpreted correctly


class PageLayout(NamedTuple):
    cells: list[Cell]  # by row, then from left to right
    stray_components: list[Array]  # those in no row, except specks


def compute_boxes(components: Sequence[Array]) -> Array:
    """Return the rows left, top, right and bottom, with a column for each component."""
    points = np.concatenate(components)
    starts = np.cumsum([0, *map(len, components[:-1])])
    return np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)]).T


def merge_stacked_boxes(boxes: Array, max_gap: float) -> Array:
    """Extend each box vertically over those that overlap it horizontally, within `max_gap` of their joint height."""
    left, top, right, bottom = boxes
    joint_top, joint_bottom = np.minimum(top[:, None], top), np.maximum(bottom[:, None], bottom)
    gaps = np.maximum(top[:, None] - bottom, top - bottom[:, None])
    is_stacked = (left[:, None] <= right) & (left <= right[:, None]) & (gaps <= max_gap * (joint_bottom - joint_top))
    merged_top = np.where(is_stacked, top, np.inf).min(axis=1)
    return np.array([left, merged_top, right, np.where(is_stacked, bottom, -np.inf).max(axis=1)])


def estimate_writing_height(boxes: Array, merged_boxes: Array) -> float:
    """Return the median height of `merged_boxes`, weighted by the size of `boxes`."""
    left, top, right, bottom = boxes
    height = compute_weighted_median(merged_boxes[3] - merged_boxes[1], np.hypot(right - left, bottom - top))
    return float(max(height, (right - left).max() / 30, 1))


def compute_page_layout(ink: PageInk) -> PageLayout:
    boxes = compute_boxes(ink.components)
    has_pieces = ink.is_drawn or len(ink.components) <= MAX_MERGED_COMPONENT_COUNT
    merged_boxes = merge_stacked_boxes(boxes, MAX_MERGE_GAP) if has_pieces else boxes
    height = estimate_writing_height(boxes, merged_boxes)
    left, top, right, bottom = merged_boxes
    heights, center_x, center_y = bottom - top, (left + right) / 2, (top + bottom) / 2
    is_oversized = heights > MAX_ANCHOR_HEIGHT * height
    is_anchor = (heights >= MIN_ANCHOR_HEIGHT * height) & ~is_oversized
    if not is_anchor.any():
        return PageLayout([Cell(ink.components, 0, (left.min(), right.max()), height, 0)], [])
    slope = _estimate_row_slope(center_x[is_anchor] / height, center_y[is_anchor] / height)
    offsets = center_y - slope * center_x
    left, right = left + slope * center_y, right + slope * center_y

    anchors = np.flatnonzero(is_anchor)
    rows = _link_rows(anchors[np.argsort(left[anchors])], offsets, np.maximum(heights, height))
    row_heights = [compute_weighted_median(heights[row], heights[row]) for row in rows]
    row_indices = np.full(len(heights), -1)
    for row_index, row in enumerate(rows):
        row_indices[row] = row_index
    # A sign, a decimal mark or a piece of a symbol joins the row of the nearest anchor.
    anchors = anchors[np.argsort(offsets[anchors])]
    anchor_offsets = offsets[anchors]
    for index in np.flatnonzero(~is_anchor & ~is_oversized):
        start, stop = np.searchsorted(
            anchor_offsets, offsets[index] + np.array([-1, 1]) * MAX_ATTACHMENT_OFFSET * height
        )
        nearby = anchors[start:stop]
        gaps = np.maximum(left[nearby] - right[index], left[index] - right[nearby]).clip(0)
        if len(nearby) and gaps.min() < MAX_ATTACHMENT_DISTANCE * height:
            row_indices[index] = row_indices[nearby[np.hypot(gaps / 2, offsets[nearby] - offsets[index]).argmin()]]

    is_speck = np.maximum(boxes[2] - boxes[0], boxes[3] - boxes[1]) < MAX_SPECK_SIZE * height
    is_stray = (row_indices < 0) & (ink.is_drawn | ~is_speck)
    row_spans = [
        _merge_overlapping_spans(np.flatnonzero(row_indices == row_index), left, right, is_anchor, is_speck, row_height)
        for row_index, row_height in enumerate(row_heights)
    ]
    gaps_by_row = [
        [(second.left - first.right) / row_height for first, second in pairwise(spans)]
        for spans, row_height in zip(row_spans, row_heights, strict=True)
    ]
    cell_gap = _estimate_cell_gap([gap for gaps in gaps_by_row for gap in gaps])
    cells = []
    for row_index, (spans, gaps, row_height) in enumerate(zip(row_spans, gaps_by_row, row_heights, strict=True)):
        row = rows[row_index]
        separators = _find_separators(ink.vertical_lines, slope, float(offsets[row].mean()), row_height)
        for indices, confidence in _split_row(spans, gaps, cell_gap, separators):
            components = [ink.components[index] for index in indices]
            span = left[indices].min(), right[indices].max()
            cells.append(Cell(components, row_index, span, row_height, slope, confidence))
    return PageLayout(cells, [ink.components[index] for index in np.flatnonzero(is_stray).tolist()])


def _estimate_row_slope(x: Array, y: Array) -> float:
    """Return the slope that concentrates the centers (`x`, `y`) in the fewest rows."""
    if np.ptp(x) < MIN_WIDTH_FOR_SLOPE:
        return 0
    kernel = np.exp(-0.5 * (np.arange(-12, 13) / 4) ** 2)

    def score_slope(slope: float) -> float:
        offsets = 25 * (y - slope * x)
        density = np.convolve(np.bincount((offsets - offsets.min()).astype(int)), kernel)
        return float(density @ density * (1 - abs(slope)))

    return float(max(CANDIDATE_SLOPES, key=score_slope))


def _link_rows(anchors: Array, offsets: Array, heights: Array) -> list[list[int]]:
    """Append each of `anchors`, from left to right, to the row whose last members are level with it."""
    rows: list[list[int]] = []
    row_offsets, row_heights = np.zeros((2, len(anchors)))
    for index in anchors.tolist():
        distances = np.abs(row_offsets[: len(rows)] - offsets[index]) / np.maximum(
            row_heights[: len(rows)], heights[index]
        )
        if rows and distances.min() < MAX_ROW_OFFSET:
            rows[row_index := int(distances.argmin())].append(index)
            row_offsets[row_index] += (offsets[index] - row_offsets[row_index]) / min(len(rows[row_index]), 3)
        else:
            row_offsets[len(rows)], row_heights[len(rows)] = offsets[index], heights[index]
            rows.append([index])
    return sorted(rows, key=lambda row: offsets[row].mean())


@dataclass
class _Span:
    """Components that overlap horizontally, in page coordinates."""

    left: float
    right: float
    indices: list[int]


def _merge_overlapping_spans(
    indices: Array, left: Array, right: Array, is_anchor: Array, is_speck: Array, height: float
) -> list[_Span]:
    spans: list[_Span] = []
    for index in indices[np.argsort(left[indices])].tolist():
        margin = max(MIN_SYMBOL_WIDTH * height - (right[index] - left[index]), 0) / 2 if is_anchor[index] else 0
        if spans and left[index] - margin <= spans[-1].right:
            spans[-1].right = max(spans[-1].right, right[index] + margin)
            spans[-1].indices.append(index)
        else:
            spans.append(_Span(left[index] - margin, right[index] + margin, [index]))
    # A speck far from both of its neighbors must not bridge the gap between two numbers.
    kept_spans: list[_Span] = []
    for position, span in enumerate(spans):
        neighbors = spans[max(position - 1, 0) : position] + spans[position + 1 : position + 2]
        distance = min((max(other.left - span.right, span.left - other.right) for other in neighbors), default=0)
        if kept_spans and distance > 0.6 * height and is_speck[span.indices].all():
            kept_spans[-1].indices += span.indices
        else:
            kept_spans.append(span)
    return kept_spans


def _estimate_cell_gap(gaps: list[float]) -> float:
    """Return the smallest gap that separates two numbers, given all the `gaps` of a page."""
    inner_gaps = [gap for gap in gaps if gap < MAX_CELL_GAP]
    typical_gap = float(np.median(inner_gaps)) if inner_gaps else MAX_CELL_GAP / MIN_CELL_GAP_RATIO
    return max(min(CELL_GAP_RATIO * typical_gap, MAX_CELL_GAP), MIN_CELL_GAP, MIN_CELL_GAP_RATIO * typical_gap)


def _find_separators(lines: Sequence[Array], slope: float, row_offset: float, height: float) -> Array:
    """Return the deskewed x of the vertical `lines` that cross a row and border a cell wider than one symbol."""
    if not lines:
        return np.zeros(0)
    (top_x, bottom_x), (top_y, bottom_y) = np.transpose(lines)
    y = row_offset + slope * top_x
    x = top_x + (bottom_x - top_x) * (y - top_y) / (bottom_y - top_y) + slope * y
    x = np.sort(x[(top_y < y) & (y < bottom_y)])
    is_wide = np.diff(x) > MAX_COMB_WIDTH * height
    return x[np.append(is_wide, False) | np.append(False, is_wide)] if len(x) > 1 else x


def _split_row(
    spans: list[_Span], gaps: list[float], cell_gap: float, separators: Array
) -> list[tuple[list[int], float]]:
    """Return the component indices and the confidence of each cell of a row."""
    cells, confidences = [list(spans[0].indices)], [1.0]
    for (first, second), gap in zip(pairwise(spans), gaps, strict=True):
        first_cell, second_cell = np.searchsorted(
            separators, [(span.left + span.right) / 2 for span in (first, second)]
        )
        is_separated = first_cell != second_cell
        confidence = 1 if is_separated else min(0.5 + 0.5 * abs(gap - cell_gap) / CELL_GAP_UNCERTAINTY, 1)
        confidences[-1] *= confidence
        if is_separated or gap > cell_gap:
            cells.append([])
            confidences.append(confidence)
        cells[-1] += second.indices
    return list(zip(cells, confidences, strict=True))


def assign_columns(cells: Sequence[Cell]) -> list[int]:
    """Return each cell's column index. A column is a run of horizontally overlapping cells from different rows."""
    column_indices = [0] * len(cells)
    column_index, column_right, row_indices = -1, -math.inf, set[int]()
    for index, cell in sorted(enumerate(cells), key=lambda item: item[1].span):
        left, right = cell.span
        if left > column_right + COLUMN_TOLERANCE * cell.height or cell.row_index in row_indices:
            column_index, column_right, row_indices = column_index + 1, right, set()
        column_indices[index], column_right = column_index, max(column_right, right)
        row_indices.add(cell.row_index)
    return column_indices
