"""Detect and erase printed lines: ruling, grids and the borders of boxes."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nbgui.bayes.model import Array
from nbgui.kinds.digits.morphology import (
    Region,
    compute_dilation,
    compute_quantiles,
    get_region_shape,
    label_components,
    open_image,
)

CANDIDATE_SLOPES = np.linspace(-0.12, 0.12, 41)
MAX_SAMPLE_SIZE = 1000  # pixels that estimate a slope
# In units of the writing height. A shorter run is printed only if both of its ends meet another run or the border.
MIN_RUN_LENGTH, MIN_HORIZONTAL_LENGTH, MIN_VERTICAL_LENGTH, MIN_SPANNING_LENGTH = 1.2, 2.3, 3.0, 1.7
MIN_RUN_ASPECT = 6  # length divided by mean thickness
OVERWRITTEN_CONTRAST_RATIO = 1.3  # A pixel that is this much darker than its line also belongs to a stroke.


class Run(NamedTuple):
    """A straight, nearly horizontal run of ink."""

    region: Region
    mask: Array  # within `region`

    @property
    def length(self) -> int:
        return get_region_shape(self.region)[1]

    @property
    def endpoints(self) -> Array:
        """The (x, y) points of the left and right ends."""
        rows, columns = self.region
        left_y, right_y = (rows.start + np.flatnonzero(self.mask[:, column]).mean() for column in (0, -1))
        return np.array([[columns.start, left_y], [columns.stop - 1, right_y]])


def _estimate_slope(mask: Array) -> float:
    """Return the slope that concentrates the pixels of `mask` in the fewest rows."""
    indices = np.flatnonzero(mask)
    y, x = np.divmod(indices[:: len(indices) // MAX_SAMPLE_SIZE + 1], mask.shape[1])
    rows = (y - CANDIDATE_SLOPES[:, None] * (x - mask.shape[1] / 2) + mask.shape[1] / 16 + 1).astype(int)
    row_count = rows.max() + 1
    rows += row_count * np.arange(len(rows))[:, None]
    histograms = np.bincount(rows.ravel(), minlength=row_count * len(rows)).reshape(len(rows), -1)
    return float(CANDIDATE_SLOPES[((histograms**2).sum(axis=1) * (1 - 0.1 * np.abs(CANDIDATE_SLOPES))).argmax()])


def find_runs(mask: Array, min_length: int, min_aspect: float = MIN_RUN_ASPECT) -> list[Run]:
    """Return the runs of at least `min_length` pixels along the dominant slope of `mask`."""
    height, width = mask.shape
    if min_length > width:
        return []
    thickened = compute_dilation(mask, (3, 1))
    if not (seeds := open_image(thickened, (1, max(min(min_length // 2, 24), 1))) & mask).any():
        return []
    offsets = np.rint(-_estimate_slope(seeds) * np.arange(width)).astype(int)
    offsets -= offsets.min()
    bounds = [0, *(np.flatnonzero(np.diff(offsets)) + 1).tolist(), width]
    blocks = [np.s_[offsets[start] : offsets[start] + height, start:stop] for start, stop in pairwise(bounds)]
    sheared = np.zeros((height + offsets.max(), width), bool)
    for block in blocks:
        sheared[block] = thickened[:, block[1]]
    if not (opened := open_image(sheared, (1, min_length))).any():
        return []
    labels, regions = label_components(np.hstack([opened[block] for block in blocks]))
    runs = (Run(region, labels[region] == label) for label, region in enumerate(regions, 1))
    return [run for run in runs if run.length**2 >= min_aspect * np.count_nonzero(run.mask & mask[run.region])]


def draw_runs(runs: list[Run], shape: tuple[int, ...]) -> Array:
    mask = np.zeros(shape, bool)
    for run in runs:
        mask[run.region] |= run.mask
    return mask


def _select_printed_runs(runs: list[Run], crossing_mask: Array, min_length: float, height: float) -> list[Run]:
    """Return the `runs` that are long, or that end on `crossing_mask` at both ends. `height` is the writing's."""
    radius = max(round(height / 8), 2)

    def is_anchored(x: int, y: int, run_length: int) -> bool:
        if run_length > MIN_SPANNING_LENGTH * height and x in (0, crossing_mask.shape[1] - 1):
            return True
        return bool(crossing_mask[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1].any())

    return [
        run
        for run in runs
        if run.length > min_length * height or all(is_anchored(x, y, run.length) for x, y in run.endpoints.astype(int))
    ]


def _erase_runs(contrast: Array, runs: list[Run], threshold: float) -> None:
    """Set `runs` to 0 in `contrast`, except where a stroke crosses or darkens them."""
    for run in runs:
        values = contrast[run.region]
        if not (is_visible := run.mask & (values > threshold)).any():
            continue
        (level,) = compute_quantiles(values[is_visible], [0.85])
        line_threshold = max(threshold, 0.55 * level)
        thickness = int(np.median(np.count_nonzero(run.mask & (values > line_threshold), axis=0)))
        crossing_length = int(1.25 * thickness) + 3
        rows, columns = run.region
        top = max(rows.start - crossing_length, 0)
        crossings = open_image(
            contrast[top : rows.stop + crossing_length, columns] > line_threshold, (crossing_length, 1)
        )
        is_stroke = crossings[rows.start - top : rows.stop - top] | (values > OVERWRITTEN_CONTRAST_RATIO * level)
        values[run.mask & ~is_stroke] = 0


def erase_printed_lines(contrast: Array, threshold: float, writing_height: float) -> list[Array]:
    """Erase the printed lines above `threshold` from `contrast` in place. Return the ends of the vertical ones."""
    mask, min_length = contrast > threshold, max(round(MIN_RUN_LENGTH * writing_height), 8)
    horizontal, vertical = find_runs(mask, min_length), find_runs(np.ascontiguousarray(mask.T), min_length)
    horizontal_mask, vertical_mask = draw_runs(horizontal, mask.shape), draw_runs(vertical, mask.T.shape)
    horizontal = _select_printed_runs(horizontal, vertical_mask.T, MIN_HORIZONTAL_LENGTH, writing_height)
    vertical = _select_printed_runs(vertical, horizontal_mask.T, MIN_VERTICAL_LENGTH, writing_height)
    _erase_runs(contrast, horizontal, threshold)
    _erase_runs(contrast.T, vertical, threshold)
    if horizontal and vertical:  # Each line looks like a stroke that crosses the other.
        horizontal_mask, vertical_mask = draw_runs(horizontal, mask.shape), draw_runs(vertical, mask.T.shape).T
        window = (2 * max(round(writing_height / 10), 2) + 1,) * 2
        strokes = open_image((contrast > threshold) & ~horizontal_mask & ~vertical_mask, (2, 2))
        contrast[compute_dilation(horizontal_mask & vertical_mask, (3, 3)) & ~compute_dilation(strokes, window)] = 0
    return [run.endpoints[:, ::-1] for run in vertical]
