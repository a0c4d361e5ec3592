"""Find the paper and the polarity of the ink in a thumbnail, and separate the ink from uneven lighting."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from nbgui.bayes.model import Array
from nbgui.kinds.digits.morphology import close_image, compute_dilation, compute_quantiles, get_border_pixels

THUMBNAIL_SIZE = 128  # Sizes are the side length of a square with the image's area.
MEDIAN_GRID_SIZE, MEDIAN_WINDOW_SIZE = 16, 9
# Ink is narrower than the first fraction of the image's size, or than the second for a filled shape.
STROKE_WINDOW_FRACTION, FILLED_WINDOW_FRACTION = 0.25, 0.9
MIN_FILLED_CONTRAST = 96  # gray levels
MIN_PAPER_AREA_FRACTION, MIN_PAPER_SOLIDITY = 0.08, 0.9
MIN_SURFACE_BORDER_FRACTION = 0.7  # A dark region along less of the border could be a shadow, with writing in it.
MAX_SHADOW_GAIN = 2.0


class Paper(NamedTuple):
    has_light_ink: bool
    has_filled_shape: bool
    mask: Image.Image | None  # 255 on the paper; None if the paper fills the image


def resize_image(image: Image.Image, scale: float) -> Image.Image:
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return image.resize(size, Image.Resampling.BICUBIC, reducing_gap=1.5)


def get_image_size(image: Image.Image) -> float:
    return math.sqrt(image.width * image.height)


def detect_paper(image: Image.Image) -> Paper:
    thumbnail = resize_image(image, min(THUMBNAIL_SIZE / get_image_size(image), 1))
    size, gray = get_image_size(thumbnail), np.asarray(thumbnail)
    if (mask := _find_paper_mask(gray, size)) is not None:
        return Paper(False, False, Image.fromarray(mask.astype(np.uint8) * 255))
    step = max(round(size / MEDIAN_GRID_SIZE), 1)
    median = ndimage.median_filter(gray[::step, ::step], MEDIAN_WINDOW_SIZE, mode="reflect")
    residual = gray - np.asarray(Image.fromarray(median).resize(thumbnail.size, Image.Resampling.BILINEAR), np.float32)
    # Ink differs from both the local median and the closing; the edge of a shadow differs only from the median.
    wide_window = max(round(FILLED_WINDOW_FRACTION * size), 2)
    contrasts = [close_image(values, wide_window) - values for values in (gray, ~gray)]
    dark_score, light_score = (
        (np.clip(sign * residual, 0, contrast) ** 3).sum() for sign, contrast in zip((-1, 1), contrasts, strict=True)
    )
    if max(dark_score, light_score) < MIN_FILLED_CONTRAST**3 < int(max(map(np.max, contrasts))) ** 3:
        dark_score, light_score = (contrast.sum() for contrast in contrasts)  # A shape covers the median's window.
    has_light_ink = bool(light_score > dark_score)
    gray, wide_contrast = ~gray if has_light_ink else gray, contrasts[has_light_ink]
    narrow_contrast = close_image(gray, max(round(STROKE_WINDOW_FRACTION * size), 2)) - gray
    threshold = max(0.8 * wide_contrast.max(), MIN_FILLED_CONTRAST)
    is_ink = wide_contrast > threshold
    return Paper(has_light_ink, bool(is_ink.any() and np.mean(narrow_contrast[is_ink] < threshold / 2) > 0.25), None)


def _find_paper_mask(gray: Array, size: float) -> Array | None:
    """Return the mask of a large, convex and light region that a darker surface surrounds, or None."""
    (surface_level,) = compute_quantiles(get_border_pixels(gray), [MIN_SURFACE_BORDER_FRACTION])
    (paper_level,) = compute_quantiles(gray, [1 - MIN_PAPER_AREA_FRACTION])
    if surface_level > 0.65 * paper_level or paper_level - surface_level < 40:
        return None
    labels, _ = ndimage.label(close_image(gray, 3) > (surface_level + paper_level) / 2)
    region = labels == np.bincount(labels.ravel())[1:].argmax() + 1
    mask = _fill_columns(_fill_columns(region).T).T
    is_compact = mask.sum() > 0.6 * mask.any(axis=0).sum() * mask.any(axis=1).sum()
    if not is_compact or region.sum() < max(MIN_PAPER_SOLIDITY * mask.sum(), MIN_PAPER_AREA_FRACTION * size**2):
        return None
    inner_mask, outer_mask = ~compute_dilation(~mask, (5, 5)), compute_dilation(mask, (5, 5))
    if min(inner_mask.any(axis=0).sum(), inner_mask.any(axis=1).sum()) < size / 5 or outer_mask.all():
        return None  # A bold stroke of light ink.
    edge_step = np.median(gray[mask & ~inner_mask]) - np.median(gray[outer_mask & ~mask])
    return inner_mask if edge_step > 0.4 * (paper_level - surface_level) else None  # Lighting has no sharp edge.


def _fill_columns(mask: Array) -> Array:
    """Fill each column of `mask` from its first to its last set pixel."""
    return np.maximum.accumulate(mask) & np.maximum.accumulate(mask[::-1])[::-1]


def compute_contrast(image: Image.Image, paper: Paper, max_stroke_width: float = math.inf) -> Array:
    """Return each pixel's uint8 contrast with the local background; it is 0 off the paper."""
    gray = np.asarray(image)
    gray = ~gray if paper.has_light_ink else gray
    size = get_image_size(image)
    window = min(STROKE_WINDOW_FRACTION * size, max_stroke_width)
    background = close_image(gray, max(round(FILLED_WINDOW_FRACTION * size if paper.has_filled_shape else window), 2))
    contrast = background - gray
    if paper.mask:
        contrast *= np.asarray(paper.mask.resize(image.size, Image.Resampling.NEAREST)) > 0
    # Ink reflects a fraction of the light, so a shadow lowers its contrast.
    gains = np.clip(int(background.max()) / np.arange(1, 257), 1, MAX_SHADOW_GAIN).tolist()
    scaled = np.asarray(Image.fromarray(background).point([round(64 * gain) for gain in gains]), np.uint16)
    scaled = scaled * contrast >> 6
    return np.minimum(scaled, 255).astype(np.uint8)
