"""Convert square images of other sizes or backgrounds to MNIST's format."""

import math

import numpy as np

from nbgui.bayes.model import Array
from nbgui.kinds.digits import IMAGE_SIZE, PIXEL_COUNT
from nbgui.kinds.digits.strokes import DIGIT_BOX_SIZE
from nbgui.progress import Progress, ignore_progress, make_batch_slices, map_in_parallel

SUPPORTED_IMAGE_SIZES = range(8, 65)
EXPECTED_SIZE_DESCRIPTION = f"{PIXEL_COUNT} pixels (28×28), or another square from 8×8 to 64×64"
FOREGROUND_THRESHOLD_FRACTION = 0.2  # of an image's maximum; dimmer pixels do not count toward its extent
BACKGROUND_SAMPLE_SIZE = 200  # images
BACKGROUND_TOLERANCE = 16  # gray levels


def is_supported_pixel_count(pixel_count: int) -> bool:
    size = math.isqrt(pixel_count)
    return size * size == pixel_count and size in SUPPORTED_IMAGE_SIZES


def has_spatial_correlation(rows: Array) -> bool:
    """Return whether horizontal and vertical neighbors differ less than random cells of the same row, as pixels do."""
    size = math.isqrt(rows.shape[1])
    shuffled = np.random.default_rng(0).permutation(rows, axis=1)
    pairs = (rows[:, 1:], rows[:, :-1]), (rows[:, size:], rows[:, :-size]), (rows, shuffled)
    horizontal, vertical, baseline = (np.abs(first - second).mean() for first, second in pairs)
    return bool(max(horizontal, vertical) < 0.9 * baseline)


def normalize_images(rows: Array, progress: Progress = ignore_progress) -> tuple[Array, list[str]]:
    """Return flat square uint8 images with shape (image_count, 784) and a background of 0, and notes on the changes."""
    size, notes = math.isqrt(rows.shape[1]), []
    if background := _find_light_background(rows, size):
        rows = np.rint(np.interp(np.arange(256), [0, background], [255, 0])).astype(np.uint8)[rows]
        notes.append("The images are dark on a light background, and were inverted.")
    if size == IMAGE_SIZE:
        return rows, notes

    def resize_batch(batch: slice) -> Array:
        return _fit_to_digit_box(rows[batch].reshape(-1, size, size))

    resized = np.concatenate(map_in_parallel(resize_batch, make_batch_slices(len(rows), 256), progress, "Resizing"))
    note = f"The images are {size}×{size}, and were fitted into MNIST's {DIGIT_BOX_SIZE}×{DIGIT_BOX_SIZE} box."
    return resized, [*notes, note]


def _find_light_background(rows: Array, size: int) -> int | None:
    """Return the gray level that most border pixels of a sample of `rows` share, or None unless it is light."""
    images = rows[:: max(len(rows) // BACKGROUND_SAMPLE_SIZE, 1)].reshape(-1, size, size)
    border = np.hstack([images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]]).astype(int)
    level = int(np.median(border)) if border.size else 0
    return level if level > 127 and np.mean(np.abs(border - level) <= BACKGROUND_TOLERANCE) > 0.5 else None


def _fit_to_digit_box(images: Array) -> Array:
    """Scale the foreground of square `images` into 20×20, keeping the aspect ratio, and center it by mass."""
    values = images.astype(np.float32)
    foreground = values > FOREGROUND_THRESHOLD_FRACTION * values.max(axis=(1, 2), keepdims=True)
    extent = np.maximum(_measure_extent(foreground.any(axis=1)), _measure_extent(foreground.any(axis=2)))
    y_sampler = _build_resampling_matrices(values.sum(axis=2), extent / DIGIT_BOX_SIZE)
    x_sampler = _build_resampling_matrices(values.sum(axis=1), extent / DIGIT_BOX_SIZE)
    resized = np.clip(np.rint(y_sampler @ values @ x_sampler.transpose(0, 2, 1)), 0, 255).astype(np.uint8)
    return resized.reshape(-1, PIXEL_COUNT)


def _measure_extent(foreground: Array) -> Array:
    return foreground.shape[1] - foreground[:, ::-1].argmax(axis=1) - foreground.argmax(axis=1)


def _build_resampling_matrices(profile: Array, step: Array) -> Array:
    """Return matrices of shape (image_count, 28, size) that sample one axis at `step` around its center of mass."""
    pixels = np.arange(profile.shape[1])
    center = profile @ pixels / np.maximum(profile.sum(axis=1), 1e-6)
    positions = center[:, None] + step[:, None] * (np.arange(IMAGE_SIZE) - IMAGE_SIZE // 2)
    kernel_scale = np.maximum(step, 1)[:, None, None]  # Widen the kernel when downsampling, to avoid aliasing.
    distance = (np.abs(positions[:, :, None] - pixels) / kernel_scale).astype(np.float32)
    # Keys' cubic kernel keeps the edges of enlarged strokes sharper than linear interpolation does.
    inner_weights = (1.5 * distance - 2.5) * distance**2 + 1
    outer_weights = ((2.5 - 0.5 * distance) * distance - 4) * distance + 2
    weights = np.where(distance < 1, inner_weights, np.where(distance < 2, outer_weights, 0))
    return weights / kernel_scale.astype(np.float32)
