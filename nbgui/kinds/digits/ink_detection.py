"""Extract the skeleton of every mark in a photo or scan.

A coarse pass estimates the height of the writing. The marks are then extracted at a scale that suits that height.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from nbgui.bayes.model import Array
from nbgui.kinds.digits.morphology import (
    compute_quantiles,
    compute_weighted_median,
    count_components,
    get_border_pixels,
    get_region_shape,
    label_components,
    open_image,
    pad_with_zeros,
)
from nbgui.kinds.digits.page import PageInk
from nbgui.kinds.digits.paper_detection import Paper, compute_contrast, detect_paper, get_image_size, resize_image
from nbgui.kinds.digits.ruled_lines import draw_runs, erase_printed_lines, find_runs

MIN_IMAGE_SIDE = 3  # A thinner image cannot contain a symbol.
# Side lengths of a square with the image's area.
COARSE_IMAGE_SIZES, MAX_WORKING_IMAGE_SIZE = (320, 800, 2000), 5000
# In pixels.
MIN_COARSE_HEIGHT, WORKING_HEIGHT, WORKING_STROKE_WIDTH = 14, 56, 3.0
MAX_UPSCALE = 4.0
MIN_INK_CONTRAST = 20  # In gray levels; an image with less contrast is blank.
# As fractions of the contrast of a bold stroke.
MIN_FAINT_CONTRAST, MIN_STROKE_CONTRAST, MAX_STROKE_CONTRAST, MIN_SMALL_MARK_CONTRAST = 0.17, 0.42, 0.55, 0.55
MIN_LINE_CONTRAST, MAX_LINE_CONTRAST = 0.1, 0.35
NOISE_MULTIPLIER = 3.0
MIN_RULING_ASPECT = 20  # length divided by thickness
MAX_SPECK_AREA = 0.45  # in units of the squared stroke width
MAX_COMPONENT_COUNT = 10_000
MIN_TEXTURE_COMPONENT_COUNT = 150
MIN_HEIGHT_IN_STROKE_WIDTHS = 3  # Lower marks are dots or blots.
NOT_WRITING_NOTE = "No prediction: the picture does not look like writing on a plain background."


class _InkLevels(NamedTuple):
    """Contrasts in gray levels."""

    background: int
    noise: float  # the amplitude of the paper's texture, above `background`
    bold: float  # a bold stroke, above `background`

    def get_threshold(self, min_fraction: float, max_fraction: float = MAX_STROKE_CONTRAST) -> int:
        """Return the noise level, limited to these fractions of a bold stroke."""
        return int(self.background + min(max(self.noise, min_fraction * self.bold), max_fraction * self.bold))


class _WritingSize(NamedTuple):
    height: float
    stroke_width: float


def detect_ink(image: Image.Image) -> PageInk:
    """Return the marks of the grayscale `image`, without printed lines, specks and the surface around the paper."""
    if min(image.size) < MIN_IMAGE_SIDE:
        return PageInk()
    image_size, paper = get_image_size(image), None
    for coarse_size in COARSE_IMAGE_SIZES:  # Small writing is illegible, or even invisible, in the coarsest image.
        scale = min(coarse_size / image_size, 1)
        coarse_image = resize_image(image, scale)
        paper = paper or detect_paper(coarse_image)
        contrast = compute_contrast(coarse_image, paper)
        levels = _measure_levels(contrast)
        if levels and _is_texture(contrast, levels):
            return PageInk(rejection_note=NOT_WRITING_NOTE)
        size = levels and _measure_writing(contrast, levels)
        if scale == 1 or (size and size.height >= MIN_COARSE_HEIGHT):
            break
    if size is None or levels is None or paper is None:
        return PageInk()
    is_solid = size.height < MIN_HEIGHT_IN_STROKE_WIDTHS * size.stroke_width
    if is_solid and count_components(contrast > levels.get_threshold(0.3)) > MIN_TEXTURE_COMPONENT_COUNT:
        return PageInk(rejection_note=NOT_WRITING_NOTE)
    # A thin pen needs more pixels than the height alone suggests.
    zoom = np.clip(
        WORKING_STROKE_WIDTH / size.stroke_width, WORKING_HEIGHT / size.height, 2 * WORKING_HEIGHT / size.height
    )
    zoom = min(float(zoom), MAX_UPSCALE / scale, MAX_WORKING_IMAGE_SIZE / image_size / scale)
    working_image = resize_image(coarse_image, zoom) if zoom <= 1 else resize_image(image, zoom * scale)
    return _extract_ink(working_image, paper, zoom * size.height, np.divide(image.size, working_image.size))


def _measure_levels(contrast: Array) -> _InkLevels | None:
    """Return None if `contrast` has no ink."""
    sample = contrast[::2, ::2]
    low, background, high = compute_quantiles(sample[sample > 0], [0.15, 0.4, 0.6])
    # Paper without noise has no contrast at all, so the sample then describes the ink, which can fill most of an icon.
    if np.count_nonzero(sample) < (0.85 if background > 127 else 0.5) * sample.size:
        low = background = high = 0
    height, width = contrast.shape
    # The border may show the edge of the page, which is darker than any pen.
    interior = contrast[height // 12 : height - height // 12, width // 12 : width - width // 12]
    noise = NOISE_MULTIPLIER * (high - low)
    for values in (interior, contrast):
        if (peak := int(values.max()) - background) >= MIN_INK_CONTRAST:
            (bold,) = compute_quantiles(values[values > background + MAX_STROKE_CONTRAST * peak], [0.5])
            return _InkLevels(background, noise, bold - background)
    return None


def _is_box(mask: Array) -> bool:
    """Return whether the cropped `mask` has ink along its four sides and in its corners, which an ellipse has not."""
    rows, columns = (side // 9 + 1 for side in mask.shape)
    top, bottom = mask[:rows].any(axis=0), mask[-rows:].any(axis=0)
    if not all(edge[:columns].any() and edge[-columns:].any() and edge.mean() > 0.9 for edge in (top, bottom)):
        return False
    return all(edge.any(axis=1).mean() > 0.9 for edge in (mask[:, :columns], mask[:, -columns:]))


def _estimate_component_height(mask: Array) -> float:
    """Return the typical height of the components of `mask`, apart from boxes around other components."""
    labels, regions = label_components(mask)
    heights, widths = np.transpose([get_region_shape(region) for region in regions])
    areas = np.bincount(labels[mask])[1:]
    is_mark = areas >= min(int(areas.max()) / 4, 4)
    for index in np.flatnonzero(heights >= MIN_COARSE_HEIGHT):
        crop = labels[regions[index]]
        if np.count_nonzero(crop) > 1.1 * areas[index] and _is_box(crop == index + 1) and is_mark.sum() > 1:
            is_mark[index] = False
    return compute_weighted_median(np.maximum(heights, widths / 8)[is_mark], areas[is_mark] ** 0.8)


def _measure_stroke_width(mask: Array) -> float:
    """Return twice the ratio of area to perimeter."""
    edge_count = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1])
    return float(2.5 * np.count_nonzero(mask) / max(int(edge_count), 1))  # Counting along the axes overstates by 1.25.


def _find_ruling(mask: Array) -> Array | None:
    """Return the mask of the lines that are too long or too many to be strokes, at any size of writing, or None."""
    height, width = mask.shape
    horizontal = find_runs(mask, max(width // 4, 8), MIN_RULING_ASPECT)
    longest = max((run.length for run in horizontal), default=0)
    ink_height = np.count_nonzero(mask.any(axis=1))
    if len(horizontal) < 4 and longest < min((0.85 if len(horizontal) > 1 else 1.3) * ink_height, 0.97 * width):
        return None
    vertical = find_runs(np.ascontiguousarray(mask.T), max(height // 4, 8), MIN_RULING_ASPECT)
    # A vertical run that ends inside the page and on no other line is a stroke.
    is_grid = len(horizontal) > 1 and longest < 0.97 * width and len(vertical) > 1
    vertical = [run for run in vertical if is_grid or run.length > 0.9 * height]
    return draw_runs(horizontal, mask.shape) | draw_runs(vertical, mask.T.shape).T


def _measure_writing(contrast: Array, levels: _InkLevels) -> _WritingSize:
    mask = contrast > levels.get_threshold(0.3)
    ruling = _find_ruling(contrast > levels.get_threshold(MIN_LINE_CONTRAST, MAX_LINE_CONTRAST))
    if ruling is not None and open_image(mask & ~ruling, (4, 1)).any():
        mask &= ~ruling
    return _WritingSize(_estimate_component_height(mask), _measure_stroke_width(mask))


def _is_texture(contrast: Array, levels: _InkLevels) -> bool:
    """Return whether `contrast` shows noise or a scene, in which the marks do not stand out from a plain background."""
    if levels.noise < levels.bold and contrast.size < 20 * MAX_COMPONENT_COUNT:
        return False
    component_count = count_components(contrast > levels.get_threshold(0.3))
    return component_count > (MAX_COMPONENT_COUNT if levels.noise < levels.bold else MIN_TEXTURE_COMPONENT_COUNT)


def _smooth_image(image: Image.Image) -> Image.Image:
    """Apply a 3×3 binomial filter."""
    values = np.pad(np.asarray(image, np.uint16), 1, mode="edge")
    values = values[:-2] + values[2:] + 2 * values[1:-1]
    return Image.fromarray(((values[:, :-2] + values[:, 2:] + 2 * values[:, 1:-1]) >> 4).astype(np.uint8))


def _extract_ink(image: Image.Image, paper: Paper, writing_height: float, scale: Array) -> PageInk:
    """Return the ink of `image`, with its coordinates multiplied by `scale`."""
    contrast = compute_contrast(_smooth_image(image), paper, writing_height)
    if (levels := _measure_levels(contrast)) is None:
        return PageInk()
    vertical_lines = []
    if not paper.has_filled_shape:
        vertical_lines = erase_printed_lines(
            contrast, levels.get_threshold(MIN_LINE_CONTRAST, MAX_LINE_CONTRAST), writing_height
        )
        if (levels_without_lines := _measure_levels(contrast)) is None:
            return PageInk()
        levels = levels._replace(bold=levels_without_lines.bold)
    mask = _binarize_contrast(contrast, levels, writing_height)
    labels, regions = label_components(mask)
    areas = np.bincount(labels[mask], minlength=len(regions) + 1)
    border_counts = np.bincount(get_border_pixels(labels), minlength=len(regions) + 1)
    min_area = min(MAX_SPECK_AREA * _measure_stroke_width(mask) ** 2, int(areas.max()))
    marks = [(label, region) for label, region in enumerate(regions, 1) if areas[label] >= min_area]
    if len(marks) > MAX_COMPONENT_COUNT:
        return PageInk(rejection_note=NOT_WRITING_NOTE)
    # A component that runs along the border is the edge of the page.
    inner_marks = [
        (label, region) for label, region in marks if border_counts[label] <= 0.6 * max(get_region_shape(region))
    ]
    components = [
        (_compute_skeleton(labels[region] == label) + np.array([region[1].start, region[0].start])) * scale
        for label, region in inner_marks or marks
    ]
    return PageInk(components, vertical_lines=[line * scale for line in vertical_lines])


def _binarize_contrast(contrast: Array, levels: _InkLevels, writing_height: float) -> Array:
    """Return the mask of the strokes. A separate mark in a fainter ink is thresholded by its own contrast."""
    threshold = levels.get_threshold(MIN_STROKE_CONTRAST)
    faint_threshold = levels.get_threshold(MIN_FAINT_CONTRAST)
    is_faint = contrast > faint_threshold
    labels, regions = label_components(is_faint)
    pixel_labels, values = labels[is_faint] - 1, contrast[is_faint]
    peaks = np.zeros(len(regions), np.uint8)
    np.maximum.at(peaks, pixel_labels, values)
    strengths = (peaks.astype(float) - levels.background) / levels.bold
    is_tall = np.array([get_region_shape(region)[0] > 0.5 * writing_height for region in regions], bool)
    is_distinct = peaks - float(levels.background) > 1.5 * (faint_threshold - levels.background)
    is_mark = (strengths > MIN_SMALL_MARK_CONTRAST) | (is_tall & is_distinct)
    thresholds = levels.background + (threshold - levels.background) * np.minimum(strengths, 1)
    mask = np.zeros_like(is_faint)
    mask[is_faint] = values > np.where(is_mark, thresholds, 255)[pixel_labels]
    return mask


def _compute_skeleton(mask: Array) -> Array:
    """Return the (x, y) points of the medial axis, so that any pen can be rendered at MNIST's stroke width."""
    distances = ndimage.distance_transform_edt(pad_with_zeros(mask, 1, 1))
    width = distances.shape[1]
    distances = distances.ravel()
    indices = np.flatnonzero(distances)
    neighbors = distances[
        indices + np.array([-width, -1, 1, width, -width - 1, 1 - width, width - 1, width + 1])[:, None]
    ]
    values = distances[indices]
    # A pixel is on the skeleton unless the distance to the background rises by over 0.8 per step to a neighbor.
    is_ridge = (neighbors[:4].max(axis=0) <= values + 0.8) & (neighbors[4:].max(axis=0) <= values + 0.8 * 2**0.5)
    is_ridge &= values >= 0.25 * values.max()
    y, x = np.divmod(indices[is_ridge], width)
    # The axis of a stroke can lie between two pixels; the gradient moves both onto it.
    above, left, right, below = neighbors[:4, is_ridge]
    return np.column_stack([x + (right - left) / 2, y + (below - above) / 2]) - 0.5
