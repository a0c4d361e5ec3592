"""Over-segment a cell of handwriting into fragments, and find those that could be signs or decimal marks.

Lengths are in units of the writing height.
"""

from collections import Counter
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nbgui.bayes.model import Array
from nbgui.kinds.digits.page_layout import Cell, compute_boxes, estimate_writing_height, merge_stacked_boxes
from nbgui.kinds.digits.strokes import resample_stroke

SLICE_WIDTH, MIN_WIDTH_TO_SLICE = 0.15, 0.75
MIN_SYMBOL_HEIGHT = 0.25
CANDIDATE_SLANTS = np.linspace(-0.2, 0.8, 11)
MAX_POINT_SIZE = 0.14
MAX_MARK_SIZE, MAX_MARK_LENGTH, MAX_MARK_OVERLAP = 0.5, 1.8, 0.6
MAX_OVERHANG_COMPONENT_COUNT = 200  # Searches among more components of one cell would take quadratic time.
MIN_DECIMAL_OFFSET, MAX_MINUS_OFFSET = 0.2, 0.3  # below the middle of the row; on either side of it
MIN_BASELINE_OFFSET = 0.42  # A mark whose bottom is this far below the middle of the row is on the baseline.


class Role(Enum):
    """What a span is read as. The value of a sign or a decimal mark is its text."""

    SYMBOL = "symbol"
    MINUS = "-"
    POINT = "."
    COMMA = ","
    SPECK = "speck"
    UNREAD = "unread"


class Fragment(NamedTuple):
    component_index: int
    source_points: Array  # a whole stroke, or skeleton points, in page coordinates
    dense_points: Array  # the same, spaced closely enough to be rendered as points
    points: Array  # `dense_points`, deskewed and relative to the center of the cell
    length: float


@lru_cache(maxsize=512)
def _interpolate_stroke(serialized_stroke: bytes) -> Array:
    """Resample a stroke at a step that depends on it alone, so that its spans' scores can be cached."""
    stroke = np.frombuffer(serialized_stroke).reshape(-1, 2)
    return resample_stroke(stroke, max(np.ptp(stroke, axis=0).max() / 30, 1e-3))


def interpolate_components(components: Sequence[Array], is_drawn: bool) -> Sequence[Array]:
    return [_interpolate_stroke(stroke.astype(float).tobytes()) for stroke in components] if is_drawn else components


def split_into_fragments(cell: Cell, is_drawn: bool) -> list[Fragment]:
    boxes = compute_boxes(cell.components)
    merged_boxes = merge_stacked_boxes(boxes, 1) if len(cell.components) <= MAX_OVERHANG_COMPONENT_COUNT else boxes
    height = max(estimate_writing_height(boxes, merged_boxes), 0.7 * cell.height)
    dense_components = interpolate_components(cell.components, is_drawn)
    sizes = list(map(len, dense_components))
    points = np.concatenate(dense_components) @ np.array([[1, -cell.slope], [0, 1]]) / height
    # Stroke length counts the occupied cells of a grid, so retraced parts count once.
    grid_points = np.rint((points - points.min(axis=0)) * 10).astype(int)
    keys = np.repeat(np.arange(len(sizes)), sizes) << 40 | grid_points[:, 0] << 20 | grid_points[:, 1]
    lengths = np.zeros(len(points))
    lengths[np.unique(keys, return_index=True)[1]] = 1 / 12
    points -= lengths @ points / lengths.sum()
    points[:, 0] += _estimate_slant(points[:: len(points) // 500 + 1]) * points[:, 1]
    fragments, bounds = [], list(pairwise(np.cumsum([0, *sizes]).tolist()))
    for index, (start, stop) in enumerate(bounds):
        deskewed, dense_points, point_lengths = points[start:stop], dense_components[index], lengths[start:stop]
        x = deskewed[:, 0] - deskewed[:, 0].min()
        if is_drawn or x.max() < MIN_WIDTH_TO_SLICE or np.ptp(deskewed[:, 1]) < MIN_SYMBOL_HEIGHT:
            fragments.append(Fragment(index, cell.components[index], dense_points, deskewed, point_lengths.sum()))
            continue
        slice_indices = (x / SLICE_WIDTH).astype(int)
        for slice_index, length in enumerate(np.bincount(slice_indices, point_lengths).tolist()):
            if len(slice_points := dense_points[mask := slice_indices == slice_index]):
                fragments.append(Fragment(index, slice_points, slice_points, deskewed[mask], length))
    deskewed_components = [points[start:stop] for start, stop in bounds]
    return sorted(fragments, key=lambda fragment: _get_sort_position(fragment, deskewed_components))


def _get_sort_position(fragment: Fragment, components: list[Array]) -> float:
    """Return the mean x of `fragment`. A decimal mark under a component goes to the side where that has no foot."""
    x, y = (fragment.points.sum(axis=0) / len(fragment.points)).tolist()
    index = fragment.component_index
    if (
        y < MIN_DECIMAL_OFFSET
        or len(fragment.points) < len(components[index])
        or np.ptp(fragment.points, axis=0).max() > MAX_MARK_SIZE
    ):
        return x
    for points in components if len(components) <= MAX_OVERHANG_COMPONENT_COUNT else ():
        left, right, foot_x = points[:, 0].min(), points[:, 0].max(), points[points[:, 1] > 0.1, 0]
        if left < x < right and 0 < len(foot_x) < len(points):
            edge = left - 1e-9 if x < foot_x.mean() else right + 1e-9
            return float(edge) if abs(edge - x) < MAX_MARK_OVERLAP else x
    return x


def _estimate_slant(points: Array) -> float:
    """Return the shear that concentrates `points` in the fewest columns."""
    sheared_x = 10 * (points[:, 0] + CANDIDATE_SLANTS[:, None] * points[:, 1])
    columns = (sheared_x - sheared_x.min(axis=1, keepdims=True)).astype(int)
    scores = [histogram @ histogram for histogram in map(np.bincount, columns)]
    return float(CANDIDATE_SLANTS[(scores * (1 - 0.1 * np.abs(CANDIDATE_SLANTS))).argmax()])


def find_mark_roles(fragments: list[Fragment]) -> list[Role | None]:
    """Return the role that each fragment would have as a sign or a decimal mark, or None."""
    fragment_counts = Counter(fragment.component_index for fragment in fragments)
    roles: list[Role | None] = [None] * len(fragments)
    for index, fragment in enumerate(fragments):
        if fragment_counts[fragment.component_index] == 1 and fragment.length < MAX_MARK_LENGTH:
            width, height = np.ptp(fragment.points, axis=0)
            role = _classify_mark(width, height, fragment.points[:, 1].mean())
            is_on_baseline = fragment.points[:, 1].max() > MIN_BASELINE_OFFSET
            if role == Role.POINT and width > MAX_POINT_SIZE and not (index and is_on_baseline):
                continue  # The loose bar of a 7 is more common than a leading or raised decimal point of this width.
            roles[index] = role if role and _is_detached(fragments, index) else None
    return roles


def _classify_mark(width: float, height: float, offset: float) -> Role | None:
    """Return the role of a small mark whose center is `offset` below the middle of the row, or None."""
    if width > max(MAX_POINT_SIZE, 1.8 * height) and abs(offset) < MAX_MINUS_OFFSET:
        return Role.MINUS
    if offset < MIN_DECIMAL_OFFSET or width > 0.4:
        return None
    if height < MAX_POINT_SIZE or height < width:
        return Role.POINT if width < 2 * MAX_POINT_SIZE else None
    return Role.COMMA if offset > MIN_DECIMAL_OFFSET + height / 3 else None


def _is_detached(fragments: list[Fragment], index: int) -> bool:
    """Return whether the fragment at `index` lies beside its neighbors, and not inside, under or across one of them."""
    points = fragments[index].points
    (x, y), (width, height) = points.mean(axis=0), np.ptp(points, axis=0)
    is_bar = width > max(height, MAX_POINT_SIZE)  # Only a dot or a comma can lie under an overhang.
    points_by_component: dict[int, list[Array]] = {}
    for fragment in fragments[max(index - 8, 0) : index] + fragments[index + 1 : index + 9]:
        points_by_component.setdefault(fragment.component_index, []).append(fragment.points)
    for other_x, other_y in (np.concatenate(parts).T for parts in points_by_component.values()):
        level_x = other_x[np.abs(other_y - y) < 0.05]
        if len(level_x) and level_x.min() < points[:, 0].max() and points[:, 0].min() < level_x.max():
            return False
        if (is_bar or y < MAX_MINUS_OFFSET) and other_x.min() < x < other_x.max():
            return False
    return True
